"""What the policy learns from: fresh random circuits, and then its own shorter ones for them.

It is never shown a unitary that is kept out, with whatever phase or subset of the gates.
As it sorts the qubits, a unitary with its qubits in another order counts as the same.
"""

from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot

from ketsmith.quantum.vectors import haar_states, normalised, qubit_count
from ketsmith.tasks.unitary.goal import as_matrix, as_vector
from ketsmith.tasks.unitary.stepwise.policy import SOLVED, Policy, drawn

BATCH = 512
# The first few gates of a circuit make few unitaries, so most of those are skipped.
SHORT, SHORT_SHARE = 3, 0.3
PRACTISED, TRIES, EXPLORING_TEMPERATURE = 96, 4, 0.8
IMITATED_IN_PRACTICE = 0.2
# Two unitaries are taken for one if their overlaps with so many random ones are this close in size.
PROBES, CLOSE = 8, 1e-4


def among_relabelled(candidates: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Tells whether each unitary is a candidate, up to its phase and the order of its qubits."""
    qubits = qubit_count(candidates) // 2
    probes = haar_states(PROBES, 2 * qubits, np.random.default_rng(0))
    bits = np.arange(2**qubits)[:, None] >> np.arange(qubits) & 1
    moves = (bits @ 2 ** np.array(order) for order in permutations(range(qubits)))
    relabelled = (as_vector(as_matrix(probes)[:, moved][:, :, moved]) for moved in moves)
    tree = KDTree(np.vstack([np.abs(candidates @ each.T) for each in relabelled]))
    return lambda vectors: np.isfinite(
        tree.query(np.abs(vectors @ probes.T), p=np.inf, distance_upper_bound=CLOSE)[0]
    )


class Examples(NamedTuple):
    unitaries: Tensor
    allowed: Tensor  # the kinds of gate
    last: Tensor  # the gates that may be undone first
    lengths: Tensor

    def at(self, chosen: Tensor) -> "Examples":
        return Examples(*(part[chosen] for part in self))


def joined(*examples: Examples) -> Examples:
    return Examples(*map(torch.cat, zip(*examples, strict=True)))


class Lessons:
    def __init__(self, policy: Policy, kept_out: np.ndarray) -> None:
        self.policy, self.is_kept_out = policy, among_relabelled(kept_out)

    def vectors(self, unitaries: Tensor) -> np.ndarray:
        return normalised(as_vector(unitaries.numpy() @ self.policy.moves.opening))

    def _without_kept_out(self, examples: Examples) -> Examples:
        return examples.at(torch.as_tensor(~self.is_kept_out(self.vectors(examples.unitaries))))

    def _subsets(self, count: int, rng: np.random.Generator) -> Tensor:
        """The larger of two, as a small one makes few unitaries."""
        one, other = (self.policy.family.subsets(count, rng) for _ in range(2))
        return torch.as_tensor(
            np.where(one.sum(1, keepdims=True) > other.sum(1, keepdims=True), one, other)
        )

    def walks(self, rng: np.random.Generator) -> Examples:
        """Each prefix of random circuits in which no gate cancels another. They are the first draw
        of each step, so that they can be made again without the weights."""
        policy, made = self.policy, []
        count = -(-BATCH // policy.length)
        allowed = self._subsets(count, rng)
        odds = allowed[:, policy.kinds] * torch.as_tensor(policy.moves.frequencies).float() + 1e-20
        unitaries = torch.eye(policy.size, dtype=policy.dtype).expand(count, -1, -1)
        last = torch.zeros(odds.shape, dtype=torch.bool)
        for length, numbers in enumerate(
            torch.as_tensor(rng.random((policy.length, count))).float(), 1
        ):
            gates = drawn(odds * (1e-6 + ~policy.cancels(last)), numbers)
            unitaries, last = policy.matrices[gates] @ unitaries, policy.at_the_end(last, gates)
            made.append(Examples(unitaries, allowed, last, torch.full((count,), length)))
        every = joined(*made)
        wanted = (every.lengths > SHORT) | torch.as_tensor(
            rng.random(len(every.last)) < SHORT_SHARE
        )
        wanted &= (every.last & every.allowed[:, policy.kinds]).any(1)
        return self._without_kept_out(every.at(wanted))

    def practice(self, walks: Examples, rng: np.random.Generator) -> Examples:
        """The steps of the shortest try at some of the walks, unless the walk is shorter."""
        policy = self.policy
        by_length = (walks.lengths * torch.as_tensor(rng.random(len(walks.last)))).argsort(
            descending=True
        )
        tried = walks.at(by_length[:PRACTISED])
        owners = torch.arange(len(tried.last)).repeat_interleave(TRIES)
        uniforms = rng.random((len(owners), policy.length))
        choices, fidelities = policy.roll_out(*tried[:2], owners, uniforms, EXPLORING_TEMPERATURE)
        lengths = torch.where(fidelities.amax(0) > SOLVED, (choices >= 0).sum(0), policy.length + 1)
        shortest, best = lengths.view(-1, TRIES).min(1)
        won = shortest <= tried.lengths
        made, now = [tried.at(~won)], tried.at(won)
        for gates in choices[:, (torch.arange(len(best)) * TRIES + best)[won]]:
            step = now._replace(last=one_hot(gates.clamp(min=0), len(policy.matrices)).bool())
            made.append(step.at(gates >= 0))
            now = now._replace(unitaries=policy.matrices[gates].mH @ now.unitaries)
        imitated = walks.at(torch.as_tensor(rng.random(len(walks.last)) < IMITATED_IN_PRACTICE))
        return joined(self._without_kept_out(joined(*made)), imitated)

    def loss(self, rng: np.random.Generator, practising: bool) -> Tensor:
        examples = self.walks(rng)
        if len(examples.last) and practising:
            examples = self.practice(examples, rng)
        if not len(examples.last):  # as when a small family's few unitaries are all kept out
            return torch.zeros((), requires_grad=True)
        labels = examples.last / examples.last.sum(1, keepdim=True)
        return cross_entropy(self.policy(examples.unitaries, examples.allowed), labels)
