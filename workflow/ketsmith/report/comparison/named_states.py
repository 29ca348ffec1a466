"""Bell, GHZ, W, Dicke and cluster states."""

from ketsmith.parquet import read_table
from ketsmith.report.comparing import method_of
from ketsmith.report.results import Result, pooled, some
from ketsmith.report.tabulating import Table, identity, number

TITLE = "Named states"
CAPTION = "The best fidelity for each of the well-known entangled states."


def tabulate(results: list[Result]) -> Table:
    results = some(pooled(results))
    data, rows = [], dict[tuple[int, int], dict[str, str]]()
    for result in results:
        names = read_table(result.targets_file, ["name"])["name"].to_pylist()
        for target, draw in result.draws.groupby("target_id").mean().iterrows():
            measured = {
                "max_fidelity": draw["max_fidelity"],
                "cx": draw["best_cx"],
                "seen": draw["seen"] > 0,
            }
            data.append(identity(result) | {"state": names[target]} | measured)
            row = rows.setdefault(
                (result.qubits, target),
                {"State": names[target], "Qubits": str(result.qubits)},
            )
            row[method_of(result, results)] = number(draw["max_fidelity"]) + (
                ", seen" if draw["seen"] else ""
            )
    note = "Seen: the generator was trained on this state, up to global phase, or on its prompt."
    return Table(data, [rows[key] for key in sorted(rows)], [note])
