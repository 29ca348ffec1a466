rule fetch_base_model:
    """The only rule that uses the network."""
    input:
        study.inputs("fetch"),
    output:
        **study.outputs("fetch"),
    log:
        study.log("fetch"),
    wildcard_constraints:
        name=study.names("fetch"),
    priority: study.priority("fetch")
    localrule: True
    conda:
        "../../envs/llm.yaml"
    params:
        **study.params("fetch"),
    shell:
        study.command


rule encode_dataset:
    """A dataset as token ids, checked to decode to its text."""
    input:
        study.inputs("encode"),
    output:
        **study.outputs("encode"),
    log:
        study.log("encode"),
    wildcard_constraints:
        name=study.names("encode"),
    priority: study.priority("encode")
    conda:
        "../../envs/llm.yaml"
    resources:
        **study.cpu(mem_mb=4000, hours=1),
    params:
        **study.params("encode"),
    shell:
        study.command


rule train_model:
    """LoRA fine-tuning. It resumes from its checkpoint after any interruption."""
    input:
        study.inputs("train"),
    output:
        **study.outputs("train"),
    log:
        study.log("train"),
    wildcard_constraints:
        name=study.names("train"),
    priority: study.priority("train")
    retries: 3
    conda:
        "../../envs/llm.yaml"
    threads: study.threads("train")
    resources:
        **study.gpu("train", mem_mb=32000, hours=96),
    params:
        **study.params("train"),
    shell:
        study.command


rule train_policy:
    """The stepwise generator, on one CPU core."""
    input:
        study.inputs("policy"),
    output:
        **study.outputs("policy"),
    log:
        study.log("policy"),
    wildcard_constraints:
        name=study.names("policy"),
    priority: study.priority("policy")
    conda:
        "../../envs/cpu.yaml"
    resources:
        **study.cpu(mem_mb=4000, hours=4),
    params:
        **study.params("policy"),
    shell:
        study.command


rule sample_model:
    """One shard of a model's circuits. It resumes batch by batch."""
    input:
        study.inputs("sample"),
    output:
        **study.outputs("sample"),
    log:
        study.log("sample"),
    wildcard_constraints:
        name=study.names("sample"),
    priority: study.priority("sample")
    retries: 3
    conda:
        "../../envs/llm.yaml"
    threads: study.threads("sample")
    resources:
        **study.gpu("sample", mem_mb=32000, hours=4),
    params:
        **study.params("sample"),
    shell:
        study.command


rule probe_base_model:
    """The untrained model's replies to easy states."""
    input:
        study.inputs("probe"),
    output:
        **study.outputs("probe"),
    log:
        study.log("probe"),
    wildcard_constraints:
        name=study.names("probe"),
    priority: study.priority("probe")
    conda:
        "../../envs/llm.yaml"
    threads: study.threads("probe")
    resources:
        **study.gpu("probe", mem_mb=32000, hours=0.5),
    params:
        **study.params("probe"),
    shell:
        study.command


rule record_anatomy:
    """A trained model's attention and layers, so that figures need no GPU."""
    input:
        study.inputs("anatomy"),
    output:
        **study.outputs("anatomy"),
    log:
        study.log("anatomy"),
    wildcard_constraints:
        name=study.names("anatomy"),
    priority: study.priority("anatomy")
    conda:
        "../../envs/llm.yaml"
    threads: study.threads("anatomy")
    resources:
        **study.gpu("anatomy", mem_mb=32000, hours=0.5),
    params:
        **study.params("anatomy"),
    shell:
        study.command
