# Every result that needs no large model, and a tiny one in its place on 2 and 3 qubits.
# config/README.md explains every key.
seed: 0

circuits:
  random:
    gates: [rx, ry, rz, h, cx, t, s]
    angles: [pi/5, pi/4, pi/3, pi/2, pi, 2*pi]
    qubits: [2, 3, 4]
    lengths: [1, 10]
    pool: 25k
    sizes: [25k]
  # The other gate sets reach few states, so their pools may stay below the size that is asked.
  furrutter:
    gates: [h, cx, z, x, ccx, swap]
    qubits: [3]
    lengths: [2, 12]
    lengths_per_qubit: false
    hadamard_layer: false
    gate_subsets: true
    pool: 25k
  selig:
    gates: [x, y, z, h, t, tdg, s, sdg, cx]
    qubits: [2, 3, 4, 5]
    hadamard_layer: false
    pool: 25k
  selig-h:
    gates: [x, y, z, h, t, tdg, s, sdg, cx]
    qubits: [2, 3, 4, 5]
    pool: 25k
  discarded:
    gates: [x, y, z, s, h, cx]
    qubits: [2, 3, 4]
    pool: 25k
  # The thesis's gates without the CNOT, to show what expressibility does not measure.
  no-cnot:
    gates: [rx, ry, rz, h, t, s]
    qubits: [2, 3, 4]
    pool: 25k
  # Unique only as written, which is how the thesis reads: states recur with another phase.
  literal:
    qubits: [2]
    unique: literally
    pool: 25k

base_models:
  pythia-14m: {source: EleutherAI/pythia-14m}
  tiny: {source: EleutherAI/pythia-14m, shape: {layers: 4, width: 96, heads: 2, inner: 192}}

run:
  base: pythia-14m
  size: 25k
  rank: 16
  seed: 0

# A model 600 times smaller than the thesis's, with minutes to learn, needs a higher rate.
training:
  epochs: 1
  learning_rate: 3e-3
  warmup_steps: 20
  batch_size: 8
  eval_steps: 100
  eval_records: 100
  precision: fp32

oracle:
  epochs: 2
  learning_rate: 7e-4
  warmup_steps: 30
  decay: linear
  batch_size: 16
  eval_steps: 400
  eval_records: 300
  precision: fp32

amplitude:
  epochs: {2: 3, 3: 10}
  eval_steps: 1000
  eval_records: 500
  precision: fp32

sampling:
  targets: 200
  samples: 50
  repeats: 1
  top_p: 0.9

# Each line changes the run above, and a list stands for each of its values.
experiments:
  base_models:
    - {size: 2500, targets: 50, samples: 10}
  samples:
    - {size: 2500, targets: 50, samples: [10, 20, 30, 40, 50]}
    - {recipe: oracle, samples: [10, 20, 30, 40, 50]}
  ranks:
    - {size: 2500, targets: 50}
  scaling:
    - {size: 2500, targets: 50}
    - {recipe: amplitude, base: tiny, rank: full, qubits: [2, 3]}
    - {generator: random, qubits: [2, 3, 4], language: [qasm, python]}
  sizes:
    - {recipe: amplitude, base: tiny, rank: full, qubits: 3, size: [2500, 25k]}
  prompts:
    - {size: 2500, targets: 50}
  tokens:
    - {size: 2500, targets: 50}
  decoding:
    - {size: 2500, targets: 50, decoding: [greedy, top-p]}
  gate_constraints:
    - {circuits: furrutter, qubits: 3, generator: exhaustive}
  comparison:
    - {generator: [random, prefix, product, nearest], qubits: [2, 3, 4]}
    - {generator: constant, qubits: [2, 3, 4], target_set: validation}
    - {generator: fitted, qubits: [2, 3, 4], target_set: [validation, haar]}
    - {size: 2500, targets: 50, target_set: validation}
    - {recipe: oracle}
    - {recipe: amplitude, base: tiny, rank: full, qubits: [2, 3], target_set: [validation, haar]}
    - {generator: stepwise, qubits: [2, 3, 4]}
    # Each returns the one best circuit of 50, after the same price for its CNOTs.
    - generator: [beam, stepwise]
      qubits: [2, 3, 4]
      target_set: validation
      cnot_price: 0.01
      tries: 50
      samples: 1
    - {generator: [tree, qiskit, prepare, mottonen], qubits: [2, 3, 4], target_set: validation}
  leak:
    - {circuits: literal, generator: nearest}
  # The frontier of fidelity against CNOTs. With none, it is the best product state.
  extra:
    - {generator: fitted, qubits: 3, cnots: [1, 2, 3], target_set: [validation, haar]}
    - {generator: fitted, qubits: 4, cnots: [1, 2, 3, 4, 5, 6], target_set: [validation, haar]}

synthesis:
  qubits: [2, 3, 4]
  targets: 20

applications:
  seeds: 5
  plateau_qubits: [2, 4, 6, 8, 10, 12]

compute:
  device: auto
  gpus: 1
  shards: 1
  checkpoint_minutes: 1
