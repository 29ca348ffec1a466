"""A method is one module or folder and one record, and nothing else knows its name."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest
from support.project import REPOSITORY

from ketsmith import synthesis
from ketsmith.states.kinds import Dicke, SparseState
from ketsmith.synthesis.methods.registry import METHODS
from ketsmith.synthesis.preparation import synthesise
from ketsmith.synthesis.problem import Problem

PACKAGE = Path(synthesis.__file__).parent
FOLDER = "ketsmith.synthesis.methods."


def mentions(path):
    """What a module imports, and the strings in its code."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def test_nothing_outside_their_folder_names_a_method():
    names = {method.name for method in METHODS}
    outside = set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("methods/**/*.py"))
    assert PACKAGE / "solver.py" in outside
    named = [
        (path.name, word)
        for path in outside
        for word in mentions(path)
        if word in names or (word.startswith(FOLDER) and not word.startswith(f"{FOLDER}registry."))
    ]
    assert named == []


def test_every_module_in_their_folder_has_a_record():
    modules = {path.stem for path in PACKAGE.glob("methods/[a-z]*")} - {"registry"}
    assert {method.circuits.__module__ for method in METHODS} == {FOLDER + m for m in modules}


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_other_kinds_of_state_are_left_alone(method):
    states = [np.ones(4, complex) / 2, SparseState(2, (0,), np.ones(1, complex)), Dicke(3, 1)]
    others = [state for state in states if not isinstance(state, method.takes)]
    assert others
    assert not [found for state in others for found in method.candidates(Problem(state))]


@pytest.fixture
def with_the_example():
    page = (REPOSITORY / "docs/architecture.md").read_text()
    example = re.search(r"# A method of `prepare`.*?```python\n(.*?)```", page, re.DOTALL)[1]
    built_in = list(METHODS)
    exec(example, {})
    yield
    METHODS[:] = built_in


@pytest.mark.usefixtures("with_the_example")
def test_the_manuals_example_of_a_method_is_used_and_checked():
    amplitudes = np.array([0.6, 0.8j])
    vector = amplitudes @ np.eye(8)[[0, 7]]
    for qubits, state in ((3, vector), (30, SparseState(30, (0, 2**30 - 1), amplitudes))):
        result = synthesise(state, coupling="line")
        assert (result.method, result.cx) == ("cat", qubits - 1)
        assert result.fidelity == pytest.approx(1, abs=1e-10)
    assert synthesise(amplitudes @ np.eye(8)[[1, 6]]).method != "cat"
