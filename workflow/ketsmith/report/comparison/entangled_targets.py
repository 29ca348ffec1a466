"""Entangled targets and product states apart."""

import pandas as pd

from ketsmith.evaluation.entangled import is_entangled
from ketsmith.report.comparing import (
    UNSEEN,
    by_group,
    flag_notes,
    in_order,
    intervals_note,
    labels_of,
)
from ketsmith.report.pairing import paired
from ketsmith.report.prose import amount, counted, listed
from ketsmith.report.results import FIDELITIES, Result, pooled, some, unseen
from ketsmith.report.tabulating import (
    MISSING,
    Table,
    cnot_cells,
    fidelities,
    identity,
    interval_columns,
    interval_text,
    number,
)

TITLE = "Entangled targets and product states apart"
CAPTION = (
    "Many validation targets are product states, which need no CNOT and flatter a generator that "
    "cannot entangle. Here the entangled ones stand apart."
)


def _parts(result: Result) -> dict[str, pd.DataFrame]:
    draws = result.draws
    entangled = is_entangled(result.targets_file, draws.index.get_level_values("target_id"))
    return {"entangled": draws[entangled], "product": draws[~entangled]}


def _remark(products: list[Result]) -> list[str]:
    """From the best product state, which has seen no target."""
    parts = [(result, _parts(result)["entangled"]) for result in products]
    if not (parts := [(result, draws) for result, draws in parts if len(draws)]):
        return []
    shares = (f"{1 - len(draws) / len(result.draws):.0%}" for result, draws in parts)
    return [
        f"Of the validation targets on {counted((r.qubits for r, _ in parts), 'qubit')}, "
        f"{listed(shares)} are product states. On the entangled ones alone, the best product state "
        f"reaches {listed(amount(draws['max_fidelity'].mean()) for _, draws in parts)}."
    ]


def tabulate(results: list[Result]) -> Table:
    results = in_order(some(unseen(pooled(results))))
    labels, products = labels_of(results), []
    notes = [intervals_note(results), UNSEEN, *flag_notes(results)]
    table = Table([], [], notes, drawn=results)
    for _, qubits, group in by_group(results):
        product = next((result for result in group if result.generator == "product"), None)
        products += [product] if product else []
        for result in group:
            shown = {"Generator": labels[result.key], "Qubits": str(qubits)}
            for kind, draws in _parts(result).items():
                if draws.empty:
                    continue
                targets = draws.index.unique("target_id")
                (measured, cells), gain = fidelities(result, draws), MISSING
                if product and product is not result:
                    lead = paired(result, product, "avg_fidelity", targets).difference
                    measured |= interval_columns("avg_over_product", lead)
                    gain = interval_text(lead, signed=True)
                row = identity(result) | {"kind": kind, "targets": len(targets)} | measured
                table.data.append(row := row | draws[["best_cx", "avg_cx"]].mean().to_dict())
                shown[f"{kind.title()} targets"] = str(len(targets))
                if kind == "product":
                    shown["Best / average"] = " / ".join(number(row[m]) for m in FIDELITIES)
                else:
                    over_product = {"Average less the best product state": gain} if product else {}
                    shown |= cells | over_product | cnot_cells(row)
            table.shown.append(shown)
    return table._replace(remarks=_remark(products))
