"""The stepwise generator's record and settings."""

from typing import Annotated

from pydantic import Field

from ketsmith.config_values import ByQubits, Count, Positive, Price, Section, default
from ketsmith.generators.generator import Generator
from ketsmith.jobs.job import Code
from ketsmith.variant import Learner


class Stepwise(Section):
    """The stepwise generator, which always runs on a CPU."""

    width: ByQubits[Count] = default({2: 128, 3: 192, 4: 256})
    """The size of the network's hidden layers."""
    imitation_steps: ByQubits[Count] = default({2: 1000, 3: 1500, 4: 2000})
    """Steps of learning the last gate of random circuits."""
    practice_steps: ByQubits[Count] = default({2: 300, 3: 400, 4: 400})
    """Steps of learning from its own best tries."""
    temperature: Positive = 0.3
    """Of its choice of gate when sampling."""
    cnot_price: Price = 0.0
    """The fidelity that a CNOT must gain."""
    tries: Annotated[Count, Field(le=10_000)] = 1
    """Each sample is the best of so many."""


STEPWISE = Generator(
    "stepwise network",
    learner=Learner(
        train=Code("ketsmith.generators.stepwise.train"),
        sample=Code("ketsmith.generators.stepwise.propose"),
        seen=Code("ketsmith.generators.stepwise.replay"),
        of_sampling=("temperature", "cnot_price", "tries"),
        proposer=Code("ketsmith.generators.stepwise.propose", "proposer"),
    ),
    settings=Stepwise,
    most_qubits=7,  # its input has 4^n numbers
    knows_gate_subsets=False,
    colour="#0072B2",
    marker="^",
    article="the ",
)
