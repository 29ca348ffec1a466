"""Named gates and the user's own unitaries, one by one."""

import math

import pyarrow.compute as pc

from ketsmith.parquet import read_table
from ketsmith.report.comparing import by_group, in_order, method_of
from ketsmith.report.results import Result, described, grouped, pooled, some
from ketsmith.report.tabulating import MISSING, Table, identity
from ketsmith.tasks.unitary.report.shares import EXACT, Trainings, least

TITLE = "Named unitaries"
CAPTION = "The fewest gates, and the fewest T gates, among each generator's exact circuits."
# From data/circuits/64/table6.csv of eth-sri/synthetiq.
SYNTHETIQ = {"Toffoli": 7, "CCH": 9, "adder": 7, "U1": 11}
HIDES_T = r"\b(?:ccx|ch|c?r[xyz]|c?p|u[123]?)\b"  # a gate that is neither a Clifford nor a T
NAMED = pc.field("target_set") == "named"
MOST_SHOWN = 100
NOTES = [
    EXACT + " A dash means that none was found. Seen: the generator was trained on this unitary.",
    "Synthetiq's T-counts are those published by Paradis et al. (2024), for H, S, T, their "
    f"inverses and CNOT. The CSV has all targets, and this at most {MOST_SHOWN} of each set.",
]


def _cell(gates: float, t_gates: float, seen: bool) -> str:
    if math.isnan(gates):
        return MISSING
    return f"{gates:g}" + f" ({t_gates:g} T)" * bool(t_gates) + ", seen" * seen


def tabulate(results: list[Result], trainings: Trainings) -> Table:
    results = some(pooled([r for r in results if r.target_set not in ("validation", "haar")]))
    table, compared = Table([], [], NOTES, drawn=results), dict[str, float]()
    for target_set, qubits, on_targets in by_group(results):
        for circuits, group in grouped(in_order(on_targets), lambda r: r.circuits).items():
            names = described(max(group, key=lambda result: result.targets))["name"]
            rows = {
                target: {"Circuits": circuits, "Qubits": str(qubits), "Unitary": name}
                for target, name in names.items()
            }
            for result in group:
                fewest = [least(result, c).groupby("target_id").min() for c in ("gates", "t_gates")]
                named = read_table(result.scores_file, ["qasm", "target_set"], NAMED).to_pandas()
                alike = not named["qasm"].str.contains(HIDES_T, na=False).any()
                for target, seen in result.draws["seen"].groupby("target_id").any().items():
                    gates, t_gates = (each.get(target, math.nan) for each in fewest)
                    rows[target][method_of(result, group)] = _cell(gates, t_gates, seen)
                    facts = {"circuits": circuits, "unitary": (name := names[target]), "seen": seen}
                    facts |= {"gates": gates, "t_gates": t_gates}
                    if target_set == "named" and name in SYNTHETIQ and t_gates > 0 and alike:
                        facts["published_t_gates"] = SYNTHETIQ[name]
                        rows[target]["Published T-count: Synthetiq"] = str(SYNTHETIQ[name])
                        compared[name] = min(t_gates, compared.get(name, t_gates))
                    table.data.append(identity(result) | facts)
            table.shown.extend(list(rows.values())[:MOST_SHOWN])
    for row in table.shown:  # it stands last, whichever generator first brought it
        row |= {name: row.pop(name) for name in list(row) if name.startswith("Published")}
    counts = (f"{name} {count:g} ({SYNTHETIQ[name]})" for name, count in compared.items())
    remark = f"The fewest T gates found, with Synthetiq's published count: {', '.join(counts)}."
    return table._replace(remarks=[remark] if compared else [])
