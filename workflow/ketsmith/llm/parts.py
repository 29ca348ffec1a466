"""What a run's task and recipe bring to a language model's stages, and the thesis's own wording."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ketsmith.llm.encoding.manifest import Meaning
from ketsmith.llm.settings import Wording
from ketsmith.quantum.definitions import without_definitions
from ketsmith.quantum.render import header
from ketsmith.tasks.goal import LANGUAGE_NAMES, Goal


class Prompt(NamedTuple):
    question: Callable[[np.ndarray, Sequence[str] | None], str]  # from a rounded target and gates
    # For so many qubits, its words. Each becomes a token if the recipe has tokens of its own.
    words: Callable[[int], dict[str, Meaning]] = lambda qubits: {}


class Vocabulary(NamedTuple):
    """What a recipe makes of the training records, their qubits and their language."""

    tokens: dict[str, Meaning]
    # From targets to answers in these tokens alone, in place of the records' circuits. The encoded
    # records then keep their targets, for a loss that simulates.
    answers: Callable[[np.ndarray], list[str]] | None = None


@dataclass(frozen=True)
class Parts:
    """A rule names those that its stage needs. Where there is none, the thesis's way holds."""

    goal: Goal
    prompt: Prompt | None = None
    vocabulary: Callable[..., Vocabulary] | None = None
    rows: Callable[..., Any] | None = None
    objective: Callable[..., Any] | None = None

    def question(self, wording: Wording, target: np.ndarray, gates: Sequence[str] | None) -> str:
        """Of the rounded target, which is all that sampling has."""
        if self.prompt:
            return self.prompt.question(self.goal.rounded(target), gates)
        if wording.prompt == "terse":
            only = f"\ngates: {', '.join(gates)}" if gates else ""
            return f"{self.goal.name}: {self.goal.text(target)}{only}"
        return self.goal.question(target, wording.language, gates)

    def answer(self, wording: Wording, code: str) -> str:
        """The full one reads like an instruction-tuned model's own reply."""
        code, language = without_definitions(code), wording.language
        if self.prompt:
            return code
        if wording.prompt == "terse":
            return code.rstrip("\n")
        opening = (
            f"Here is a circuit in {LANGUAGE_NAMES[language]} that prepares the {self.goal.name}:"
        )
        return f"{opening}\n\n```{language}\n{code}```"


def gate_lines(records: pa.Table, qubits: int, language: str) -> list[str]:
    start, codes = len(header(qubits, language)), records[language].to_pylist()
    bodies = (without_definitions(code)[start:] for code in codes)
    return sorted({line for body in bodies for line in body.splitlines(keepends=True)})
