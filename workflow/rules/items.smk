# How a line of report.smk becomes a rule, and the inputs that such a line can name.
import re
from dataclasses import asdict, dataclass, replace
from functools import partial

from ketsmith.report.page.item import Section, describe, module_named
from ketsmith.study.comparisons import pairs_of, pupils_of, reinforced_of, sweeps_of
from ketsmith.study.likeness import gate_set_like
from ketsmith.study.names import dataset_name, run_name
from ketsmith.study.tuning import of_sampling

ITEMS = {}  # each figure and table, in the order of the report, with its outputs
APPLICATION_ITEMS, NAMES, SECTIONS = [], set(), []
MEASURED = ("results", "models", "measurements", "record", "records")
CAPTION = str(RULES.with_name("captions") / "item.rst")
KINDS = {
    "figure": ("draw", Code("ketsmith.report.plotting", "save_figure"), ["png", "pdf"]),
    "table": ("tabulate", Code("ketsmith.report.tabulating", "save_table"), ["csv", "md", "tex"]),
}


@dataclass
class Labelled:
    """Input files, with what the item's function is told of each."""

    files: list
    labels: list
    targets: list = None


def section(title, introduction=""):
    """The items that follow stand under this heading. It is left out if none of them is shown."""
    SECTIONS.append(Section(title, introduction))


def add_item(kind, name, module=None, given=None, within=None, **inputs):
    """Each of `inputs` and `given` goes to the parameter of its name. See report/sources.py.

    Items that share the module `within` each have their own names there, as `lora-rank` has
    LORA_RANK_TITLE, LORA_RANK_CAPTION and tabulate_lora_rank.
    """
    verb, stage, suffixes = KINDS[kind]
    slug, files, labels = re.sub(r"^[\d.]+-", "", name).replace("-", "_"), {}, dict(given or {})
    function, prefix = (f"{verb}_{slug}", f"{slug.upper()}_") if within else (verb, "")
    code = Code(module or module_named(within or slug), function)
    for key, source in inputs.items():
        if isinstance(source, Labelled):
            files[key], labels[key] = source.files, source.labels
            files |= {f"{key}_targets": source.targets} if source.targets else {}
        else:
            files[key] = source
    outputs = {suffix: f"<study>/{kind}s/{name}.{suffix}" for suffix in suffixes}
    shown = report(outputs[suffixes[0]], caption=CAPTION, category=f"{kind.title()}s")

    rule:
        name:
            f"{verb}_{slug}"
        input:
            **files,
        output:
            **outputs | {suffixes[0]: shown},
            notes=f"<study>/notes/{kind}-{name}.json",
        log:
            f"<study>/logs/{kind}/{name}.log",
        localrule: True
        conda:
            CPU_ENVIRONMENT
        params:
            **{verb: code},
            stage=stage,
            item=lambda w: describe(kind, name, code.module, prefix, given or {}),
            labels=lambda w: labels,
        shell:
            RUN_STAGE

    # A paper of one's own has only what it measured, what it asks for, and its own figures.
    measured = any(files.get(key) for key in MEASURED)
    own = not code.module.startswith("ketsmith.")
    if not study.config.report.title or measured or own or name in study.config.report.also:
        ITEMS[kind, name] = getattr(rules, f"{verb}_{slug}").output
        SECTIONS[-1].items.append(f"{kind}-{name}")
        APPLICATION_ITEMS.extend(
            ITEMS[kind, name] if inputs.keys() & {"record", "records"} else []
        )
    NAMES.add(name)


figure, table = partial(add_item, "figure"), partial(add_item, "table")


def scores(cells, where=lambda cell: True):
    """`cells` may be the name of an experiment."""
    cells = study.experiments[cells] if isinstance(cells, str) else cells
    chosen = {study.labels(cell): cell for cell in cells if where(cell)}
    files, targets = (list(map(path, chosen.values())) for path in (scores_of, targets_of))
    return Labelled(files, list(chosen), targets)


def states(cells):
    """For the items that are about states: those of `cells`, or of an experiment, that are."""
    cells = study.experiments[cells] if isinstance(cells, str) else cells
    return [cell for cell in cells if cell.of_states]


def bears_on_claims(cell):
    return cell.fine_tuned or cell.traits.published


def before_sampling(cell):
    """The labels of its model, which no change to sampling alters."""
    labels = study.labels(cell)
    return replace(labels, settings=labels.settings | dict.fromkeys(of_sampling(cell)))


def manifests(cells, where=lambda cell: cell.fine_tuned):
    """Of the models among `cells`, by default the fine-tuned ones."""
    trained = sorted({model_name(c): c for c in cells if where(c)}.items())
    labels = [replace(before_sampling(cell), run=name) for name, cell in trained]
    return Labelled([model_of(cell) for _, cell in trained], labels)


def prompt_code(cells):
    """By each run's name, the code that words its prompts."""
    return {run_name(c): {name: study.parts(c)[name] for name in ("goal", "prompt")} for c in cells}


def pupils_table():
    pupils = pupils_of(study)
    keys = {study.labels(c).key: [study.labels(t).key for t in own] for c, own in pupils}
    records = [taught_file(cell, "record") for cell in study.taught.values()]
    table(
        "pupils",
        results=scores([cell for pupil, own in pupils for cell in (pupil, *own)]),
        lessons=Labelled(records, list(map(before_sampling, study.taught.values()))),
        given={"teachers": keys},
    )


def rewards_table():
    pairs = reinforced_of(study)
    keys = {study.labels(c).key: [study.labels(s).key, model_name(c)] for c, s in pairs}
    table(
        "rewards",
        results=scores([cell for pair in pairs for cell in pair]),
        models=manifests(study.reinforced.values()),
        given={"starts": keys},
    )


def encodings(cells):
    files = [encoded(cell, "manifest") for cell in cells]
    return Labelled(files, list(map(before_sampling, cells)))


def training_sets(experiment):
    qubits = {cell.qubits for cell in study.experiments[experiment]}
    cells = [cell for cell in study.headline_cells() if cell.qubits in qubits and cell.of_states]
    return Labelled(list(map(training_set_of, cells)), [cell.qubits for cell in cells])


def expressibility(families):
    found = Labelled([], [])
    for name in (name for name in families if study.config.circuits[name].task == THESIS_TASK):
        for qubits in sorted(study.config.circuits[name].qubits):
            size = study.headline_size(name, qubits)
            wildcards = {"circuits": name, "qubits": qubits, "size": size_text(size)}
            found.files.append(path_of(rules.measure_expressibility.output, **wildcards))
            labels = {"dataset": dataset_name(name, qubits, size), "circuits": name}
            labels["gate_set_like"] = gate_set_like(study.config.circuits[name])
            labels["asked"] = study.config.circuits[name].pool if size == "all" else size
            found.labels.append(labels | asdict(study.family(name, qubits)))
    return found


def measurements(maker, qubits):
    """What the rule `maker` measures on the validation and the Haar-random targets."""
    pairs = [(name, n) for name in ("validation", "haar") for n in sorted(qubits)]
    names = [targets_name(study.config.run.circuits, THESIS_TASK, n, name) for name, n in pairs]
    described = [{"target_set": name, "qubits": n} for name, n in pairs]
    return Labelled(expand(maker.output, targets=names), described)


def records(*applications):
    """Of those of the lecture's algorithms that the study runs."""
    run = [name for name in APPLICATIONS if name in applications]
    return expand(rules.run_application.output, application=run)
