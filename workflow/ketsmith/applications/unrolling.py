"""A circuit as fixed matrices and Pauli rotations, with the action that `Statevector` gives it.

The transpiler cannot do this: it turns an evolution into a product formula, which is another
unitary unless the terms commute.
"""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import (
    AnnotatedOperation,
    Barrier,
    CircuitInstruction,
    ControlModifier,
    Delay,
    InverseModifier,
    Operation,
    ParameterExpression,
    Reset,
)
from qiskit.circuit.library import HamiltonianGate, Initialize, PauliEvolutionGate
from qiskit.quantum_info import Operator, SparseObservable, SparsePauliOp
from qiskit.transpiler import TranspilerError
from scipy.linalg import hadamard
from scipy.sparse.csgraph import connected_components

from ketsmith.errors import KetsmithError

ROTATIONS = {"rx": "X", "ry": "Y", "rz": "Z", "rxx": "XX", "ryy": "YY", "rzz": "ZZ"}
MAX_MATRIX_QUBITS = 8  # an evolution that is diagonalised takes a rotation for each eigenvalue
Angle: TypeAlias = ParameterExpression | float


class Fixed(NamedTuple):
    matrix: np.ndarray
    wires: list[int]


class Rotation(NamedTuple):
    """exp(−i·angle·P/2), with `letters[k]` on `wires[k]`. On no wire, it is a global phase."""

    letters: str
    wires: list[int]
    angle: Angle


Piece = Fixed | Rotation


def _phase(angle: Angle) -> Rotation:
    """A control turns a global phase into a relative one, so none may be dropped."""
    return Rotation("", [], -2 * angle)


def _subset(wires: list[int], mask: int) -> list[int]:
    return [wire for place, wire in enumerate(wires) if mask >> place & 1]


def _z_weights(diagonal: np.ndarray) -> Iterator[tuple[int, float]]:
    """A diagonal matrix as a sum of products of Z, each named by the mask of its qubits."""
    weights = hadamard(len(diagonal)) @ diagonal / len(diagonal)
    for mask in np.flatnonzero(np.abs(weights) > 1e-14 * np.abs(weights).max()):
        yield int(mask), float(weights[mask])


def _require_diagonalisable(qubits: int) -> None:
    if qubits > MAX_MATRIX_QUBITS:
        raise KetsmithError(
            f"an evolution has terms on {qubits} qubits that do not commute, and the limit is "
            f"{MAX_MATRIX_QUBITS}; split it into commuting parts, or append `gate.definition`, "
            "its product formula."
        )


def _diagonalised(hamiltonian: np.ndarray, wires: list[int], time: Angle) -> Iterator[Piece]:
    values, vectors = np.linalg.eigh(hamiltonian)
    yield Fixed(vectors.conj().T, wires)
    for mask, weight in _z_weights(values):
        yield Rotation("Z" * mask.bit_count(), _subset(wires, mask), 2 * weight * time)
    yield Fixed(vectors, wires)


def pauli_sum(operator: object) -> SparsePauliOp:
    """With each Pauli string once, and none left out for being small."""
    if isinstance(operator, SparseObservable):
        operator = SparsePauliOp.from_sparse_observable(operator)
    return SparsePauliOp(operator).simplify(atol=0, rtol=0)


def _evolution(gate: PauliEvolutionGate, wires: list[int]) -> Iterator[Piece]:
    """Terms fall into groups that commute with each other, so each group evolves alone."""
    parts = gate.operator if isinstance(gate.operator, list) else [gate.operator]
    terms = pauli_sum(SparsePauliOp.sum([pauli_sum(part) for part in parts]))
    x, z = terms.paulis.x.astype(int), terms.paulis.z.astype(int)
    count, groups = connected_components((x @ z.T + z @ x.T) % 2)
    for group in range(count):
        listed = terms[groups == group].to_sparse_list()
        if len(listed) == 1:
            ((letters, places, weight),) = listed
            yield Rotation(letters, [wires[p] for p in places], 2 * weight.real * gate.time)
            continue
        support = sorted({place for _, places, _ in listed for place in places})
        _require_diagonalisable(len(support))
        local = [(letters, list(map(support.index, places)), c) for letters, places, c in listed]
        hamiltonian = SparsePauliOp.from_sparse_list(local, len(support)).to_matrix()
        yield from _diagonalised(hamiltonian, [wires[place] for place in support], gate.time)


def _inverse(pieces: list[Piece]) -> list[Piece]:
    return [
        Fixed(piece.matrix.conj().T, piece.wires)
        if isinstance(piece, Fixed)
        else piece._replace(angle=-piece.angle)
        for piece in reversed(pieces)
    ]


