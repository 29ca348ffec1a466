# Your cluster's account, partitions and GPU type go in site.yaml, beside this file.
executor: slurm
snakefile: profiles/slurm/Snakefile
jobs: 100
local-cores: 4
latency-wait: 60
# One failed job must not stop the others' month of work.
keep-going: true
retries: 2
# sacct hangs where there is no accounting, and after an scancel.
slurm-status-command: squeue
# Lets a job go back into the queue when it is preempted or nears its time limit.
slurm-requeue: true
