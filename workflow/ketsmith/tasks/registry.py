"""Every task."""

from ketsmith.jobs.job import Code
from ketsmith.tasks.task import Task
from ketsmith.tasks.unitary.record import UNITARY
from ketsmith.variant import THESIS_TASK

TASKS = {
    THESIS_TASK: Task(
        Code("ketsmith.tasks.state", "GOAL"),
        haar=Code("ketsmith.quantum.vectors", "haar_states"),
        named=Code("ketsmith.quantum.named_states", "named_states"),
        reader=Code("ketsmith.states.files", "read_states_file"),
    ),
    "unitary": UNITARY,
}
