"""An outside generator's samples count only for the states that they were written for."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ketsmith.errors import KetsmithError
from ketsmith.generators import outside
from ketsmith.generators.settings import Draws
from ketsmith.parquet import state_columns, write_table
from ketsmith.quantum.vectors import haar_states

STATES, OTHERS = haar_states(6, 2, np.random.default_rng(0)).reshape(2, 3, 4)
FILE = "theirs/own-2q.parquet"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "theirs").mkdir()


def targets_table(states):
    return pa.table({"target_id": np.arange(len(states)), **state_columns(states)})


def write(texts, states=None, samples=1):
    """As the manual does, with the targets' states if they are given."""
    rows = pd.DataFrame({"target_id": range(len(texts))})
    if states is not None:
        rows = targets_table(states).to_pandas()
    rows = rows.assign(repeat=0, text=list(texts), language="qasm", seconds=0.0, simulator_calls=0)
    pd.concat(rows.assign(sample=sample) for sample in range(samples)).to_parquet(FILE)


def take_in(states, study="mine", **amounts):
    targets = f"results/{study}/targets/own-2q.parquet"
    output = f"results/{study}/samples/outside-theirs/own/shard-1-of-1.parquet"
    settings = {"targets": len(states), "repeats": 1, "samples": 1} | amounts
    write_table(Path(targets), targets_table(states))
    outside.run(
        Draws("theirs", "qasm", **settings, seed=0), Path(FILE), Path(targets), Path(output)
    )
    return "".join(pd.read_parquet(output)["text"])


def refused(states, which="target_id 0 and 2 more", **options):
    with pytest.raises(KetsmithError, match=f"written for other states: its samples for {which}"):
        take_in(states, **options)


def test_old_samples_are_refused_until_they_are_written_again_or_the_states_return():
    write("abc")
    assert take_in(STATES) == "abc"
    refused(OTHERS)
    refused(OTHERS)
    refused(STATES[[0, 2, 1]], "target_id 1 and 1 more")
    write("dbf")
    refused(OTHERS, "target_id 1 answer")
    write("def")
    assert take_in(OTHERS) == "def"
    write("abc")
    refused(OTHERS)
    assert take_in(STATES) == "abc"


def test_the_same_states_may_differ_in_phase_and_rounding():
    write("abc")
    take_in(STATES)
    assert take_in(1j * STATES + 1e-13) == "abc"


def test_states_may_be_appended():
    write("ab")
    take_in(STATES[:2])
    assert take_in(STATES, targets=2) == "ab"
    write("abc")
    assert take_in(STATES) == "abc"


def test_only_the_targets_that_are_scored_must_be_unchanged():
    write("abc")
    take_in(STATES)
    changed = np.vstack([STATES[:2], OTHERS[:1]])
    assert take_in(changed, targets=2) == "ab"
    refused(changed, "target_id 2")


def test_neither_saving_again_nor_asking_for_other_rows_makes_old_samples_new():
    write("abc", samples=2)
    take_in(STATES)
    pd.read_parquet(FILE)[::-1].to_parquet(FILE, compression="gzip")
    refused(OTHERS, samples=2)


def test_the_record_travels_with_the_samples():
    write("abc")
    take_in(STATES)
    shutil.rmtree("results")
    refused(OTHERS)
    refused(OTHERS, study="another")
    assert take_in(STATES) == "abc"


def test_a_read_only_folder_is_guarded_from_the_results(monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: path.name != "theirs")
    write("abc")
    take_in(STATES)
    assert list(Path("theirs").iterdir()) == [Path(FILE)]
    refused(OTHERS)


def test_samples_that_carry_their_states_need_no_record():
    write("abc", STATES, samples=2)
    refused(OTHERS)
    assert take_in(STATES) == "abc"
    write("abc", OTHERS)
    assert take_in(OTHERS) == "abc"
    write("abc", OTHERS[:, :2])
    with pytest.raises(KetsmithError, match="needs 4 numbers"):
        take_in(OTHERS)


@pytest.mark.parametrize("calls", [[None] * 3, [np.nan] * 3, [7, None, 7]])
def test_simulator_calls_may_be_empty_and_stay_so(calls):
    write("abc")
    pd.read_parquet(FILE).assign(simulator_calls=calls).to_parquet(FILE)
    assert take_in(STATES) == "abc"
    (taken,) = Path("results").rglob("shard-*.parquet")
    assert pd.read_parquet(taken)["simulator_calls"].isna().tolist() == pd.isna(calls).tolist()
    pd.read_parquet(FILE).assign(seconds=None).to_parquet(FILE)
    with pytest.raises(KetsmithError, match="empty cells in the column seconds"):
        take_in(STATES)
