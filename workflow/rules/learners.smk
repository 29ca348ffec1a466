# Generators that are trained on a CPU. Each has its rules train_<name> and sample_<name>.
from ketsmith.upgrades.stepwise_models import kept_out_file


def train_and_sample(generator, learner):
    def setting(name):
        return lambda w: study.settings(study.runs[w.run])[name]

    rule:
        name:
            f"train_{generator}"
        input:
            pool=lambda w: pool_of(study.learned[w.model]),
            kept_out=lambda w: kept_out_file(study, w.model),
        output:
            manifest="<study>/runs/{model}/manifest.json",
        log:
            f"<study>/logs/{generator}/" + "{model}.attempt",
        wildcard_constraints:
            model=one_of(study.models_of(generator)),
        priority: 30
        retries: 3
        conda:
            CPU_ENVIRONMENT
        resources:
            **site.cpu(mem_mb=4000, hours=4),
        params:
            **parts(lambda w: study.learned[w.model], "goal", "named"),
            stage=lambda w: study.learned[w.model].traits.learner.train,
            curriculum=lambda w: study.curriculum(study.learned[w.model]),
            machine=site.machine(),
        shell:
            RUN_STAGE

    rule:
        name:
            f"sample_{generator}"
        input:
            model=lambda w: model_of(study.runs[w.run]),
            targets=lambda w: targets_of(study.runs[w.run], w.target_set),
        output:
            samples="<study>/samples/{run}/{target_set}/shard-1-of-1.parquet",
        log:
            "<study>/logs/propose/{run}/{target_set}/shard-1-of-1.log",
        wildcard_constraints:
            run=one_of(study.runs_of([generator])),
        priority: 20
        conda:
            CPU_ENVIRONMENT
        resources:
            **site.cpu(mem_mb=4000, hours=2),
        params:
            **{name: setting(name) for name in learner.of_sampling},
            stage=lambda w: study.runs[w.run].traits.learner.sample,
            draws=lambda w: study.draws(w.run, w.target_set),
        shell:
            RUN_STAGE


for generator, traits in GENERATORS.items():
    if traits.learner:
        train_and_sample(generator, traits.learner)
