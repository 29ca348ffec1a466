rule check_cpu:
    """Locks, the time limit, requeueing and Qiskit, on the CPU partition."""
    input:
        study.inputs("check_cpu"),
    output:
        **study.outputs("check_cpu"),
    log:
        study.log("check_cpu"),
    wildcard_constraints:
        name=study.names("check_cpu"),
    retries: 0
    conda:
        "../../envs/cpu.yaml"
    resources:
        **study.cpu(mem_mb=4000, hours=0.25),
    params:
        **study.params("check_cpu"),
    shell:
        study.command


rule check_model:
    """The same on the GPU partition, and a few steps of training and sampling."""
    input:
        study.inputs("check_model"),
    output:
        **study.outputs("check_model"),
    log:
        study.log("check_model"),
    wildcard_constraints:
        name=study.names("check_model"),
    retries: 0
    conda:
        "../../envs/llm.yaml"
    threads: study.threads("check_model")
    resources:
        **study.gpu("check_model", mem_mb=32000, hours=0.5),
    params:
        **study.params("check_model"),
    shell:
        study.command


rule check:
    """What `ketsmith check` runs."""
    input:
        study.all_outputs("check_cpu", "check_model"),
