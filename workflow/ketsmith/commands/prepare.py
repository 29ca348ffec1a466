"""`ketsmith prepare`: read a state, and print a verified circuit for it."""

import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from ketsmith.errors import KetsmithError
from ketsmith.files import atomic
from ketsmith.states.files import SUFFIXES, decoded, read_state_file
from ketsmith.states.kinds import State
from ketsmith.states.limits import MAX_CHARACTERS, too_large
from ketsmith.states.tables import state_in_text
from ketsmith.states.text import read_state
from ketsmith.synthesis.formats import as_text, with_phase_as_gate
from ketsmith.synthesis.verification import Preparation

NORMALISED_BEYOND = 1e-9
PICTURES = (".png", ".pdf", ".svg")
MOST_GATES_DRAWN = 1000
SECONDS_BETWEEN_LINES = 2


def read_argument(state: str, pad: bool) -> State:
    if state == "-":
        if len(data := sys.stdin.buffer.read(MAX_CHARACTERS + 1)) > MAX_CHARACTERS:
            raise too_large("the input", MAX_CHARACTERS)
        return state_in_text(decoded(data, "replace"), pad)
    if state.lower().endswith(SUFFIXES) or (len(state) < 250 and Path(state).is_file()):
        return read_state_file(Path(state), pad)
    return read_state(state)


class ProgressLines:
    """Quick answers stay quiet."""

    def __init__(self) -> None:
        self.started = self.last = time.monotonic()

    def __call__(self, message: str) -> None:
        if (now := time.monotonic()) - self.last > SECONDS_BETWEEN_LINES:
            self.last = now
            print(f"[{now - self.started:3.0f} s] {message}", file=sys.stderr)


def check_picture(path: Path) -> None:
    if path.suffix.lower() not in PICTURES:
        raise KetsmithError(f"--draw takes a file that ends in {', '.join(PICTURES)}, not {path}.")


def draw(result: Preparation, path: Path) -> None:
    if result.circuit.size() > MOST_GATES_DRAWN:
        raise KetsmithError(f"a circuit of more than {MOST_GATES_DRAWN} gates is not drawn.")
    try:
        with atomic(path) as scratch:
            figure = result.circuit.draw("mpl")
            figure.savefig(scratch, format=path.suffix[1:].lower(), bbox_inches="tight")
    except OSError as error:
        raise KetsmithError(f"{path} cannot be written: {error.strerror}.") from None


def show(
    result: Preparation, norm: float, form: str, as_json: bool, basis: Sequence[str] | None
) -> None:
    circuit = with_phase_as_gate(result.circuit, basis)
    normalised, optimal = abs(norm - 1) > NORMALISED_BEYOND, result.cx == result.bound
    if as_json:
        facts = {
            "qasm": as_text(circuit, "qasm3" if form == "qasm3" else "qasm2", basis),
            "qubits": circuit.num_qubits,
            "fidelity": result.fidelity,
            "cx": result.cx,
            "depth": circuit.depth(),
            "cx_depth": result.cx_depth,
            "method": result.method,
            "optimal": optimal,
            "normalised": normalised,
        }
        print(
            json.dumps(
                facts | ({form: as_text(circuit, form)} if form in ("python", "text") else {})
            )
        )
    else:
        print(as_text(circuit, form, basis), end="")
    gate = "CNOT" if basis is None or "cx" in basis else "two-qubit gate"
    cnots = f"{result.cx} {gate}{'' if result.cx == 1 else 's'}"
    if optimal:
        cnots += " (optimal)"
    line = f"fidelity {result.fidelity:.12f}, {cnots}, depth {circuit.depth()}, by {result.method}"
    if normalised:
        line += f"; the input was normalised (its norm was {norm:.10g})"
    print(line, file=sys.stderr)
