# Every kind of job in the thesis study, at sizes that only show that it runs.
# Its numbers mean nothing.
seed: 0

circuits:
  random:
    gates: [rx, ry, rz, h, cx, t, s]
    angles: [pi/5, pi/4, pi/3, pi/2, pi, 2*pi]
    qubits: [2, 3, 4]
    lengths: [1, 2]
    pool: 100
    sizes: [40, 60]
  # The other gate sets reach few states, so their pools may stay below the size that is asked.
  furrutter:
    gates: [h, cx, z, x, ccx, swap]
    qubits: [3]
    lengths: [2, 12]
    lengths_per_qubit: false
    hadamard_layer: false
    gate_subsets: true
    pool: 100
  selig:
    gates: [x, y, z, h, t, tdg, s, sdg, cx]
    qubits: [2]
    hadamard_layer: false
    pool: 100
  selig-h:
    gates: [x, y, z, h, t, tdg, s, sdg, cx]
    qubits: [2]
    pool: 100
  discarded:
    gates: [x, y, z, s, h, cx]
    qubits: [2]
    pool: 100
  # Unique only as written, which is how the thesis reads: states recur with another phase.
  literal:
    qubits: [2]
    unique: literally
    pool: 100
  unitaries:
    task: unitary
    gates: [h, s, t, cx]
    qubits: [2]
    lengths: [1, 3]
    hadamard_layer: false
    gate_subsets: true
    pool: 100

base_models:
  pythia-14m: {source: EleutherAI/pythia-14m}

run:
  base: pythia-14m
  size: 40
  rank: 4

training:
  epochs: 1
  learning_rate: 3e-3
  warmup_steps: 1
  batch_size: 12
  eval_steps: 2
  precision: fp32

oracle: {epochs: 1, warmup_steps: 1, batch_size: 12, precision: fp32}
fidelity: {epochs: 1, warmup_steps: 1, batch_size: 12, precision: fp32}
stepwise: {width: 16, imitation_steps: 5, practice_steps: 2}
exhaustive: {table_millions: 0.01, search_millions: 0.01}

sampling:
  targets: 4
  samples: 3
  repeats: 2
  beams: 2
  top_p: 0.9

experiments:
  base_models:
    - {rank: 2, targets: 2, samples: 2}
  samples:
    - {samples: [1, 2, 3]}
  ranks:
    - {rank: [2, 4]}
  scaling:
    - {generator: [llm, random], qubits: 2}
    - {generator: [llm, random], qubits: 4, language: python}
  sizes:
    - {language: python, qubits: 4}
  prompts:
    - {prompt: [terse, full]}
  tokens:
    - {tokens: [base, gates]}
  decoding:
    - {decoding: [greedy, beam, top-k, top-p], targets: 2}
  gate_constraints:
    - {circuits: furrutter, qubits: 3, size: all, generator: [llm, exhaustive]}
  comparison:
    - {generator: [random, prefix, product, nearest, stepwise]}
    - {generator: [beam, prepare, constant, fitted], target_set: validation}
    - {recipe: [thesis, oracle], target_set: validation}
    - {circuits: unitaries, generator: stepwise, target_set: [validation, named]}
    - {circuits: unitaries, recipe: oracle, target_set: validation}
  controls:
    - {recipe: oracle, control: [none, base-tokenizer]}
    - {recipe: fidelity, control: no-pretraining}
  leak:
    - {circuits: literal, generator: nearest}

synthesis: {qubits: [2], targets: 3}

applications:
  seeds: 1
  vqe_steps: 3
  warm_start_seeds: 1
  plateau_qubits: [2, 3]
  plateau_circuits: 10
  train_size: 20
  test_size: 10
  clock_qubits: [3, 4]

compute:
  device: auto
  gpus: {2: 1, 4: 2}
  shards: 2
