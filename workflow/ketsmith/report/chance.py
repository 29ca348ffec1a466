"""Whether a model does any better than ignoring its prompt."""

from ketsmith.evaluation.statistics import Z95, Interval
from ketsmith.report.prose import counted, with_interval
from ketsmith.report.results import LANGUAGES, Result


def against_chance(result: Result) -> str:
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
