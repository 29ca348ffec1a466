"""Tables of best and average fidelity, with the thesis's numbers beside the measured ones."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from ketsmith.evaluation.statistics import Estimate
from ketsmith.report.comparing import cnot_cells, method_of
from ketsmith.report.published import MODEL, SAMPLES, repeats_published, worth_showing
from ketsmith.report.results import LANGUAGES, Result, is_ours, some
from ketsmith.report.tabulating import MISSING, Table, number

METRICS = {"max_fidelity": "Best", "avg_fidelity": "Average"}
IDENTITY = ("run", "generator", "model", "dataset", "qubits", "language", "seed", "recipe")
AMOUNTS = ("target_set", "targets", "samples", "repeats")
# What the tables show in columns of their own.
ROW = ("language", "rank", "alpha", "samples", "prompt", "tokens", "decoding")
SPREADS = (
    "A ± marked r is a standard deviation over repeats, and one marked t over targets. Neither "
    "covers the training seed."
)
PUBLISHED = (
    f"Published numbers are the thesis's, on other targets, and for {MODEL} unless the row names "
    "another model or random circuits. Their ± appears to be over repeats for models and over "
    "targets for random circuits."
)
OURS = (
    "A row marked ours has one of ketsmith's recipes, and not the thesis's. It repeats the "
    "experiment with other data, prompt and training, and so shares no row with a published number."
)


def notes_on_ours(results: list[Result]) -> list[str]:
    if not (ours := list(filter(is_ours, results))):
        return []
    if not (seen := max(result.draws["seen"].mean() for result in ours)):
        return [OURS]
    return [f"{OURS} Up to {seen:.1%} of its targets were met in training, and count here too."]


def with_spreads(estimate: Estimate) -> str:
    spreads = {"r": estimate.sd_repeats, "t": estimate.sd_targets}
    known = [f" ± {number(sd)}{mark}" for mark, sd in spreads.items() if not math.isnan(sd)]
    return number(estimate.mean) + "".join(known)


def measured(result: Result) -> tuple[dict[str, Any], dict[str, str]]:
    data, shown = result.pick(*IDENTITY, *AMOUNTS), {}
    for metric, heading in METRICS.items():
        estimate = result.estimate(metric)
        data[metric] = estimate.mean
        data[f"{metric}_sd_repeats"] = estimate.sd_repeats
        data[f"{metric}_sd_targets"] = estimate.sd_targets
        shown[heading] = with_spreads(estimate)
    data["valid"] = result.scores["valid"].mean()
    data |= result.draws[["best_cx", "avg_cx"]].mean().to_dict()
    return data, shown | cnot_cells(data) | {"Valid": f"{data['valid']:.1%}"}


def distinguishing(results: list[Result], result: Result | None) -> str:
    """A result's model, with whatever else sets it apart from the table's other models."""
    if result is None:
        return MISSING
    kin = [other for other in results if other.pick(*ROW) == result.pick(*ROW)]
    return result.name + method_of(result, kin).removeprefix(result.method)


def fidelity_table(
    results: list[Result],
    heading: str,
    setting: Callable[[Result], str],
    published: pd.DataFrame | None = None,
    label: Callable[[str], str] = str,
    samples: int | None = SAMPLES,
) -> Table:
    """One row for each result, and one for each published row that the study did not run.

    `setting` names a result's row as the published file does, and `label` words it for a reader.
    A published row stands beside a result only if that repeats its experiment, with `samples`.
    """
    keyed: list[tuple[Any, Result | None]] = [
        ((result.qubits, result.language, setting(result)), result) for result in results
    ]
    groups = (
        {}
        if published is None or not worth_showing(results, samples)
        else dict(iter(published.groupby(["qubits", "language", "setting"])))
    )
    matched = {key for key, result in keyed if result and repeats_published(result, samples)}
    keyed += [(key, None) for key in groups if key not in matched]
    if groups:
        keyed.sort(key=lambda row: (row[0][:2], len(row[0][2]), row[0][2]))
        keyed.sort(key=lambda row: row[1] is not None and is_ours(row[1]))
    table = Table([], [], [SPREADS, *([PUBLISHED] if groups else []), *notes_on_ours(results)])
    for key, result in some(keyed):
        qubits, language, name = key
        data, values = (
            {"qubits": qubits, "language": language},
            dict.fromkeys(METRICS.values(), "not run"),
        )
        if result is not None:
            data, values = measured(result)
        shown = {heading: label(name), "Qubits": str(qubits), "Language": LANGUAGES[language]}
        shown["Measured with"] = distinguishing(results, result)
        for metric, column in METRICS.items():
            shown[column] = values[column]
            if groups:
                shown[f"{column}, published"] = MISSING
            alike = result is None or repeats_published(result, samples)
            for row in groups[key].itertuples() if key in groups and alike else ():
                if row.metric == metric:
                    data |= {
                        f"published_{metric}": row.value,
                        f"published_{metric}_spread": row.spread,
                    }
                    shown[f"{column}, published"] = f"{number(row.value)} ± {number(row.spread)}"
        for column in ("CNOTs, best", "CNOTs, average", "Valid"):
            shown[column] = values.get(column, MISSING)
        table.data.append({"setting": name, "status": "measured" if result else "not run", **data})
        table.shown.append(shown)
    return table
