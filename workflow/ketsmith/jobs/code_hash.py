"""The version of a stage's mathematics.

It starts as a hash of the code: of the stage's modules and all that they import from ketsmith or
from the project's folder. What cannot change a result does not count. Two tables then say which
hashes mean the same: ketsmith's own for its releases, and the user's for accepted refactors.

`python -m ketsmith.jobs.code_hash` brings ketsmith's table up to date after a refactor.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from ketsmith.files import digest, file_digest, read_json, write_json

PACKAGE = Path(__file__).resolve().parents[1]
# For each costly stage: its hash in this release, and that of the release which gave it its
# present mathematics. tests/workflow/test_upgrading.py holds the table to golden values.
RELEASED_FILE = Path(__file__).with_name("released_code.json")
# Hashes of refactored code, each with the hash of the code that it stands in for.
ACCEPTED_FILE = Path("config/accepted_code.json")
# These move, keep and announce results. A settings module only declares what a receipt records.
PLUMBING = re.compile(r"ketsmith(\.(errors|files|progress|jobs(\..*)?|.*\.settings))?")
TYPING_FIELDS = ("annotation", "returns")


def source_of(module: str) -> Path | None:
    root = PACKAGE.parent if module.partition(".")[0] == "ketsmith" else Path()
    stem = root.joinpath(*module.split("."))
    return next(filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"]), None)


def _is_inert(node: Any) -> bool:
    """A docstring, a line for the log, or an import of plumbing."""
    if isinstance(node, ast.ImportFrom):
        return bool(PLUMBING.fullmatch(node.module or ""))
    if not isinstance(node, ast.Expr):
        return False
    return isinstance(node.value, ast.Constant) or ast.unparse(node.value).startswith("log.")


def _plain(node: Any) -> Any:
    """The tree as lists. Empty fields are left out, as each Python release adds some."""
    if isinstance(node, list):
        return [_plain(item) for item in node if not _is_inert(item)]
    if isinstance(node, ast.Raise):
        return "Raise"  # whatever its words
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = {
        name: _plain(value)
        for name, value in ast.iter_fields(node)
        if value is not None and name not in TYPING_FIELDS
    }
    return [type(node).__name__, {name: value for name, value in fields.items() if value != []}]


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    yield package
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names)


@cache
def _read(module: str) -> tuple[str, frozenset[str]]:
    """A module's hash, with that of any data named like it, and the modules that it imports."""
    source = source_of(module)
    if source is None:
        raise ModuleNotFoundError(f"there is no module {module} in ketsmith or in this folder.")
    tree = ast.parse(source.read_bytes(), source)
    package = module if source.name == "__init__.py" else module.rpartition(".")[0]
    data = source.parent.glob(f"{source.stem}.*") if source.is_relative_to(PACKAGE) else []
    hashes = [file_digest(path) for path in sorted(data) if path.suffix in (".csv", ".j2")]
    imported = (name for name in _imports(tree, package) if name and source_of(name))
    return digest([_plain(tree), hashes]), frozenset(imported)


def modules_behind(modules: Iterable[str]) -> set[str]:
    """`modules` and all that they import, however indirectly, less the plumbing."""
    found, pending = set(), list(modules)
    while pending:
        if (name := pending.pop()) not in found and not PLUMBING.fullmatch(name):
            found.add(name)
            pending += _read(name)[1]
    return found


def code_hash(modules: Iterable[str]) -> str:
    return digest({name: _read(name)[0] for name in modules_behind(modules)})


@cache
def _released() -> dict[str, str]:
    stages = read_json(RELEASED_FILE)["stages"]
    return {stage["hash"]: stage["version"] for stage in stages.values()}


def accepted_versions() -> dict[str, str]:
    return read_json(ACCEPTED_FILE)["accepted"] if ACCEPTED_FILE.exists() else {}


def oldest_equal(version: str, accepted: dict[str, str]) -> str:
    seen = set()
    while version in accepted and version not in seen:
        seen.add(version)
        version = accepted[version]
    return version


def code_versions(modules: Iterable[str]) -> list[str]:
    """Every version whose results this code would give. New results are stamped with the first."""
    actual, accepted = code_hash(modules), accepted_versions()
    oldest = oldest_equal(_released().get(actual, actual), accepted)
    return [oldest, *(other for other in accepted if oldest_equal(other, accepted) == oldest)]


if __name__ == "__main__":
    table = read_json(RELEASED_FILE)
    for modules, entry in table["stages"].items():
        entry["hash"] = code_hash(modules.split())
    write_json(RELEASED_FILE, table)
