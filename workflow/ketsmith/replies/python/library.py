"""What a program can import, and what its attributes stand for. Nothing is really imported.

Simulators, plots and the like are not computed. Of those, it only matters what a call could change.
"""

from typing import Any

import numpy as np

from ketsmith.replies.invalid import not_allowed
from ketsmith.replies.python.builtin_names import BUILTINS, ITERTOOLS
from ketsmith.replies.python.circuit import Register, Tape
from ketsmith.replies.python.circuit_methods import circuit_attribute, gate_attribute
from ketsmith.replies.python.containers import CONTAINER_METHODS, STRING_METHODS
from ketsmith.replies.python.gate_methods import GATE_METHODS
from ketsmith.replies.python.gates import Gate
from ketsmith.replies.python.numpy_names import ARRAY_FACTS, ARRAY_METHODS, NUMERIC_MODULES
from ketsmith.replies.python.qiskit_names import QISKIT
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.values import NUMBERS, Builtin, Unknown

_PACKAGES = {"qiskit", "qiskit_aer", "qiskit_ibm_runtime", "numpy", "scipy", "sympy", "math"}
_PACKAGES |= {"cmath", "matplotlib", "seaborn", "IPython", "pylatexenc", "pprint", "itertools"}
_PACKAGES |= {"collections", "fractions", "functools", "random", "time", "typing", "warnings"}
_PACKAGES |= {"__future__"}
_QISKIT = {name: Builtin(name, call) for name, call in QISKIT.items()}
_MODULES = NUMERIC_MODULES | {"itertools": {n: Builtin(n, call) for n, call in ITERTOOLS.items()}}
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


def _outside(path: str) -> Unknown:
    return Unknown(path[:200], path.rpartition(".")[2], imported=True)


def module(path: str) -> Unknown:
    if path.partition(".")[0] not in _PACKAGES:
        raise not_allowed(f"the module {path}")
    return _outside(path)


def members(path: str) -> dict[str, Any]:
    """The names in a module that are computed."""
    return _QISKIT if path.partition(".")[0] == "qiskit" else _MODULES.get(path, {})


def member(path: str, name: str) -> Any:
    known = members(path)
    return known[name] if name in known else _outside(f"{path}.{name}")


_MATHS = "pi tau sqrt sin cos tan exp radians acos asin atan"
_SIMULATING = "Aer BasicAer AerSimulator assemble execute transpile plot_histogram"
_SIMULATING += " plot_bloch_multivector plot_state_city"
_ERRORS = "Exception ValueError TypeError ImportError RuntimeError AssertionError"
# Models often leave their imports out, so these names are known from the start.
PRESET: dict[str, Any] = {
    **{name: Builtin(name, call) for name, call in BUILTINS.items()},
    **_QISKIT,
    **{name: member("math", name) for name in _MATHS.split()},
    **{name: member("numpy", name) for name in ("arccos", "arcsin", "arctan", "deg2rad")},
    **{name: member("qiskit", name) for name in _SIMULATING.split()},
    **{name: member("qiskit.quantum_info", name) for name in ("Statevector", "Operator")},
    **{name: member("builtins", name) for name in f"{_ERRORS} isinstance type repr".split()},
    **{name: module(name) for name in ("qiskit", "qiskit_aer", "numpy", "math", "cmath")},
    "np": module("numpy"),
    "plt": module("matplotlib.pyplot"),
    "display": member("IPython.display", "display"),
    "__name__": "__main__",
}


def attribute(reading: Reading, owner: Any, name: str) -> Any:
    """Every attribute is looked up in a table of the reader's own, never on a Python object."""
    if isinstance(owner, Tape):
        return circuit_attribute(reading, owner, name)
    if isinstance(owner, Gate):
        return gate_attribute(owner, name)
    if isinstance(owner, Unknown) and (not name.startswith("_") or name == "__version__"):
        if owner.imported:
            return member(owner.origin, name)
        return Unknown(owner.origin, name, live=owner.live)
    if isinstance(owner, Register) and name in ("size", "name"):
        return owner.size if name == "size" else Unknown("a register's name")
    methods = STRING_METHODS if isinstance(owner, str) else CONTAINER_METHODS.get(type(owner), {})
    if isinstance(owner, (np.ndarray, *NUMBERS)):
        if name in ARRAY_FACTS:
            return ARRAY_FACTS[name](owner)
        methods = ARRAY_METHODS
    if name in methods:
        return Builtin(name, methods[name], owner)
    raise not_allowed(f"the attribute {name}")


def call_unknown(
    reading: Reading, callee: Unknown, given: list[Any], named: dict[str, Any]
) -> Unknown:
    if callee.live and callee.name != "draw":
        raise callee.refusal()
    if callee.name in _BUILDS and not callee.origin.startswith(_NO_CIRCUITS):
        raise not_allowed(f"{callee.name} on the result of {callee.origin}, which is not computed")
    found = reading.contents(given, named)
    if found.live:
        only_circuits = all(isinstance(thing, Tape | Unknown) for thing in found.live)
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
