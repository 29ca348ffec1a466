# Your cluster. Nothing here makes a result stale. `sinfo -o "%P %G %l %f"` lists the choices.
account: null # the account to charge, if your cluster wants one
cpu_partition: null # null: the cluster's default partition
gpu_partition: gpu
gpu_type: null # such as a100 or a100-80gb; null: any. The card must support bf16
cpu_qos: null # sbatch's --qos, if your cluster wants one
gpu_qos: null
cpu_constraint: null # sbatch's --constraint: features that the node must have
gpu_constraint: null
time_limit_hours: 4 # no job asks for more; longer work requeues itself until it is done
memory_limit_gb: null # no job asks for more of a node's memory; null: no limit
