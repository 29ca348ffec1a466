# Snakemake reads this profile on every run, beside any that you name.

# Whatever a killed job left is made again; training and sampling resume from their checkpoints.
rerun-incomplete: true
show-failed-logs: true
scheduler: greedy
