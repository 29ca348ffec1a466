from snakemake.utils import min_version

min_version("9.27")

from ketsmith.llm.base.folder import model_files
from ketsmith.jobs.snakemake.dag import RUN_STAGE
from ketsmith.jobs.job import Code
from ketsmith.study.catalog import one_of
from ketsmith.study.cells import learns_from_oracle, learns_from_simulator
from ketsmith.study.cells import size_of, targets_name, wording_of
from ketsmith.study.names import encoding_name, model_name, run_name
from ketsmith.start import container_image, start
from ketsmith.config_values import size_in, size_text

# `study` turns a wildcard into typed settings, and `site` a rule's needs into resources.
study, site = start(workflow, config)


pathvars:
    study=f"results/{study.config.study}",


report: "captions/workflow.rst"


container: container_image(workflow)


include: "paths.smk"
include: "data.smk"
include: "models.smk"
include: "stepwise.smk"
include: "scores.smk"
include: "applications.smk"
include: "items.smk"
include: "report.smk"
include: "check.smk"


rule datasets:
    input:
        [
            list(drawn_dataset(name, qubits, size).values())
            for name, circuits in study.config.circuits.items()
            for qubits in circuits.qubits
            for size in circuits.sizes
        ],
        [list(dataset_of(cell).values()) for cell in study.runs.values() if cell.uses_dataset],


rule models:
    input:
        expand(rules.train_model.output, model=[*study.models, *study.stepwise]),


rule scores:
    input:
        rules.summarise_scores.output,


rule applications:
    input:
        rules.summarise_applications.output,
        APPLICATION_ITEMS,


rule figures:
    input:
        lambda w: [path for outputs in ITEMS.values() for path in outputs],


rule all:
    input:
        rules.datasets.input,
        rules.scores.input,
        rules.summarise_applications.output if APPLICATIONS or not study.config.report.title else [],
        rules.figures.input,
        rules.write_report.output,
