# The fine-tuned models that `make bench` samples from: trained just enough that their answers are
# circuits and end at different lengths.
circuits:
  random: {qubits: [2], pool: 1k, sizes: []}

base_models:
  pythia-14m: {source: EleutherAI/pythia-14m}
  smollm2-135m: {source: HuggingFaceTB/SmolLM2-135M-Instruct}

run: {base: pythia-14m, size: 1k}
training: {epochs: 1, learning_rate: 2e-3, warmup_steps: 3, batch_size: 3, eval_records: 2, precision: fp32}
sampling: {targets: 10, repeats: 1}

experiments:
  scaling:
    - {base: pythia-14m, size: 600}
    - {base: smollm2-135m, size: 60}

compute: {device: cpu, gpus: 1}
