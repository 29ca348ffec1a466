"""The overlap of a circuit with a Dicke state or uniform superposition, on any number of qubits.

The circuit is simulated as a matrix-product state, which stays small because these states have
little entanglement across any cut. Nothing is assumed about how the circuit was built.
"""

import numpy as np
from qiskit import QuantumCircuit
from scipy.linalg import svd

from ketsmith.errors import KetsmithError
from ketsmith.states.kinds import Dicke, Uniform
from ketsmith.synthesis.verification.gates import gates_of, without_swaps

ROUNDING = 1e-13  # Schmidt coefficients below this are dropped
SMALL_BOND, MAX_BOND = 4, 2048
SWAP = np.eye(4)[[0, 2, 1, 3]]

IDENTITY = np.eye(2)
CNOT = np.eye(4)[[0, 1, 3, 2]]  # the control is the left qubit


class Chain:
    """Right-canonical tensors, updated without division (Hastings, arXiv:0903.3253).

    A qubit joins beside its first partner, and moves only to meet another.
    """

    def __init__(self) -> None:
        self.qubits: list[int] = []
        self.retired: set[int] = set()
        self.tensors: list[np.ndarray] = []  # [left bond, bit, right bond]
        self.schmidt = [np.ones(1)]  # on the left of each tensor, and at the right end

    def join(self, qubit: int, partner: int) -> None:
        if qubit not in self.qubits:
            site = self.qubits.index(partner) + 1 if partner in self.qubits else len(self.qubits)
            bond = self.schmidt[site]
            self.qubits.insert(site, qubit)
            self.tensors.insert(site, np.eye(len(bond))[:, None, :] * np.array([[1], [0]]))
            self.schmidt.insert(site, bond)

    def apply(self, gate: np.ndarray, first: int, second: int) -> None:
        self.join(second if second in self.qubits else first, second)
        self.join(first, second)
        self.join(second, first)
        left, right = self.qubits.index(first), self.qubits.index(second)
        if left > right:
            left, right, gate = right, left, SWAP @ gate @ SWAP
        for site in range(left, right - 1):
            self._swap(site)
        self._on_neighbours(gate, right - 1)

    def retire(self, qubit: int) -> None:
        """Bonds are smallest if the qubits that no CNOT will touch again all lie on one side."""
        self.retired.add(qubit)
        site = self.qubits.index(qubit)
        while len(self.schmidt[site]) > SMALL_BOND and not self.retired >= {*self.qubits[:site]}:
            site -= 1
            self._swap(site)

    def _swap(self, site: int) -> None:
        self._on_neighbours(SWAP, site)
        self.qubits[site : site + 2] = self.qubits[site + 1], self.qubits[site]

    def _on_neighbours(self, gate: np.ndarray, site: int) -> None:
        left, right = self.tensors[site : site + 2]
        rows, columns = len(left), right.shape[2]
        pair = left.reshape(2 * rows, -1) @ right.reshape(-1, 2 * columns)
        pair = (gate @ pair.reshape(rows, 4, columns)).reshape(2 * rows, 2 * columns)
        weighted = np.repeat(self.schmidt[site], 2)[:, None] * pair
        try:
            _, values, vectors = np.linalg.svd(weighted, full_matrices=False)
        except np.linalg.LinAlgError:  # the faster algorithm sometimes fails to converge
            _, values, vectors = svd(weighted, full_matrices=False, lapack_driver="gesvd")
        vectors = vectors[values > ROUNDING]
        if len(vectors) > MAX_BOND:
            raise KetsmithError("the circuit is too entangled to be checked.")
        self.tensors[site] = (pair @ vectors.conj().T).reshape(rows, 2, -1)
        self.tensors[site + 1] = vectors.reshape(-1, 2, columns)
        self.schmidt[site + 1] = values[: len(vectors)]


def _simulated(circuit: QuantumCircuit) -> Chain:
    gates = without_swaps(gates_of(circuit), circuit.num_qubits)
    last_cnots = {q: time for time, (wires, m) in enumerate(gates) if m is None for q in wires}
    chain, waiting = Chain(), [IDENTITY] * circuit.num_qubits  # one-qubit gates, until a CNOT
    for time, (wires, matrix) in enumerate(gates):
        if matrix is not None:
            waiting[wires[0]] = matrix @ waiting[wires[0]]
            continue
        both = waiting[wires[0]][:, None, :, None] * waiting[wires[1]][:, None, :]
        chain.apply(CNOT @ np.real_if_close(both.reshape(4, 4), 4), *wires)
        for qubit in wires:
            waiting[qubit] = IDENTITY
            if last_cnots[qubit] == time:
                chain.retire(qubit)
    for qubit in range(circuit.num_qubits):
        chain.join(qubit, qubit)
    chain.tensors = [waiting[q] @ t for q, t in zip(chain.qubits, chain.tensors, strict=True)]
    return chain


def _with_dicke(chain: Chain, state: Dicke) -> complex:
    """Row w holds the overlap of the qubits so far with their own Dicke state of w ones."""
    ones = np.arange(state.ones + 1)[:, None]
    rows = np.eye(state.ones + 1, 1, dtype=complex)
    for size, tensor in enumerate(chain.tensors, 1):
        share = np.minimum(ones / size, 1)
        raised = np.sqrt(share) * np.roll(rows, 1, axis=0) @ tensor[:, 1]
        rows = np.sqrt(1 - share) * rows @ tensor[:, 0] + raised
    return rows[state.ones, 0]


def _with_uniform(chain: Chain, state: Uniform) -> complex:
    """A number below M has M's bits down to some one of M, there a zero, and then any bits."""
    places = np.array([q for q in range(state.qubits + 1) if state.terms >> q & 1])
    rows = np.sqrt([[2**place / state.terms] for place in places.tolist()])
    for qubit, tensor in zip(chain.qubits, chain.tensors, strict=True):
        is_one = (places < qubit) * (state.terms >> qubit & 1)
        bits = np.where(places > qubit, np.sqrt(0.5), [1 - is_one, is_one])[:, :, None]
        rows = bits[0] * rows @ tensor[:, 0] + bits[1] * rows @ tensor[:, 1]
    return rows.sum()


def overlap(circuit: QuantumCircuit, state: Dicke | Uniform) -> complex:
    """<state|circuit|0...0>, for a circuit of one-qubit gates and CNOTs."""
    chain = _simulated(circuit)
    found = _with_dicke(chain, state) if isinstance(state, Dicke) else _with_uniform(chain, state)
    return complex(found * np.exp(1j * float(circuit.global_phase)))
