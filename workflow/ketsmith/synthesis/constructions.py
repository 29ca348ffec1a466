"""Circuits that are built without any search. The caller verifies each."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import Isometry, StatePreparation, UCRYGate
from qiskit.exceptions import QiskitError
from qiskit.synthesis import qs_decomposition
from qiskit.transpiler import CouplingMap
from scipy.linalg import block_diag, cossin

from ketsmith.quantum.states import haar_states, normalised, qubit_count
from ketsmith.synthesis.coupling import Edges
from ketsmith.synthesis.cuts import rank
from ketsmith.synthesis.operations import (
    Operation,
    Operations,
    applied,
    cnots,
    from_circuit,
    from_zero,
    inverse,
    moved,
    to_circuit,
)

MAX_BOND_QUBITS = 3
SCHMIDT_FROM_QUBITS = 5


def unrolled(circuit: QuantumCircuit, level: int = 1) -> Operations:
    result = transpile(
        circuit, basis_gates=["u", "cx"], optimization_level=level, seed_transpiler=0
    )
    return from_circuit(result)


def by_qiskit(state: np.ndarray, level: int = 3) -> Operations:
    circuit = QuantumCircuit(qubit_count(state))
    circuit.append(StatePreparation(state), circuit.qubits)
    return unrolled(circuit, level)


def _tried(build: Callable[[], Operations | None]) -> Operations | None:
    """Qiskit's decompositions can fail their own checks, or panic, on nearly singular input."""
    try:
        return build()
    except (QiskitError, ValueError):
        return None
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Rust's, which cannot be imported
            raise
        return None


def _completed(columns: np.ndarray) -> np.ndarray:
    whole = np.linalg.qr(columns, mode="complete")[0]
    whole[:, : columns.shape[1]] = columns
    return whole


def _as_unitary(columns: np.ndarray) -> Operations:
    return unrolled(qs_decomposition(_completed(columns)))


def _as_half_unitary(columns: np.ndarray) -> Operations:
    """The cosine-sine decomposition, less the part that a highest qubit in |0> never meets."""
    half = len(columns) // 2
    after, angles, (before, _) = cossin(_completed(columns), half, half, separate=True)
    circuit = QuantumCircuit(qubit_count(columns.T))
    *lower, highest = circuit.qubits
    circuit.compose(qs_decomposition(before), lower, inplace=True)
    circuit.append(UCRYGate(list(2 * angles)), [highest, *lower])
    return unrolled(circuit.compose(qs_decomposition(block_diag(*after))))


def _column_by_column(columns: np.ndarray) -> Operations:
    circuit = QuantumCircuit(qubit_count(columns.T))
    circuit.append(Isometry(columns, 0, 0), circuit.qubits)
    return unrolled(circuit)


def _isometry(columns: np.ndarray, weights: np.ndarray, error: float) -> Operations | None:
    """Gates that take |j> to column j, within `error` if |j> has the amplitude `weights[j]`."""
    size, inputs = columns.shape
    ways = [_as_unitary] if inputs == size else [_column_by_column]
    if size > inputs and 4 * inputs >= size > 2:
        ways.insert(0, _as_half_unitary)
    # A second register remembers j, so that one simulation checks every column.
    start, end = ((matrix * weights).T.ravel() for matrix in (np.eye(size, inputs), columns))
    # Seen from random axes, no columns are special enough for Qiskit to lose precision on them.
    axes = haar_states(qubit_count(columns.T), 1, np.random.default_rng(0))
    turn = [Operation((qubit,), from_zero(axis)) for qubit, axis in enumerate(axes)]
    for frame in ([], turn):
        seen = applied(inverse(frame), columns.T.ravel()).reshape(inputs, size).T
        built = (_tried(partial(way, seen)) for way in ways)
        for operations in sorted((b + frame for b in built if b is not None), key=cnots):
            if (
                1 - abs(np.vdot(normalised(end), applied(operations, normalised(start)))) ** 2
                <= error
            ):
                return operations
    return None


def _split(matrix: np.ndarray, error: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The singular value decomposition, cut to the least power of two that `error` allows."""
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    kept = 2 ** (rank(values, error) - 1).bit_length()
    return left[:, :kept], values[:kept], right[:kept]


def by_schmidt(
    state: np.ndarray, error: float, prepare: Callable[[np.ndarray], Operations]
) -> Operations | None:
    """Prepare the Schmidt coefficients, copy them across, and turn each half's basis.

    After Plesch and Brukner, Physical Review A 83, 032302 (2011).
    """
    qubits = qubit_count(state)
    low = qubits // 2
    upper, values, lower = _split(state.reshape(-1, 2**low), error)
    first, second = (_isometry(basis, values, error) for basis in (lower.T, upper))
    if first is None or second is None:
        return None
    operations = prepare(normalised(values) + 0j) if len(values) > 1 else []
    operations += [Operation((qubit, low + qubit)) for qubit in range(qubit_count(values))]
    return operations + first + moved(second, range(low, qubits))


def for_two_qubits(state: np.ndarray) -> Operations:
    """The Schmidt form, whose one CNOT no entangled state can do without."""
    upper, values, lower = np.linalg.svd(state.reshape(2, 2))
    return [
        Operation((0,), from_zero(values + 0j)),
        Operation((0, 1)),
        Operation((0,), lower.T),
        Operation((1,), upper),
    ]


def by_chain(state: np.ndarray, error: float) -> Operations | None:
    """One small gate for each qubit in turn, if every cut along the register has a low rank."""
    qubits, rest, steps = qubit_count(state), state.reshape(1, -1), []
    for qubit in reversed(range(qubits)):
        columns, values, right = _split(rest.reshape(2 * len(rest), -1), error / qubits)
        if len(values) > 2**MAX_BOND_QUBITS:
            return None
        rest = values[:, None] * right
        steps.append((columns, values, qubit))
    operations: Operations = []
    for columns, values, qubit in reversed(steps):
        if (gate := _isometry(columns, values, error)) is None:
            return None
        operations += moved(gate, range(qubit, qubits))
    return operations


def routed(operations: Operations, qubits: int, edges: Edges) -> Operations:
    """It is routed backwards, so that the SWAPs leave |0...0> permuted, which is no loss."""
    if all(len(op.qubits) == 1 or tuple(sorted(op.qubits)) in edges for op in operations):
        return operations
    backwards = transpile(
        to_circuit(operations, qubits).inverse(),
        basis_gates=["u", "cx"],
        coupling_map=CouplingMap([*edges, *(edge[::-1] for edge in edges)]),
        initial_layout=list(range(qubits)),
        optimization_level=1,
        seed_transpiler=0,
    )
    return inverse(from_circuit(backwards))


def constructions(
    state: np.ndarray,
    edges: Edges,
    error: float,
    prepare: Callable[[np.ndarray], Operations] | None,
) -> Iterator[tuple[str, Operations]]:
    """Without `prepare` for the Schmidt coefficients, only Qiskit's own circuit."""
    builders: list[tuple[str, Callable[[], Operations | None]]] = [
        ("qiskit", lambda: by_qiskit(state))
    ]
    if prepare and qubit_count(state) >= SCHMIDT_FROM_QUBITS:
        builders.append(("schmidt", lambda: by_schmidt(state, error, prepare)))
        builders.append(("chain", lambda: by_chain(state, error)))
    for method, build in builders:
        if (operations := _tried(build)) is not None:
            yield method, routed(operations, qubit_count(state), edges)
