"""New tokens: which there are, and which of them share weights."""

import math
import re
from itertools import product

import pyarrow as pa

from ketsmith.data.prompts import PHASE_STEPS, SIZE_STEPS, part_word, phase_word, size_word
from ketsmith.llm.encoding.manifest import Code
from ketsmith.parquet import states_of
from ketsmith.quantum.angles import radians
from ketsmith.quantum.definitions import without_definitions
from ketsmith.quantum.render import header
from ketsmith.quantum.vectors import qubit_count

_ANGLE = re.compile(r"(?<=\()-?(?:[\d.]+\*)?(?:pi|[\d.]+)(?:/\d+)?(?=\) |, )")


def _opening(train: pa.Table, language: str) -> str:
    return header(qubit_count(states_of(train.slice(0, 1))), language)


def gate_lines(train: pa.Table, language: str) -> list[str]:
    start, codes = (
        len(_opening(train, language)),
        map(without_definitions, train[language].to_pylist()),
    )
    return sorted({line for code in codes for line in code[start:].splitlines(keepends=True)})


def amplitude_tokens(amplitudes: int, prompt: str) -> dict[str, Code]:
    """The words of the compact or the cartesian prompt, each with its place on a circle."""
    tokens: dict[str, Code] = {}
    for index in range(amplitudes):
        if prompt == "cartesian":
            for part, steps in product(("re", "im"), range(-SIZE_STEPS, SIZE_STEPS + 1)):
                place = math.pi / 2 * steps / SIZE_STEPS
                tokens[part_word(part, index, steps)] = (f"{part} {index}", place)
            continue
        for steps in range(SIZE_STEPS + 1):
            tokens[size_word(index, steps)] = (f"size {index}", math.pi * steps / SIZE_STEPS)
        for steps in range(1 - PHASE_STEPS, PHASE_STEPS + 1):
            tokens[phase_word(index, steps)] = (f"phase {index}", math.pi / 2 * steps / PHASE_STEPS)
    return tokens


def oracle_tokens(train: pa.Table, language: str, prompt: str) -> dict[str, Code]:
    """A token for the header, for each gate line and for each word of the prompt.

    Tokens that differ only in their number form a family, whose rows vary smoothly with it.
    """
    tokens: dict[str, Code] = {_opening(train, language): ("header", 0.0)}
    for line in gate_lines(train, language):
        angle = _ANGLE.search(line) if re.match(r"(qc\.)?c?(r[xyz]|p)\(", line) else None
        tokens[line] = (_ANGLE.sub("", line, 1), radians(angle[0])) if angle else (line, 0.0)
    return tokens | amplitude_tokens(states_of(train.slice(0, 1)).size, prompt)
