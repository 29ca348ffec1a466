"""Different things never share a name."""

import re
from itertools import combinations

import pytest
import yaml

from ketsmith.errors import KetsmithError
from ketsmith.study.cells import all_cells
from ketsmith.study.load import load_study
from ketsmith.study.names import run_name

BASE = """
circuits: {random: {qubits: 2}, x-random: {qubits: 2}}
base_models: {m: {source: a/b}, m-x: {source: a/c}, M: {source: a/d}, m-oracle: {source: a/e}}
run: {base: m}
"""


def study(folder, overrides):
    (folder / "mine.yaml").write_text(BASE)
    return load_study({"study": "mine", **yaml.safe_load(overrides)}, folder)


def extra(first, second):
    return f"experiments: {{extra: [{{{first}}}, {{{second}}}]}}"


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (
            extra("circuits: x-random", "base: m-x"),
            "two runs would both be named 'thesis-m-x-random-2q-25k-qasm-r16-seed0': one with "
            "circuits 'x-random' and base 'm', and one with circuits 'random' and base 'm-x'",
        ),
        (extra("circuits: x-random", "base: m-x, decoding: greedy"), "two models"),
        (extra("circuits: x-random", "base: m-x, rank: 8"), "two encodings"),
        ("run: {base: m-x}\nexperiments: {extra: {circuits: x-random, base: m}}", "two encodings"),
        (extra("", "base: M"), "but for letter case: one with base 'm', and one with base 'M'"),
        (extra("", "base: M, size: 50k"), "two base models"),
        ("circuits: {Random: {qubits: 2}}", "two datasets would both be named 'random-2q-all' but"),
        (
            "circuits: {oracle-random: {qubits: 2, sizes: 25k}}\n" + extra("", "recipe: oracle"),
            "two datasets would both be named 'oracle-random-2q-25k'",
        ),
        ("target_sets: {Validation: states.txt}", "two target sets"),
        ("target_sets: {own: states.txt, Own: states.txt}", "two target sets"),
        ("outside: {it: {folder: .}, IT: {folder: .}}", "two runs would both be named 'outside-"),
    ],
)
def test_a_collision_is_refused(tmp_path, monkeypatch, overrides, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "haar-2q.parquet").touch()
    with pytest.raises(KetsmithError, match=re.escape(message)):
        study(tmp_path, overrides)


def test_one_run_may_be_asked_for_in_many_ways(tmp_path):
    ways = ["", "alpha: 64", "size: {2: 25000, 3: all}", "samples: 3", "target_set: haar"]
    for pair in combinations(ways, 2):
        assert len(set(map(run_name, all_cells(study(tmp_path, extra(*pair)))["extra"]))) == 1
    ignored = extra("generator: [product, stepwise]", "generator: [product, stepwise], base: m-x")
    assert len(set(map(run_name, all_cells(study(tmp_path, ignored))["extra"]))) == 2
