rule draw_pool:
    """Random circuits with unique states, for one gate set and qubit count."""
    input:
        study.inputs("pool"),
    output:
        **study.outputs("pool"),
    log:
        study.log("pool"),
    wildcard_constraints:
        name=study.names("pool"),
    priority: study.priority("pool")
    conda:
        "../../envs/cpu.yaml"
    resources:
        **study.cpu(mem_mb=4000, hours=2),
    params:
        **study.params("pool"),
    shell:
        study.command


rule cut_dataset:
    """One size of dataset, split 90/10."""
    input:
        study.inputs("dataset"),
    output:
        **study.outputs("dataset"),
    log:
        study.log("dataset"),
    wildcard_constraints:
        name=study.names("dataset"),
    priority: study.priority("dataset")
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        **study.params("dataset"),
    shell:
        study.command


rule relabel_with_oracle:
    """A dataset's states, each with its one canonical circuit."""
    input:
        study.inputs("oracle"),
    output:
        **study.outputs("oracle"),
    log:
        study.log("oracle"),
    wildcard_constraints:
        name=study.names("oracle"),
    priority: study.priority("oracle")
    conda:
        "../../envs/cpu.yaml"
    resources:
        **study.cpu(mem_mb=4000, hours=1),
    params:
        **study.params("oracle"),
    shell:
        study.command


rule choose_targets:
    """The states that every generator is asked for."""
    input:
        study.inputs("targets"),
    output:
        **study.outputs("targets"),
    log:
        study.log("targets"),
    wildcard_constraints:
        name=study.names("targets"),
    priority: study.priority("targets")
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        **study.params("targets"),
    shell:
        study.command


rule measure_expressibility:
    """How far a dataset's states are from Haar-random."""
    input:
        study.inputs("expressibility"),
    output:
        **study.outputs("expressibility"),
    log:
        study.log("expressibility"),
    wildcard_constraints:
        name=study.names("expressibility"),
    priority: study.priority("expressibility")
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        **study.params("expressibility"),
    shell:
        study.command
