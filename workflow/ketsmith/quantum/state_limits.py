"""How large a state may be: one limit for each kind, and those of its text."""

from ketsmith.errors import KetsmithError

MAX_QUBITS = 1000
MAX_DENSE_QUBITS = 20
MAX_TERMS = 2000  # of a sparse state; with more it has to be a vector
MAX_STABILISERS = 5000  # the redundant ones included
MAX_DICKE_SIZE = 2500  # ones × zeros, with which the circuit grows
MAX_CHARACTERS = 150_000_000
MAX_LINES = 3_000_000


def too_large(source: object, most_bytes: int) -> KetsmithError:
    return KetsmithError(
        f"{source} is larger than {most_bytes // 10**6} MB, and the limit is {MAX_DENSE_QUBITS} "
        "qubits for a vector."
    )


def require_few_qubits(qubits: int, limit: int = MAX_QUBITS) -> None:
    if qubits > limit:
        raise KetsmithError(f"the state has {qubits:,} qubits, and the limit is {limit:,}.")


def require_few_amplitudes(count: int) -> None:
    if (qubits := (count - 1).bit_length()) > MAX_DENSE_QUBITS:
        raise KetsmithError(
            f"the state has {qubits} qubits, and the limit is {MAX_DENSE_QUBITS} for a vector."
        )


def require_few_terms(terms: int, qubits: int) -> None:
    require_few_qubits(qubits)
    if terms > MAX_TERMS and qubits > MAX_DENSE_QUBITS:
        raise KetsmithError(
            f"the state has too many terms; above {MAX_DENSE_QUBITS} qubits the limit is "
            f"{MAX_TERMS:,}."
        )


def require_short(text: str) -> None:
    for count, limit, unit in (
        (len(text), MAX_CHARACTERS, "characters"),
        (text.count("\n"), MAX_LINES, "lines"),
    ):
        if count > limit:
            raise KetsmithError(
                f"the state has over {limit:,} {unit}, and the limit is {MAX_DENSE_QUBITS} qubits "
                "for a vector."
            )
