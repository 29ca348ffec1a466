"""Tables 3.1 to 3.5, and those of tokenization and decoding.

Each gives the best and average fidelity, with the thesis's numbers beside the measured ones.
"""

import math
from collections.abc import Callable
from typing import Any

from ketsmith.evaluation.labels import Labels
from ketsmith.evaluation.statistics import Z95, Estimate, Interval
from ketsmith.report.comparing import method_of
from ketsmith.report.prose import counted, with_interval
from ketsmith.report.published import MODEL, SAMPLES, is_like_published, published, worth_showing
from ketsmith.report.results import LANGUAGES, Result, pooled, some
from ketsmith.report.tabulating import MISSING, Table, cnot_cells, number, plus_minus
from ketsmith.report.thesis.trends import CRITERION, levelling, longest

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
    "A row marked ours does not learn in the thesis's way. It repeats the "
    "experiment with other data, prompt or training, and so shares no row with a published number."
)


def repeats_published(cell: Labels, samples: int | None = SAMPLES) -> bool:
    """Whether it is drawn, trained and sampled in the thesis's way, and may share a row with it."""
    way = (cell.recipe, cell.prompt, cell.tokens, cell.decoding, cell.temperature)
    same_way = cell.generator != "llm" or way == ("thesis", "full", "base", "top-p", 1)
    return same_way and not cell.is_ours and is_like_published(cell, samples)


def notes_on_ours(results: list[Result]) -> list[str]:
    if not (ours := [result for result in results if result.is_ours]):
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
        return "not run"
    kin = [other for other in results if other.pick(*ROW) == result.pick(*ROW)]
    return result.name + method_of(result, kin).removeprefix(result.method)


def fidelity_table(
    results: list[Result],
    heading: str,
    setting: Callable[[Result], str],
    item: str | None = None,
    samples: int | None = SAMPLES,
) -> Table:
    """One row for each result, and one for each row of the published `item` that was not run.

    `setting` names a result's row as the published file does, such as "rank=8" under Rank.
    A published row stands beside a result only if that repeats its experiment, with `samples`.
    """
    keyed: list[tuple[Any, Result | None]] = [
        ((result.qubits, result.language, setting(result)), result) for result in results
    ]
    groups = {}
    if item and worth_showing(results, samples):
        groups = dict(iter(published(item).groupby(["qubits", "language", "setting"])))
    matched = {key for key, result in keyed if result and repeats_published(result, samples)}
    keyed += [(key, None) for key in groups if key not in matched]
    if groups:
        keyed.sort(key=lambda row: (row[0][:2], len(row[0][2]), row[0][2]))
        keyed.sort(key=lambda row: row[1] is not None and row[1].is_ours)
    table = Table([], [], [SPREADS, *([PUBLISHED] if groups else []), *notes_on_ours(results)])
    for key, result in some(keyed):
        qubits, language, name = key
        data = {"qubits": qubits, "language": language}
        values = dict.fromkeys(METRICS.values(), MISSING)
        if result is not None:
            data, values = measured(result)
        label = name.removeprefix(f"{heading.lower()}=")
        shown = {heading: label, "Qubits": str(qubits), "Language": LANGUAGES[language]}
        shown["Measured with"] = distinguishing(results, result)
        for metric, column in METRICS.items():
            shown[column] = values[column]
            if groups:
                shown[f"{column}, published"] = MISSING
            alike = result is None or repeats_published(result, samples)
            for row in groups[key].itertuples() if key in groups and alike else ():
                if row.metric == metric:
                    data[f"published_{metric}"] = row.value
                    data[f"published_{metric}_spread"] = row.spread
                    shown[f"{column}, published"] = plus_minus(row.value, row.spread)
        for column in ("CNOTs, best", "CNOTs, average", "Valid"):
            shown[column] = values.get(column, MISSING)
        table.add({"setting": name, "status": "measured" if result else "not run", **data}, shown)
    return table


