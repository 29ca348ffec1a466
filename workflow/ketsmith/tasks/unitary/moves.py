"""A family's gates as matrices, for the generators that undo a unitary gate by gate."""

import numpy as np

from ketsmith.data.random_circuits import Family
from ketsmith.generators.moves import distinct_gates
from ketsmith.quantum.vectors import fix_phase
from ketsmith.tasks.unitary.goal import GOAL, as_matrix


class Moves:
    """If all are real, so is all that they make, which is a quarter of the arithmetic."""

    def __init__(self, family: Family) -> None:
        self.gates, self.frequencies = distinct_gates(family)
        circuits = [family.opening, *((gate,) for gate in self.gates)]
        matrices = as_matrix(GOAL.outcomes(circuits, family.qubits))
        self.real = np.abs(matrices.imag).max() < 1e-12
        matrices = matrices.real if self.real else matrices
        self.opening, self.matrices = matrices[0], np.ascontiguousarray(matrices[1:])

    def left_to_make(self, target: np.ndarray) -> np.ndarray:
        """The matrix that must follow the family's opening. Real gates get its real part."""
        matrix = as_matrix(fix_phase(target)) @ self.opening.conj().T
        return np.ascontiguousarray(matrix.real) if self.real else matrix
