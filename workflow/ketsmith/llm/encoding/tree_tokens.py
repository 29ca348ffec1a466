"""The fidelity recipe's tokens: first those of answers, then those of prompts."""

import math
from fractions import Fraction
from functools import cache
from itertools import combinations, permutations, product

import numpy as np

from ketsmith.data.prompts import CORRELATION_STEPS, bloch_word, covariance_word
from ketsmith.data.random_circuits import Family
from ketsmith.data.tree_steps import ROTATION_OF, Step, steps_of
from ketsmith.data.trees import Teacher, lesson
from ketsmith.llm.encoding.manifest import Code
from ketsmith.llm.encoding.new_tokens import amplitude_tokens
from ketsmith.quantum.angles import pi_text
from ketsmith.quantum.native import in_gate_set
from ketsmith.quantum.render import gate_line, header

# Every angle is then a multiple of pi/60, like those of the thesis's transpiled circuits.
STEPS_PER_PI = 20


def step_text(step: Step, turn: Fraction, family: Family, language: str) -> str:
    comment = "//" if language == "qasm" else "#"
    if step.kind == "header":
        return header(family.qubits, language)
    if step.kind == "pair":
        return f"{comment} entangle {step.qubits[0]} with {step.qubits[1]}\n"
    if step.kind == "turn":
        return f"{comment} turn each qubit\n"
    gates = in_gate_set(step.gates(pi_text(turn)), family.gates)
    # The empty line makes the phase of an edge another token than the last RZ of its qubit.
    ending = "\n" if step.kind == "phase" else ""
    return "".join(gate_line(gate, language) + "\n" for gate in gates) + ending


def taught_answers(states: np.ndarray, teacher: Teacher, language: str) -> list[str]:
    @cache
    def text(step: Step, steps: int) -> str:
        steps = STEPS_PER_PI - (STEPS_PER_PI - steps) % (2 * STEPS_PER_PI)  # into (−π, π]
        return step_text(step, Fraction(steps, STEPS_PER_PI), teacher.family, language)

    return [
        "".join(
            text(step, round(angle / math.pi * STEPS_PER_PI + 1e-6))
            for step, angle in lesson(state, teacher)
        )
        for state in states
    ]


def _answer_tokens(family: Family, language: str) -> dict[str, Code]:
    edges = list(filter(family.couples, permutations(range(family.qubits), 2)))
    turns = [Fraction(k, STEPS_PER_PI) for k in range(1 - STEPS_PER_PI, STEPS_PER_PI + 1)]
    tokens: dict[str, Code] = {}
    for step in dict.fromkeys(steps_of(edges, family.qubits)):
        name = " ".join([step.kind, *map(str, step.qubits)])
        if step.kind in ROTATION_OF:
            tokens |= {step_text(step, t, family, language): (name, math.pi * t) for t in turns}
        else:
            tokens[step_text(step, Fraction(0), family, language)] = (name,)
    return tokens


def _pauli_tokens(qubits: int) -> dict[str, Code]:
    """Each word is a vector of length at most 1, rounded to a grid."""
    grid = product(range(-CORRELATION_STEPS, CORRELATION_STEPS + 1), repeat=3)
    nearest_corner = {point: [max(abs(k) - 0.5, 0) for k in point] for point in grid}
    points = [p for p, corner in nearest_corner.items() if math.hypot(*corner) <= CORRELATION_STEPS]
    tokens: dict[str, Code] = {}
    for point in points:
        x, y, z = (k / CORRELATION_STEPS for k in point)
        for qubit in range(qubits):
            tokens[bloch_word(qubit, point)] = (f"bloch {qubit}", x, y, z)
        for (first, second), axis in product(combinations(range(qubits), 2), "xyz"):
            tokens[covariance_word(first, axis, second, point)] = (
                f"{axis} {first} {second}",
                x,
                y,
                z,
            )
    return tokens


def tree_tokens(family: Family, language: str, prompt: str) -> dict[str, Code]:
    words = (
        _pauli_tokens(family.qubits)
        if prompt == "pauli"
        else amplitude_tokens(2**family.qubits, prompt)
    )
    return _answer_tokens(family, language) | words
