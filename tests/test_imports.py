"""Imports point one way."""

import ast
import subprocess
import sys

from ketsmith.jobs.code_hash import PACKAGE, modules_behind

# A module may import its own package, and those on earlier lines.
ORDER = [
    {"errors", "files", "parquet", "progress", "seeds"},
    {"jobs", "quantum"},
    {"config_values", "states", "replies"},
    {"data", "synthesis"},
    {"llm"},
    {"generators", "applications"},
    {"evaluation"},
    {"report", "checks"},
    {"study"},
    {"upgrades"},
    {"start", "commands"},
    {"bench", "manual", "cli", "__init__"},
]
LEVEL = {name: level for level, names in enumerate(ORDER) for name in names}


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name for name in names if name.startswith("ketsmith."))


def test_no_package_imports_one_above_or_beside_it():
    backwards = [
        (str(path.relative_to(PACKAGE)), other)
        for path in PACKAGE.rglob("*.py")
        for own in [path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
        for other in (name.split(".")[1] for name in imported_names(path))
        if other != own and LEVEL[other] >= max(LEVEL[own], 1)
    ]
    assert backwards == []


def test_training_and_sampling_import_neither_qiskit_nor_snakemake():
    stages = ["training.train", "sampling.shard"]
    modules = [
        "ketsmith.jobs.runner",
        *modules_behind(f"ketsmith.llm.{s}" for s in stages),
    ]
    check = "assert not {'qiskit', 'snakemake'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", f"import sys, {', '.join(modules)}; {check}"], check=True)


def test_the_interpreter_has_one_door_and_needs_nothing_but_its_refusals():
    fenced, entering, leaving = "ketsmith.replies.python", set(), set()
    for path in PACKAGE.rglob("*.py"):
        inside = path.is_relative_to(PACKAGE / "replies/python")
        for name in imported_names(path):
            if name.startswith(fenced) != inside:
                (leaving if inside else entering).add(name.rpartition(".")[0])
    assert entering == {f"{fenced}.reader"}
    assert leaving == {"ketsmith.replies.invalid"}
