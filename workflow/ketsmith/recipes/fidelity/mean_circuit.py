"""A differentiable simulator of circuits whose angles are random and independent.

In the Pauli basis a rotation is linear in the cosine and the sine of its angle. So their means give
the circuit's mean state, and with it the mean fidelity, exactly.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ketsmith.quantum.gates import Gate
from ketsmith.quantum.paulis import pauli_expectations
from ketsmith.quantum.simulator import GateTable
from ketsmith.quantum.vectors import haar_states


def _signed_permutation(gate: Gate, qubits: int) -> tuple[np.ndarray, np.ndarray]:
    """For a Clifford gate: new[i] = sign[i]·old[source[i]], over all Pauli strings.

    No two strings have expectations of one size in a random state, so that state shows the way.
    """
    probe = haar_states(1, qubits, np.random.default_rng(0))
    image = GateTable([gate], qubits).apply(probe, np.zeros(1, dtype=int))
    old, new = pauli_expectations(np.vstack([probe, image]))
    source = np.argsort(np.abs(old))[np.argsort(np.argsort(np.abs(new)))]
    return source, np.sign(new * old[source])


class MeanCircuits:
    """`gates` are CNOTs, and rotations by pi/2 that stand for their kind. Entry -1 does nothing."""

    def __init__(self, gates: Sequence[Gate], qubits: int, device: torch.device) -> None:
        strings = np.arange(4**qubits)
        moves = [*(_signed_permutation(gate, qubits) for gate in gates), (strings, 0 * strings)]
        source, sign = map(np.array, zip(*moves, strict=True))
        self.source = torch.as_tensor(source, device=device)
        self.moved, self.sign, self.start = (
            torch.as_tensor(array, dtype=torch.float32, device=device)
            for array in (
                source != strings,
                sign * (source != strings),
                pauli_expectations(np.eye(1, 2**qubits)),
            )
        )

    def __call__(self, choices: Tensor, cosines: Tensor, sines: Tensor) -> Tensor:
        """The Pauli expectations after `choices[circuit, place]`. A CNOT takes cosine 0, sine 1."""
        own = 1 + self.moved[choices] * (cosines[..., None] - 1)
        other = self.sign[choices] * sines[..., None]
        state = self.start.expand(len(choices), -1)
        for stays, comes, source in zip(
            own.unbind(1), other.unbind(1), self.source[choices].unbind(1), strict=True
        ):
            state = stays * state + comes * state.gather(1, source)
        return state
