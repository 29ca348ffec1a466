"""The candidates that can still be the answer."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ketsmith.synthesis.operations import cnot_depth, cnots
from ketsmith.synthesis.problem import ANY_STATE_UP_TO, EXACT, Candidate, Problem

SECONDS_FOR_A_CNOT, SECONDS_FOR_AN_AMPLITUDE = 8e-5, 6e-9
GRACE = 1  # seconds by which an answer may be late
Cost = tuple[int, ...]


class Entry(NamedTuple):
    cost: Cost
    candidate: Candidate


class Shortlist:
    """Keeps each candidate that no other beats in both cost and error.

    With `allowed`, all errors up to it are good enough, and a smaller one only breaks a tie.
    Errors below `negligible` count as equal.
    """

    def __init__(self, problem: Problem, allowed: float | None, negligible: float = EXACT) -> None:
        self.problem, self.allowed, self.negligible = problem, allowed, negligible
        self.entries: list[Entry] = []

    def _beats(self, entry: Entry, cost: Cost, error: float) -> bool:
        if self.allowed is not None and entry.cost < cost:
            return True
        return entry.cost <= cost and entry.candidate.error <= max(error, self.negligible)

    def _has_room(self, cost: Cost, error: float) -> bool:
        if self.allowed is not None and error > self.allowed:
            return False
        return not any(self._beats(entry, cost, error) for entry in self.entries)

    def wanted(self, count: int, error: float) -> bool:
        layers = -(-count // max(1, self.problem.qubits // 2))
        cost = (layers, count) if self.problem.aim == "depth" else (count,)
        return self._has_room(cost, error) and self.problem.wanted(count, error)

    def offer(self, candidate: Candidate) -> None:
        count = cnots(candidate.operations)
        cost = (
            (cnot_depth(candidate.operations), count) if self.problem.aim == "depth" else (count,)
        )
        if self._has_room(cost, candidate.error) and self.problem.wanted(count, candidate.error):
            new = Entry(cost, candidate)
            kept = (e for e in self.entries if not self._beats(new, e.cost, e.candidate.error))
            self.entries = sorted([*kept, new], key=lambda entry: entry.cost)

    @property
    def candidates(self) -> list[Candidate]:
        """The cheapest first."""
        return [entry.candidate for entry in self.entries]

    def seconds_to_answer(self) -> float:
        """A rough guess, as a long circuit takes seconds to write out and to simulate."""
        qubits, is_vector = self.problem.qubits, isinstance(self.problem.state, np.ndarray)
        for_each = SECONDS_FOR_A_CNOT + SECONDS_FOR_AN_AMPLITUDE * (2**qubits if is_vector else 0)
        if self.entries:
            return max(0, self.entries[0].cost[-1] * for_each - GRACE)
        if qubits > ANY_STATE_UP_TO:
            return 0
        building = SECONDS_FOR_A_CNOT * (1 if self.problem.edges is None else 5)  # by multiplexors
        return max(0, 2**qubits * (building + for_each) - GRACE)

    def filled(self) -> list[Candidate]:
        problem = replace(self.problem, wanted=self.wanted)
        if self.allowed is not None:
            problem = replace(problem, reserve=self.seconds_to_answer)
        for candidate in self.problem.solve(problem):
            self.offer(candidate)
        return self.candidates


def shortest_exact(problem: Problem) -> Candidate:
    """For a state that is small enough to have one for certain."""
    return Shortlist(problem, EXACT / 4, EXACT / 4).filled()[0]
