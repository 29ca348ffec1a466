rule propose_circuits:
    """The samples of a generator that needs no GPU."""
    input:
        study.inputs("propose"),
    output:
        **study.outputs("propose"),
    log:
        study.log("propose"),
    wildcard_constraints:
        name=study.names("propose"),
    priority: study.priority("propose")
    conda:
        "../../envs/cpu.yaml"
    resources:
        **study.cpu(mem_mb=4000, hours=2),
    params:
        **study.params("propose"),
    shell:
        study.command


rule score_samples:
    """The fidelity of every sample of a run, by Qiskit Aer."""
    input:
        study.inputs("score"),
    output:
        **study.outputs("score"),
    log:
        study.log("score"),
    wildcard_constraints:
        name=study.names("score"),
    priority: study.priority("score")
    conda:
        "../../envs/cpu.yaml"
    resources:
        **study.cpu(mem_mb=4000, hours=2),
    params:
        **study.params("score"),
    shell:
        study.command


rule compare_with_qiskit:
    """`ketsmith prepare` beside StatePreparation."""
    input:
        study.inputs("synthesise"),
    output:
        **study.outputs("synthesise"),
    log:
        study.log("synthesise"),
    wildcard_constraints:
        name=study.names("synthesise"),
    priority: study.priority("synthesise")
    conda:
        "../../envs/cpu.yaml"
    resources:
        **study.cpu(mem_mb=4000, hours=2),
    params:
        **study.params("synthesise"),
    shell:
        study.command


rule compare_layouts:
    """Layouts from the stepwise generator beside random ones."""
    input:
        study.inputs("layouts"),
    output:
        **study.outputs("layouts"),
    log:
        study.log("layouts"),
    wildcard_constraints:
        name=study.names("layouts"),
    priority: study.priority("layouts")
    conda:
        "../../envs/cpu.yaml"
    resources:
        **study.cpu(mem_mb=4000, hours=1),
    params:
        **study.params("layouts"),
    shell:
        study.command


rule summarise_scores:
    """summary.csv and applications.csv."""
    input:
        study.inputs("summary"),
    output:
        **study.outputs("summary"),
    log:
        study.log("summary"),
    wildcard_constraints:
        name=study.names("summary"),
    priority: study.priority("summary")
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        **study.params("summary"),
    shell:
        study.command
