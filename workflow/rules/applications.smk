rule sample_gradients:
    """One shard of the random circuits whose gradients vanish."""
    input:
        study.inputs("plateau"),
    output:
        **study.outputs("plateau"),
    log:
        study.log("plateau"),
    wildcard_constraints:
        name=study.names("plateau"),
    priority: study.priority("plateau")
    retries: 3
    conda:
        "../../envs/cpu.yaml"
    resources:
        **study.cpu(mem_mb=4000, hours=4),
    params:
        **study.params("plateau"),
    shell:
        study.command


rule run_application:
    """One of the lecture's algorithms, on every seed."""
    input:
        study.inputs("application"),
    output:
        **study.outputs("application"),
    log:
        study.log("application"),
    wildcard_constraints:
        name=study.names("application"),
    priority: study.priority("application")
    conda:
        "../../envs/cpu.yaml"
    resources:
        **study.cpu(mem_mb=4000, hours=2),
    params:
        **study.params("application"),
    shell:
        study.command