def _controlled(pieces: list[Piece], controls: list[int], state: int) -> Iterator[Piece]:
    projector = np.eye(2 ** len(controls))[state]
    for piece in pieces:
        if isinstance(piece, Fixed):
            change = np.kron(np.diag(projector), piece.matrix - np.eye(len(piece.matrix)))
            yield Fixed(np.eye(len(change)) + change, piece.wires + controls)
        else:
            for mask, weight in _z_weights(projector):
                letters = piece.letters + "Z" * mask.bit_count()
                yield Rotation(letters, piece.wires + _subset(controls, mask), weight * piece.angle)


def _annotated(operation: AnnotatedOperation, wires: list[int]) -> list[Piece]:
    """Each control takes the wires before those that it acts on."""
    first = len(wires) - operation.base_op.num_qubits
    pieces = list(_operation(operation.base_op, wires[first:]))
    for modifier in operation.modifiers:
        if isinstance(modifier, InverseModifier):
            pieces = _inverse(pieces)
        elif isinstance(modifier, ControlModifier):
            controls = wires[first - modifier.num_ctrl_qubits : first]
            pieces = list(_controlled(pieces, controls, modifier.ctrl_state))
            first -= len(controls)
        elif float(modifier.power).is_integer():
            pieces = (pieces if modifier.power > 0 else _inverse(pieces)) * abs(int(modifier.power))
        else:
            raise KetsmithError(
                f"'{operation.base_op.name}' is raised to the power {modifier.power}; "
                "multiply its angle instead."
            )
    return pieces


def _synthesised(operation: Operation) -> QuantumCircuit:
    """For a Clifford or a permutation, which has no definition."""
    circuit = QuantumCircuit(operation.num_qubits)
    circuit.append(operation, circuit.qubits)
    try:
        return transpile(
            circuit, basis_gates=["u", "cx"], optimization_level=0, qubits_initially_zero=False
        )
    except TranspilerError:
        raise KetsmithError(f"the circuit holds '{operation.name}', which has no matrix.") from None


def _operation(operation: Operation, wires: list[int]) -> Iterator[Piece]:
    if isinstance(operation, Barrier | Delay):
        return
    if operation.num_clbits or isinstance(operation, Reset) or hasattr(operation, "blocks"):
        raise KetsmithError(f"the circuit holds '{operation.name}', which is no unitary gate.")
    params = getattr(operation, "params", [])
    free = any(isinstance(param, ParameterExpression) and param.parameters for param in params)
    # A user's own gate may bear any name.
    standard = operation.name if CircuitInstruction(operation).is_standard_gate() else None
    has_matrix = hasattr(operation, "__array__") or isinstance(operation, AnnotatedOperation)
    if isinstance(operation, PauliEvolutionGate):
        yield from _evolution(operation, wires)
    elif isinstance(operation, AnnotatedOperation) and (free or len(wires) > MAX_MATRIX_QUBITS):
        yield from _annotated(operation, wires)
    elif not free and has_matrix and len(wires) <= MAX_MATRIX_QUBITS:
        yield Fixed(Operator(operation).data, wires)
    elif standard in ROTATIONS:
        yield Rotation(ROTATIONS[standard], wires, params[0])
    elif standard == "u":
        theta, phi, lam = params
        yield from (Rotation(p, wires, a) for p, a in zip("ZYZ", (lam, theta, phi), strict=True))
        yield _phase((phi + lam) / 2)
    elif isinstance(operation, HamiltonianGate) and free:
        _require_diagonalisable(len(wires))
        yield from _diagonalised(params[0], wires, params[1])
    else:
        definition = getattr(operation, "definition", None)
        definition = _synthesised(operation) if definition is None else definition
        yield _phase(definition.global_phase)
        for inner in definition.data:
            inner_wires = [wires[definition.find_bit(qubit).index] for qubit in inner.qubits]
            yield from _operation(inner.operation, inner_wires)


def unrolled(circuit: QuantumCircuit) -> list[Piece]:
    """The pieces, up to a global phase, of a circuit that starts from |0...0>."""
    pieces: list[Piece] = []
    touched: set[int] = set()
    for instruction in circuit.data:
        operation = instruction.operation
        wires = [circuit.find_bit(qubit).index for qubit in instruction.qubits]
        if isinstance(operation, Initialize | Reset) and touched.isdisjoint(wires):
            if isinstance(operation, Reset):
                continue
            operation = operation.definition.data[-1].operation  # what follows its resets
        added = [piece for piece in _operation(operation, wires) if piece.wires]
        touched.update(wire for piece in added for wire in piece.wires)
        pieces += added
    return pieces
