from snakemake.utils import min_version

min_version("9.27")

from ketsmith.study.wiring import Wiring

study = Wiring(workflow, config)


report: "captions/workflow.rst"


include: "data.smk"
include: "models.smk"
include: "scores.smk"
include: "applications.smk"
include: "report.smk"
include: "check.smk"


onstart:
    study.preflight(workflow.dag.needrun_jobs())


rule all:
    input:
        study.all_outputs("dataset", "summary", "figure", "table", "report"),


rule datasets:
    input:
        study.all_outputs("dataset", "oracle"),


rule models:
    input:
        study.all_outputs("train", "policy"),


rule scores:
    input:
        study.all_outputs("score"),
        study.plan.jobs["summary/summary"].output("summary"),


rule applications:
    input:
        study.built_on("application"),


rule figures:
    input:
        study.all_outputs("figure", "table"),
