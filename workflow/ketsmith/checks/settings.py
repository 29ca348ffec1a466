"""What the rules tell the jobs of `ketsmith check`."""

from dataclasses import dataclass

from ketsmith.data.random_circuits import Family
from ketsmith.data.trees import Teacher
from ketsmith.jobs.job import Workload
from ketsmith.llm.settings import Decoding, FineTuning, Wording


@dataclass(frozen=True)
class Trial:
    """One kind of model that the study trains, at the longest samples that it meets."""

    name: str
    workload: Workload
    family: Family
    oracle: bool  # whether it learns the oracle's circuits
    teacher: Teacher | None
    wording: Wording
    training: FineTuning
    evaluated_share: float  # the records that a whole run evaluates for each that it trains on
    decoding: Decoding
    targets: int
    samples: int
