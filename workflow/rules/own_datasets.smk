# The datasets that recipes make from the drawn ones, such as those with the oracle's circuits.


def rewrite_datasets(data):
    name = f"{data.name}-{{circuits}}-{{qubits,[0-9]+}}q-{{size}}"
    families = study.config.circuits

    def option(of_family):
        return lambda w: of_family(study.family(w.circuits, int(w.qubits)))

    rule:
        name:
            data.rule_name
        input:
            drawn_train=rules.cut_dataset.output.train,
            drawn_validation=rules.cut_dataset.output.validation,
            pool=rules.draw_pool.output.pool,
        output:
            train=f"<study>/datasets/{name}/train.parquet",
            validation=f"<study>/datasets/{name}/validation.parquet",
        log:
            f"<study>/logs/{data.name}/{name}.log",
        wildcard_constraints:
            circuits=one_of(each for each in families if f"{data.name}-{each}" not in families),
        priority: 50
        conda:
            CPU_ENVIRONMENT
        resources:
            **site.cpu(mem_mb=6000, hours=1),
        params:
            **{key: option(of_family) for key, of_family in data.options.items()},
            stage=Code("ketsmith.data.own_dataset"),
            goal=lambda w: study.task(w.circuits).goal,
            named=lambda w: study.task(w.circuits).named,
            rewrite=data.rewrite,
        shell:
            RUN_STAGE


for data in own_by_name("data").values():
    rewrite_datasets(data)
