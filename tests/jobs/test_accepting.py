"""`ketsmith accept` keeps only the results of the code that a refactor replaced."""

import pytest

from ketsmith.commands import accept
from ketsmith.errors import KetsmithError
from ketsmith.jobs.code_hash import accepted_versions
from ketsmith.jobs.job import Code, Job
from ketsmith.jobs.machine import Machine
from ketsmith.jobs.receipts import Receipt, write_receipt


@pytest.fixture
def accepted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def accepted(*pasts, now="R", released=None, named=()):
        """Each past spells the versions that one job ran under: digits give the time, and a
        final `?` says that the last did not finish."""
        monkeypatch.setattr(accept, "released_version", lambda names: released)
        jobs = []
        for number, past in enumerate(pasts):
            code = {"stage": Code("mine")}
            jobs.append(Job("s", f"propose/{number}", "", "", code, now, {}, {}, {}, Machine()))
            runs = past.split()
            finished = [run[0] for run in runs if not run.endswith("?")]
            started = {run[0]: float(run[1]) for run in runs}
            write_receipt(jobs[-1], Receipt(started, finished[-1] if finished else None))
        accepted.said = accept.accept_refactor(jobs, ["propose"], list(named))
        return accepted_versions().get(now)

    return accepted


@pytest.mark.parametrize("pasts", [["O1", "O2"], ["O1 R2?", "O1"], ["O1?"], ["O1 R2", "O1"]])
@pytest.mark.parametrize("released", [None, "O"])
def test_the_only_earlier_version_is_accepted(accepted, pasts, released):
    assert accepted(*pasts, released=released) == "O"


@pytest.mark.parametrize(
    ("pasts", "options"),
    [
        (["O1 E2", "O1"], {}),
        (["O1 E2", "O1 E2"], {}),
        (["O1 E2?", "O1"], {}),
        (["E1"], {"released": "O"}),
        (["O1 E2", "O1"], {"now": "O"}),
        (["E1"], {"now": "O", "released": "O"}),
    ],
)
def test_an_edit_that_may_have_been_undone_is_not_accepted(accepted, pasts, options):
    assert accepted(*pasts, **options) is None
    assert "Not accepted" in accepted.said
    assert "\n  E (last started" in accepted.said


@pytest.mark.parametrize("version", "OE")
def test_the_user_names_the_version_that_was_replaced(accepted, version):
    assert accepted("O1 E2", "O1", named=[version]) == version
    assert "come from other code, and stay stale" in accepted.said


def test_a_second_refactor_needs_no_name(accepted):
    accepted("O1")
    assert accepted("O1", now="S") == "O"


@pytest.mark.parametrize(("named", "message"), [("X", "had the version X"), ("OE", "only one")])
def test_a_wrong_name_accepts_nothing(accepted, named, message):
    with pytest.raises(KetsmithError, match=message):
        accepted("O1 E2", "O1", named=named)
    assert accepted_versions() == {}


@pytest.mark.parametrize(
    ("other", "expected"), [("propose/0", None), ("propose/9", None), ("score/0", "E")]
)
def test_the_versions_that_another_study_ran_under_count_too(accepted, other, expected):
    write_receipt(Job("main", other, "", "", {}, "", {}, {}, {}, Machine()), Receipt({"O": 1}, "O"))
    assert accepted("E2") == expected
