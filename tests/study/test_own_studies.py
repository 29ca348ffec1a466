"""Sweeps, devices, pairs and published numbers in a study of one's own."""

import re
from pathlib import Path

import pytest
import yaml

from ketsmith.errors import KetsmithError
from ketsmith.report import comparing
from ketsmith.report.comparing import by_group, method_of
from ketsmith.report.comparison import difficulty
from ketsmith.report.published import is_like_published
from ketsmith.report.results import Result
from ketsmith.report.thesis.fidelity_tables import repeats_published
from ketsmith.study.catalog import Catalog
from ketsmith.study.cells import all_cells
from ketsmith.study.comparisons import pairs_of, sweeps_of
from ketsmith.study.load import load_study

BASE = """
circuits:
  random: {qubits: [2, 3]}
  native: {qubits: [2, 3], gates: [rz, sx, cz], hadamard_layer: false, coupling: "0-1,1-2"}
  clifford: {qubits: 2, gates: [h, s, cx]}
base_models: {m: {source: a/b}}
run: {base: m}
"""
PLAIN = "thesis-m-random-2q-25k-qasm-r16-seed0"


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.yaml").write_text(BASE)
    Path("own.txt").write_text("|00>\n|11>")

    def study(overrides):
        config = load_study({"study": "mine", **yaml.safe_load(overrides)}, tmp_path)
        pairs_of(catalog := Catalog(config, all_cells(config)))
        return catalog

    return study


def results_of(study, experiment):
    labels = dict.fromkeys(map(study.labels, study.experiments[experiment]))
    return [Result(**vars(each), scores_file=Path(), targets_file=Path()) for each in labels]


def test_swept_runs_share_what_they_can_and_the_usual_one_keeps_its_name(study):
    line = "{generator: [llm, stepwise, product], epochs: [10, 3], temperature: [1, 0.3]}"
    swept = study(f"experiments: {{extra: {line}}}")
    assert list(swept.models) == [PLAIN, f"{PLAIN}-epochs3"]
    assert list(swept.runs) == [
        "baseline-product-on-random-2q-qasm",
        *(f"stepwise-random-2q-seed0{end}" for end in ("", "-temperature1.0")),
        *(
            f"{PLAIN}{end}"
            for end in ("", "-epochs3", "-epochs3-temperature0.3", "-temperature0.3")
        ),
    ]
    assert list(swept.model_target_sets("stepwise-random-2q-seed0")) == ["validation"]
    cell = swept.runs[f"{PLAIN}-epochs3-temperature0.3"]
    assert (swept.training(cell).epochs, swept.decoding(cell).temperature) == (3, 0.3)
    assert {name: len(cells) for name, cells in sweeps_of(swept).items()} == {
        "epochs": 4,
        "temperature": 8,
    }


def test_a_price_on_cnots_makes_another_run_of_the_same_stepwise_model(study):
    line = "{generator: [beam, stepwise], cnot_price: [0, 0.01], tries: 50, beam_width: 9}"
    priced = study(f"experiments: {{extra: {line}}}")
    assert list(priced.learned) == ["stepwise-random-2q-seed0"]
    assert list(priced.runs) == [
        *(f"baseline-beam-on-random-2q-qasm-beamwidth9{end}" for end in ("", "-cnotprice0.01")),
        *(f"stepwise-random-2q-seed0{price}-tries50" for price in ("-cnotprice0.01", "")),
    ]
    beam = priced.runs["baseline-beam-on-random-2q-qasm-beamwidth9-cnotprice0.01"]
    assert (priced.settings(beam), beam.samples) == ({"beam_width": 9, "cnot_price": 0.01}, 1)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("experiments: {extra: {top_k: [5, 9]}}", "sets 'top_k' in a line none of whose runs"),
        ("experiments: {extra: {generator: beam, cnot_price: 1}}", "cnot_price' cannot be 1"),
        ("experiments: {extra: {generator: beam, tries: 9}}", "sets 'tries' in a line none of"),
        ("experiments: {extra: {examples: 3}}", "sets 'examples' in a line none of whose runs"),
        ("experiments: {extra: {learning_rate: [1e-3, -1]}}", "learning_rate' cannot be -1"),
        ("experiments: {extra: {recipe: oracle, loss_on: all}}", "learns only from its answers"),
        ("experiments: {extra: {recipe: untrained, tokens: gates}}", "only training can teach"),
        ("experiments: {extra: {recipe: oracle, circuits: clifford}}", "circuits need rz, one of"),
        ("experiments: {extra: {recipe: oracle, circuits: native, qubits: 3}}", "join all pairs"),
        ("circuits: {native: {hadamard_layer: true}}", "opens with H, which its device lacks"),
        ("circuits: {native: {coupling: 0-5}}", "'circuits.native.coupling': the coupling 0-5"),
        ("circuits: {native: {coupling: [[1, 2]]}}", "leaves cz no place on 2 qubits"),
        (
            "target_sets: {own: {file: own.txt, values: {h: [1]}}}",
            "has 1 entries, and own.txt has 2",
        ),
        ("target_sets: {own: {file: own.txt, names: [a, a]}}", "has a name twice"),
        ("report: {pairs: [[oracle, produkt]]}", "pairs oracle with produkt, but no two runs"),
        ("report: {pairs: [[{seed: 1}, product]]}", "cannot choose a 'seed' or a 'run'"),
        ("target_sets: {own: {file: own.txt, values: {name: [1, 2]}}}", "named like a column"),
        ("outside: {it: {folder: nowhere}}", "If a rule writes them, list their 'target_sets'"),
    ],
)
def test_what_cannot_work_is_refused_before_any_job(study, overrides, message):
    with pytest.raises(KetsmithError, match=re.escape(message)):
        study(overrides)


