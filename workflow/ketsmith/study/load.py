"""Read a study's file, merge the user's overrides into it, and validate the whole."""

import difflib
import typing
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from ketsmith.errors import KetsmithError
from ketsmith.study.consistency import check_consistency
from ketsmith.study.schema import Study
from ketsmith.study.values import Section

CONFIG_FOLDER = Path("config")
DEFAULT_STUDY = "laptop"


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:  # YAML would silently drop the first
                problem = f"the key '{key.value}' stands twice; keep one"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), _Loader) or {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise KetsmithError(f"{path}, line {line}: {error.problem}.") from None
    except yaml.YAMLError:
        raise KetsmithError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except RecursionError:
        raise KetsmithError(f"{path} is nested too deeply to be a config.") from None
    if not isinstance(content, dict):
        raise KetsmithError(f"{path} must hold `key: value` lines.")
    return content


def merged(base: Any, override: Any) -> Any:
    """Mappings merge key by key; anything else is replaced."""
    if not isinstance(override, Mapping):
        return None if override == "null" else override  # nested --config values arrive as text
    result = {str(key): value for key, value in base.items()} if isinstance(base, Mapping) else {}
    return result | {
        str(key): merged(result.get(str(key)), value) for key, value in override.items()
    }


def suggestion(word: object, choices: typing.Iterable[object]) -> str:
    names = [str(choice) for choice in choices]
    close = difflib.get_close_matches(str(word).lower(), names, n=1)
    return f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(names)}."


def _sections(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _sections(argument)


def _explain(error: Mapping[str, Any]) -> str:
    section: type[Section] = Study
    path, named_entry = [], False
    for part in error["loc"]:
        owner = section
        if named_entry:
            path.append(str(part))
            named_entry = False
        elif part in section.model_fields:
            path.append(part)
            annotation = section.model_fields[part].annotation
            section = next(_sections(annotation), Section)
            named_entry = section is not Section and typing.get_origin(annotation) is dict
    place = ".".join(path)
    if error["type"] == "extra_forbidden":
        key = error["loc"][-1]
        homes = [
            name
            for name, field in Study.model_fields.items()
            if any(key in inner.model_fields for inner in _sections(field.annotation))
        ]
        fix = f"it belongs under '{homes[0]}'." if homes else suggestion(key, owner.model_fields)
        return f"unknown key '{'.'.join([*path, str(key)])}'; {fix}"
    if error["type"] == "missing":
        return f"'{place}' is missing or too short; see config/README.md."
    advice = {
        "model_type": "write `key: value` pairs under it",
        "dict_type": "write `key: value` pairs under it",
        "string_pattern_mismatch": "a name takes up to 60 letters, digits, '.', '_' and '-'",
    }.get(
        error["type"], error["msg"].removeprefix("Value error, ").replace("Input should", "it must")
    )
    return f"'{place}' cannot be {repr(error['input'])[:60]}; {advice}."


def load_study(overrides: Mapping[str, Any], folder: Path = CONFIG_FOLDER) -> Study:
    name = str(overrides.get("study", DEFAULT_STUDY))
    available = {path.stem: path for path in sorted(folder.glob("*.yaml"))}
    if not available:
        raise KetsmithError(f"there are no studies in {folder}/; run `ketsmith init .` first.")
    if name not in available:
        raise KetsmithError(f"there is no {folder}/{name}.yaml; {suggestion(name, available)}")
    try:
        study = Study(**merged(read_yaml(available[name]), {**overrides, "study": name}))
    except ValidationError as invalid:
        errors = sorted(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise KetsmithError(_explain(errors[0])) from None
    check_consistency(study)
    return study
