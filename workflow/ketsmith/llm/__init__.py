"""Fine-tuning and sampling of language models, without Qiskit or Snakemake."""
