"""Every task, with all that the workflow needs to know of it."""

from dataclasses import dataclass

from ketsmith.config_values import MAX_QUBITS
from ketsmith.jobs.job import Code


@dataclass(frozen=True)
class Task:
    """Its pieces are named apart, so that an edit of the reader draws no pool again."""

    goal: Code  # a `Goal`
    # Its target sets, besides the validation targets of each family of circuits:
    haar: Code | None = None  # from a count, the qubits and a random stream to an array of targets
    named: Code | None = None  # from the qubits to each well-known target by its name
    reader: Code | None = None  # from the path of a user's file to a list of targets
    most_qubits: int = MAX_QUBITS


# The default, and the only one that the thesis's items and the measures of entanglement apply to.
THESIS_TASK = "state"
TASKS = {
    THESIS_TASK: Task(
        Code("ketsmith.tasks.state", "GOAL"),
        haar=Code("ketsmith.quantum.vectors", "haar_states"),
        named=Code("ketsmith.quantum.named_states", "named_states"),
        reader=Code("ketsmith.states.files", "read_states_file"),
    ),
}


def prefix_of(task: str) -> str:
    return "" if task == THESIS_TASK else f"{task}-"


def targets_name(circuits: str, task: str, qubits: int, target_set: str) -> str:
    """That of a file of targets. A user's own set belongs to one task, and needs no prefix."""
    if target_set == "validation":
        return f"{circuits}-{qubits}q-validation"
    prefix = prefix_of(task) if target_set in ("haar", "named") else ""
    return f"{prefix}{target_set}-{qubits}q"
