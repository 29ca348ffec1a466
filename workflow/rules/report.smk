# Every figure and table, in the order and the sections of the report. Each is drawn by the module
# of its name in a folder of ketsmith/report/, or the one that it is `within`, from the inputs that
# it names here.

import sys

from ketsmith.study.load import suggestion
from ketsmith.study.sections import variant_sections

EXAMPLE_DATA = list(map(training_set_of, states(study.headline_cells())[:1]))
ANATOMY = expand(rules.record_anatomy.output, model=map(model_name, study.showcase))
PROBE = expand(rules.probe_base_model.output, base=study.config.run.base)
PAIRS = pairs_of(study)
COMPARED = states("comparison")
VALIDATED = [cell for cell in COMPARED if cell.target_set == "validation"]
PAIRED = scores(
    ("comparison" if study.config.report.pairs else COMPARED) if PAIRS else [],
    lambda cell: cell.target_set != "named",
)
ASKED = [
    c for c in study.experiments["comparison"] if c.traits.has_recipe and c.target_set != "named"
]
GATE_SETS = sorted(name for name, c in study.config.circuits.items() if c.unique != "literally")
CLAIMED = ["prompts", "tokens", "decoding", "base_models", "samples", "ranks", "sizes"]
CLAIMED += ["gate_constraints"]
PLANNED = sorted({study.labels(cell).published_as or "" for cell in study.runs.values()})
SYNTHESIS = measurements(rules.compare_with_qiskit, study.config.synthesis.qubits)


section("Findings")
figure("at-a-glance", results=scores(COMPARED, lambda cell: cell.target_set != "named"))

section(
    "The generators compared",
    "Every generator is asked for the same targets, and one scorer judges all their circuits. A "
    "higher fidelity can be bought with CNOTs, time or a simulator's help, so each cost is shown.",
)
figure("forest-plot", results=PAIRED, given={"pairs": PAIRS})
table(
    "paired-differences",
    results=PAIRED,
    given={"pairs": PAIRS, "chosen": bool(study.config.report.pairs)},
)
table("generators", results=scores(COMPARED))
figure(
    "cost-in-cnots",
    within="cost_figures",
    results=scores(COMPARED, lambda cell: cell.target_set in ("validation", "haar")),
    frontiers=scores(states(sweeps_of(study).get("cnots", []))),
)
figure("cost-in-seconds", within="cost_figures", results=scores(VALIDATED))
figure("simulator-calls", within="cost_figures", results=scores(VALIDATED))

section(
    "Which targets are hard",
    "A mean over all targets can hide where a generator fails. Here they are taken apart.",
)
table("examples", results=scores(ASKED), given={"parts": prompt_code(ASKED)})
table("entangled-targets", results=scores(VALIDATED))
figure(
    "difficulty",
    results=scores(
        COMPARED,
        lambda cell: cell.target_set in ("validation", "haar") and cell.traits.role != "ceiling",
    ),
    training_sets=training_sets("comparison"),
)
table("named-states", results=scores(COMPARED, lambda cell: cell.target_set == "named"))
if study.config.target_sets:
    table(
        "own-targets",
        results=scores(COMPARED, lambda cell: cell.target_set in study.config.target_sets),
    )
table("leak", results=scores("leak"))

section(
    "What makes a model learn",
    "A model can write valid circuits and still ignore its target. These runs ask whether it reads "
    "its prompt, and which parts of its training matter.",
)
table(
    "prompt-reading",
    results=scores(VALIDATED, lambda cell: not cell.traits.proposer),
    floors=scores(VALIDATED, lambda cell: cell.traits.role == "floor"),
)
table("oracle-controls", results=scores("controls"))
if study.taught:
    pupils_table()
if study.reinforced:
    rewards_table()

section("Swept settings", "Each figure and table follows one setting, with all else held equal.")
for setting, cells in sweeps_of(study).items():
    for kind in KINDS:
        name, module = f"sweep-{setting.replace('_', '-')}", module_named(f"sweep_{kind}")
        add_item(kind, name, module, {"setting": setting}, results=scores(cells))

for name, task in TASKS.items():
    if cells := [c for c in study.experiments["comparison"] if c.task == name and not c.of_states]:
        section(task.heading, task.introduction)
        trainings = manifests(cells, lambda cell: cell.traits.learner or cell.fine_tuned)
        for item in task.items:
            add_item(*item, results=scores(cells), trainings=trainings)
        table(f"generators-{name}", module_named("generators"), results=scores(cells))

section(
    "The thesis's claims",
    "Each claim has a criterion and a verdict. One about Llama-3-8B is judged only with that model.",
)
table(
    "claims",
    given={"planned": PLANNED},
    gate_sets=expressibility(GATE_SETS),
    scaling=scores([*study.experiments["scaling"], *VALIDATED], bears_on_claims),
    **{name: scores(name, bears_on_claims) for name in CLAIMED},
)

