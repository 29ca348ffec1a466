"""Definitions of the gates that Qiskit writes in OpenQASM 2, but that qelib1.inc does not have.

With them, a file loads with plain `qasm2.loads`. Each is exact up to a global phase.
"""

import re

DEFINITIONS = {
    "u": "gate u(t,f,l) a { U(t,f,l) a; }",
    "p": "gate p(l) a { U(0,0,l) a; }",
    "sx": "gate sx a { U(pi/2,-pi/2,pi/2) a; }",
    "sxdg": "gate sxdg a { U(-pi/2,-pi/2,pi/2) a; }",
    "swap": "gate swap a,b { CX a,b; CX b,a; CX a,b; }",
    "cp": "gate cp(l) a,b { U(0,0,l/2) a; CX a,b; U(0,0,-l/2) b; CX a,b; U(0,0,l/2) b; }",
    "crx": "gate crx(t) a,b { U(0,0,pi/2) b; CX a,b; U(-t/2,0,0) b; CX a,b; U(t/2,-pi/2,0) b; }",
    "cry": "gate cry(t) a,b { U(t/2,0,0) b; CX a,b; U(-t/2,0,0) b; CX a,b; }",
    "rzz": "gate rzz(t) a,b { CX a,b; U(0,0,t) b; CX a,b; }",
}
_INCLUDE = 'include "qelib1.inc";\n'
_CALLED = re.compile(rf"\b({'|'.join(DEFINITIONS)})\b")


def with_definitions(qasm: str) -> str:
    """`qasm` is as Qiskit or ketsmith writes it, with the include on a line of its own."""
    needed = "".join(f"{DEFINITIONS[name]}\n" for name in sorted(set(_CALLED.findall(qasm))))
    return qasm.replace(_INCLUDE, _INCLUDE + needed, 1)


def without_definitions(qasm: str) -> str:
    """What a model is taught, and what the scorer reads: it knows these gates by name."""
    for definition in DEFINITIONS.values() if "gate " in qasm else ():
        qasm = qasm.replace(f"\n{definition}\n", "\n", 1)
    return qasm
