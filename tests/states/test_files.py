import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.project import REPOSITORY

from ketsmith.errors import KetsmithError
from ketsmith.states import cells, from_json, limits, lines
from ketsmith.states.checked import checked_state
from ketsmith.states.expressions import evaluate
from ketsmith.states.files import read_state_file, read_states_file
from ketsmith.states.kinds import as_dense

BELL, LAST = [0.5**0.5, 0, 0, 0.5**0.5], [0.6, 0, 0, 0.8]


@pytest.fixture
def saved(tmp_path):
    def save(text, suffix=".csv"):
        (path := tmp_path / f"states{suffix}").write_bytes(text.encode())
        return path

    return save


def refused(message):
    return pytest.raises(KetsmithError, match=re.escape(message))


@pytest.mark.parametrize(
    ("above", "state"),
    [
        ("My 2 states", None),
        ("Targets,,,", None),
        ("Results of run 3, March\n", None),
        ("\ufeffsep=,\r\n# a comment\r\nMonday's report,,,\r\n,,,\r", None),
        ("bell,,,", BELL),
        ('"Bell";;;\n', BELL),
        ("ghz 2\t# a comment", BELL),
        ("psi = 1 0 0 1", BELL),
        ("my_states = [1, 0, 0, 1]\n", BELL),
        ("pi 0 0 pi\n", BELL),
        ("0 i 0 i\n", [0, 0.5**0.5 * 1j] * 2),
        ("0,1", [0, 1]),
        ("0.6,0.8,,", [0.6, 0.8]),
    ],
)
def test_a_file_of_targets_neither_loses_nor_gains_a_state(saved, above, state):
    states = read_states_file(saved(f"{above}\n0.6,0,0,0.8\n"))
    expected = [LAST] if state is None else [state, LAST]
    assert [list(found) for found in states] == [pytest.approx(one) for one in expected]


@pytest.mark.parametrize(
    "first",
    [
        "00,01,10,11",
        "00 01 10 11",
        "|00>,|01>,|10>,|11>",
        "0,1,2,3",
        "1,2,3,4",
        "prob00,prob01,prob10,prob11\n",
        "re,im",
        "gzh:2\n",
        "bel\n",
        "plus state",
        "target states: 0.6 0.8",
        "sqr(2)/2 sqr(2)/2\n",
        "#DIV/0!,0,0,1",
        "0.6,0.8,####,0",
        ",0,0,1",
        "0.6\t\t\t0.8",
    ],
)
def test_a_doubtful_first_line_of_targets_is_named(saved, first):
    with refused("states.csv: line 2: "):
        read_states_file(saved(f"# mine\n{first}\n0.6,0,0,0.8\n"))


def test_the_manuals_example_holds_three_states(saved):
    manual = (REPOSITORY / "config/README.md").read_text(encoding="utf-8")
    states = read_states_file(saved(re.search("My targets[^`]*", manual)[0]))
    np.testing.assert_allclose(states, [BELL, [0, 0.5**0.5, -(0.5**0.5) * 1j, 0], LAST])


def test_a_later_line_is_never_a_title(saved):
    with refused("line 4: "):
        read_states_file(saved("My states\nbell\n\nMore states\n\nghz:3\n"))


@pytest.mark.parametrize("states", [[[0.6, 0.8], [0, 1]], [LAST, BELL], [[1, 0, 0, 0]]])
def test_targets_from_pandas_are_read_without_their_header_only(saved, states):
    table = pd.DataFrame(states)
    np.testing.assert_allclose(
        read_states_file(saved(table.to_csv(index=False, header=False))), states
    )
    np.testing.assert_allclose(
        read_states_file(saved(table.to_json(orient="values"), ".json")), states
    )
    for index in (True, False):
        with refused("line 1: "):
            read_states_file(saved(table.to_csv(index=index)))


def test_json_targets_are_a_list(saved):
    with refused("must be a list of states"):
        read_states_file(saved('{"psi": "bell", "phi": "ghz:3"}', ".json"))
    with refused("item 2: "):
        read_states_file(saved('["bell", "gzh:3"]', ".json"))


@pytest.mark.parametrize("name", [None, 7, "amplitude"])
@pytest.mark.parametrize("values", [LAST, [0.6, 1e-9, -0.8], [0.6j, 0.5 + 0.5j, 0], [0, 1, 0, 2]])
@pytest.mark.parametrize("index", [True, False])
def test_a_series_is_never_padded_into_a_shifted_state(saved, name, values, index):
    if name == 7 and isinstance(values[1] + values[0], int):
        values = np.array(values, float)  # among whole numbers, nothing marks a 7 as a header
    path = saved(pd.Series(values, name=name).to_csv(index=index))
    if name == "amplitude" or (name is None and index):
        np.testing.assert_array_equal(read_state_file(path, pad=True), values)
    else:
        with refused("matrix" if index else "may be a header"):
            read_state_file(path, pad=True)