def test_only_runs_on_the_same_targets_meet_and_only_like_ones_meet_the_thesis(study):
    line = "{generator: [llm, product], circuits: [random, native], samples: [4, 50]}"
    compared = study(f"experiments: {{comparison: {line}}}")
    labels = list(dict.fromkeys(map(compared.labels, compared.experiments["comparison"])))
    results = results_of(compared, "comparison")
    families = [(name, {r.circuits for r in group}) for name, _, group in by_group(results)]
    assert families[:3] == [
        ("validation", {"random"}),
        ("validation", {"native"}),
        ("haar", {"random", "native"}),
    ]
    alike = [
        (each.run, each.samples, each.target_set) for each in labels if is_like_published(each)
    ]
    assert alike == [(PLAIN, 50, "validation")]


def test_a_pair_is_just_what_was_chosen(study):
    line = "{generator: [random, product, llm], samples: [1, 20], target_set: haar}"
    pairs = "[[{generator: random, samples: 20}, product], [{control: none}, {generator: product}]]"
    chosen = pairs_of(study(f"{{experiments: {{comparison: {line}}}, report: {{pairs: {pairs}}}}}"))
    assert [(one.partition("-2q")[0], one.split()[3]) for one, _ in chosen] == [
        ("baseline-random-on-random", "20"),
        ("thesis-m-random", "1"),
        ("thesis-m-random", "20"),
    ]


@pytest.mark.parametrize(
    ("line", "setting", "expected"),
    [
        ("rank: [8, 16]", "rank", {"": [8, 16]}),
        ("rank: [8, 16], alpha: [4, 32]", "rank", {", alpha 4": [8, 16], ", alpha 32": [8, 16]}),
        ("size: [25k, 50k]", "size", {"": [25_000, 50_000]}),
        (
            "decoding: [top-p, top-k], temperature: [0.5, 1]",
            "decoding",
            {f", temperature {value}": ["top-p", "top-k"] for value in (0.5, 1.0)},
        ),
    ],
)
def test_a_sweeps_curves_differ_in_nothing_else(study, monkeypatch, line, setting, expected):
    monkeypatch.setattr(comparing, "unseen", list)
    results = results_of(study(f"experiments: {{extra: {{{line}}}}}"), "extra")
    assert {
        name.removeprefix(results[0].method): [getattr(result, setting) for result in curve]
        for name, curve in comparing.curves_of(results, setting)
    } == expected


def test_different_runs_have_different_names_and_curves(study):
    lines = "[{}, {eval_records: 50}, {generator: random, samples: [1, 20], targets: [10, 500]}]"
    results = results_of(study(f"experiments: {{extra: {lines}}}"), "extra")
    assert len({method_of(result, results) for result in results[:2]}) == 2
    curves = difficulty.curves_of(results[2:])
    assert [[(r.samples, r.targets) for r in each] for each in curves] == [[(1, 500)], [(20, 500)]]


def test_only_the_thesiss_way_shares_a_row_with_its_numbers(study):
    line = "{recipe: [thesis, oracle, untrained], temperature: [1, 2]}"
    results = results_of(study(f"experiments: {{scaling: {line}}}"), "scaling")
    assert [result.run for result in results if repeats_published(result)] == [PLAIN]
    assert len({result.name for result in results}) == 3
