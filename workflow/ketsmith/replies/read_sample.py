"""From a generator's reply to the circuit in it."""

from qiskit import QuantumCircuit

from ketsmith.replies.blocks import LANGUAGES, code_blocks
from ketsmith.replies.invalid import MAX_CHARACTERS, InvalidCircuit
from ketsmith.replies.python.reader import read_python
from ketsmith.replies.qasm import last_program, portable_qasm, read_qasm


def read_sample(text: str, language: str, qubits: int) -> tuple[QuantumCircuit, str]:
    """The circuit and its OpenQASM. Raises `InvalidCircuit`."""
    if len(text) > MAX_CHARACTERS:
        raise InvalidCircuit("too long", f"more than {MAX_CHARACTERS} characters")
    blocks = code_blocks(text, LANGUAGES[language])
    if language == "qasm":
        circuit = read_qasm(code := last_program(blocks), qubits)
        qasm = portable_qasm(circuit, code)
    else:
        qasm = portable_qasm(circuit := read_python(blocks, qubits))
    if len(blocks) > 1 and not circuit.data and any(map(LANGUAGES[language].gate.search, blocks)):
        raise InvalidCircuit("ambiguous", "the reply has gates, but its last circuit has none")
    return circuit, qasm
