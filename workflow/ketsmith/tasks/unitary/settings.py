"""The task's limit, and the settings of its searches."""

from typing import Annotated

from pydantic import Field

from ketsmith.config_values import Count, Positive, Section

MOST_QUBITS = 5


class Exhaustive(Section):
    """The generator `exhaustive` on unitaries, which searches from both ends."""

    table_millions: Annotated[Positive, Field(le=1000)] = 30
    """The most circuits of one length in a gate subset's table, at about 25 bytes each."""
    search_millions: Annotated[Positive, Field(le=1000)] = 20
    """The most that it looks up for one target."""


class Rotations(Section):
    """The generator `rotations`, which spends few T gates on a unitary."""

    rotation_width: Annotated[Count, Field(le=10_000)] = 300
    """The candidates that it keeps after each T gate."""
    most_t_gates: Annotated[Count, Field(le=100)] = 20
    """It gives up on a target after so many."""
