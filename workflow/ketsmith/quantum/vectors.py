"""State vectors. Functions act on the last axis, so they take one state or many."""

import numpy as np

DUST = 1e-8


def qubit_count(states: np.ndarray) -> int:
    return int(states.shape[-1]).bit_length() - 1


def zero_state(qubits: int) -> np.ndarray:
    return np.eye(1, 2**qubits, dtype=complex)[0]


def normalised(states: np.ndarray) -> np.ndarray:
    return states / np.linalg.norm(states, axis=-1, keepdims=True)


def fidelity(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """|<first|second>|² for unit vectors."""
    return np.minimum(np.abs(np.sum(first.conj() * second, axis=-1)) ** 2, 1.0)


def fix_phase(states: np.ndarray) -> np.ndarray:
    """Turn the global phase until the first amplitude that is not dust is real and positive."""
    first = np.argmax(np.abs(states) > 100 * DUST, axis=-1)
    anchor = np.take_along_axis(states, first[..., None], axis=-1)
    return states * (anchor.conj() / np.abs(anchor))


def round_amplitudes(states: np.ndarray, figures: int = 2) -> np.ndarray:
    """Round real and imaginary parts to significant figures, with dust as 0."""
    # Rounding to 10 places first keeps float noise from deciding ties such as 0.125.
    parts = np.round(np.ascontiguousarray(states, dtype=complex).view(float), 10)
    parts[np.abs(parts) < DUST] = 0
    scale = 10.0 ** (figures - 1 - np.floor(np.log10(np.where(parts == 0, 1, np.abs(parts)))))
    return (np.round(parts * scale) / scale + 0.0).view(complex)


def _decimal(value: float, sign: bool = False) -> str:
    return np.format_float_positional(value, trim="-", sign=sign)


def amplitudes_text(state: np.ndarray) -> str:
    """One vector to two significant figures, such as [0.71+0j, 0-0.71j]."""
    amplitudes = round_amplitudes(state).tolist()
    return f"[{', '.join(f'{_decimal(a.real)}{_decimal(a.imag, True)}j' for a in amplitudes)}]"


def haar_states(count: int, qubits: int, rng: np.random.Generator) -> np.ndarray:
    return normalised(rng.standard_normal((count, 2 ** (qubits + 1))).view(complex))
