"""Whether a model does any better than ignoring its prompt."""

from ketsmith.evaluation.statistics import Z95
from ketsmith.report.results import LANGUAGES, Result


def against_chance(result: Result) -> str:
    average, chance = result.estimate("avg_fidelity"), 2.0**-result.qubits
    margin = Z95 * average.standard_error
    verdict = "is above chance" if average.mean - margin > chance else "is no better than chance"
    return (
        f"With the thesis's recipe on {result.dataset} in {LANGUAGES[result.language]}, "
        f"{result.model} {verdict}: its average fidelity is {average.mean:.3f} ± {margin:.3f} "
        f"(95% interval; {result.targets} targets, {result.samples} samples), and chance is "
        f"{chance:.3f}. {result.scores['valid'].mean():.1%} of its samples are valid circuits."
    )
