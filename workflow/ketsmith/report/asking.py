"""What a run's model was asked."""

from ketsmith.data.target_file import Target
from ketsmith.evaluation.labels import Labels
from ketsmith.files import Json
from ketsmith.jobs.calling import load
from ketsmith.jobs.job import Code
from ketsmith.llm.parts import Parts
from ketsmith.llm.settings import Wording


def prompt_for(run: Labels, target: Target, goal: Json, prompt: Json | None) -> str:
    """`goal` and `prompt` name the code of the run's task and recipe."""
    parts = Parts(load(Code(**goal)), load(Code(**prompt)) if prompt else None)
    return parts.question(
        Wording(run.language, str(run.prompt)), target.shown, target.allowed_gates
    )
