"""The user's own targets, one by one."""

import pandas as pd

from ketsmith.report.comparing import by_group, method_of
from ketsmith.report.results import Result, described, pooled, some
from ketsmith.report.tabulating import Table, identity, one_target

TITLE = "Your own targets"
CAPTION = "The best fidelity that each generator reaches for each of the study's own targets."
MOST_SHOWN = 100


def tabulate(results: list[Result]) -> Table:
    note = (
        "Values are means over repeats and seeds. Seen: the generator was trained on this state, "
        "up to global phase, or on its prompt. The CSV has all targets, and this at most "
        f"{MOST_SHOWN} of each set."
    )
    table, findings = Table([], [], [note]), []
    for target_set, qubits, group in by_group(some(pooled(results))):
        targets = described(max(group, key=lambda result: result.targets))
        rows = {
            target: {"Targets": f"{target_set}, {qubits} qubits", "State": row["name"]}
            | {name: f"{value:g}" for name, value in row.iloc[1:].items()}
            for target, row in targets.iterrows()
        }
        means = {method_of(r, group): (r, r.draws.groupby("target_id").mean()) for r in group}
        for method, (result, draws) in means.items():
            for target, draw in draws.iterrows():
                measured, rows[target][method] = one_target(draw)
                facts = {"state": targets["name"][target], "seen": draw["seen"] > 0}
                values = targets.loc[target].iloc[1:].add_prefix("value_").to_dict()
                table.data.append(identity(result) | facts | values | measured)
        table.shown.extend(list(rows.values())[:MOST_SHOWN])
        fresh = {m: draws["max_fidelity"][draws["seen"] == 0] for m, (_, draws) in means.items()}
        if len(shared := pd.DataFrame(fresh).dropna()):
            best = shared[leader := shared.mean().idxmax()]
            hardest = targets.loc[best.idxmin()]
            values = "".join(f", {name} {value:g}" for name, value in hardest.iloc[1:].items())
            findings.append(
                f"Of the {qubits}-qubit {target_set} targets, {len(best)} are new to every "
                f"generator. On those, the highest mean is {best.mean():.3f}, by {leader}. Its "
                f"hardest is {hardest['name']}{values}, at {best.min():.3f}."
            )
    return table._replace(findings=findings)
