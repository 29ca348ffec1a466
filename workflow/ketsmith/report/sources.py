"""From a rule's input files to the data that a figure's or table's function asks for.

Each parameter of the function names an input of its rule, and its annotation says how to read it:

    Json, pd.DataFrame, Path    one file: parsed, or left to be read in part
    tuple[L, one of those]      the same, with the labels that the rule gave it
    list[any of those]          all such files that are finished
    list[Result]                runs' scores, with their labels and targets

A parameter that names no input gets the value that the rule gave it.
"""

from collections.abc import Callable, Mapping
from inspect import signature
from pathlib import Path
from typing import Any, get_args, get_origin

import pandas as pd
from pydantic import TypeAdapter

from ketsmith.files import read_json
from ketsmith.parquet import read_table
from ketsmith.report.results import Result, some

Files = Mapping[str, list[Path | None]]  # None is a file that a partial report lacks
_RESULT = TypeAdapter(Result)


def _read(kind: Any, path: Path, labels: Any, targets: Path | None) -> Any:
    if kind is Result:
        files = {"scores_file": path, "targets_file": targets or Path()}
        return _RESULT.validate_python(labels | files)
    if get_origin(kind) is tuple:
        label_kind, kind = get_args(kind)
        return TypeAdapter(label_kind).validate_python(labels), _read(kind, path, None, None)
    if kind is pd.DataFrame:
        return read_table(path).to_pandas()
    return path if kind is Path else read_json(path)


def arguments_for(
    function: Callable[..., Any], files: Files, labels: Mapping[str, Any]
) -> dict[str, Any]:
    arguments = {}
    for name, parameter in signature(function, eval_str=True).parameters.items():
        if name not in files:
            arguments[name] = labels[name]
            continue
        several, nothing = get_origin(parameter.annotation) is list, [None] * len(files[name])
        kind = get_args(parameter.annotation)[0] if several else parameter.annotation
        rows = zip(
            files[name],
            labels.get(name, nothing),
            files.get(f"{name}_targets", nothing),
            strict=True,
        )
        values = [_read(kind, path, label, targets) for path, label, targets in rows if path]
        arguments[name] = values if several else some(values)[0]
    return arguments
