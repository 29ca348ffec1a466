# The jobs of `ketsmith check`. `longest_hours` is the most that any rule asks of their partition.
from ketsmith.study.trials import trials_of

TRIALS = trials_of(study)


rule check_cpu:
    """Locks, the time limit, requeueing and Qiskit, on the CPU partition."""
    output:
        records="<study>/check/cpu/records.parquet",
    log:
        "<study>/logs/check/cpu.attempt",
    retries: 0
    conda:
        "../../envs/cpu.yaml"
    resources:
        **site.cpu(mem_mb=4000, hours=0.25),
    params:
        stage=Code("ketsmith.checks.cpu"),
        trials=lambda w: [trial for _, trial in TRIALS.values()],
        longest_hours=site.hours(4),
        machine=site.machine(),
    shell:
        RUN_STAGE


rule check_model:
    """The same on the GPU partition, and a few steps of training and sampling."""
    input:
        base=lambda w: base_model_of(TRIALS[w.trial][0]),
        records=rules.check_cpu.output.records,
    output:
        speeds="<study>/check/{trial}/speeds.json",
    log:
        "<study>/logs/check/{trial}.attempt",
    wildcard_constraints:
        trial=one_of(TRIALS),
    retries: 0
    conda:
        "../../envs/llm.yaml"
    threads: lambda w: site.threads
    resources:
        **site.gpu(mem_mb=32000, hours=0.5, gpus=lambda w: site.gpus(TRIALS[w.trial][0])),
    params:
        **parts(lambda w: TRIALS[w.trial][0], "goal", "prompt", "vocabulary", "rows", "objective"),
        stage=Code("ketsmith.checks.model"),
        trial=lambda w: TRIALS[w.trial][1],
        longest_hours=site.hours(96),
        machine=lambda w: site.machine(processes=site.gpus(TRIALS[w.trial][0])),
    shell:
        RUN_STAGE


rule check:
    input:
        rules.check_cpu.output,
        expand(rules.check_model.output, trial=TRIALS),
