"""Whatever is given as a state, checked and normalised."""

from collections.abc import Mapping
from math import prod
from operator import index
from typing import Any

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.states.cells import MATRIX, plain
from ketsmith.states.kinds import Dicke, SparseState, Stabilisers, State, Uniform, as_dense
from ketsmith.states.limits import (
    MAX_TERMS,
    require_few_amplitudes,
    require_few_qubits,
    require_few_terms,
)
from ketsmith.states.names import dicke, uniform
from ketsmith.states.stabilisers import are_stabilisers, generators, stabilisers_of
from ketsmith.states.terms import bits_in, state_in_mapping
from ketsmith.states.text import ONE_NUMBER, read_state


def _normalised(amplitudes: np.ndarray) -> tuple[np.ndarray, float]:
    parts = np.ascontiguousarray(amplitudes).view(float)
    largest = float(np.abs(parts).max(initial=0))
    if largest == 0:
        raise KetsmithError("the vector is zero, which is no state.")
    parts = parts / largest  # squaring 1e200 would overflow, and 1e-200 vanish
    norm = float(np.linalg.norm(parts))
    return (parts / norm).view(complex), norm * largest


def checked_vector(amplitudes: Any, pad: bool = False) -> tuple[np.ndarray, float]:
    try:
        vector = np.asarray(amplitudes, dtype=complex)
    except (TypeError, ValueError, OverflowError):
        raise KetsmithError(
            "a state must be a flat list of numbers, a dict of bit strings, or stabilisers."
        ) from None
    if vector.ndim == 0:
        raise KetsmithError(ONE_NUMBER)
    if np.count_nonzero(np.array(vector.shape) > 1) > 1:
        raise KetsmithError(MATRIX)
    vector = vector.ravel()
    if not len(vector):
        raise KetsmithError("the state is empty.")
    require_few_amplitudes(len(vector))
    if not np.isfinite(vector).all():
        raise KetsmithError(f"entry {np.argmin(np.isfinite(vector))} (from 0) is not finite.")
    size = 2 ** max(1, (len(vector) - 1).bit_length())
    if len(vector) != size and not pad:
        if len(vector) == 1:
            raise KetsmithError(ONE_NUMBER)
        raise KetsmithError(
            f"{len(vector)} is not a power of two, so this is no state of qubits; --pad fills with "
            "zeros."
        )
    return _normalised(np.pad(vector, (0, size - len(vector))))


def _checked_terms(state: SparseState) -> tuple[State, float]:
    """The terms are sorted, so that their order cannot change the circuit."""
    qubits, indices = state.qubits, list(map(index, state.indices))
    values = np.asarray(state.amplitudes, dtype=complex)
    if values.shape != (len(indices),) or len(set(indices)) < len(indices):
        raise KetsmithError("a sparse state has one amplitude for each index, and no index twice.")
    if qubits < 1 or min(indices, default=0) < 0 or max(indices, default=0) >> qubits:
        raise KetsmithError(f"an index of the sparse state does not fit {qubits} qubits.")
    require_few_terms(int(np.count_nonzero(values)), qubits)
    if not np.isfinite(values).all():
        bits = f"{indices[np.argmin(np.isfinite(values))]:0{qubits}b}"
        raise KetsmithError(f"the amplitude of '{bits[:40]}' is not finite.")
    order = sorted(np.flatnonzero(values).tolist(), key=indices.__getitem__)
    values, norm = _normalised(values[order])
    kept = np.flatnonzero(values)  # a tiny term beside a huge one has become zero
    terms = SparseState(qubits, tuple(indices[order[at]] for at in kept.tolist()), values[kept])
    return (as_dense(terms) if len(kept) > MAX_TERMS else terms), norm


def _checked_stabilisers(state: Stabilisers) -> Stabilisers:
    x, z, negative = (np.asarray(part, dtype=bool) for part in (state.x, state.z, state.negative))
    if x.ndim != 2 or not x.size or z.shape != x.shape or negative.shape != x.shape[:1]:
        raise KetsmithError("stabilisers have x and z by string and qubit, and a sign for each.")
    require_few_qubits(x.shape[1])
    return generators(x, z, negative)


def _pauli_labels(value: Any) -> list[str] | None:
    if hasattr(value, "to_labels"):  # a PauliList
        return value.to_labels()
    if isinstance(value, np.ndarray) and value.dtype.kind in "UO":
        value = value.tolist()
    if not isinstance(value, list | tuple) or not value:
        return None
    if not all(isinstance(item, str) or hasattr(item, "to_label") for item in value):
        return None
    labels = [item if isinstance(item, str) else item.to_label() for item in value]
    return labels if are_stabilisers(plain(",".join(labels))) else None


def _from_scipy(array: Any) -> Any:
    """A sparse row or column stays sparse, unless its length leaves the qubits open."""
    if sum(size > 1 for size in array.shape) > 1:
        raise KetsmithError(MATRIX)
    terms = array.tocoo(copy=True)
    terms.sum_duplicates()
    if (length := prod(array.shape)) < 2 or length.bit_count() > 1:
        require_few_amplitudes(length)
        return terms.toarray()
    indices = np.ravel_multi_index(terms.coords, terms.shape).tolist()
    return SparseState(length.bit_length() - 1, tuple(indices), terms.data)


def _as_record(value: Any) -> Any:
    """Other libraries' types are told by their attributes, as importing them is slow."""
    if isinstance(value, str):
        return read_state(value)
    if hasattr(value, "tocoo"):  # before Mapping, as SciPy's DOK format is a dict
        return _from_scipy(value)
    if isinstance(value, Mapping):
        return state_in_mapping(value)
    if hasattr(tableau := getattr(value, "clifford", value), "stab_phase"):  # a StabilizerState
        return Stabilisers(tableau.stab_x, tableau.stab_z, tableau.stab_phase)
    is_series = hasattr(value, "iloc") and value.ndim == 1 and len(value)
    if is_series and all(isinstance(label, str) and bits_in(label) for label in value.index):
        return state_in_mapping(value)
    labels = _pauli_labels(value)
    return value if labels is None else stabilisers_of(labels)


def checked_state(value: Any, pad: bool = False) -> tuple[State, float]:
    """The normalised state, and the norm that it had.

    Args:
        value: Text, a list, array or `Statevector`, a SciPy sparse row or column, a dict of
            amplitudes by bit string, a `StabilizerState`, a list or `PauliList` of stabilisers,
            or a `State`.
        pad: Fill a vector with zeros up to a power of two.
    """
    match state := _as_record(value):
        case SparseState():
            return _checked_terms(state)
        case Stabilisers():
            return _checked_stabilisers(state), 1.0
        case Dicke():
            return dicke(state.qubits, state.ones), 1.0
        case Uniform():
            return uniform(state.terms, state.qubits), 1.0
    return checked_vector(state, pad)
