"""Section 3.4."""

import pandas as pd

from ketsmith.evaluation.statistics import EXACT_WITHIN, Estimate
from ketsmith.parquet import read_table
from ketsmith.report.published import MODEL, published_value
from ketsmith.report.results import LANGUAGES, Result, count_targets
from ketsmith.report.tabulating import Table, number
from ketsmith.report.thesis.fidelity_tables import AMOUNTS, IDENTITY, distinguishing

TITLE = "Gate-constrained prompts (section 3.4)"
CAPTION = "The share of targets for which a sample prepares the exact state with the allowed gates."
PUBLISHED_SAMPLES = 20


def is_like(result: Result) -> bool:
    setting = result.generator, result.drawn_like, result.qubits, result.samples
    return setting == ("llm", "furrutter", 3, PUBLISHED_SAMPLES) and not result.is_ours


def matches_of(result: Result) -> pd.Series:
    """By target and repeat: 1 if some sample is exact, and has only the allowed gates."""
    scores = result.scores
    match = (scores["exact_fidelity"] > 1 - EXACT_WITHIN) & scores["only_allowed_gates"]
    return match.groupby([scores["target_id"], scores["repeat"]]).any().astype(float)


def tabulate(results: list[Result]) -> Table:
    unitaries = published_value("section 3.4", language="")
    notes = [
        "A match has fidelity 1 with the record's unrounded state. A state is seen if a training "
        "record has it with other allowed gates. ± is a standard error over targets.",
        f"Published numbers are for {MODEL} with 20 samples. Fürrutter et al. report "
        f"{unitaries:.3f} for whole unitaries with 1024 samples, a harder task.",
    ]
    table = Table([], [], notes)
    for result in results:
        targets = read_table(result.targets_file, ["seen"])["seen"].to_numpy()
        matched = matches_of(result)
        seen = targets[matched.index.get_level_values("target_id")]
        data = result.pick(*IDENTITY, *AMOUNTS)
        shown = {
            "Language": LANGUAGES[result.language],
            "Measured with": distinguishing(results, result),
            "Samples": str(result.samples),
        }
        for name, part in ("all", matched), ("seen", matched[seen]), ("unseen", matched[~seen]):
            estimate, count = Estimate.of(part), count_targets(part)
            data |= {f"matches_{name}": estimate.mean, f"targets_{name}": count}
            shown[f"{name.title()} states"] = (
                f"{number(estimate.mean)} ± {number(estimate.standard_error)} ({count} targets)"
            )
        published = published_value("section 3.4", language=result.language)
        published = published if is_like(result) else float("nan")
        data = {"status": "measured", **data, "published_matches": published}
        table.add(data, shown | {"Published": number(published)})
    for language, name in LANGUAGES.items():
        if not any(is_like(r) and r.language == language for r in results):
            published = published_value("section 3.4", language=language)
            data = {"status": "not run", "language": language, "published_matches": published}
            shown = {"Language": name, "All states": "not run", "Published": number(published)}
            table.add(data, shown)
    return table
