"""Each verdict, from results whose answer is known."""

from dataclasses import replace
from inspect import signature

import numpy as np
import pytest
from support.made_up import LLAMA, OURS, SMALL, by_target, gate_set
from support.project import REPOSITORY

from ketsmith.report.thesis import claims
from ketsmith.report.thesis.claim_list import CLAIMS
from ketsmith.report.thesis.claims import as_in_thesis
from ketsmith.study.catalog import Catalog
from ketsmith.study.cells import all_cells
from ketsmith.study.load import load_study

LANGUAGES = ("qasm", "python")
NOISY = by_target(-0.3, 0.3)


def table_of(**experiments):
    return claims.tabulate(
        **{name: [] for name in signature(claims.tabulate).parameters} | experiments
    )


def row_of(key, **experiments):
    return next(row for row in table_of(**experiments).data if row["claim"] == key)


def test_an_empty_study_has_run_nothing():
    table = table_of()
    assert {row["verdict"] for row in table.data} == {"not run"}
    assert table.scope.startswith("Llama-3-8B was not run")
    assert table.scope.endswith(f"This study tests 0 of the thesis's {len(CLAIMS)} claims.")


@pytest.mark.parametrize(
    ("qasm", "python", "verdict"),
    [
        (0.9, 0.88, "reproduced"),
        (0.99, 0.99, "reproduced"),
        (0.9, 0.86, "contradicted"),
        (0.9, 0.87 + NOISY / 3, "inconclusive"),
        (0.9, None, "inconclusive"),
        (0.5, None, "contradicted"),
    ],
)
def test_a_published_fidelity_needs_both_languages(made, qasm, python, verdict):
    reached = zip((qasm, python), LANGUAGES, strict=True)
    runs = [made(value, LLAMA, language=name) for value, name in reached if value is not None]
    row = row_of("fidelity-2q", scaling=runs)
    assert (row["verdict"], row["counterpart"]) == (verdict, "")
    assert ("The rest was not run" in row["evidence"]) == (python is None)


@pytest.mark.parametrize(
    "other",
    [
        SMALL,
        OURS,
        *(LLAMA | change for change in [{"recipe": "oracle"}, {"epochs": 1}, {"size": 99}]),
    ],
)
def test_no_other_model_recipe_or_scale_settles_a_claim_about_llama(made, other):
    row = row_of("fidelity-2q", scaling=[made(0.95, other, language=name) for name in LANGUAGES])
    assert row["verdict"] == "not run"
    assert "0.95" not in row["evidence"]
    assert f"{other['base']} ({other['recipe']} recipe)" in row["counterpart"]
    assert "the best of 50 is 0.950" in row["counterpart"]


def test_the_thesis_study_runs_what_its_claims_need():
    config = load_study({"study": "thesis"}, REPOSITORY / "config")
    study = Catalog(config, all_cells(config))
    for claim in (claim for claim in CLAIMS if claim.source != "gate_sets"):
        runs = [study.labels(cell) for cell in study.experiments[claim.source]]
        runs = [run for run in runs if as_in_thesis(run, claim.varied)]
        for label, values in claim.varied.items():
            assert {getattr(run, label) for run in runs} >= set(values or ()), claim.key
        if claim.key != "base-models":
            assert {(run.qubits, run.language) for run in runs} >= set(claim.parts), claim.key


@pytest.mark.parametrize(
    ("key", "source", "setting", "gains"),
    [
        ("tokens", "tokens", {"tokens": "gates"}, (0.1, -0.1, NOISY)),
        ("decoding", "decoding", {"decoding": "top-k", "top_p": None}, (0.01, 0.05, NOISY)),
        ("languages", "scaling", {"language": "python"}, (-0.01, -0.05, NOISY)),
    ],
)
def test_a_contrast_is_judged_by_its_paired_interval(made, key, source, setting, gains):
    other = made(0.5, LLAMA | setting)
    verdicts = [
        row_of(key, **{source: [made(0.5 + gain, LLAMA), other]})["verdict"] for gain in gains
    ]
    assert verdicts == ["reproduced", "contradicted", "inconclusive"]


def test_two_prompts_that_both_work_contradict_the_effect_of_the_prompt(made):
    for valid, verdict in (by_target(True, False, False), "reproduced"), (True, "contradicted"):
        runs = [made(0.3, LLAMA), made(0.3, LLAMA, prompt="terse", scores={"valid": valid})]
        assert row_of("prompt", prompts=runs)["verdict"] == verdict


