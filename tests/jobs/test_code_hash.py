"""What counts as a change of a stage's code."""

from pathlib import Path

import pytest

from ketsmith.jobs import code_hash
from ketsmith.jobs.job import Code

STAGE = '''
from ketsmith.progress import log
from . import helper

def run(x: int) -> int:
    """Twice as much."""
    log.info("starting")
    if x < 0:
        raise ValueError("negative")
    return helper.FACTOR * x
'''


@pytest.fixture
def hashed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def hashed(stage=STAGE, function="run", **others):
        files = {"stage": stage, "helper": "FACTOR = 2", "__init__": ""} | others
        for name, text in files.items():
            (path := Path("mine", f"{name}.py")).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        code_hash._read.cache_clear()
        return code_hash.code_hash([Code("mine.stage", function).name])

    yield hashed
    code_hash._read.cache_clear()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Twice", "Two times"),
        ("starting", "begun"),
        ('"starting"', 'f"starting on {len(x):,} of {helper.FACTOR}"'),
        ('    log.info("starting")\n', ""),
        ('"negative"', 'f"{x} is below zero"'),
        ("-> int", "-> float"),
        ("import log", "import Progress, log"),
    ],
)
def test_words_do_not_count(hashed, old, new):
    assert hashed(STAGE.replace(old, new)) == hashed()


def test_the_words_of_ones_own_logger_do_not_count(hashed):
    stage = "import logging\nlog = logging.getLogger(__name__)\nlog.info('{}')"
    assert hashed(stage.format("one")) == hashed(stage.format("two"))


def test_arithmetic_counts_wherever_it_is_imported_from(hashed):
    edits = [
        {},
        {"stage": STAGE.replace("<", "<=")},
        {"helper": "FACTOR = 3"},
        {"__init__": "A = 1"},
        {"function": "other"},
    ]
    assert len({hashed(**edit) for edit in edits}) == len(edits)


@pytest.mark.parametrize(
    ("stage", "old", "new"),
    [
        ("log = []\nlog.append('{}')", "id", "x"),
        ("log = Notes()\nlog.info('{}')", "id", "x"),
        (STAGE + "def other(log):\n    log.info('{}')", "id", "x"),
        (STAGE + "log.info(rng.random({}))", "1", "2"),
        (STAGE + "log.info(f'{{(n := {})}}')", "1", "2"),
        (STAGE + "raise {}('no')", "KeyError", "ValueError"),
        (STAGE + "raise Found('{}')", "id", "x"),
        (STAGE + "raise StopIteration({})", "1", "2"),
        ("'''{}'''\nPROMPT = __doc__", "Be brief.", "Be exact."),
        ("def run(x: {}): ...", "int", "float"),
        ("class Options(BaseModel):\n    x: {}", "int", "float"),
        ("from ketsmith.files import {} as key", "digest", "file_digest"),
    ],
)
def test_what_only_looks_harmless_counts(hashed, stage, old, new):
    assert hashed(stage.format(old)) != hashed(stage.format(new))


@pytest.mark.parametrize(
    ("stage", "file"),
    [
        ("import mine.outer.inner.leaf", "outer/__init__"),
        ("from .outer.inner.leaf import A", "outer/__init__"),
        ("import importlib\nimportlib.import_module(f'mine.{name}')", "helper"),
        ("import os\nos.system('python mine/helper.py')", "helper"),
        ("from importlib.machinery import SourceFileLoader", "helper"),
        ("import sys\nsys.path.append('mine/outer/inner')\nimport leaf", "outer/inner/leaf"),
    ],
)
def test_a_module_counts_however_it_is_reached(hashed, stage, file):
    leaf = {"outer/inner/leaf": ""}
    assert hashed(stage, **leaf | {file: "A = 1"}) != hashed(stage, **leaf | {file: "A = 2"})


@pytest.mark.parametrize(
    ("stage", "counts"),
    [
        ("from ketsmith import prepare", True),
        ("from ketsmith import *", True),
        ("import ketsmith", True),
        ("import ketsmith as k", True),
        ("import ketsmith.seeds", True),
        ("prepare = __import__('ketsmith').prepare", True),
        ("from ketsmith import seeds", False),
        ("from ketsmith.seeds import stream", False),
    ],
)
def test_prepare_counts_for_those_who_can_reach_it(hashed, stage, counts):
    hashed(stage)
    assert ("ketsmith.synthesis.solver" in code_hash.modules_behind(["mine.stage"])) == counts


def test_an_exported_model_is_not_the_projects_code(hashed):
    before = hashed("import subprocess")
    Path("mine/model").mkdir()
    Path("mine/model/adapter_config.json").touch()
    assert hashed("import subprocess", **{"model/example": "A = 1"}) == before


def test_what_is_kept_of_ketsmiths_modules_serves_only_while_they_are_unchanged(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (source := tmp_path / "stage.py").write_text("A = 1")

    def as_a_new_process():
        code_hash._known_modules.cache_clear()
        found = code_hash._read_own("ketsmith.stage", source, "ketsmith")
        code_hash.save_known_modules()
        return found

    first = as_a_new_process()
    with monkeypatch.context() as unable_to_read:
        unable_to_read.delattr(code_hash, "Syntax")
        assert as_a_new_process() == first
        unable_to_read.setattr(code_hash, "READER", "another")
        with pytest.raises(NameError):
            as_a_new_process()
    code_hash.KNOWN_MODULES.write_text("{")
    assert as_a_new_process() == first

    source.write_text("A = 2")
    edited = as_a_new_process()
    source.with_suffix(".csv").write_text("1")
    assert len({first[0], edited[0], as_a_new_process()[0]}) == 3
