"""Bell, GHZ, W, Dicke and cluster states."""

from ketsmith.parquet import read_table
from ketsmith.report.comparing import method_of
from ketsmith.report.results import Result, pooled, some
from ketsmith.report.tabulating import Table, identity, one_target

TITLE = "Named states"
CAPTION = "The best fidelity for each of the well-known entangled states."


def tabulate(results: list[Result]) -> Table:
    results = some(pooled(results))
    data, rows = [], dict[tuple[int, int], dict[str, str]]()
    for result in results:
        names = read_table(result.targets_file, ["name"])["name"].to_pylist()
        for target, draw in result.draws.groupby("target_id").mean().iterrows():
            (measured, cell), name = one_target(draw), names[target]
            data.append(identity(result) | {"state": name, **measured, "seen": draw["seen"] > 0})
            row = {"State": name, "Qubits": str(result.qubits)}
            rows.setdefault((result.qubits, target), row)[method_of(result, results)] = cell
    note = "Seen: the generator was trained on this state, up to global phase, or on its prompt."
    return Table(data, [rows[key] for key in sorted(rows)], [note])