section(
    "The thesis's method",
    "Random circuits are drawn and simulated, and a language model is fine-tuned to answer each "
    "state with its circuit. These figures follow that way, with this study's own data and model.",
)
figure("2.1-bloch-sphere", train=EXAMPLE_DATA)
figure("2.2-attention", recorded=Labelled(ANATOMY, manifests(study.showcase).labels))
figure("2.3-architecture", anatomy=ANATOMY, models=manifests(study.showcase))
figure("2.4-dataset-pipeline", train=EXAMPLE_DATA)
figure("2.5-expressibility", measured=expressibility([study.config.run.circuits]))
figure("2.6-prompt-testing", results=scores("prompts"), probe=PROBE)
figure("2.7-training-samples", train=EXAMPLE_DATA)
figure(
    "3.1-evaluation-pipeline",
    results=scores(study.showcase),
    given={"parts": prompt_code(study.showcase)},
)
figure("3.2-token-lengths", encodings=encodings(states(study.headline_cells("qasm", "python"))))

section(
    "The thesis's experiments",
    "Each experiment changes one thing about the fine-tuned model. Shaded columns hold "
    "published numbers, which are for the thesis's 7B and 8B models on other targets. A row "
    "marked “ours” repeats the experiment with one of "
    "ketsmith's recipes. A ± marked r is a standard deviation over repeats, and t over targets.",
)
table("3.1-base-models", within="fidelity_tables", results=scores("base_models"))
figure("3.3-best-of-samples", results=scores("samples"))
table("3.2-number-of-samples", within="fidelity_tables", results=scores("samples"))
table("3.3-lora-rank", within="fidelity_tables", results=scores("ranks"))
table(
    "3.4-against-random",
    within="fidelity_tables",
    results=scores("scaling", lambda cell: cell.qubits <= 2),
)
table(
    "3.5-more-qubits",
    within="fidelity_tables",
    results=scores("scaling", lambda cell: cell.qubits > 2),
)
figure("3.4-dataset-size", results=scores("sizes"))
table("3.6-training-time", models=manifests(study.experiments["scaling"]))
table("tokenization", within="fidelity_tables", results=scores("tokens"))
table("decoding", within="fidelity_tables", results=scores("decoding"))
table("gate-constraints", results=scores("gate_constraints"))

section(
    "Expressibility of the data",
    "The thesis argues that other work reaches high fidelities because its circuits make few "
    "states. It does not state its bins, or whether a repeated state counts again, so both vary here.",
)
table("3.7-gate-sets", measured=expressibility(GATE_SETS))
figure("expressibility-by-bins", measured=expressibility(GATE_SETS))

section(
    "Preparing a state without a model",
    "For one given state, ketsmith prepare needs no training. It is set against Qiskit's own way.",
)
table("prepare-against-qiskit", measurements=SYNTHESIS)
figure("cnots-against-fidelity", measurements=SYNTHESIS)

section(
    "Algorithms of quantum machine learning",
    "These are the algorithms of the lecture, each checked against an independent answer or a "
    "classical rival. All are simulated, and none shows a quantum advantage.",
)
table("applications", records=records(*APPLICATIONS))
figure("shot-noise", record=records("parameter-shift"))
figure("vqe-energy", record=records("vqe"))
table("warm-start", record=records("warm-start"))
figure("barren-plateaus", record=records("barren-plateaus"))
figure("reuploading-regions", within="regions", record=records("reuploading"))
figure("kernel-regions", within="regions", record=records("kernel-svm"))
figure("hhl-clock", record=records("hhl-svm"))
table("classifiers", records=records("reuploading", "kernel-svm", "hhl-svm", "classical"))

section("Every run", "For checking: how each model's training went, and what each run scored.")
figure("loss-curves", models=manifests(study.models.values()))
table("all-runs", results=scores(study.largest_cells("target_set")))

# Lines of your own Snakefile go on from here.
section("Further figures and tables", "These are the study's own.")


for name in set(study.config.report.also) - NAMES:
    sys.exit(
        f"Config error: 'report.also' names no item in '{name}'; {suggestion(name, sorted(NAMES))}"
    )


rule write_report:
    """One self-contained page with every figure and table."""
    input:
        notes=lambda w: [outputs.notes for outputs in ITEMS.values()],
        pictures=lambda w: [outputs.png for outputs in ITEMS.values() if "png" in outputs.keys()],
    output:
        page="<study>/report.html",
    log:
        "<study>/logs/report/report.log",
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        stage=Code("ketsmith.report.page.report_html"),
        study=study.config.study,
        title=lambda w: study.config.report.title,
        introduction=lambda w: study.config.report.introduction,
        sections=lambda w: SECTIONS,
        settings=lambda w: study.config.model_dump(
            include={"training", "reward", "sampling", *variant_sections()}
        ),
    shell:
        RUN_STAGE
