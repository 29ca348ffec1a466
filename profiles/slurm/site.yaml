# Your cluster. Nothing here makes a result stale. `sinfo -o "%P %G %l"` lists the choices.
account: null # the account to charge, if your cluster wants one
cpu_partition: null # null: the cluster's default partition
gpu_partition: gpu
gpu_type: null # such as a100; null: any. The card must support bf16
time_limit_hours: 4 # no job asks for more; longer work requeues itself until it is done
