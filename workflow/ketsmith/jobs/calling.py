"""Call a job's function. Its annotations turn the frozen settings and paths back into types."""

import sys
from collections.abc import Sequence
from importlib import import_module
from inspect import Parameter, signature
from pathlib import Path
from typing import Any, get_origin

from pydantic import TypeAdapter

from ketsmith.jobs.code_hash import code_versions
from ketsmith.jobs.job import Code, Job
from ketsmith.jobs.store import Store


def load(code: Code) -> Any:
    if not code.module.startswith("ketsmith.") and str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))  # a module of the user's own
    return getattr(import_module(code.module), code.function)


def _files(annotation: Any, paths: Sequence[str]) -> Any:
    """An empty path is an input that a partial report must do without."""
    files = [Path(path) if path else None for path in paths]
    if get_origin(annotation) is list:
        return files
    return files[0] if files else None


def call(job: Job) -> None:
    functions = {name: load(code) for name, code in job.code.items()}
    stage = functions.pop("stage")
    parameters = signature(stage, eval_str=True).parameters
    types = {name: parameter.annotation for name, parameter in parameters.items()}
    arguments: dict[str, Any] = {**functions, **{k: Path(v) for k, v in job.outputs.items()}}
    for name, value in job.settings.items():
        typed = types.get(name, Parameter.empty) is not Parameter.empty
        arguments[name] = TypeAdapter(types[name]).validate_python(value) if typed else value
    for name, paths in job.inputs.items():
        arguments[name] = _files(types.get(name, list[Path]), paths)
    if "machine" in parameters:
        arguments["machine"] = job.machine
    if "store" in parameters:
        folder = Path(job.machine.checkpoints).expanduser()
        arguments["store"] = Store(
            folder, code_versions(job.code_names), job.planned_at if job.forced else 0
        )
    stage(**arguments)
