# Snakemake reads this profile on every run, beside any that you name.

# The receipts under results/<study>/ decide what is stale, and pass that on as a newer input.
rerun-triggers: [mtime]
# Whatever a killed job left is made again; training and sampling resume from their checkpoints.
rerun-incomplete: true
show-failed-logs: true
scheduler: greedy
