"""A token for the header, for each gate line and for each word of the prompt.

Tokens that differ only in their number form a family, whose rows vary smoothly with it.
"""

import re

import pyarrow as pa

from ketsmith.llm.encoding.manifest import Meaning
from ketsmith.llm.parts import Vocabulary, gate_lines
from ketsmith.quantum.angles import radians
from ketsmith.quantum.render import header

_ANGLE = re.compile(r"(?<=\()-?(?:[\d.]+\*)?(?:pi|[\d.]+)(?:/\d+)?(?=\) |, )")


def vocabulary(train: pa.Table, qubits: int, language: str) -> Vocabulary:
    tokens: dict[str, Meaning] = {header(qubits, language): ("header", 0.0)}
    for line in gate_lines(train, qubits, language):
        angle = _ANGLE.search(line) if re.match(r"(qc\.)?c?(r[xyz]|p)\(", line) else None
        tokens[line] = (_ANGLE.sub("", line, 1), radians(angle[0])) if angle else (line, 0.0)
    return Vocabulary(tokens)
