"""Locks that do not work, and work that outlasts its time."""

import errno
import fcntl
import os

import pytest

from ketsmith.applications import plateau_shard
from ketsmith.checks.findings import Findings
from ketsmith.checks.node import LOGIN_LOCK, check_locks
from ketsmith.errors import KetsmithError
from ketsmith.files import read_json
from ketsmith.jobs.interruption import OutOfTime
from ketsmith.jobs.locks import exclusive
from ketsmith.jobs.machine import Machine
from ketsmith.jobs.store import Store


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_flock_is_named(code, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", refuse)
    with (
        pytest.raises(KetsmithError, match=f"{tmp_path} has no working flock"),
        exclusive(tmp_path / "lock"),
    ):
        pass


def test_the_check_finds_a_folder_or_a_lock_that_the_node_does_not_share(tmp_path):
    def finding():
        check_locks(findings := Findings(tmp_path), [tmp_path])
        return findings.found["locks"]

    assert "does not see" in finding().detail
    with exclusive(tmp_path / LOGIN_LOCK):
        assert finding().passed
    assert "took a lock" in finding().detail  # as where each node has locks of its own


def test_a_check_that_dies_says_where(tmp_path):
    with Findings(tmp_path).trying("training", "Lower the memory."):
        assert Findings(tmp_path).found["training"].detail.startswith("the job was killed here")
    with pytest.raises(MemoryError), Findings(tmp_path).trying("training", "Lower the memory."):
        raise MemoryError("out of it.\nMore.")
    assert (
        Findings(tmp_path).found["training"].detail == "MemoryError: out of it. Lower the memory."
    )


def test_a_shard_of_gradients_gets_a_circuit_further_in_each_attempt(tmp_path):
    def attempt(name, deadline):
        plateau_shard.run(3, (2, 5), tmp_path / name, Machine(deadline=deadline), Store(tmp_path))
        return read_json(tmp_path / name)

    unbroken = attempt("unbroken", None)
    for _ in range(2):
        with pytest.raises(OutOfTime):
            attempt("resumed", 0)
    assert attempt("resumed", 0) == unbroken
