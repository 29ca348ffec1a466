rule draw_pool:
    """Random circuits with unique states, for one gate set and qubit count."""
    output:
        pool="<study>/pools/{circuits}-{qubits,[0-9]+}q.parquet",
    log:
        "<study>/logs/pool/{circuits}-{qubits}q.log",
    priority: 50
    conda:
        "../../envs/cpu.yaml"
    resources:
        **site.cpu(mem_mb=4000, hours=2),
    params:
        stage=Code("ketsmith.data.pool"),
        family=lambda w: study.family(w.circuits, int(w.qubits)),
        size=lambda w: study.config.circuits[w.circuits].pool,
        unique=lambda w: study.config.circuits[w.circuits].unique,
        seed=study.config.seed,
    shell:
        RUN_STAGE


rule cut_dataset:
    """One size of dataset, split 90/10."""
    input:
        pool=rules.draw_pool.output.pool,
    output:
        train="<study>/datasets/{circuits}-{qubits,[0-9]+}q-{size}/train.parquet",
        validation="<study>/datasets/{circuits}-{qubits}q-{size}/validation.parquet",
    log:
        "<study>/logs/dataset/{circuits}-{qubits}q-{size}.log",
    wildcard_constraints:
        circuits=one_of(study.config.circuits),
    priority: 50
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        stage=Code("ketsmith.data.dataset"),
        size=lambda w: size_in(w.size),
    shell:
        RUN_STAGE


rule relabel_with_oracle:
    """A dataset's states, each with its one canonical circuit."""
    input:
        drawn_train=rules.cut_dataset.output.train,
        drawn_validation=rules.cut_dataset.output.validation,
        pool=rules.draw_pool.output.pool,
    output:
        train="<study>/datasets/oracle-{circuits}-{qubits,[0-9]+}q-{size}/train.parquet",
        validation="<study>/datasets/oracle-{circuits}-{qubits}q-{size}/validation.parquet",
    log:
        "<study>/logs/oracle/oracle-{circuits}-{qubits}q-{size}.log",
    wildcard_constraints:
        circuits=one_of(study.config.circuits),
    priority: 50
    conda:
        "../../envs/cpu.yaml"
    resources:
        **site.cpu(mem_mb=4000, hours=1),
    params:
        stage=Code("ketsmith.data.oracle_dataset"),
        gates=lambda w: study.oracle_gates(w.circuits),
    shell:
        RUN_STAGE


rule leave_out_reserve:
    """A dataset without the states that the fidelity recipe's prompt shows like a target."""
    input:
        drawn_train=rules.cut_dataset.output.train,
        drawn_validation=rules.cut_dataset.output.validation,
        pool=rules.draw_pool.output.pool,
    output:
        train="<study>/datasets/unreserved-{circuits}-{qubits,[0-9]+}q-{size}/train.parquet",
        validation="<study>/datasets/unreserved-{circuits}-{qubits}q-{size}/validation.parquet",
    log:
        "<study>/logs/unreserved/unreserved-{circuits}-{qubits}q-{size}.log",
    wildcard_constraints:
        circuits=one_of(study.config.circuits),
    priority: 50
    conda:
        "../../envs/cpu.yaml"
    resources:
        **site.cpu(mem_mb=4000, hours=1),
    params:
        stage=Code("ketsmith.data.unreserved_dataset"),
    shell:
        RUN_STAGE


ruleorder: cut_dataset > relabel_with_oracle > leave_out_reserve


rule choose_targets:
    """The validation states that every generator is asked for."""
    input:
        pool=rules.draw_pool.output.pool,
    output:
        targets="<study>/targets/{circuits}-{qubits,[0-9]+}q-validation.parquet",
    log:
        "<study>/logs/targets/{circuits}-{qubits}q-validation.log",
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        stage=Code("ketsmith.data.targets"),
        number=study.config.sampling.targets,
    shell:
        RUN_STAGE


rule draw_haar_targets:
    output:
        targets="<study>/targets/haar-{qubits,[0-9]+}q.parquet",
    log:
        "<study>/logs/targets/haar-{qubits}q.log",
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        stage=Code("ketsmith.data.other_targets", "draw_haar"),
        qubits=lambda w: int(w.qubits),
        number=study.config.sampling.targets,
        seed=study.config.seed,
    shell:
        RUN_STAGE


rule list_named_targets:
    """Bell, GHZ, W, Dicke and cluster states."""
    output:
        targets="<study>/targets/named-{qubits,[0-9]+}q.parquet",
    log:
        "<study>/logs/targets/named-{qubits}q.log",
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        stage=Code("ketsmith.data.other_targets", "list_named"),
        qubits=lambda w: int(w.qubits),
    shell:
        RUN_STAGE


rule read_own_targets:
    """The states of one size in a file that `target_sets` names."""
    input:
        file=lambda w: user_file(study.config.target_sets[w.target_set].file),
    output:
        targets="<study>/targets/{target_set}-{qubits,[0-9]+}q.parquet",
    log:
        "<study>/logs/targets/{target_set}-{qubits}q.log",
    wildcard_constraints:
        target_set=one_of(study.config.target_sets),
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        stage=Code("ketsmith.data.own_targets"),
        names=lambda w: study.config.target_sets[w.target_set].names,
        quantities=lambda w: study.config.target_sets[w.target_set].values,
        qubits=lambda w: int(w.qubits),
    shell:
        RUN_STAGE


rule measure_expressibility:
    """How far a dataset's states are from Haar-random."""
    input:
        splits=[rules.cut_dataset.output.train, rules.cut_dataset.output.validation],
    output:
        expressibility="<study>/expressibility/{circuits}-{qubits,[0-9]+}q-{size}.json",
    log:
        "<study>/logs/expressibility/{circuits}-{qubits}q-{size}.log",
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        stage=Code("ketsmith.data.expressibility"),
        family=lambda w: study.family(w.circuits, int(w.qubits)),
        bins=study.config.bins,
        seed=study.config.seed,
    shell:
        RUN_STAGE
