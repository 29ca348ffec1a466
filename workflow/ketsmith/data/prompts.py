"""What a language model is asked, and what it is taught to answer."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ketsmith.quantum.definitions import without_definitions
from ketsmith.quantum.paulis import angles_of, correlations, turned_axes
from ketsmith.quantum.vectors import fix_phase, normalised, qubit_count, round_amplitudes

SIZE_STEPS, PHASE_STEPS = 20, 20  # the compact prompt shows multiples of 1/20 and of pi/20
CORRELATION_STEPS = 5  # the Pauli prompt shows multiples of 1/5
_LANGUAGE_NAMES = {"qasm": "OPENQASM 2.0", "python": "Python with Qiskit"}


def _decimal(value: float, sign: bool = False) -> str:
    return np.format_float_positional(value, trim="-", sign=sign)


def state_text(state: np.ndarray) -> str:
    """The state to two significant figures, such as [0.71+0j, 0-0.71j]."""
    amplitudes = round_amplitudes(state).tolist()
    return f"[{', '.join(f'{_decimal(a.real)}{_decimal(a.imag, True)}j' for a in amplitudes)}]"


def size_word(index: int, steps: int) -> str:
    return f" r{index}={steps / SIZE_STEPS:.2f}"


def phase_word(index: int, steps: int) -> str:
    return f" p{index}={steps / PHASE_STEPS:+.2f}"


def polar_text(state: np.ndarray) -> str:
    """Each amplitude's size, and its phase in units of pi after the global phase is fixed."""
    state = fix_phase(round_amplitudes(state))
    sizes = np.minimum(np.round(np.abs(state) * SIZE_STEPS), SIZE_STEPS).astype(int).tolist()
    turns = np.round(np.angle(state) / np.pi * PHASE_STEPS).astype(int).tolist()
    return "".join(
        size_word(index, size)
        + phase_word(index, 0 if not size else abs(turn) if turn == -PHASE_STEPS else turn)
        for index, (size, turn) in enumerate(zip(sizes, turns, strict=True))
    )


def part_word(part: str, index: int, steps: int) -> str:
    return f" {part}{index}={steps / SIZE_STEPS:+.2f}"


def cartesian_text(state: np.ndarray) -> str:
    """Each amplitude's real and imaginary part, after the global phase is fixed."""
    parts = np.round(fix_phase(round_amplitudes(state)).view(float) * SIZE_STEPS)
    steps = np.clip(parts, -SIZE_STEPS, SIZE_STEPS).astype(int).reshape(-1, 2).tolist()
    return "".join(
        part_word("re", index, real) + part_word("im", index, imaginary)
        for index, (real, imaginary) in enumerate(steps)
    )


def _in_steps(values: np.ndarray) -> np.ndarray:
    # Rounding to 9 places first keeps float noise from deciding ties such as 0.5.
    return np.round(np.round(values * CORRELATION_STEPS, 9)).astype(int)


def shown_correlations(state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Bloch vectors and covariances of the thesis's rounded state, in whole steps.

    In a covariance, a qubit's axes are turned so that Z lies along its Bloch vector as shown.
    """
    bloch, covariances = correlations(normalised(round_amplitudes(state)))
    axes = turned_axes(angles_of(shown := _in_steps(bloch)))
    return shown, _in_steps(axes[:, None] @ covariances @ axes.mT)


def _vector(steps: Sequence[int]) -> str:
    return f"({','.join(f'{k / CORRELATION_STEPS:+.1f}' for k in steps)})"


def bloch_word(qubit: int, steps: Sequence[int]) -> str:
    return f" q{qubit}={_vector(steps)}"


def covariance_word(first: int, axis: str, second: int, steps: Sequence[int]) -> str:
    return f" {axis}{first}*q{second}={_vector(steps)}"


def pauli_text(state: np.ndarray) -> str:
    """How a qubit's X, Y or Z varies with another's three, if it does; then each one's means."""
    bloch, covariances = shown_correlations(state)
    words = [
        covariance_word(first, axis, second, row)
        for first, second in combinations(range(len(bloch)), 2)
        for axis, row in zip("xyz", covariances[first, second].tolist(), strict=True)
        if any(row)
    ]
    return "".join([*words, *(bloch_word(qubit, row) for qubit, row in enumerate(bloch.tolist()))])


# The prompts of ketsmith's own recipes. They are so coarse that two states can share one.
COARSE_PROMPTS = {"compact": polar_text, "cartesian": cartesian_text, "pauli": pauli_text}


def question(
    state: np.ndarray, language: str, style: str, allowed_gates: Sequence[str] | None = None
) -> str:
    if style in COARSE_PROMPTS:
        return "state" + COARSE_PROMPTS[style](state)
    if style == "terse":
        gates = f"\ngates: {', '.join(allowed_gates)}" if allowed_gates else ""
        return f"state: {state_text(state)}{gates}"
    gates = f" Use only these gates: {', '.join(allowed_gates)}." if allowed_gates else ""
    return (
        f"Write a quantum circuit in {_LANGUAGE_NAMES[language]} that takes {qubit_count(state)} "
        f"qubits from the all-zero state to the state vector {state_text(state)}.{gates}"
    )


def answer(code: str, language: str, style: str) -> str:
    """The full style reads like an instruction-tuned model's own reply; the terse is bare code."""
    code = without_definitions(code)
    if style in COARSE_PROMPTS:
        return code
    if style == "terse":
        return code.rstrip("\n")
    opening = f"Here is a circuit in {_LANGUAGE_NAMES[language]} that prepares the state:"
    return f"{opening}\n\n```{language}\n{code}```"
