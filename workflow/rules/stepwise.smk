from ketsmith.upgrades.stepwise_models import kept_out_file, migrate_stepwise_models

RESULTS = Path("results", study.config.study)
if workflow.is_main_process:
    migrate_stepwise_models(RESULTS, study)


rule train_stepwise:
    """The stepwise generator, on one CPU core. It never meets the pool's reserve of targets."""
    input:
        pool=lambda w: pool_of(study.stepwise[w.model]),
        kept_out=lambda w: kept_out_file(RESULTS, study, w.model),
    output:
        manifest="<study>/runs/{model}/manifest.json",
    log:
        "<study>/logs/stepwise/{model}.attempt",
    wildcard_constraints:
        model=one_of(study.stepwise),
    priority: 30
    retries: 3
    conda:
        "../../envs/cpu.yaml"
    resources:
        **site.cpu(mem_mb=4000, hours=4),
    params:
        stage=Code("ketsmith.generators.stepwise.train"),
        curriculum=lambda w: study.curriculum(study.stepwise[w.model]),
        machine=site.machine(),
    shell:
        RUN_STAGE


rule find_seen_targets:
    """Which targets outside the reserve the stepwise generator may have met in training."""
    input:
        pool=lambda w: pool_of(study.stepwise[w.model]),
        kept_out=lambda w: kept_out_file(RESULTS, study, w.model),
        targets=lambda w: list(map(targets_of, study.model_target_sets(w.model).values())),
    output:
        seen="<study>/runs/{model}/seen.json",
    log:
        "<study>/logs/seen/{model}.log",
    wildcard_constraints:
        model=one_of(study.stepwise),
    priority: 20
    conda:
        "../../envs/cpu.yaml"
    resources:
        **site.cpu(mem_mb=4000, hours=1),
    params:
        stage=Code("ketsmith.generators.stepwise.replay"),
        curriculum=lambda w: study.curriculum(study.stepwise[w.model]),
        target_sets=lambda w: list(study.model_target_sets(w.model)),
    shell:
        RUN_STAGE


rule sample_stepwise:
    input:
        model=lambda w: model_of(study.runs[w.run]),
        targets=lambda w: targets_of(study.runs[w.run], w.target_set),
    output:
        samples="<study>/samples/{run}/{target_set}/shard-1-of-1.parquet",
    log:
        "<study>/logs/propose/{run}/{target_set}/shard-1-of-1.log",
    wildcard_constraints:
        run=one_of(study.runs_of(["stepwise"])),
    priority: 20
    conda:
        "../../envs/cpu.yaml"
    resources:
        **site.cpu(mem_mb=4000, hours=2),
    params:
        stage=Code("ketsmith.generators.stepwise.propose"),
        draws=lambda w: study.draws(w.run, w.target_set),
        temperature=lambda w: study.labels(study.runs[w.run]).temperature,
        cnot_price=lambda w: study.labels(study.runs[w.run]).cnot_price,
        tries=lambda w: study.labels(study.runs[w.run]).tries,
    shell:
        RUN_STAGE
