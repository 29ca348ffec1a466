# How a line of report.smk becomes a rule, and the inputs that such a line can name.
import re
from dataclasses import asdict, dataclass, replace
from functools import partial

from ketsmith.commands.init import BUNDLE, RULES
from ketsmith.report.item import describe
from ketsmith.study.names import dataset_name

ITEMS = {}  # each figure and table, in the order of the report, with its outputs
APPLICATION_ITEMS = []
CAPTION = str(RULES.with_name("captions") / "item.rst")
CPU_ENVIRONMENT = str(BUNDLE / "envs" / "cpu.yaml")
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


def add_item(kind, name, module=None, **inputs):
    """Each of `inputs` goes to the parameter of its name. See report/sources.py."""
    verb, stage, suffixes = KINDS[kind]
    slug, files, labels = re.sub(r"^[\d.]+-", "", name).replace("-", "_"), {}, {}
    code = Code(module or f"ketsmith.report.{kind}s.{slug}", verb)
    for key, source in inputs.items():
        files[key] = source
        if isinstance(source, Labelled):
            files[key], labels[key] = source.files, source.labels
            files |= {f"{key}_targets": source.targets} if source.targets else {}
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
            item=lambda w: describe(kind, name, code.module),
            labels=lambda w: labels,
        shell:
            RUN_STAGE

    ITEMS[kind, name] = getattr(rules, f"{verb}_{slug}").output
    if inputs.keys() & {"record", "records"}:
        APPLICATION_ITEMS.extend(ITEMS[kind, name])


figure, table = partial(add_item, "figure"), partial(add_item, "table")


def scores(cells):
    """`cells` may be the name of an experiment."""
    cells = study.experiments[cells] if isinstance(cells, str) else cells
    labels = list(map(study.labels, cells))
    return Labelled(list(map(scores_of, cells)), labels, list(map(targets_of, cells)))


def manifests(cells):
    """Of the language models among `cells`."""
    trained = sorted({model_name(c): c for c in cells if c.generator == "llm"}.items())
    labels = [replace(study.labels(cell), run=name) for name, cell in trained]
    return Labelled([model_of(cell) for _, cell in trained], labels)


def encodings(cells):
    return Labelled([encoded(cell, "manifest") for cell in cells], list(map(study.labels, cells)))


def training_sets(experiment):
    qubits = {cell.qubits for cell in study.experiments[experiment]}
    cells = [cell for cell in study.headline_cells() if cell.qubits in qubits]
    return Labelled(list(map(training_set_of, cells)), [cell.qubits for cell in cells])


def expressibility(families):
    found = Labelled([], [])
    for name in families:
        for qubits in sorted(study.config.circuits[name].qubits):
            size = study.headline_size(name, qubits)
            wildcards = {"circuits": name, "qubits": qubits, "size": size_text(size)}
            found.files.append(path_of(rules.measure_expressibility.output, **wildcards))
            labels = {"dataset": dataset_name(name, qubits, size), "circuits": name}
            found.labels.append(labels | asdict(study.family(name, qubits)))
    return found


def measurements(maker, qubits, **labels):
    """What the rule `maker` measures on the validation and the Haar-random targets."""
    pairs = [(name, n) for name in ("validation", "haar") for n in sorted(qubits)]
    names = [targets_name(study.config.run.circuits, n, name) for name, n in pairs]
    described = [{"target_set": name, "qubits": n, **labels} for name, n in pairs]
    return Labelled(expand(maker.output, targets=names), described)


def records(*applications):
    """Of those of the lecture's algorithms that the study runs."""
    run = [name for name in APPLICATIONS if name in applications]
    return expand(rules.run_application.output, application=run)
