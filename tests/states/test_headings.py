"""A line that says what the numbers are is understood or refused, and a mere title is let be."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from ketsmith.errors import KetsmithError
from ketsmith.states.files import read_state_file, read_states_file
from ketsmith.states.kinds import as_dense
from ketsmith.states.tables import state_in_text

STATE = np.array([0.5 + 0.1j, -0.25j, 0.125, 0.75 - 0.2j])
COLUMNS = {"re": STATE.real, "im": STATE.imag, "index": np.arange(4), "amplitude": STATE.real}
TITLES = [
    "My state",
    "Target state",
    "state vector",
    "run 3",
    "Written by my solver on Monday",
    "Ising model, theta = 0.3",
    "In the computational basis, up to a global phase",
    "probability amplitudes, for 2 qubits",
]


def table(*columns, delimiter=" "):
    np.savetxt(text := io.StringIO(), np.column_stack(columns), delimiter=delimiter)
    return text.getvalue()


PARTS = table(STATE.real, STATE.imag)
PAIRS = "".join(f"({value.real},{value.imag})\n" for value in STATE)
TERMS = "".join(f"{at:02b} {value.real} {value.imag}\n" for at, value in enumerate(STATE))


@pytest.fixture
def targets(tmp_path):
    def read(text):
        (path := tmp_path / "targets.txt").write_text(text, encoding="utf-8")
        return read_states_file(path)

    return read


def naming(line):
    return pytest.raises(KetsmithError, match=re.escape(line.lower()[:20]))


@pytest.mark.parametrize("header", ["re im", "im re", "index re im", "im index re"])
@pytest.mark.parametrize("mark", ["# ", "#", "% ", "# columns: ", "# the ordered phase\n# "])
@pytest.mark.parametrize("delimiter", " ,;\t")
def test_a_known_header_is_followed_even_in_a_comment(header, mark, delimiter):
    rows = table(*(COLUMNS[name] for name in header.split()), delimiter=delimiter)
    np.testing.assert_allclose(state_in_text(f"{mark}{header}\n{rows}"), STATE)


@pytest.mark.parametrize("mark", ["", "# "])
def test_an_index_is_no_real_part(mark):
    rows = table(np.arange(4), STATE.real)
    np.testing.assert_allclose(state_in_text(f"{mark}index amplitude\n{rows}"), STATE.real)
    with pytest.raises(KetsmithError, match="unclear"):
        state_in_text(rows)
    with pytest.raises(KetsmithError, match="does not count"):
        state_in_text(f"{mark}index amplitude\n{table([0, 3, 5, 6], STATE.real)}")


@pytest.mark.parametrize(
    "header",
    [
        "r theta",
        "r phi",
        "abs arg",
        "mag angle",
        "r,θ",
        "x y",
        "Betrag Winkel (Grad)",
        "amplitude deg",
        "Size and phase of each entry",
        "The imaginary and then the real part",
        "Bell state in polar form",
    ],
)
@pytest.mark.parametrize("layout", ["{}\n", "# {}\n", "# {}\n\n", "# {}\n# saved on a Monday\n"])
@pytest.mark.parametrize("rows", [PARTS, PAIRS, TERMS], ids=["parts", "pairs", "terms"])
def test_columns_under_another_header_are_refused(header, layout, rows):
    with naming(header):
        state_in_text(layout.format(header) + rows)


@pytest.mark.parametrize("title", [*TITLES, "real and imaginary parts, and not the phase"])
@pytest.mark.parametrize(
    "rows",
    [PARTS, PAIRS, TERMS, table(STATE), table(*STATE), f"{STATE}"],
    ids=["parts", "pairs", "terms", "column", "row", "array"],
)
def test_a_title_or_a_comment_changes_nothing(title, rows):
    for above in [f"# {title}\n", *[f"{title}\n"] * ("," not in title)]:
        np.testing.assert_allclose(as_dense(state_in_text(f"{above}{rows}\n# the end")), STATE)


@pytest.mark.parametrize(
    ("note", "rows"),
    [
        ("# p", "0.36\n0.64"),
        ("# |psi|^2", "0.36\n0.64"),
        ("# Measured probabilities of each outcome", "0.99\n0.01"),
        ("# counts", "900,0,0,124"),
        ("# probabilities", "00: 0.36\n11: 0.64"),
        ("# probabilities", ",0\n0,0.36\n1,0.64"),
        ("# bits weight", "00 0.36\n11 0.64"),
        ("# phase", "0.1\n-0.2"),
        ("# re im re im", "0.6 0 0 0.8"),
        ("# 00,10,01,11", "0.6,0.8,0,0"),
    ],
)
def test_numbers_that_are_no_amplitudes_are_refused(note, rows):
    with naming(note):
        state_in_text(f"{note}\n{rows}\n")


@pytest.mark.parametrize(
    "text",
    [
        "# the probabilities are 0.36 and 0.64\n0.6\n0.8",
        "# the probabilities are as 9 to 16\n# amplitude\n3\n4",
        "# phi\n3\n4",
        "# unequal probabilities\n3|0> + 4|1>",
        "# a_re a_im\n3 0\n4 0\n0 0\n0 0",
        "Weekly report,\n3.0,0\n4.0,0\n0,0\n0,0",
        "# re im\n0.6+0j\n0.8+0j",
        "# 0.8 0.6\n0.6 0.8",
    ],
)
def test_a_comment_that_cannot_change_the_meaning_is_let_be(text):
    state = as_dense(state_in_text(text))
    assert state[1] / state[0] == pytest.approx(4 / 3)


@pytest.mark.parametrize(
    ("note", "rows"),
    [
        ("# re im", PARTS),
        ("# re im", "0.6 0\n0 0\n0 0\n0 0.8\n"),
        ("re im", f"\n{PARTS}"),
        ("# r theta", PARTS),
        ("# Betrag Winkel", PARTS),
        ("# real and imaginary parts", PAIRS),
        ("# bits amplitude", "0 0.6\n1 0.8"),
        ("# re0,im0,re1,im1", "0.6,0,0,0.8"),
        ("# x0 y0 x1 y1", "0.6 0 0 0.8"),
        ("# 11,10,01,00", "0.6,0,0,0.8"),
        ("# prob00,prob01,prob10,prob11", "0.9,0,0,0.1"),
        ("Probabilities of my targets", "bell\n0.9,0,0,0.1"),
    ],
)
def test_targets_under_a_header_of_something_else_are_refused(targets, note, rows):
    with naming(note):
        targets(f"{note}\n{rows}")


def test_one_state_in_two_columns_is_not_several_targets(targets):
    unit = STATE / np.linalg.norm(STATE)
    with pytest.raises(KetsmithError, match="real and imaginary parts of one state"):
        targets(table(unit.real, unit.imag))
    with naming("# re im"):
        targets(f"bell\n# re im\n{PARTS}")


@pytest.mark.parametrize(
    "note",
    [
        *TITLES,
        "00,01,10,11",
        "|00>,|01>,|10>,|11>",
        "0,1,2,3",
        "a0 a1 a2 a3",
        "1,0,0,1",
        "ordered phase",
        "in the ordered phase",
        "equal probabilities",
    ],
)
def test_targets_may_have_comments_and_a_commented_header(targets, note):
    states = targets(f"# {note}\n1,1,1,1\n# {note}\n0.6,0,0,0.8  # {note}\n")
    np.testing.assert_allclose(states, [[0.5] * 4, [0.6, 0, 0, 0.8]])


@pytest.mark.parametrize("note", ["alpha beta", "0,1", "a0,a1", "|0> |1>", "My states"])
def test_targets_of_one_qubit_may_have_them_too(targets, note):
    np.testing.assert_allclose(targets(f"# {note}\n3,4\n1,0\n"), [[0.6, 0.8], [1, 0]])


@pytest.mark.parametrize("orient", ["split", "records", "columns", "table"])
def test_the_names_of_a_json_table_count_too(tmp_path, orient):
    path = tmp_path / "state.json"
    pd.DataFrame({"im": STATE.imag, "re": STATE.real}).to_json(path, orient=orient)
    np.testing.assert_allclose(read_state_file(path), STATE)
    polar = pd.DataFrame({"amplitude": abs(STATE), "theta": np.angle(STATE)})
    for wrong in (polar, pd.Series(abs(STATE) ** 2, name="probability"))[: 1 + (orient == "split")]:
        wrong.to_json(path, orient=orient)
        with pytest.raises(KetsmithError, match=r"'theta'|'probability'"):
            read_state_file(path)
