"""All that reaches into Snakemake's internals. pyproject.toml holds it to one minor release."""
