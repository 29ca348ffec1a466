"""What counts as a change of a stage's code."""

import pytest

from ketsmith.jobs import code_hash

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
    (tmp_path / "mine").mkdir()

    def hashed(stage=STAGE, helper="FACTOR = 2", package=""):
        for name, text in {"stage": stage, "helper": helper, "__init__": package}.items():
            (tmp_path / "mine" / f"{name}.py").write_text(text)
        code_hash._read.cache_clear()
        return code_hash.code_hash(["mine.stage"])

    return hashed


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Twice", "Two times"),
        ("starting", "begun"),
        ('    log.info("starting")\n', ""),
        ("negative", "below zero"),
        ("x: int", "x: float"),
        ("import log", "import Progress, log"),
    ],
)
def test_words_and_types_do_not_count(hashed, old, new):
    assert hashed(STAGE.replace(old, new)) == hashed()


def test_arithmetic_counts_wherever_it_is_imported_from(hashed):
    edits = [
        {},
        {"stage": STAGE.replace("<", "<=")},
        {"helper": "FACTOR = 3"},
        {"package": "A = 1"},
    ]
    assert len({hashed(**edit) for edit in edits}) == len(edits)