BASE_MODELS_TITLE = "Base models"
BASE_MODELS_CAPTION = "Best and average fidelity of each base model after fine-tuning."


def tabulate_base_models(results: list[Result]) -> Table:
    def setting(result: Result) -> str:
        return result.published_as or result.base or result.generator

    return fidelity_table(results, "Base model", setting, "table 3.1", samples=10)


NUMBER_OF_SAMPLES_TITLE = "Number of samples"
NUMBER_OF_SAMPLES_CAPTION = "Best and average fidelity as more circuits are drawn for each target."


def tabulate_number_of_samples(results: list[Result]) -> Table:
    table = fidelity_table(
        results, "Samples", lambda result: f"samples={result.samples}", "table 3.2", samples=None
    )
    runs = longest(pooled(results))
    further = [levelling(result, runs) for result in runs if result.samples > SAMPLES]
    return table._replace(remarks=[" ".join([*further, CRITERION])] if further else [])


LORA_RANK_TITLE = "LoRA rank"
LORA_RANK_CAPTION = "Best and average fidelity by LoRA's rank."


def tabulate_lora_rank(results: list[Result]) -> Table:
    def setting(result: Result) -> str:
        usual = result.alpha is None or result.alpha == 4 * int(result.rank or 0)
        return f"rank={result.rank}" + ("" if usual else f", alpha={result.alpha}")

    return fidelity_table(results, "Rank", setting, "table 3.3")


def against_chance(result: Result) -> str:
    """Whether a model does any better than ignoring its prompt."""
    average, chance = result.estimate("avg_fidelity"), 2.0**-result.qubits
    margin = Z95 * average.standard_error
    interval = Interval(average.mean, average.mean - margin, average.mean + margin).within(0, 1)
    verdict = "is above chance" if average.mean - margin > chance else "is not clearly above chance"
    return (
        f"With the thesis's recipe on {result.dataset} in {LANGUAGES[result.language]}, "
        f"{result.model} {verdict}. Its average fidelity is {with_interval(interval)} over "
        f"{counted([result.targets], 'target')}, and chance is {chance:.3f}. Of its samples, "
        f"{result.scores['valid'].mean():.1%} are valid circuits."
    )


def _beside_random(results: list[Result], item: str) -> Table:
    return fidelity_table(results, "Generator", lambda r: r.generator.replace("llm", "model"), item)


AGAINST_RANDOM_TITLE = "Against random circuits, on 2 qubits"
AGAINST_RANDOM_CAPTION = "The fine-tuned model beside random circuits that ignore the target."


def tabulate_against_random(results: list[Result]) -> Table:
    table = _beside_random(results, "table 3.4")
    its_own = [result for result in results if result.recipe and not result.is_ours]
    return table._replace(remarks=list(map(against_chance, its_own)))


MORE_QUBITS_TITLE = "Against random circuits, on more qubits"
MORE_QUBITS_CAPTION = "The fine-tuned model beside random circuits that ignore the target."


def tabulate_more_qubits(results: list[Result]) -> Table:
    return _beside_random(results, "table 3.5")


TOKENIZATION_TITLE = "One token for each gate (section 2.3.2)"
TOKENIZATION_CAPTION = "The base tokenizer against one new, trained token for each gate line."


def tabulate_tokenization(results: list[Result]) -> Table:
    names = {"base": "base tokenizer", "gates": "one token for each gate"}
    table = fidelity_table(results, "Tokens", lambda result: names[str(result.tokens)])
    table.notes.append("The thesis gives no number, and found that the new tokens trained worse.")
    return table


DECODING_TITLE = "Decoding (sections 2.4.2 and 3.1.2)"
DECODING_CAPTION = (
    "Ways to choose the next token. Greedy and beam search give one circuit for a target."
)


def tabulate_decoding(results: list[Result]) -> Table:
    table = fidelity_table(results, "Decoding", lambda result: str(result.decoding))
    table.notes.append(
        "Compare one circuit with many by the average. The thesis gives no number, and found "
        "top-k and top-p to be alike."
    )
    return table
