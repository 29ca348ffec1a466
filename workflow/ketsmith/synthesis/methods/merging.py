"""Undo a sparse state by merging its terms, two at a time, and run that backwards.

After Gleinig and Hoefler, "An efficient algorithm for sparse quantum state preparation", DAC 2021.
Here the merging gates may disturb the other terms, and a beam search chooses the pairs.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ketsmith.states.kinds import SparseState
from ketsmith.synthesis.sparse.planning import Breadth, searched
from ketsmith.synthesis.sparse.terms import DUST, above_dust, by_worth, columns_of, cut_to
from ketsmith.synthesis.task import Candidate, Task

EVERY_COUNT_TO = 16
THRIFTS = (1e-6, 1.0)  # the first only breaks ties in size
UNDERFLOW = 1e-100  # lighter terms could not be normalised
WORK = 2.5e6  # for the whole state, in units of one column of one pair
WORK_FOR_PAIR = 50
WORK_FOR_RARE_BIT = 4  # each makes the pairs differ in more qubits
MOST_PAIRS = 24
MOST_BEAM = 200


class Ladder(NamedTuple):
    growth: float  # of the number of terms that are kept
    share: float  # of the work, for each such number


FINE = Ladder(1.15, 0.2)
COARSE = Ladder(1.4, 0.05)  # where a count of CNOTs before routing can rule out few of the rungs


def _selections(state: SparseState, growth: float) -> Iterator[list[int]]:
    """The sets of terms to keep, smallest first. They do not depend on the request."""
    clean, counts = above_dust(state), [1]
    while counts[-1] < len(clean):
        counts.append(counts[-1] + 1 if counts[-1] < EVERY_COUNT_TO else int(counts[-1] * growth))
    by_size = by_worth(state, THRIFTS[0], counts[-2] if counts[1:] else 0)
    thrifty = by_worth(state, THRIFTS[1], EVERY_COUNT_TO)
    for count in counts[:-1]:
        yield sorted(by_size[:count])
        if count <= EVERY_COUNT_TO and set(thrifty[:count]) != set(by_size[:count]):
            yield sorted(thrifty[:count])
    yield clean
    if (every := above_dust(state, UNDERFLOW)) != clean:
        yield every


def _breadths(state: SparseState, work: float) -> list[Breadth]:
    """A greedy pass, and then a beam if the work allows one."""
    terms, columns = len(state.indices), columns_of(state).values()
    rare_bits = sum(min(column.bit_count(), terms - column.bit_count()) for column in columns)
    tries = int(work / (terms * (len(columns) + WORK_FOR_PAIR) + WORK_FOR_RARE_BIT * rare_bits))
    pairs = max(1, min(MOST_PAIRS, tries))
    beam = min(MOST_BEAM, tries // pairs)
    return [Breadth(1, pairs), Breadth(beam, pairs)] if beam > 1 else [Breadth(1, pairs)]


def circuits(task: Task) -> Iterator[Candidate]:
    if not isinstance(task.state, SparseState):
        return
    served, ladder = False, FINE if task.edges is None and task.aim == "cnots" else COARSE

    def wanted(cnots: int, error: float) -> bool:
        """When time is up, only the first circuit is still finished."""
        return not (served and task.expired()) and task.wanted(cnots, error)

    for kept in _selections(task.state, ladder.growth):
        state, error = cut_to(task.state, kept)
        if not wanted(0, error):
            continue
        work = task.effort * WORK * (1 if error < DUST else ladder.share)
        for breadth in _breadths(state, work):
            operations = searched(state, breadth, replace(task, wanted=wanted), error)
            if operations is not None:
                served = True
                yield Candidate(operations, error, "merging")
