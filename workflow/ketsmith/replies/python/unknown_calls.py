"""Calls that are not computed: simulators, plots and the like. What could each one change?"""

from typing import Any

from ketsmith.replies.invalid import not_allowed
from ketsmith.replies.python.circuit import Circuit
from ketsmith.replies.python.gate_methods import GATE_METHODS
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.values import Unknown

# These may be given a circuit, as they only look at it.
_VIEWERS = {"Statevector", "Operator", "DensityMatrix", "Clifford", "StabilizerState", "evolve"}
_VIEWERS |= {"from_instruction", "from_circuit", "equiv", "transpile", "assemble", "execute", "run"}
_VIEWERS |= {"dumps", "circuit_drawer", "display", "pprint", "isinstance", "type", "repr"}
_VIEWERS |= {"state_fidelity", "process_fidelity", "expectation_value"}
# What has such a method may be a circuit that is built on, out of the reader's sight.
_BUILDS = {*GATE_METHODS, "append", "compose", "tensor", "inverse", "control", "power", "repeat"}
_BUILDS |= {"reverse_bits", "reverse_ops", "assign_parameters", "bind_parameters", "reset"}
_NO_CIRCUITS = ("numpy", "scipy", "qiskit.quantum_info")
# These leave the lists and arrays that they are given as they are.
_READ_ONLY = (
    "qiskit",
    "matplotlib",
    "seaborn",
    "IPython",
    "pprint",
    "builtins",
    "sympy",
    "numpy.testing",
    "numpy.array2string",
    "numpy.array_str",
    "numpy.linalg",
)
_CHANGES_OWNER = {"append", "extend", "insert", "pop", "popitem", "remove", "clear", "reverse"}
_CHANGES_OWNER |= {"sort", "update", "setdefault", "fill", "put", "resize", "partition", "add"}


def call_unknown(
    reading: Reading, callee: Unknown, given: list[Any], named: dict[str, Any]
) -> Unknown:
    if callee.live and callee.name != "draw":
        raise callee.refusal()
    if callee.name in _BUILDS and not callee.origin.startswith(_NO_CIRCUITS):
        raise not_allowed(f"{callee.name} on the result of {callee.origin}, which is not computed")
    found = reading.contents(given, named)
    if found.live:
        only_circuits = all(isinstance(thing, Circuit | Unknown) for thing in found.live)
        if not only_circuits or not (
            callee.name in _VIEWERS or callee.name.startswith(("plot_", "get_"))
        ):
            raise callee.refusal()
        reading.look_at(given, named)
    arguments = reading.contents(*given, *named.values())
    changes_arguments = (arguments.mutable or arguments.unknown) and not (
        callee.origin.startswith(_READ_ONLY)
    )
    if changes_arguments or (callee.name in _CHANGES_OWNER and not callee.imported):
        reading.doubt_data(Unknown(callee.origin))
    return Unknown(callee.origin)
