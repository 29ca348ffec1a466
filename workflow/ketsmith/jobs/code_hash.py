"""A hash of what a stage's code does: comments, docstrings and layout do not count."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ketsmith.files import digest, read_json

PACKAGE = Path(__file__).resolve().parents[1]
# Hashes of refactored code, each with the hash of the code that it stands in for.
ACCEPTED_FILE = Path("config/accepted_code.json")


def _source(module: str) -> Path:
    return PACKAGE.parent / f"{module.replace('.', '/')}.py"


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _plain(node: Any) -> Any:
    """The tree as lists. Empty fields are left out, as each Python release adds some."""
    if isinstance(node, list):
        return [_plain(item) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = {name: _plain(value) for name, value in ast.iter_fields(node) if value is not None}
    return [type(node).__name__, {name: value for name, value in fields.items() if value != []}]


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@cache
def _read(module: str) -> tuple[str, frozenset[str]]:
    tree = ast.parse(_source(module).read_bytes(), _source(module))
    own = (name for name in _imports(tree) if name.startswith("ketsmith."))
    return digest(_plain(tree)), frozenset(name for name in own if _source(name).is_file())


def modules_behind(module: str) -> set[str]:
    """`module` and all that it imports from this package, however indirectly."""
    found, pending = set(), [module]
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += _read(name)[1]
    return found


def actual_code_hash(module: str) -> str:
    return digest({name: _read(name)[0] for name in modules_behind(module)})


def accepted_hashes() -> dict[str, str]:
    return read_json(ACCEPTED_FILE)["accepted"] if ACCEPTED_FILE.exists() else {}


def code_hash(module: str) -> str:
    actual = actual_code_hash(module)
    return accepted_hashes().get(actual, actual)
