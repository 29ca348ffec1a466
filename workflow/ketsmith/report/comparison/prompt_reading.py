"""Each model's samples, rescored against other targets."""

from ketsmith.report.comparing import UNSEEN, intervals_note, method_of
from ketsmith.report.pairing import paired
from ketsmith.report.results import Result, pooled, some, unseen
from ketsmith.report.tabulating import Table, identity, interval_columns, interval_text, number

TITLE = "Does a model read its prompt?"
CAPTION = (
    "Each model's circuits scored against the target that they were made for, and against another. "
    "A model that learns the data and ignores its prompt can pass chance, but only as far as the "
    "best constant circuit."
)
COLUMNS = {
    "max_fidelity": "Best, own",
    "max_other_fidelity": "Best, other",
    "avg_fidelity": "Average, own",
    "avg_other_fidelity": "Average, other",
}


def tabulate(results: list[Result], floors: list[Result]) -> Table:
    results = unseen(pooled(results))
    constants = {floor.targets_key: floor for floor in floors if floor.generator == "constant"}
    notes = ["The other target is the next one in the set.", intervals_note(results), UNSEEN]
    table = Table([], [], notes, drawn=[*results, *constants.values()])
    for result in some(results):
        means = result.draws[list(COLUMNS)].mean()
        over_other = result.draws["avg_fidelity"] - result.draws["avg_other_fidelity"]
        gain = result.interval(over_other, lowest=-1)
        data = identity(result) | {"targets": result.target_count} | means.to_dict()
        shown = {
            "Generator": method_of(result, results),
            "Qubits": str(result.qubits),
            **{heading: number(means[column]) for column, heading in COLUMNS.items()},
            "Gain in the average": interval_text(gain, signed=True),
            "Reads it": "yes" if gain.low > 0 else "not shown",
        }
        data["chance"] = 2.0**-result.qubits
        shown["Chance"] = number(data["chance"])
        if constant := constants.get(result.targets_key):
            data["constant_fidelity"] = paired(result, constant, "avg_fidelity").against
            shown["Best constant circuit"] = number(data["constant_fidelity"])
        table.add(data | interval_columns("gain", gain), shown)
    return table
