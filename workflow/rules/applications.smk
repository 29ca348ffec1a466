from typing import get_args

from ketsmith.study.applications import experiment_settings, plateau_shards
from ketsmith.study.schema import Application

LECTURE = study.config.applications
APPLICATIONS = [name for name in get_args(get_args(Application)[0]) if name in LECTURE.run]


rule run_application:
    """One of the lecture's algorithms, on every seed."""
    output:
        output="<study>/applications/{application}.json",
    log:
        "<study>/logs/application/{application}.log",
    wildcard_constraints:
        application=one_of(experiment_settings(LECTURE)),
    conda:
        "../../envs/cpu.yaml"
    resources:
        **site.cpu(mem_mb=4000, hours=2),
    params:
        stage=lambda w: Code(f"ketsmith.applications.{w.application.replace('-', '_')}"),
        settings=lambda w: experiment_settings(LECTURE)[w.application],
    shell:
        RUN_STAGE


rule sample_gradients:
    """One shard of the random circuits whose gradients vanish. It resumes circuit by circuit."""
    output:
        output="<study>/applications/gradients/{qubits}q-{first}-to-{end}.json",
    log:
        "<study>/logs/plateau/{qubits}q-{first}-to-{end}.attempt",
    priority: 10
    retries: 3
    conda:
        "../../envs/cpu.yaml"
    resources:
        **site.cpu(mem_mb=4000, hours=4),
    params:
        stage=Code("ketsmith.applications.plateau_shard"),
        qubits=lambda w: int(w.qubits),
        circuits=lambda w: [int(w.first), int(w.end)],
        machine=site.machine(),
    shell:
        RUN_STAGE


rule gather_gradients:
    input:
        shards=[
            path_of(rules.sample_gradients.output, qubits=qubits, first=first, end=end)
            for qubits, first, end in plateau_shards(LECTURE)
        ],
    output:
        output="<study>/applications/barren-plateaus.json",
    log:
        "<study>/logs/application/barren-plateaus.log",
    conda:
        "../../envs/cpu.yaml"
    resources:
        **site.cpu(mem_mb=4000, hours=1),
    params:
        stage=Code("ketsmith.applications.plateau_summary"),
        circuits=LECTURE.plateau_circuits,
    shell:
        RUN_STAGE


rule summarise_applications:
    input:
        records=expand(rules.run_application.output, application=APPLICATIONS),
    output:
        summary="<study>/applications.csv",
    log:
        "<study>/logs/summary/applications.log",
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        stage=Code("ketsmith.applications.summary"),
    shell:
        RUN_STAGE
