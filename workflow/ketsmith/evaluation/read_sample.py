"""From a generator's reply to the circuit in it."""

from qiskit import QuantumCircuit, qasm2

from ketsmith.evaluation.invalid import MAX_CHARACTERS, InvalidCircuit
from ketsmith.evaluation.languages import LANGUAGES
from ketsmith.evaluation.read_python import read_python_blocks
from ketsmith.evaluation.read_qasm import last_program, read_qasm
from ketsmith.evaluation.reply import code_blocks


def read_sample(text: str, language: str, qubits: int) -> tuple[QuantumCircuit, str]:
    """The circuit and its OpenQASM. Raises `InvalidCircuit`."""
    if len(text) > MAX_CHARACTERS:
        raise InvalidCircuit("too long", f"more than {MAX_CHARACTERS} characters")
    blocks = code_blocks(text, LANGUAGES[language])
    if language == "qasm":
        circuit = read_qasm(qasm := last_program(blocks), qubits)
    else:
        qasm = qasm2.dumps(circuit := read_python_blocks(blocks, qubits))
    if len(blocks) > 1 and not circuit.data and any(map(LANGUAGES[language].gate.search, blocks)):
        raise InvalidCircuit("ambiguous", "the reply has gates, but its last circuit has none")
    return circuit, qasm
