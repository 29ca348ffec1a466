"""Leaked and unleaked targets apart."""

from ketsmith.report.comparing import BOOTSTRAP
from ketsmith.report.results import Result, count_targets, some
from ketsmith.report.tabulating import MISSING, Table, fidelities, identity

TITLE = "Leaked targets"
CAPTION = (
    "If states are unique only literally, some targets are training states up to a global phase."
)


def tabulate(results: list[Result]) -> Table:
    note = "Leaked targets tend to come from shorter circuits, so they may also be easier."
    table = Table([], [], [f"{BOOTSTRAP} {note}"])
    for result in some(results):
        for leaked, draws in result.draws.groupby(result.draws["seen"] > 0):
            targets, (measured, cells) = count_targets(draws), fidelities(result, draws)
            which = f"{targets} of {result.targets}, {'leaked' if leaked else 'unleaked'}"
            data = identity(result) | {"leaked": leaked, "targets": targets}
            shown = {
                "Generator": result.method,
                "Dataset": result.dataset or MISSING,
                "Targets": which,
            }
            table.add(data | measured, shown | cells)
    return table
