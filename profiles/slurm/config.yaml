# Your cluster's account, partitions and GPU type go in site.yaml, beside this file.
executor: slurm
snakefile: profiles/slurm/Snakefile
jobs: 100
local-cores: 4
latency-wait: 60
# One failed job must not stop the others' month of work.
keep-going: true
retries: 2
# ketsmith always asks squeue, which needs no accounting. Saying so spares a warning.
slurm-status-command: squeue
# Lets a job go back into the queue when it is preempted or nears its time limit.
slurm-requeue: true
