"""A user's own unitaries: an array of matrices, an OpenQASM 2 circuit, or a list of names."""

import re
from pathlib import Path

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.states.files import array_or_text
from ketsmith.tasks.unitary.goal import as_vector
from ketsmith.tasks.unitary.settings import MOST_QUBITS
from ketsmith.tasks.unitary.targets import named_unitaries

TOLERANCE = 1e-3  # of the entries of U†U; within it, the closest unitary is taken
OTHER_NAMES = {"ccx": "toffoli", "ccnot": "toffoli", "cswap": "fredkin", "cx": "cnot"}


def _require_small(qubits: int) -> None:
    if qubits > MOST_QUBITS:
        raise KetsmithError(f"a unitary on {qubits} qubits is past the limit of {MOST_QUBITS}.")


def _in_array(array: np.ndarray) -> list[np.ndarray]:
    size = array.shape[-1] if array.ndim else 0
    if array.ndim not in (2, 3) or array.shape[-2] != size or size < 2 or size.bit_count() != 1:
        raise KetsmithError(
            f"its shape is {array.shape}; save one matrix of 2ⁿ × 2ⁿ entries, or a stack of them."
        )
    _require_small(size.bit_length() - 1)
    matrices = array.reshape(-1, size, size)
    with np.errstate(all="ignore"):
        errors = np.abs(matrices.conj().mT @ matrices - np.eye(size)).max(axis=(1, 2))
    for index in np.flatnonzero(~(errors <= TOLERANCE)):
        raise KetsmithError(
            f"matrix {index + 1} is not unitary: U†U differs from the identity by "
            f"{errors[index]:.2g}, and {TOLERANCE} is allowed."
        )
    left, _, right = np.linalg.svd(matrices)
    return list(as_vector(left @ right))


def _in_qasm(code: str) -> np.ndarray:
    from qiskit.quantum_info import Operator  # slow to import, and the other files need none

    from ketsmith.replies.invalid import MAX_CHARACTERS, InvalidCircuit
    from ketsmith.replies.qasm import declared_qubits, read_qasm

    if len(code) > MAX_CHARACTERS:
        raise KetsmithError(f"it has more than {MAX_CHARACTERS:,} characters.")
    if re.search(r"^\s*OPENQASM\s+3", code, re.MULTILINE):
        raise KetsmithError("it is OpenQASM 3; write it with qiskit.qasm2.dump.")
    try:
        _require_small(qubits := declared_qubits(code))
        return as_vector(Operator(read_qasm(code, qubits)).data)
    except InvalidCircuit as invalid:
        raise KetsmithError(f"{invalid.reason}: {invalid.detail}.") from None


def _by_names(text: str) -> dict[str, np.ndarray]:
    known = {
        f"QFT {qubits}" if name == "QFT" else name: vector
        for qubits in range(1, MOST_QUBITS + 1)
        for name, vector in named_unitaries(qubits).items()
    }
    spelt, chosen = {name.lower().replace(" ", ""): name for name in known}, {}
    for number, line in enumerate(text.splitlines(), start=1):
        words = re.sub(r"(?<=qft)\W*(\d+)\)?", r"\1", line.partition("#")[0].lower())
        for word in re.findall(r"""[^\s,;"']+""", words):
            if not (name := spelt.get(OTHER_NAMES.get(word, word))):
                raise KetsmithError(
                    f"line {number}: no unitary is named '{word[:40]}'; choose from "
                    f"{', '.join(known)}, or start a comment with #."
                )
            if name in chosen:
                raise KetsmithError(f"line {number}: {name} stands twice; keep one.")
            chosen[name] = known[name]
    return chosen


def read_unitaries(path: Path) -> list[np.ndarray] | dict[str, np.ndarray]:
    content = array_or_text(path)
    found: list[np.ndarray] | dict[str, np.ndarray]
    try:
        if isinstance(content, np.ndarray):
            found = _in_array(content)
        elif path.suffix.lower() == ".qasm" or re.search(r"\b(OPENQASM|qreg)\b", content):
            found = {path.stem: _in_qasm(content)}
        else:
            found = _by_names(content)
    except KetsmithError as error:
        raise KetsmithError(f"{path}: {error}") from None
    if not found:
        raise KetsmithError(f"{path} holds no unitary.")
    return found