@pytest.mark.parametrize(
    ("text", "pad", "expected"),
    [
        ("0\n0.6\n0.48\n0.64\n", False, [0, 0.6, 0.48, 0.64]),
        ("0.0\n0.6\n0.8\n", True, [0, 0.6, 0.8]),
        ("0\n0.6\n0\n", True, [0, 0.6, 0]),
        ("1\n1/2\ni\n", True, [1, 0.5, 1j]),
        ("[1]", True, [1]),
        ("2-qubit state\nn = 2\n0.6\n0\n0\n0.8\n", False, LAST),
        ("My state\npsi = 0.6 0 0 0.8\n", False, LAST),
        ("index,re\n0.0,0.6\n1.0,0.8\n", False, [0.6, 0.8]),
        ("bell,,,\n", False, BELL),
        ("# re, im\n0.6 0\n0 0\n0 0\n0 0.8\n", False, [0.6, 0, 0, 0.8j]),
    ],
)
def test_one_state_keeps_its_first_amplitude(saved, text, pad, expected):
    np.testing.assert_allclose(as_dense(read_state_file(saved(text), pad)), expected)


@pytest.mark.parametrize(
    ("text", "suffix", "message"),
    [
        ("0,1\n0.6,0.0\n0.0,0.8\n", ".csv", "may be a header"),
        ('amplitude\n0.6\n""\n0.0\n0.8\n', ".csv", "line 3 is an empty cell"),
        ("index\n0\n1\n", ".csv", "does not head amplitudes"),
        ("re,im\n,0\n0,0.5\n1,0.5\n", ".csv", "entry 0 is empty"),
        ("1/2i\n0.5\n0.5\n0.5\n", ".txt", "ambiguous"),
        ("null\n0.5\n0.5\n0.5\n", ".txt", "entry 0"),
        ("amplitude\n1\n", ".txt", "one number"),
        ("# mag phase\n0.5 0\n0.5 1\n0.5 2\n0.5 3\n", ".txt", "unclear"),
        ("basis,re\n0,0.6\n1,0.8\n3,0\n", ".csv", "no bit string"),
        ("11", ".json", "one number"),
        ('{"00": 900, "11": 124}', ".json", "counts"),
        ('{"index": [0, 3], "amplitude": [0.6, 0.8]}', ".json", "in order"),
        ('[{"basis": 0, "re": 0.6}, {"basis": 3, "re": 0.8}]', ".json", "in order"),
        ('[{"re": [1, 0]}, {"re": [0, 1]}]', ".json", "list of states"),
    ],
)
def test_one_doubtful_state_is_refused_even_with_padding(saved, text, suffix, message):
    with refused(message):
        checked_state(read_state_file(saved(text, suffix), pad=True), pad=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    ("name", "text"), [("state.txt", "# état\r\n0.6\t0\t0\t0.8\r\n"), ("state.json", f"[{LAST}]")]
)
def test_files_from_excel_and_powershell(tmp_path, encoding, name, text):
    (path := tmp_path / name).write_bytes(f"\ufeff{text}".encode(encoding))
    np.testing.assert_allclose(read_state_file(path), LAST)
    np.testing.assert_allclose(read_states_file(path), [LAST])


PRINTED = np.array([0.6, 0, -1e-20, -0.8j])


@pytest.mark.parametrize(
    "text",
    [
        str(list(PRINTED)),
        str([np.float64(0.6), np.int64(0), np.float32(0), np.complex64(-0.8j)]),
        "\n".join(map(repr, PRINTED)),
        "(0.6,0)\n(0,0)\n(-1e-20,0)\n(-0,-0.8)\n",
        "  (0.6,0)\n    (0,0)\n    (0,0)\n(0,-0.8)",
        "(0.6,0) (0,0)  (0,0) (0,-0.8)",
    ],
)
def test_vectors_as_numpy_and_cpp_print_them(saved, text):
    np.testing.assert_allclose(read_state_file(saved(text)), PRINTED, atol=1e-7)
    if "\n" not in text:
        np.testing.assert_allclose(checked_state(text)[0], PRINTED, atol=1e-7)
        np.testing.assert_allclose(read_states_file(saved(text)), [PRINTED], atol=1e-7)


@pytest.mark.parametrize("text", ["(1,0) (0,0)\n(0,0) (1,0)\n", "(0.6, 0.8)\n(1, 0)\n"])
def test_a_matrix_in_round_brackets_is_no_vector(saved, text):
    with pytest.raises(KetsmithError):
        read_state_file(saved(text))


def test_a_number_from_python_is_no_state():
    with refused("one number"):
        checked_state(11, pad=True)


