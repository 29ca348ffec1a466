"""What a language model is asked, and what it is taught to answer."""

from collections.abc import Sequence

import numpy as np

from ketsmith.quantum.states import qubit_count, round_amplitudes

_LANGUAGE_NAMES = {"qasm": "OPENQASM 2.0", "python": "Python with Qiskit"}


def _decimal(value: float, sign: bool = False) -> str:
    return np.format_float_positional(value, trim="-", sign=sign)


def state_text(state: np.ndarray) -> str:
    """The state to two significant figures, such as [0.71+0j, 0-0.71j]."""
    amplitudes = round_amplitudes(state).tolist()
    return f"[{', '.join(f'{_decimal(a.real)}{_decimal(a.imag, True)}j' for a in amplitudes)}]"


def question(
    state: np.ndarray, language: str, style: str, allowed_gates: Sequence[str] | None = None
) -> str:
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
    if style == "terse":
        return code.rstrip("\n")
    opening = f"Here is a circuit in {_LANGUAGE_NAMES[language]} that prepares the state:"
    return f"{opening}\n\n```{language}\n{code}```"
