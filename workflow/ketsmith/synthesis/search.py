"""The search for the fewest CNOTs whose one-qubit gates can be fitted to a state."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ketsmith.quantum.states import qubit_count
from ketsmith.synthesis.ansatz import Fit, fit_layouts, random_gates
from ketsmith.synthesis.coupling import Edges
from ketsmith.synthesis.cuts import counting_bound, crossings_needed, lower_bound
from ketsmith.synthesis.layouts import Layout, Layouts


class Budget(NamedTuple):
    batch: int  # fits that run together
    sparse_up_to: int  # the most CNOTs of the search that counts upwards
    sparse_fits: int  # its fits for each count
    slack: int  # how far above the counting bound the search that counts downwards starts
    dense_fits: int  # its fits for each count


BUDGETS = {
    2: Budget(4, 1, 8, 0, 8),
    3: Budget(12, 3, 36, 1, 36),
    4: Budget(32, 5, 128, 0, 512),
    5: Budget(16, 10, 96, 1, 96),
    6: Budget(4, 11, 64, 2, 24),
    7: Budget(1, 12, 48, 4, 6),
    8: Budget(1, 12, 24, 8, 3),
}
PARENTS, RESTARTS = 3, 8
SPARSE_BATCH = 32


@dataclass(frozen=True)
class Effort:
    """What the parts of one search share. Without a deadline, nothing reads the clock."""

    rng: np.random.Generator
    most_qubits: int
    deadline: float | None = None
    report: Callable[[str], None] = lambda _: None

    def expired(self) -> bool:
        return self.deadline is not None and time.monotonic() > self.deadline


class Search:
    """`best` is the shortest fit so far that is within `goal` and has fewer CNOTs than `limit`."""

    def __init__(
        self, state: np.ndarray, edges: Edges, goal: float, limit: int, effort: Effort
    ) -> None:
        self.state, self.goal, self.limit, self.effort = state, goal, limit, effort
        self.qubits = qubit_count(state)
        self.budget = BUDGETS[self.qubits]
        needed = crossings_needed(state, goal)
        self.bound = lower_bound(needed, self.qubits)
        self.layouts = Layouts(self.qubits, edges, needed, effort.rng)
        self.best: Fit | None = None

    def attempt(self, layouts: Sequence[Layout], batch: int) -> list[Layout]:
        """Fit layouts of one length until one succeeds. Returns those tried, closest first."""
        tried = []
        for start in range(0, len(layouts), batch):
            if self.effort.expired():
                break
            chosen = layouts[start : start + batch]
            self.effort.report(
                f"{self.qubits} qubits: have {self.limit} CNOTs, trying {len(chosen[0])}"
            )
            pairs = self.layouts.edges[np.array(chosen, dtype=int)]
            gates = random_gates(pairs, self.qubits, self.effort.rng)
            fits = fit_layouts(self.state, pairs, gates, self.goal, self.effort.expired)
            if fits[0].error <= self.goal:
                self.best, self.limit = fits[0], len(chosen[0])
                break
            index = {pair.tobytes(): layout for pair, layout in zip(pairs, chosen, strict=True)}
            tried += [(fit.error, index[fit.layout.tobytes()]) for fit in fits]
        return list(dict.fromkeys(layout for _, layout in sorted(tried)))

    def count_upwards(self) -> None:
        """For states with structure: random layouts, and children of those that came closest."""
        parents: list[Layout] = []
        fits, cnots = self.budget.sparse_fits, self.bound
        while cnots < min(self.limit, self.budget.sparse_up_to + 1):
            grown = self.layouts.grown_from(parents[:PARENTS], fits // 2)
            layouts = grown + self.layouts.at_random(cnots, fits - len(grown))
            # A few layouts are each tried from several starting points.
            layouts = (layouts * RESTARTS)[:fits]
            parents = self.attempt(layouts, min(SPARSE_BATCH, fits))
            cnots += 1

    def succeeds_with(self, cnots: int, fits: int) -> bool:
        draw = self.layouts.in_rounds if self.qubits > 4 else self.layouts.at_random
        layouts = draw(cnots, fits)
        self.attempt((layouts * fits)[:fits], self.budget.batch)
        return self.limit == cnots

    def count_downwards(self) -> None:
        """For dense states: start where almost any state can be fitted, then bisect."""
        budget, generic = self.budget, counting_bound(self.qubits)
        failed = max(self.bound - 1, budget.sparse_up_to)
        cnots = generic + budget.slack
        while failed < cnots < self.limit and not self.succeeds_with(cnots, budget.dense_fits):
            failed, cnots = cnots, cnots + 1 + (cnots - generic) // 2
        while failed + 1 < self.limit <= 2 * generic + 2:
            cnots = (failed + self.limit) // 2
            near_bound = cnots >= min(generic, self.limit - 1)
            if not self.succeeds_with(cnots, budget.dense_fits if near_bound else budget.batch):
                failed = cnots