@pytest.mark.parametrize("depth", [21, 400, 900, 100_000])
@pytest.mark.parametrize(
    ("opening", "closing"), [("[", "]"), ('{"state":', "}"), ('[{"re":', "}]")]
)
@pytest.mark.parametrize("read", [read_state_file, read_states_file])
def test_deep_json_is_refused(saved, depth, opening, closing, read):
    with refused("nested more than 20 deep"):
        read(saved(opening * depth + "1" + closing * depth, ".json"))


TOO_LONG = 2**12
LARGE = {
    "column.txt": "1/2\n" * TOO_LONG,
    "columns.csv": "re,im\n" + "1/2,1/2\n" * (TOO_LONG - 1),
    "row.csv": "1/2," * TOO_LONG,
    "terms.csv": "".join(f"{index:012b},1/2\n" for index in range(TOO_LONG)),
    "kets.txt": "+".join(f"|{index:012b}>" for index in range(TOO_LONG)),
    "pairs.json": json.dumps([["1/2", "1/2"]] * TOO_LONG),
    "records.json": json.dumps([{"re": "1/2"}] * TOO_LONG),
}


@pytest.fixture
def evaluated(monkeypatch):
    """The cells that took the slow path."""
    slow = []
    monkeypatch.setattr(cells, "evaluate", lambda text: slow.append(text) or evaluate(text))
    return slow


@pytest.mark.parametrize("name", LARGE)
def test_too_large_a_state_is_refused_before_its_numbers_are_read(
    saved, monkeypatch, evaluated, name
):
    monkeypatch.setattr(limits, "MAX_DENSE_QUBITS", 11)
    with pytest.raises(KetsmithError, match=r"the limit is 11|above 11 qubits"):
        read_state_file(saved(LARGE[name], Path(name).suffix))
    assert len(evaluated) < 9


ENTRIES = [
    "1,",
    "1 ",
    "1\t",
    "0,5;",
    "0,5\t",
    "(0.5,0) ",
    "0.5 +1.j ",
    "1 - 2i, ",
    "np.float64(1), ",
]


@pytest.mark.parametrize("entry", [*ENTRIES, "0.5\n", "0.5,0.5\n"])
@pytest.mark.parametrize("read", [read_state_file, read_states_file])
def test_too_long_a_text_is_refused_before_it_is_split(saved, monkeypatch, entry, read):
    monkeypatch.setattr(limits, "MAX_DENSE_QUBITS", 8)
    limits.require_short("# a title\n2 qubits\n" + entry * 2**8)
    monkeypatch.delattr(lines, "plain")
    with refused("the text has over 256 "):
        read(saved("# a title\n" + entry * 2**9))


@pytest.mark.parametrize("text", [str([1] * 257), str([[1] * 257]), str([[1, 0]] * 600)])
@pytest.mark.parametrize("read", [read_state_file, read_states_file])
def test_too_long_json_is_refused_before_it_is_parsed(saved, monkeypatch, text, read):
    monkeypatch.setattr(limits, "MAX_DENSE_QUBITS", 8)
    monkeypatch.setattr(limits, "MAX_NESTS", 500)
    monkeypatch.delattr(from_json, "json")
    with refused("the limit is 8"):
        read(saved(text, ".json"))


def test_the_limits_of_a_vector(saved):
    assert len(checked_state(np.ones(2**20))[0]) == 2**20
    with refused("21 qubits, and the limit is 20"):
        checked_state(np.ones(2**20 + 1), pad=True)
    with refused("over 3,000,000 lines"):
        read_state_file(saved("0\n" * 2**22))


WRITERS = {
    "complex.txt": np.savetxt,
    "parts.txt": lambda path, state: np.savetxt(path, np.c_[state.real, state.imag]),
    "row.txt": lambda path, state: np.savetxt(path, [state]),
    "series.csv": lambda path, state: pd.Series(state).to_csv(path),
    "german.csv": lambda path, state: _parts(state).to_csv(path, sep=";", decimal=","),
    "columns.json": lambda path, state: _parts(state).to_json(path),
    "pairs.json": lambda path, state: _parts(state).to_json(path, orient="values"),
    "records.json": lambda path, state: _parts(state).to_json(path, orient="records"),
}


def _parts(state):
    return pd.DataFrame({"re": state.real, "im": state.imag})


@pytest.mark.parametrize("name", WRITERS)
def test_plain_numbers_are_read_without_the_parser(tmp_path, evaluated, name):
    state = np.random.default_rng(0).normal(size=128).view(complex)
    WRITERS[name](tmp_path / name, state)
    np.testing.assert_allclose(read_state_file(tmp_path / name), state, atol=1e-9)
    assert len(evaluated) < 20
