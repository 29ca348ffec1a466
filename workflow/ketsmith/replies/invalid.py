"""Why a sample is no valid circuit, and the limits beyond which it is none."""

MAX_CHARACTERS = 100_000
MAX_BLOCKS = 200
MAX_GATES = 5_000
MAX_NESTING = 50


class InvalidCircuit(Exception):
    """`reason` is one of a few fixed words, to count by. `detail` is for people."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(f"{reason}: {detail}")
        self.reason, self.detail = reason, detail[:200]


def require_width(found: int, wanted: int) -> None:
    if found != wanted:
        reason = "too wide" if found > wanted else "too narrow"
        raise InvalidCircuit(reason, f"{found} qubits for a target of {wanted}")


def not_allowed(what: str) -> InvalidCircuit:
    return InvalidCircuit("not allowed", what)


def require_length(gates: int) -> None:
    if gates > MAX_GATES:
        raise InvalidCircuit("too long", f"more than {MAX_GATES} gates")
