"""Few T gates for a unitary of Clifford+T, by a beam search that learns nothing.

Such a unitary is a Clifford followed by rotations by π/4 about Paulis, each of which takes one T
(Gosset et al., 2014). On the Paulis it acts as a real matrix, which is a signed permutation just
if it is a Clifford. Like Mosca and Mukhopadhyay (2021), the search undoes the rotations that bring
this matrix closest to one. It judges that by the sum of the entries' fourth powers.
"""

from functools import cache

import numpy as np
from qiskit import QiskitError, QuantumCircuit, transpile
from qiskit.quantum_info import Clifford, PauliList

from ketsmith.data.random_circuits import Family
from ketsmith.data.target_file import Target
from ketsmith.generators.per_target import Propose
from ketsmith.quantum.bit_sets import members
from ketsmith.quantum.gates import Circuit, Gate
from ketsmith.quantum.render import render
from ketsmith.tasks.unitary.goal import GOAL, as_matrix

CLIFFORDS = ("h", "s", "sdg", "x", "y", "z", "cx", "cz")
DIGITS = 7  # that tell two candidates apart


class Paulis:
    """Pauli p has X on the qubits of its low bits, and Z on those of its high bits."""

    def __init__(self, qubits: int) -> None:
        self.qubits, index = qubits, np.arange(4**qubits)
        bits = (index[:, None] >> np.arange(2 * qubits) & 1).astype(bool)
        every = PauliList.from_symplectic(bits[:, qubits:], bits[:, :qubits])
        self.matrices, self.partner = every.to_matrix(array=True), index[:, None] ^ index
        # i·p·q is the partner times this, which is 0 where p and q commute.
        self.sign = np.array([every.dot(pauli).phase for pauli in every]).T
        self.sign = np.choose(self.sign, [0, 1, 0, -1])
        self.probe = np.random.default_rng(0).standard_normal(len(index))

    def action(self, matrix: np.ndarray) -> np.ndarray:
        """Column p holds the parts of U·p·U†."""
        images = (matrix @ self.matrices @ matrix.conj().T).reshape(len(self.matrices), -1)
        return (self.matrices.reshape(images.shape).conj() @ images.T).real / len(matrix)

    def undone(self, action: np.ndarray, pauli: int) -> np.ndarray:
        sign = self.sign[pauli][:, None]
        return np.where(sign, (action - sign * action[self.partner[pauli]]) / 2**0.5, action)

    def closeness(self, action: np.ndarray) -> np.ndarray:
        """After undoing each rotation. It is 1 for a Clifford."""
        products = (squares := action**2) @ squares.T
        own = products.diagonal()
        gains = 3 * products[np.arange(len(own)), self.partner] - own
        return (own.sum() + (gains * np.abs(self.sign)).sum(axis=1) / 2) / len(own)

    def rotation(self, pauli: int) -> Circuit:
        xs, zs = (set(members(bits)) for bits in divmod(pauli, 2**self.qubits)[::-1])
        last, *others = sorted(xs | zs)
        turning = [Gate("sdg", (q,)) for q in sorted(xs & zs)] + [
            Gate("h", (q,)) for q in sorted(xs)
        ]
        turning += [Gate("cx", (qubit, last)) for qubit in others]
        back = [gate._replace(name="s") if gate.name == "sdg" else gate for gate in turning[::-1]]
        return (*turning, Gate("t", (last,)), *back)


def fewest_rotations(
    paulis: Paulis, matrix: np.ndarray, width: int, most: int
) -> tuple[list[int] | None, int]:
    """In the order in which they act, or None if it finds none; and the candidates it weighed."""
    beam, seen, calls = [(paulis.action(matrix), list[int]())], set(), 1
    for _ in range(most + 1):
        if not beam:
            break
        if (beam[0][0] ** 4).sum() > len(paulis.matrices) - 1e-6:
            return beam[0][1], calls
        closeness = np.array([paulis.closeness(action)[1:] for action, _ in beam]).round(DIGITS)
        calls, before, beam = calls + closeness.size, beam, []
        for choice in np.argsort(-closeness, axis=None, kind="stable"):
            parent, pauli = divmod(int(choice), closeness.shape[1])
            action = paulis.undone(before[parent][0], pauli + 1)
            # A Clifford that follows only reorders the rows and flips their signs.
            if (key := round(np.abs(action @ paulis.probe).sum(), DIGITS)) not in seen:
                seen.add(key)
                beam.append((action, [pauli + 1, *before[parent][1]]))
                if len(beam) == width:
                    break
    return None, calls


def proposer(language: str, family: Family, rotation_width: int, most_t_gates: int) -> Propose:
    qubits, paulis = family.qubits, cache(Paulis)

    def propose(target: Target, count: int, rng: np.random.Generator) -> list[tuple[str, int]]:
        matrix = as_matrix(target.exact)
        found, calls = fewest_rotations(paulis(qubits), matrix, rotation_width, most_t_gates)
        if found is None:
            return [(render((), qubits, language), calls)]
        rotations = sum(map(paulis(qubits).rotation, found), ())
        (turned,) = as_matrix(GOAL.outcomes([rotations], qubits))
        try:
            clifford = Clifford.from_matrix(turned.conj().T @ matrix)
        except QiskitError:  # a rounded matrix, which no circuit makes exactly
            return [(render((), qubits, language), calls)]
        circuit = QuantumCircuit(qubits).compose(clifford.to_circuit())
        for gate in rotations:
            getattr(circuit, gate.name)(*gate.qubits)
        allowed = set(target.allowed_gates or family.gates) & set(CLIFFORDS)
        basis = sorted({*allowed, "h", "s", "cx", "t"})
        tidied = transpile(circuit, basis_gates=basis, optimization_level=1, seed_transpiler=0)
        gates = tuple(Gate(s.name, tuple(map(tidied.qubits.index, s.qubits))) for s in tidied.data)
        return [(render(gates, qubits, language), calls)]

    return propose
