"""How the best fidelity grows with more samples, and with more records."""

from collections.abc import Sequence

from ketsmith.evaluation.statistics import Interval
from ketsmith.report.comparing import method_of
from ketsmith.report.prose import amount, counted, spoken, with_interval
from ketsmith.report.results import LANGUAGES, Result, grouped

# The best of more samples can only rise, so to exclude 0 would say nothing. This is the spread
# that the thesis gives for its best of 50.
LEVEL = 0.005
CRITERION = (
    f"A curve has levelled off if the last doubling of its samples adds less than {LEVEL} to the "
    "best fidelity, with all of its 95% interval."
)


def longest(results: Sequence[Result]) -> list[Result]:
    """Of each run, the result with the most samples, if there are some to halve."""
    ordered = sorted(results, key=lambda result: result.samples)
    return [r for r in {(r.run, r.target_set): r for r in ordered}.values() if r.samples > 1]


def last_doubling(result: Result) -> Interval:
    half = result.first(result.samples // 2)
    return result.interval(result.draws["max_fidelity"] - half.draws["max_fidelity"])


def has_levelled(gain: Interval) -> bool | None:
    return True if gain.high < LEVEL else False if gain.low > LEVEL else None


def gain_text(result: Result, gain: Interval) -> str:
    return (
        f"going from {result.samples // 2} to {result.samples} samples adds "
        f"{with_interval(gain)} to the best fidelity, which ends at "
        f"{amount(result.draws['max_fidelity'].mean())}"
    )


def levelling(result: Result, among: list[Result]) -> str:
    gain = last_doubling(result)
    guess = ", as the thesis guessed that Llama's would" * (result.drawn_like == "thesis")
    verdict = {
        True: f"has levelled off by {result.samples} samples{guess}",
        False: f"is still rising at {result.samples} samples",
        None: f"may or may not have levelled off by {result.samples} samples",
    }[has_levelled(gain)]
    name = spoken(result, method_of(result, among, "language"))
    return (
        f"The best fidelity of {name} on {counted([result.qubits], 'qubit')} {verdict}. In "
        f"{LANGUAGES[result.language]}, {gain_text(result, gain)}."
    )


def records_of(result: Result) -> int:
    return int(result.size or 0)


def size_curves(results: list[Result]) -> list[list[Result]]:
    """Each from the smallest size up. The epochs may follow the size, to keep the steps equal."""
    sized, curves = [result for result in results if isinstance(result.size, int)], []
    for group in grouped(sized, lambda result: result.but_for("size", "seed", "epochs")).values():
        group.sort(key=records_of)
        crossed = len({result.size for result in group}) < len(group)
        curves += list(grouped(group, lambda r: r.epochs).values()) if crossed else [group]
    return curves


def has_equal_steps(curve: list[Result]) -> bool:
    """A recipe without epochs is told its steps, which do not vary within a curve."""
    passed = [records_of(result) * (result.epochs or 0) for result in curve]
    return max(passed) <= 1.01 * min(passed)
