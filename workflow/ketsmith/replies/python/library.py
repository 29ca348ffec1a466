"""What a program can import, and what its attributes stand for. Nothing is really imported."""

from typing import Any

import numpy as np

from ketsmith.replies.invalid import not_allowed
from ketsmith.replies.python.builtin_names import BUILTINS, ITERTOOLS
from ketsmith.replies.python.circuit import Circuit, Register
from ketsmith.replies.python.circuit_methods import (
    circuit_attribute,
    gate_attribute,
)
from ketsmith.replies.python.containers import CONTAINER_METHODS
from ketsmith.replies.python.gates import Gate
from ketsmith.replies.python.numpy_names import ARRAY_FACTS, ARRAY_METHODS, NUMERIC_MODULES
from ketsmith.replies.python.qiskit_names import QISKIT
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.strings import STRING_METHODS
from ketsmith.replies.python.values import NUMBERS, Builtin, Unknown

_PACKAGES = {"qiskit", "qiskit_aer", "qiskit_ibm_runtime", "numpy", "scipy", "sympy", "math"}
_PACKAGES |= {"cmath", "matplotlib", "seaborn", "IPython", "pylatexenc", "pprint", "itertools"}
_PACKAGES |= {"collections", "fractions", "functools", "random", "time", "typing", "warnings"}
_PACKAGES |= {"__future__"}
_QISKIT = {name: Builtin(name, call) for name, call in QISKIT.items()}
_MODULES = NUMERIC_MODULES | {"itertools": {n: Builtin(n, call) for n, call in ITERTOOLS.items()}}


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
_VIEWERS = "Aer BasicAer AerSimulator assemble execute transpile plot_histogram"
_VIEWERS += " plot_bloch_multivector plot_state_city"
_ERRORS = "Exception ValueError TypeError ImportError RuntimeError AssertionError"
# Models often leave their imports out, so these names are known from the start.
PRESET: dict[str, Any] = {
    **{name: Builtin(name, call) for name, call in BUILTINS.items()},
    **_QISKIT,
    **{name: member("math", name) for name in _MATHS.split()},
    **{name: member("numpy", name) for name in ("arccos", "arcsin", "arctan", "deg2rad")},
    **{name: member("qiskit", name) for name in _VIEWERS.split()},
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
    if isinstance(owner, Circuit):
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
