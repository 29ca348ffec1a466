"""The record of a task."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from ketsmith.config_values import MAX_QUBITS
from ketsmith.jobs.job import Code
from ketsmith.variant import THESIS_TASK, Variant

V = TypeVar("V", bound=Variant)


class Item(NamedTuple):
    """Its function gets the task's compared `results`, and the `trainings` behind them."""

    kind: str  # figure or table
    name: str
    module: str


@dataclass(frozen=True)
class Task:
    """Its pieces are named apart, so that an edit of the reader draws no pool again."""

    goal: Code  # a `Goal`
    # Its target sets, besides the validation targets of each family of circuits:
    haar: Code | None = None  # from a count, the qubits and a random stream to an array of targets
    named: Code | None = None  # from the qubits to each well-known target by its name
    reader: Code | None = None  # from the path of a user's file to targets, listed or by name
    most_qubits: int = MAX_QUBITS
    # The settings of `circuits` that must have these values.
    needs: Mapping[str, Any] = field(default_factory=dict)
    # The generators and recipes that take it, beyond those that take any, each with the changes to
    # its record that this needs.
    takers: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    opponent: str | None = None  # a generator that joins every comparison on its targets
    # Its section of the report.
    heading: str = "Another task"
    introduction: str = ""
    items: tuple[Item, ...] = ()

    def taken_by(self, name: str, variant: V) -> V:
        return replace(variant, tasks=None, **self.takers[name]) if name in self.takers else variant


def prefix_of(task: str) -> str:
    return "" if task == THESIS_TASK else f"{task}-"


def targets_name(circuits: str, task: str, qubits: int, target_set: str) -> str:
    """That of a file of targets. A user's own set belongs to one task, and needs no prefix."""
    if target_set == "validation":
        return f"{circuits}-{qubits}q-validation"
    prefix = prefix_of(task) if target_set in ("haar", "named") else ""
    return f"{prefix}{target_set}-{qubits}q"
