"""From a generator's reply to the circuit in it."""

import re
import textwrap

from qiskit import QuantumCircuit, qasm2

from ketsmith.evaluation.invalid import MAX_CHARACTERS, InvalidCircuit
from ketsmith.evaluation.read_python import read_python
from ketsmith.evaluation.read_qasm import read_qasm

_MARK = {"qasm": "qreg", "python": "QuantumCircuit"}
_FIRST_LINE = {
    "qasm": re.compile(r"^[ \t]*(OPENQASM \d[\d.]*;|include\b|qreg\b)", re.MULTILINE),
    "python": re.compile(r"^[ \t]*(import \w|from [\w.]+ import|def \w|\w+ *=)", re.MULTILINE),
}


def code_in(text: str, language: str) -> str:
    """The first fenced block that declares a circuit, or else the text from its first code line."""
    text = text.replace("\r\n", "\n")
    blocks = [re.sub(r"\A[ \t]*[\w.+-]*( [\d.]+)?[ \t]*\n", "", b) for b in text.split("```")[1::2]]
    code = next((block for block in blocks if _MARK[language] in block), None)
    if code is None:
        start = _FIRST_LINE[language].search(text)
        code = text[start.start() if start else 0 :].partition("```")[0]
    return textwrap.dedent(code)


def read_sample(text: str, language: str, qubits: int) -> tuple[QuantumCircuit, str]:
    """The circuit and its OpenQASM. Raises `InvalidCircuit`."""
    if len(text) > MAX_CHARACTERS:
        raise InvalidCircuit("too long", f"more than {MAX_CHARACTERS} characters")
    code = code_in(text, language)
    if language == "qasm":
        return read_qasm(code, qubits), code
    written = read_python(code, qubits)
    circuit = QuantumCircuit(qubits).compose(written)  # one register, whatever it was called
    return circuit, qasm2.dumps(circuit)