def test_ranks_and_base_models_are_compared_in_the_thesiss_direction(made):
    low = [made(0.8, LLAMA, rank=8, alpha=32, language=name) for name in LANGUAGES]
    high = [made(0.9, LLAMA, language=name) for name in LANGUAGES]
    row = row_of("rank", ranks=high + low)
    assert row["verdict"] == "reproduced"
    assert "0.900 with rank 16 and 0.800 with rank 8, a difference of 0.100" in row["evidence"]

    def model(fidelity, name):
        return made(fidelity, LLAMA, base=name, published_as=name, rank=8, alpha=32, samples=10)

    runs = [model(0.7, "llama3-8b-instruct"), model(0.6, "codellama-7b-instruct")]
    assert row_of("base-models", base_models=runs)["verdict"] == "inconclusive"
    for fidelity, verdict in (0.65, "reproduced"), (0.75, "contradicted"):
        every = [*runs, model(fidelity, "deepseek-6.7b-instruct")]
        assert row_of("base-models", base_models=every)["verdict"] == verdict


def test_the_guess_of_a_plateau_needs_more_than_50_samples(made):
    def verdict(last, samples):
        rising = np.linspace(0.5, last, samples)
        runs = [made(rising, LLAMA, samples=samples, language=name) for name in LANGUAGES]
        return row_of("plateau", samples=runs)["verdict"]

    assert verdict(0.504, 50) == "not run"
    assert [verdict(0.504, 100), verdict(0.6, 100)] == ["reproduced", "inconclusive"]


@pytest.mark.parametrize(
    ("three", "verdict"), [((0.6, 0.7, 0.72), "reproduced"), ((0.6, 0.62, 0.72), "contradicted")]
)
def test_the_trend_with_size_is_slowing_on_3_qubits_and_rising_on_4(made, three, verdict):
    runs = [
        made(value, LLAMA, qubits=qubits, size=size, batch_size=batch, language="python")
        for qubits, batch, values in ((3, 32, three), (4, 16, (0.5, 0.6, 0.7)))
        for size, value in zip((25_000, 50_000, 75_000), values, strict=True)
    ]
    found = {row["claim"]: row["verdict"] for row in table_of(sizes=runs).data}
    assert (found["size-trend"], found["more-data"]) == (verdict, "reproduced")


def test_random_circuits_need_no_model_and_a_model_is_paired_with_them(made):
    printed = {2: 0.76, 3: 0.47, 4: 0.28}
    runs = [
        made(v, "random", qubits=n, language=name) for n, v in printed.items() for name in LANGUAGES
    ]
    assert row_of("random-circuits", scaling=runs)["verdict"] == "reproduced"
    shorter = [replace(run, drawn_like=None) for run in runs]
    assert row_of("random-circuits", scaling=shorter)["verdict"] == "not run"
    row = row_of("beats-random", scaling=[runs[0], made(0.7, LLAMA), made(0.96, OURS)])
    assert row["verdict"] == "contradicted"
    assert "a difference of 0.200" in row["counterpart"]


def test_exact_matches_count_seen_targets_as_the_thesis_does(made):
    like = LLAMA | {"drawn_like": "furrutter", "qubits": 3, "batch_size": 32, "samples": 20}
    for fidelity, verdict in (1.0, "reproduced"), (0.999, "contradicted"):
        runs = [made(fidelity, like, size="all", seen=True, language=name) for name in LANGUAGES]
        assert row_of("perfect-matches", gate_constraints=runs)["verdict"] == verdict


@pytest.mark.parametrize(
    ("met_at", "labels", "verdict"),
    [
        (75, {}, "reproduced"),
        (20, {}, "inconclusive"),
        (500, {}, "contradicted"),
        (75, {"asked": 100}, "not run"),
        (75, {"lengths": [2, 4]}, "not run"),
    ],
)
def test_a_value_of_expressibility_is_judged_at_the_studys_own_setting(met_at, labels, verdict):
    measured = [
        gate_set("discarded", qubits, lambda bins: 0.8 * bins / met_at, lambda bins: 9, **labels)
        for qubits in (2, 3, 4)
    ]
    assert row_of("first-gate-set", gate_sets=measured)["verdict"] == verdict


@pytest.mark.parametrize(
    ("unique", "repeats", "verdict"),
    [(1, 2, "reproduced"), (0.05, 2, "inconclusive"), (0.05, 0.05, "contradicted")],
)
def test_the_order_of_gate_sets_must_hold_at_every_setting(unique, repeats, verdict):
    measured = [gate_set("thesis", n, lambda _: 0.1, lambda _: 0.1) for n in (2, 3, 4)]
    measured += [gate_set("selig", n, lambda _: unique, lambda _: repeats) for n in (2, 3, 4, 5)]
    measured += [gate_set("furrutter", 3, lambda _: 5, lambda _: 5)]
    assert row_of("gate-set-order", gate_sets=measured)["verdict"] == verdict
