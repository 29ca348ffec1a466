# The amplitude and fidelity recipes on 2 to 4 qubits with three seeds, a counterpart of each of
# the thesis's experiments, and the controls. config/README.md explains every key.
seed: 0

circuits:
  random:
    qubits: [2, 3, 4]
    pool: 25k
    sizes: [25k]

base_models:
  pythia-14m: {source: EleutherAI/pythia-14m}
  pythia-70m: {source: EleutherAI/pythia-70m}
  tiny: {source: EleutherAI/pythia-14m, shape: {layers: 4, width: 96, heads: 2, inner: 192}}

run:
  base: pythia-14m
  size: 25k

# The thesis's recipe, as the laptop study has it.
training:
  epochs: 1
  learning_rate: 3e-3
  warmup_steps: 20
  batch_size: 8
  eval_steps: 100
  eval_records: 100
  precision: fp32

reward: {steps: 50, targets: 4, group: 8, learning_rate: 3e-4, eval_steps: 25, eval_records: 100}

amplitude:
  epochs: {2: 3, 3: 40, 4: 64} # by qubits
  eval_steps: 1000
  eval_records: 500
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

fidelity:
  epochs: {2: 1, 3: 2} # by qubits
  learning_rate: 1e-3
  eval_steps: 350
  eval_records: 300
  precision: fp32

sampling:
  targets: 200
  samples: 50
  repeats: 1

experiments:
  base_models:
    - {recipe: fidelity, rank: 32, base: [pythia-14m, pythia-70m], size: 5k, targets: 100, samples: 10}
  samples:
    - {recipe: fidelity, rank: 32, samples: [10, 20, 30, 40, 50, 100, 200, 400]}
  ranks:
    - {recipe: fidelity, rank: [8, 32]}
  scaling:
    - {recipe: fidelity, rank: 32, qubits: [2, 3, 4]}
    - {generator: random, qubits: [2, 3, 4]}
  sizes:
    - {recipe: fidelity, rank: 32, qubits: [3, 4], size: [2500, 7500, 25k]}
  comparison:
    - {generator: [product, tree, fitted], qubits: [2, 3, 4], target_set: [validation, haar]}
    - recipe: amplitude
      base: tiny
      rank: full
      qubits: [2, 3, 4]
      seed: [0, 1, 2]
      target_set: [validation, haar]
    # These train for about as long as the fidelity recipe does.
    - {recipe: amplitude, base: tiny, rank: full, qubits: 3, epochs: 10, target_set: [validation, haar]}
    - {recipe: amplitude, base: tiny, rank: full, qubits: 4, epochs: 7, target_set: [validation, haar]}
    - {recipe: fidelity, rank: 32, qubits: [2, 3, 4], seed: [0, 1, 2], target_set: [validation, haar]}
    - generator: [beam, stepwise]
      qubits: [2, 3, 4]
      target_set: [validation, haar]
      cnot_price: 0.01
      tries: 50
      samples: 1
    - {recipe: oracle, target_set: validation}
  controls:
    - {recipe: fidelity, rank: 32, control: [none, real-imaginary, no-pretraining]}
    - {recipe: oracle, control: [none, real-imaginary, no-pretraining, random-circuits]}
    # On 2 qubits every model comes close to 1, which would hide an effect.
    - {recipe: amplitude, qubits: 3, rank: full, control: [none, no-pretraining], epochs: 2, learning_rate: 1e-3, seed: [0, 1, 2]}
  extra:
    - {recipe: amplitude, qubits: 3, rank: [full, 32], epochs: 2, learning_rate: 1e-3, seed: [0, 1, 2]}
    - {recipe: oracle, teacher: [product, none, beam, prepare]}
    - {size: 2500, reinforce: [false, true], samples: 10}

applications: {run: []}

compute:
  device: auto
  gpus: 1
  shards: 1
  checkpoint_minutes: 1
