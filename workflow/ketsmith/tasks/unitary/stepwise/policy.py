"""The policy: given a unitary and the allowed gates, which gate came last?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ketsmith.data.random_circuits import Family
from ketsmith.data.target_file import Target
from ketsmith.generators.moves import NO_GAIN, cnot_counts
from ketsmith.quantum.gates import Circuit
from ketsmith.tasks.unitary.moves import Moves
from ketsmith.tasks.unitary.stepwise.features import Features

WEIGHTS_FILE = "policy.safetensors"
BLOCKS = 3
GAIN = 3  # of the features, most of which are 0
SOLVED = 1 - 1e-4  # a fidelity, in single precision
FINISHING, CANCELLING, BARRED = 20, -1e3, -1e9  # for a gate's logit
ROLLOUTS_AT_ONCE = 2048


class Rollouts(NamedTuple):
    choices: Tensor  # [step, rollout], and -1 once it has ended
    fidelities: Tensor  # [step + 1, rollout], with the identity


def drawn(odds: Tensor, uniforms: Tensor) -> Tensor:
    cumulative = odds.cumsum(1)
    return (cumulative <= uniforms[:, None] * cumulative[:, -1:] * (1 - 1e-6)).sum(1)


class Policy(nn.Module):
    def __init__(self, family: Family, width: int) -> None:
        super().__init__()
        self.family, self.moves, self.length = family, Moves(family), max(family.lengths)
        gates, self.size = self.moves.gates, 2**family.qubits
        self.dtype = torch.float32 if self.moves.real else torch.complex64
        self.matrices = torch.as_tensor(self.moves.matrices).to(self.dtype)
        self.kinds = torch.tensor(
            [family.gates.index(gate.name) for gate in gates], dtype=torch.long
        )
        self.cnots = torch.as_tensor(np.append(cnot_counts(gates), 0))
        products = self.matrices[:, None] @ self.matrices
        self.commuting = self.closeness(products.mH @ products.transpose(0, 1)) > SOLVED
        self.cancelling = (self.closeness(products) > SOLVED).float()

        self.features = Features(family, self.moves)
        inputs = 2 * self.features.count + len(family.gates) + len(gates)
        self.enter = nn.Linear(inputs, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width)
            )
            for _ in range(BLOCKS)
        )
        self.leave = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, len(gates)))

    def closeness(self, unitaries: Tensor) -> Tensor:
        """The fidelity with the identity."""
        return (unitaries.diagonal(dim1=-2, dim2=-1).sum(-1).abs() / self.size) ** 2

    def forward(self, unitaries: Tensor, allowed: Tensor) -> Tensor:
        parts, sorted_gates = self.features(unitaries)
        # The fidelity that undoing each gate would leave, which ends a circuit for certain.
        left = ((unitaries.flatten(1) @ self.matrices.flatten(1).mH).abs() / self.size) ** 2
        sorted_left = torch.empty_like(left).scatter(1, sorted_gates, left)
        hidden = self.enter(GAIN * torch.cat([parts, parts.abs(), allowed / GAIN, sorted_left], 1))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        logits = self.leave(hidden).gather(1, sorted_gates) + FINISHING * (left > SOLVED)
        return logits.masked_fill(~allowed[:, self.kinds], BARRED)

    def at_the_end(self, before: Tensor, gates: Tensor) -> Tensor:
        """Which gates of a circuit commute to its end, once `gates` follow it."""
        return (before & self.commuting[gates]).scatter(1, gates[:, None], True)

    def cancels(self, at_the_end: Tensor) -> Tensor:
        return at_the_end.float() @ self.cancelling > 0

    @torch.no_grad()
    def roll_out(
        self,
        targets: Tensor,
        allowed: Tensor,
        owners: Tensor,
        uniforms: np.ndarray,
        temperature: float,
    ) -> Rollouts:
        """One rollout for each of `owners`, which index the targets, by `uniforms[rollout, step]`.

        Rollouts share a row for as long as they have made the same choices.
        """
        count = len(self.matrices)
        choices = torch.full((self.length, len(owners)), -1)
        fidelities = torch.zeros(self.length + 1, len(owners))
        fidelities[0] = self.closeness(targets)[owners]
        active = torch.nonzero((fidelities[0] <= SOLVED) & allowed[:, self.kinds].any(1)[owners])[
            :, 0
        ]
        rows, unitaries = owners[active], targets
        undone = torch.zeros(len(targets), count, dtype=torch.bool)
        for step, numbers in enumerate(torch.as_tensor(uniforms.T, dtype=torch.float32)):
            if not len(active):
                break
            used, rows = rows.unique(return_inverse=True)
            unitaries, allowed, undone = unitaries[used], allowed[used], undone[used]
            logits = self(unitaries, allowed) + CANCELLING * self.cancels(undone)
            chosen = drawn((logits / temperature).softmax(1)[rows], numbers[active])
            branches, rows = (rows * count + chosen).unique(return_inverse=True)
            parents, gates = branches // count, branches % count
            unitaries, allowed = self.matrices[gates].mH @ unitaries[parents], allowed[parents]
            undone, reached = (
                self.at_the_end(undone[parents], gates),
                self.closeness(unitaries)[rows],
            )
            choices[step, active], fidelities[step + 1, active] = chosen, reached
            active, rows = active[reached <= SOLVED], rows[reached <= SOLVED]
        return Rollouts(choices, fidelities)

    def mask(self, gates: Sequence[str] | None) -> Tensor:
        return torch.tensor([not gates or name in gates for name in self.family.gates])

    def propose(
        self,
        target: Target,
        count: int,
        rng: np.random.Generator,
        temperature: float,
        cnot_price: float = 0,
        tries: int = 1,
    ) -> list[tuple[Circuit, int]]:
        """Each circuit, with its simulator calls, is the shortest of the best of `tries` rollouts.

        A rollout is cut where its fidelity, less the price of its CNOTs, was first highest.
        """
        matrix = torch.as_tensor(self.moves.left_to_make(target.exact)).to(self.dtype)
        allowed, gates = self.mask(target.allowed_gates), self.moves.gates
        found: list[tuple[Circuit, int]] = []
        while len(found) < count:
            size = min(count - len(found), max(1, ROLLOUTS_AT_ONCE // tries)) * tries
            owners, uniforms = torch.zeros(size, dtype=torch.long), rng.random((size, self.length))
            choices, fidelities = self.roll_out(
                matrix[None], allowed[None], owners, uniforms, temperature
            )
            spent = nn.functional.pad(self.cnots[choices].cumsum(0), (0, 0, 1, 0))
            steps = torch.arange(self.length + 1)[:, None]
            worth, ends = (fidelities - cnot_price * spent - NO_GAIN * steps).max(0)
            best = torch.arange(0, size, tries) + worth.view(-1, tries).argmax(1)
            calls = (1 + len(gates) * (choices >= 0).sum(0)).view(-1, tries).sum(1)
            rows = zip(choices.T[best].tolist(), ends[best].tolist(), calls.tolist(), strict=True)
            found += [
                (self.family.opening + tuple(gates[gate] for gate in row[:end][::-1]), made)
                for row, end, made in rows
            ]
        return found
