"""A few targets of each language model, from the prompt to the score."""

import base64
import io
from dataclasses import replace
from typing import Any

import pyarrow.compute as pc
from matplotlib import pyplot as plt
from matplotlib.figure import Figure

from ketsmith.data.target_file import read_targets
from ketsmith.files import Json
from ketsmith.parquet import read_table
from ketsmith.replies.qasm import read_qasm
from ketsmith.report.asking import prompt_for
from ketsmith.report.comparing import UNSEEN, in_order, method_of
from ketsmith.report.prose import counted, set_name
from ketsmith.report.results import Result, grouped, pooled, some
from ketsmith.report.tabulating import Case, Table, identity, number

TITLE = "Open a target"
CAPTION = (
    "Each language model's first sample for every target, ranked by its fidelity. Open the best, "
    "the median or one of the two worst to see the prompt, the reply and the circuit."
)
SHOWN = (
    "Each model is shown on its most qubits, and with its first seed. A prompt is shown without "
    "the model's chat template, and without any worked examples."
)
COLUMNS = ["target_set", "target_id", "repeat", "sample", "seen"]
COLUMNS += ["text", "qasm", "reason", "detail", "fidelity", "cx", "gates"]
MOST_GATES, GATES_IN_A_ROW = 150, 14


def drawing(qasm: str, qubits: int) -> str:
    """An SVG image in base 64."""
    style = {"name": "bw", "fontsize": 12, "subfontsize": 9}
    circuit = read_qasm(qasm, qubits)
    figure: Figure = circuit.draw("mpl", style=style, fold=GATES_IN_A_ROW, scale=0.8)
    with plt.rc_context({"svg.hashsalt": "circuit", "svg.fonttype": "none"}):
        figure.savefig(
            svg := io.BytesIO(), format="svg", metadata={"Date": None}, bbox_inches="tight"
        )
    plt.close(figure)
    return base64.b64encode(svg.getvalue()).decode()


def first_samples(result: Result) -> list[dict[str, Any]]:
    """Of the unseen targets, from the best to the worst."""
    wanted = (pc.field("sample") == 0) & (pc.field("repeat") == 0) & ~pc.field("seen")
    wanted &= pc.field("target_set") == result.target_set
    wanted &= pc.field("target_id") < result.targets
    samples = read_table(result.scores_file, COLUMNS, wanted)
    return samples.sort_by([("fidelity", "descending"), ("target_id", "ascending")]).to_pylist()


def places(count: int) -> dict[int, str]:
    """Of few targets, one place can have several names, and the last holds."""
    named = {count // 2: "median", count - 2: "second worst", 0: "best", count - 1: "worst"}
    return {place: name for place, name in sorted(named.items()) if 0 <= place < count}


def case_of(result: Result, group: str, place: str, sample: Json, prompt: str) -> Case:
    heading = f"The {place}: target {sample['target_id']}, fidelity {number(sample['fidelity'])}"
    texts, picture = {"Prompt": prompt, "Reply": sample["text"]}, ""
    if sample["qasm"] is None:
        heading += ", no valid circuit"
        texts["Why it is invalid"] = ": ".join(filter(None, (sample["reason"], sample["detail"])))
    else:
        heading += f", {counted([sample['cx']], 'CNOT')}"
        if sample["gates"] <= MOST_GATES:
            picture = drawing(sample["qasm"], result.qubits)
        else:
            texts["Circuit"] = f"Its {sample['gates']:,} gates are too many to draw."
    return Case(group, heading, texts, picture)


def tabulate(results: list[Result], parts: dict[str, Json]) -> Table:
    """`parts` has the code of each run's task and prompt."""
    whole = in_order(pooled(some(results)))
    models = grouped(
        whole, lambda result: (method_of(result, whole), result.task, result.target_set)
    )
    chosen = [(name, max(runs, key=lambda r: r.qubits)) for (name, *_), runs in models.items()]
    chosen = [(name, result.seeds[0] if result.seeds else result) for name, result in chosen]
    table, cases = Table([], [], [SHOWN, UNSEEN]), []
    for name, result in chosen:
        samples, targets = first_samples(result), read_targets(result.targets_file)
        where = f"{len(samples)} {set_name(result)} targets of {counted([result.qubits], 'qubit')}"
        for index, place in places(len(samples)).items():
            sample = samples[index]
            prompt = prompt_for(result, targets[sample["target_id"]], **parts[result.run])
            cases.append(case_of(result, f"{name}, on {where}", place, sample, prompt))
            facts = {key: sample[key] for key in ("target_id", "fidelity", "cx", "text", "qasm")}
            shown = {"Model": name, "Targets": where, "Place": place}
            shown |= {"Target": str(sample["target_id"]), "Fidelity": number(sample["fidelity"])}
            shown["CNOTs"] = number(sample["cx"], 0)
            table.add(identity(result) | {"place": place, "prompt": prompt} | facts, shown)
    drawn = [replace(result, samples=1, repeats=1, unseen_only=True) for _, result in chosen]
    return table._replace(cases=some(cases), drawn=drawn)
