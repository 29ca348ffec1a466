"""The fidelity recipe's answers, and their tokens."""

import math
from fractions import Fraction
from functools import cache, partial
from itertools import permutations

import numpy as np
import pyarrow as pa

from ketsmith.data.random_circuits import Family
from ketsmith.llm.encoding.manifest import Meaning
from ketsmith.llm.parts import Vocabulary
from ketsmith.quantum.angles import pi_text
from ketsmith.quantum.native import in_gate_set
from ketsmith.quantum.render import gate_line, header
from ketsmith.recipes.fidelity.steps import ROTATION_OF, Step, steps_of
from ketsmith.recipes.fidelity.teacher import Teacher, lesson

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


def answer_tokens(family: Family, language: str) -> dict[str, Meaning]:
    edges = list(filter(family.couples, permutations(range(family.qubits), 2)))
    turns = [Fraction(k, STEPS_PER_PI) for k in range(1 - STEPS_PER_PI, STEPS_PER_PI + 1)]
    tokens: dict[str, Meaning] = {}
    for step in dict.fromkeys(steps_of(edges, family.qubits)):
        name = " ".join([step.kind, *map(str, step.qubits)])
        if step.kind in ROTATION_OF:
            tokens |= {step_text(step, t, family, language): (name, math.pi * t) for t in turns}
        else:
            tokens[step_text(step, Fraction(0), family, language)] = (name,)
    return tokens


def vocabulary(
    train: pa.Table, qubits: int, language: str, family: Family, cnot_price: float
) -> Vocabulary:
    answers = partial(taught_answers, teacher=Teacher(family, cnot_price), language=language)
    return Vocabulary(answer_tokens(family, language), answers)
