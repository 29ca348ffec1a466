"""What the rules tell the jobs of `ketsmith check`."""

from dataclasses import dataclass

from ketsmith.data.random_circuits import Family
from ketsmith.files import Json
from ketsmith.jobs.job import Code, Workload
from ketsmith.llm.settings import Decoding, FineTuning, Wording


@dataclass(frozen=True)
class Trial:
    """One kind of model that the study trains, at the longest samples that it meets."""

    name: str
    workload: Workload
    family: Family
    goal: Code
    rewrite: Code | None  # of its records, with these further arguments
    rewrite_options: Json
    teacher: Json | None
    options: Json | None
    wording: Wording
    training: FineTuning
    evaluated_share: float  # the records that a whole run evaluates for each that it trains on
    decoding: Decoding
    targets: int
    samples: int
