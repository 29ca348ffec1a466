"""A state given by Pauli strings, in Qiskit's order: qubit 0 is the rightmost letter."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.quantum.bit_sets import members, packed, relations
from ketsmith.states.cells import plain
from ketsmith.states.kinds import Stabilisers
from ketsmith.states.limits import MAX_STABILISERS, require_few_qubits

_OPENING = r"(?:stabilizerstate|paulilist|array)?[\s(\[<]*"
_PAULI = re.compile(r"([+-]?)(1?j)?([ixyz_]+)")
_STARTS_WITH_A_PAULI = re.compile(rf"{_OPENING}[+-]? *(?:1?j\*?)?[ixyz_][ixyz_*]*+(?![\w=:])")
_IMAGINARY = "a stabiliser's sign is + or -, never imaginary"


def are_pauli_letters(text: str) -> bool:
    return not text.strip("ixyz_+-*,; \t")


def are_stabilisers(text: str) -> bool:
    """After `plain`. With neither X, Y nor Z, a list like "i, -i" holds amplitudes."""
    return (
        bool(_STARTS_WITH_A_PAULI.match(text))
        and not re.search(r"[|=]|\d(?!j)", text)
        and bool(re.search(r"(?<![a-z])j?[i_]*+[xyz][ixyz_]*+(?![a-z])", text))
    )


def _named(position: int, label: str) -> str:
    return f"{position + 1} ({label[:24].upper()}{'...' * (len(label) > 24)})"


def _letters(labels: list[str]) -> list[str]:
    """A leading i is the identity, unless the string is then one letter longer than another."""
    strings = []
    for position, label in enumerate(labels):
        if not (parts := _PAULI.fullmatch(label)):
            raise KetsmithError(
                f"stabiliser {_named(position, label)} must hold only a sign and I, X, Y and Z."
            )
        if parts[2]:
            raise KetsmithError(f"stabiliser {_named(position, label)}: {_IMAGINARY}.")
        strings.append(parts[3])
    shortest, longest = min(strings, key=len), max(strings, key=len)
    if len(shortest) != len(longest):
        short, long = (_named(at, labels[at]) for at in map(strings.index, (shortest, longest)))
        signed = longest[0] == "i" and len(longest) == len(shortest) + 1
        raise KetsmithError(
            f"stabilisers {short} and {long} differ in length, with {len(shortest)} and "
            f"{len(longest)} letters{f'; {_IMAGINARY}' * signed}."
        )
    if len(longest) == 1 < len(strings):
        raise KetsmithError("these are single letters; write each stabiliser as one word, like XZ.")
    return strings


def stabilisers_of(labels: Sequence[str]) -> Stabilisers:
    if not 0 < len(labels) <= MAX_STABILISERS:
        raise KetsmithError(f"give 1 to {MAX_STABILISERS:,} stabilisers, not {len(labels):,}.")
    labels = [re.sub(r"[\s*]", "", plain(label)) for label in labels]
    strings = _letters(labels)
    require_few_qubits(len(strings[0]))
    letters = np.frombuffer("".join(strings).encode(), "S1").reshape(len(strings), -1)[:, ::-1]
    x, z = ((letters == letter) | (letters == b"y") for letter in (b"x", b"z"))
    return generators(x, z, np.array([label[0] == "-" for label in labels]))


def typed_stabilisers(text: str) -> Stabilisers:
    """Spaces part the strings only where nothing else does, so a line may be X Z Z X."""
    text = re.sub(rf"\A{_OPENING}", "", text).rstrip(")]>,; \t\r\n")
    labels = [cell for cell in re.split(r"[,;\t\n]", text) if cell.strip()]
    return stabilisers_of(labels if len(labels) > 1 else re.sub(r"([+-]) +", r"\1", text).split())


class _Pauli(NamedTuple):
    """i^turns X^x Z^z, with a bit for each qubit."""

    x: int
    z: int
    turns: int

    def times(self, other: "_Pauli") -> "_Pauli":
        turns = self.turns + other.turns + 2 * (self.z & other.x).bit_count()
        return _Pauli(self.x ^ other.x, self.z ^ other.z, turns % 4)


def generators(x: np.ndarray, z: np.ndarray, negative: np.ndarray) -> Stabilisers:
    """The strings that earlier ones do not imply, if they fix exactly one state."""

    def named(row: int) -> str:
        letters = "".join("ixzy"[code] for code in (x[row] + 2 * z[row])[::-1])
        return _named(row, "+-"[int(negative[row])] + letters)

    both, qubits = np.hstack([x, z]), x.shape[1]
    # For each string that is a product of earlier ones, those.
    redundant = {row: earlier for *earlier, row in map(members, relations(packed(both)))}
    kept = [row for row in range(len(x)) if row not in redundant]
    overlaps = (x[kept].astype(np.float32) @ z[kept].T.astype(np.float32)).astype(np.int16)
    if len(clashes := np.argwhere((overlaps ^ overlaps.T) & 1)):
        first, second = (named(kept[at]) for at in clashes[0])
        raise KetsmithError(f"stabilisers {first} and {second} do not commute.")
    turns = ((x & z).sum(axis=1) + 2 * negative) % 4
    paulis = list(map(_Pauli, packed(x), packed(z), turns.tolist()))
    for row, factors in redundant.items():
        product = paulis[row]
        for factor in factors:
            product = product.times(paulis[factor])
        if product.turns:
            raise KetsmithError(
                f"stabiliser {named(row)} is contradictory: it must have the other sign"
                f"{', given those before it' * bool(factors)}."
            )
    if len(kept) < qubits:
        hint = "" if both[:, [qubits - 1, -1]].any() else f"; a leading i is I, as {_IMAGINARY}"
        raise KetsmithError(
            f"too few stabilisers: {qubits} qubits need {qubits} independent ones, and there "
            f"{'is' if len(kept) == 1 else 'are'} {len(kept)}{hint}."
        )
    return Stabilisers(x[kept], z[kept], negative[kept])
