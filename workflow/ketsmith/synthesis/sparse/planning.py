"""A beam search for the order of the merges, guided by the columns that are still to be cleared."""

from functools import lru_cache
from heapq import nsmallest
from typing import NamedTuple

import numpy as np

from ketsmith.states.kinds import SparseState
from ketsmith.synthesis.operations import Operations, cnot_depth
from ketsmith.synthesis.sparse.detours import Detours
from ketsmith.synthesis.sparse.merge_gates import carry_out
from ketsmith.synthesis.sparse.merges import Merge, Table, merges
from ketsmith.synthesis.sparse.pairing import promising_pairs
from ketsmith.synthesis.sparse.terms import Cnot, columns_of
from ketsmith.synthesis.sparse.undoing import Undoing
from ketsmith.synthesis.task import Task

SLACK = 2  # CNOTs by which a merge may exceed the cheapest, and still be worked out
PRICE = 0.8  # CNOTs to clear a column, times the square root of its rarer bit's count
SECONDS_FOR_TERM = 0.003  # to finish in a hurry, and then to build and check the circuit
FINALISTS = 8  # plans whose depths are compared


class Breadth(NamedTuple):
    beam: int
    pairs: int  # that are tried from each table


class Step(NamedTuple):
    earlier: "Step | None"
    merge: Merge
    terms_after: int
    unfolds: list[Cnot]


class Plan(NamedTuple):
    outlook: float  # the cost so far, and a guess at the rest
    cost: float  # CNOTs, and a guess at those that routing adds
    cnots: int
    table: Table
    last: Step | None

    @property
    def fewest_cnots(self) -> int:
        """A CNOT clears at most one column, and only the last goes for free."""
        return self.cnots + max(0, len(self.table.columns) - 1)


@lru_cache(maxsize=64)
def _prices(size: int) -> list[float]:
    """A guess at the CNOTs that will go to clearing a column, by its number of ones."""
    ones = np.arange(size + 1)
    return (PRICE * np.sqrt(np.minimum(ones, size - ones))).tolist()


def _unfold(table: Table, folds: list[Cnot], prices: list[float]) -> list[Cnot]:
    """Take back, in place, each CNOT that has mixed a column by more than it costs."""
    columns, unfolds = table.columns, []
    for control, target in reversed(folds):
        if control in columns and target in columns:
            column = columns[target] ^ columns[control]
            if prices[columns[target].bit_count()] - prices[column.bit_count()] >= 1:
                unfolds.append((control, target))
                columns[target] = column
                if column in (0, table.terms):
                    del columns[target]
    return unfolds


def _extended(plan: Plan, merge: Merge, table: Table, detours: Detours) -> Plan:
    prices = _prices(table.terms.bit_count())
    unfolds = _unfold(table, merge.folds, prices)
    cnots = len(merge.folds) + merge.gate_cnots + len(unfolds)
    links = [*merge.folds, *unfolds, *[(qubit, merge.target) for qubit in merge.controls]]
    cost = plan.cost + cnots + detours.of(links)
    rest = sum([prices[column.bit_count()] for column in table.columns.values()])
    last = Step(plan.last, merge, table.terms, unfolds)
    return Plan(cost + rest, cost, plan.cnots + cnots, table, last)


def _best_distinct(plans: list[Plan], count: int) -> list[Plan]:
    distinct: dict[tuple[int, ...], Plan] = {}
    for plan in sorted(plans, key=lambda plan: plan.outlook):
        terms, columns = plan.table
        distinct.setdefault(tuple(sorted([min(c, c ^ terms) for c in columns.values()])), plan)
        if len(distinct) == count:
            break
    return list(distinct.values())


def _overtaken(plan: Plan, waiting: dict[int, list[Plan]]) -> bool:
    """Multiplexors merge many pairs at once, so others may be both further on and cheaper."""
    return any(other.outlook < plan.outlook for plans in waiting.values() for other in plans)


def _operations(state: SparseState, plan: Plan) -> Operations:
    steps, step = [], plan.last
    while step:
        steps.append(step)
        step = step.earlier
    undoing = Undoing(state)
    for step in reversed(steps):
        carry_out(step.merge, step.terms_after, undoing)
        undoing.fold(step.unfolds)
    return undoing.preparation(range(state.qubits))


def searched(state: SparseState, breadth: Breadth, task: Task, error: float) -> Operations | None:
    """The best circuit found, or None as soon as it cannot be wanted with that error."""
    rng, size, detours = task.rng(), len(state.indices), Detours(task)
    waiting = {size: [Plan(0, 0, 0, Table(2**size - 1, columns_of(state)), None)]}  # by size
    while (size := max(waiting)) > 1:
        beam, pairs = (
            Breadth(1, 1) if task.expired(SECONDS_FOR_TERM * len(state.indices)) else breadth
        )
        waiting[size] = _best_distinct(waiting[size], beam)
        if beam == 1 and _overtaken(waiting[size][0], waiting):
            del waiting[size]
            continue
        if not task.wanted(min(p.fewest_cnots for ps in waiting.values() for p in ps), error):
            return None
        for plan in waiting.pop(size):
            most = state.qubits**2
            for pair in promising_pairs(plan.table, pairs, rng):
                for merge, table in merges(plan.table, pair, most):
                    most = min(most, len(merge.folds) + merge.gate_cnots + SLACK)
                    longer = _extended(plan, merge, table, detours)
                    waiting.setdefault(size - len(merge.pairs), []).append(longer)
            if task.expired():
                break
    count = min(FINALISTS, breadth.beam) if task.aim == "depth" else 1
    finalists = nsmallest(count, waiting[1], key=lambda plan: plan.cost)
    if not task.wanted(min(plan.cnots for plan in finalists), error):
        return None
    return min((_operations(state, plan) for plan in finalists), key=cnot_depth)
