"""What the policy reads of a unitary U: the parts of each Pauli in U·X·U† and U·Z·U†, for the X
and the Z of each qubit. They ignore the global phase, and most gates only reorder them.

The qubits are first sorted by how much U disturbs them. So what is learnt of one order of them
holds for all.
"""

from itertools import permutations

import numpy as np
import torch
from torch import Tensor

from ketsmith.data.random_circuits import Family
from ketsmith.tasks.unitary.moves import Moves

# How much it counts that the image of a qubit's own X, of its own Z, or of another's X or Z has
# I, X, Z or Y on that qubit. The digits only part ties.
DISTURBANCE = np.array(
    [[1.9, 0, 1.13, 0.71], [1.7, 1.31, 0, 0.83], [0, 0.37, 0.53, 0.61], [0, 0.47, 0.29, 0.67]]
)


class Features:
    def __init__(self, family: Family, moves: Moves) -> None:
        qubits, self.real = family.qubits, moves.real
        index, bits = np.arange(size := 2**qubits), 2 ** np.arange(qubits)
        flips, walsh = index[:, None] ^ index, (-1.0) ** np.bitwise_count(index[:, None] & index)
        self.x_flips, self.by_flip = (
            torch.as_tensor(flips[bits]),
            torch.as_tensor((flips * size + index).ravel()),
        )
        self.walsh = torch.as_tensor(walsh, dtype=torch.float32)
        self.z_signs = self.walsh[bits]
        # A Pauli is the qubits with an X and those with a Z. Real gates make no odd number of Ys.
        xs, zs = np.nonzero((walsh > 0) | (not self.real))
        self.count = 2 * qubits * len(xs)

        letters = (index[:, None, None] & bits > 0) + 2 * (index[:, None] & bits > 0)
        images = [2 * (np.arange(qubits) != own) + kind for kind in (0, 1) for own in range(qubits)]
        weights = np.vstack([DISTURBANCE[image, letters.reshape(-1, qubits)] for image in images])
        # On a device, the qubits are not alike.
        self.weights = torch.as_tensor(weights * (family.coupling is None), dtype=torch.float32)

        # For each order of the qubits, by its digits: where each feature and each gate then lies.
        self.digits = torch.as_tensor(qubits ** np.arange(qubits))
        self.order_of = torch.zeros(qubits**qubits, dtype=torch.long)
        places, gates = [], []
        orders = list(permutations(range(qubits)))
        for number, order in enumerate(orders[:1] if family.coupling is not None else orders):
            self.order_of[np.dot(order, self.digits.numpy())] = number
            moved = (index[:, None] & bits > 0) @ bits[list(order)]
            rows = np.append(order, np.add(order, qubits))[:, None]
            places.append(((rows * size + moved[xs]) * size + moved[zs]).ravel())
            seen = moves.matrices[:, moved][:, :, moved].reshape(len(moves.gates), -1)
            gates.append(np.abs(seen.conj() @ moves.matrices.reshape(seen.shape).T).argmax(axis=1))
        self.places, self.gates = (
            torch.as_tensor(np.array(places)),
            torch.as_tensor(np.array(gates)),
        )

    def __call__(self, unitaries: Tensor) -> tuple[Tensor, Tensor]:
        """The features in the sorted order of the qubits, and what each gate is in that order."""
        size = unitaries.shape[-1]
        after_x = unitaries[:, :, self.x_flips].transpose(1, 2)
        after_z = unitaries[:, None] * self.z_signs[:, None]
        images = torch.cat([after_x, after_z], 1).flatten(1, 2) @ unitaries.mH
        images = images if self.real else images.real + images.imag
        by_flip = images.view(-1, size**2).index_select(1, self.by_flip)
        parts = (by_flip.view(-1, size) @ (self.walsh / size)).view(len(unitaries), -1)
        disturbed = (parts.square() @ self.weights).round(decimals=3)
        orders = self.order_of[disturbed.argsort(dim=1, stable=True) @ self.digits]
        return parts.gather(1, self.places[orders]), self.gates[orders]
