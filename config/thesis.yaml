# The thesis's models and settings in full. config/README.md explains every key.
seed: 0

circuits:
  random:
    gates: [rx, ry, rz, h, cx, t, s]
    angles: [pi/5, pi/4, pi/3, pi/2, pi, 2*pi]
    qubits: [2, 3, 4]
    lengths: [1, 10]
    pool: 100k
    sizes: [25k, 50k, 75k, 100k]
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
  # Whole unitaries by genQC's protocol, which the thesis leaves to future work.
  genqc:
    task: unitary
    gates: [h, cx, z, x, ccx, swap]
    qubits: [3]
    lengths: [2, 12]
    lengths_per_qubit: false
    hadamard_layer: false
    gate_subsets: true
    pool: 200k
    sizes: []
    targets_outside: 1170k

base_models:
  llama-3-8b: {source: meta-llama/Meta-Llama-3-8B-Instruct, published_as: llama3-8b-instruct}
  codellama-7b: {source: codellama/CodeLlama-7b-Instruct-hf, published_as: codellama-7b-instruct}
  deepseek-6.7b:
    source: deepseek-ai/deepseek-coder-6.7b-instruct
    published_as: deepseek-6.7b-instruct

run:
  base: llama-3-8b
  size: {2: 25k, 3: 75k, 4: 100k} # by qubits
  rank: 16
  seed: 0

training:
  epochs: 10
  learning_rate: 2e-4
  warmup_steps: 250
  batch_size: {2: 64, 3: 32, 4: 16}
  eval_steps: 500
  precision: bf16

# ketsmith's own recipes. These settings have not been tried on a model of this size.
oracle:
  epochs: 5
  learning_rate: 2e-4
  warmup_steps: 100
  decay: linear
  batch_size: 64

fidelity:
  epochs: 2
  learning_rate: 2e-4
  warmup_steps: 100

stepwise:
  width: 384
  imitation_steps: 10k
  practice_steps: 5k

sampling:
  targets: 500
  samples: 50
  repeats: 10
  top_p: 0.9

# Each line changes the run above, and a list stands for each of its values.
# A run that several experiments name is trained and sampled once.
experiments:
  base_models:
    - {base: [codellama-7b, deepseek-6.7b, llama-3-8b], rank: 8, targets: 100, samples: 10}
  samples:
    - {language: [qasm, python], samples: [10, 20, 30, 40, 50]}
  ranks:
    - {language: [qasm, python], rank: [8, 16]}
  scaling:
    - {generator: [llm, random], qubits: [2, 3, 4], language: [qasm, python]}
  sizes:
    - {language: python, qubits: 3, size: [25k, 50k, 75k]}
    - {language: python, qubits: 4, size: [25k, 50k, 75k, 100k]}
  prompts:
    - {prompt: [terse, full]}
  tokens:
    - {tokens: [base, gates]}
  decoding:
    - {decoding: [greedy, beam, top-k, top-p]}
  gate_constraints:
    - {circuits: furrutter, qubits: 3, size: all, language: [qasm, python], samples: 20}
    - {circuits: furrutter, qubits: 3, generator: exhaustive}
  comparison:
    - {generator: [random, prefix, product, nearest], qubits: [2, 3, 4]}
    - {generator: constant, qubits: [2, 3, 4], target_set: validation}
    - {generator: fitted, qubits: [2, 3, 4], target_set: [validation, haar]}
    - {recipe: [thesis, oracle], qubits: [2, 3, 4]}
    - {recipe: fidelity, rank: 32, qubits: [2, 3, 4]}
    - {generator: stepwise, qubits: [2, 3, 4]}
    # Each returns the one best circuit of 50, after the same price for its CNOTs.
    - generator: [beam, stepwise]
      qubits: [2, 3, 4]
      target_set: [validation, haar]
      cnot_price: 0.01
      tries: 50
      samples: 1
      repeats: 1
    - {generator: [tree, qiskit, prepare, mottonen], qubits: [2, 3, 4], target_set: validation}
    # What does fine-tuning add? The base model's replies are long, so it is asked less often.
    - {recipe: untrained, examples: [0, 5], qubits: [2, 3, 4], target_set: validation, repeats: 1}
    - {circuits: genqc, qubits: 3, recipe: [thesis, oracle], target_set: validation, repeats: 1}
    - {circuits: genqc, qubits: 3, generator: [stepwise, random], target_set: validation, repeats: 1}
  leak:
    - {circuits: literal, generator: [llm, nearest]}
  # The frontier of fidelity against CNOTs. With none, it is the best product state.
  extra:
    - {generator: fitted, qubits: 3, cnots: [1, 2, 3], target_set: [validation, haar]}
    - {generator: fitted, qubits: 4, cnots: [1, 2, 3, 4, 5, 6], target_set: [validation, haar]}

synthesis:
  qubits: [2, 3, 4]
  targets: 200

applications:
  seeds: 20
  plateau_qubits: [2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24]
  plateau_circuits: 200

compute:
  device: cuda
  gpus: {2: 1, 4: 2} # by qubits
  gpu_memory_gb: 80
  shards: 5
