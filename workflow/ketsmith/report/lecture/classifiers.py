"""Quantum and classical classifiers on the same splits."""

from collections import defaultdict

import numpy as np
import pandas as pd

from ketsmith.applications.summary import rows_of
from ketsmith.evaluation.statistics import student
from ketsmith.files import Json
from ketsmith.report.prose import counted, listed
from ketsmith.report.results import some
from ketsmith.report.tabulating import Table, plus_minus

TITLE = "Quantum and classical classifiers"
CAPTION = "Accuracy on held-out points. All classifiers of a problem have the same splits."
OPENINGS = {
    "quantum": "It is more accurate",
    "classical": "It is less accurate",
    "undecided": "Over {seeds}, there is no clear difference",
}


def _compared(difference: pd.Series) -> tuple[float, str]:
    margin = student(len(difference) - 1) * difference.sem() if len(difference) > 1 else np.nan
    if not abs(difference.mean()) > margin:
        return margin, "undecided"
    return margin, "quantum" if difference.mean() > 0 else "classical"


def _remark(outcomes: dict[str, list[str]], seeds: int) -> str:
    sentences = [
        f"{opening.format(seeds=counted([seeds], 'seed'))} on {listed(outcomes[winner])}."
        for winner, opening in OPENINGS.items()
        if winner in outcomes
    ]
    if any(problem.startswith("havlicek") for problem in outcomes.get("quantum", [])):
        sentences.append("Havlíček's data is made by the quantum feature map, so that is built in.")
    wins, problems = len(outcomes.get("quantum", [])), sum(map(len, outcomes.values()))
    opening = (
        "Among the lecture's algorithms, the best quantum classifier clearly beats the best "
        f"classical one on {wins} of {counted([problems], 'problem')}."
    )
    return " ".join([opening, *sentences])


def tabulate(records: list[Json]) -> Table:
    rows = rows_of(some(records)).query("metric == 'test_accuracy'")
    settings = records[0]["settings"]
    rows[["problem", "model"]] = rows["setting"].str.split(": ", expand=True)
    notes = [
        f"Up to {settings['train_size']} training and {settings['test_size']} test points, on "
        f"{settings['seeds']} seeds; ± is a standard deviation over seeds. Differences are paired "
        "with the best classical model, and their ± is a 95% t interval.",
        "The best of each kind is chosen by its test accuracy. All classifiers see breast-cancer "
        "as 3 principal components of its 30 features. HHL's SVM trains on 14 k-means centres of "
        "the training points.",
        "Havlíček's data is labelled by the very feature map that then classifies it, and 2 qubits "
        "are easy to simulate. Nothing here shows a quantum advantage.",
    ]
    table, outcomes = Table([], [], notes), defaultdict(list)
    for problem, part in rows.groupby("problem", sort=False):
        accuracy = {
            key: group.set_index("seed")["value"]
            for key, group in part.groupby(["application", "model"], sort=False)
        }
        ranked = sorted(accuracy, key=lambda key: -accuracy[key].mean())
        rival = next((key for key in ranked if key[0] == "classical"), None)
        leader = next((key for key in ranked if key[0] != "classical"), None)
        for key in ranked:
            values = accuracy[key]
            data = {
                "problem": problem,
                "application": key[0],
                "model": key[1],
                "test_accuracy": values.mean(),
                "sd": values.std(),
            }
            shown = {
                "Problem": problem,
                "Classifier": ": ".join(key),
                "Test accuracy": plus_minus(values.mean(), values.std()),
            }
            if rival and key[0] != "classical":
                difference = values - accuracy[rival]
                margin, winner = _compared(difference)
                data |= {"difference": difference.mean(), "margin": margin, "winner": winner}
                shown |= {
                    "Against the best classical": plus_minus(difference.mean(), margin),
                    "More accurate": winner.replace("undecided", "not shown"),
                }
                if key == leader:
                    outcomes[winner].append(
                        f"{problem} ({values.mean():.3f} against {accuracy[rival].mean():.3f})"
                    )
            table.add(data, shown)
    return table._replace(remarks=[_remark(outcomes, settings["seeds"])] if outcomes else [])
