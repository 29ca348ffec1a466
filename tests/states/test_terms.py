import json
import re

import numpy as np
import pandas as pd
import pytest
from qiskit.quantum_info import random_statevector
from scipy import sparse

from ketsmith.errors import KetsmithError
from ketsmith.states.checked import checked_state
from ketsmith.states.files import read_state_file
from ketsmith.states.kinds import SparseState, as_dense
from ketsmith.states.tables import state_in_text

REAL = {"0011": 0.6, "1000": -0.8}
COMPLEX = {"0011": 0.6, "1000": -0.8j}
TABLE = pd.DataFrame({"bits": ["1000", "0011", "0101"], "amplitude": [-0.8, 0.6, 0.0]})


def terms(state):
    state = checked_state(state)[0]
    assert isinstance(state, SparseState)
    pairs = zip(state.indices, state.amplitudes, strict=True)
    return {f"{index:0{state.qubits}b}": pytest.approx(value) for index, value in pairs}


def from_file(folder, text):
    (path := folder / ("state.json" if text[0] in "[{" else "state.csv")).write_bytes(text.encode())
    return read_state_file(path, pad=True)


@pytest.mark.parametrize(
    "value",
    [
        COMPLEX,
        {"|1000⟩": "-0.8i", "00 11": np.float64(0.6), "1111": 0},
        {"0011": (0.6, 0), "1000": {"im": -0.8}},
        pd.Series(COMPLEX),
        SparseState(4, (8, 3), np.array([-4j, 3])),
        "0.6|0011> - 0.8i|10>|00>",
        "0011: 0.6, 1000: -0.8i",
        repr(COMPLEX),
        repr({np.str_(bits): np.complex128(value) for bits, value in COMPLEX.items()}),
        '{"0011": [0.6, 0], "1000": [0, -0.8]}',
    ],
)
def test_terms_from_python_or_typed(value):
    assert list(terms(value).items()) == list(COMPLEX.items())


@pytest.mark.parametrize("form", ["coo", "csr", "csc", "dok", "lil"])
@pytest.mark.parametrize("shape", [(1, 16), (16, 1)])
def test_a_scipy_row_or_column(form, shape):
    vector = as_dense(checked_state(COMPLEX)[0]).reshape(shape)
    assert terms(sparse.coo_matrix(vector).asformat(form)) == COMPLEX


def test_a_long_scipy_array_stays_sparse_and_its_repeated_entries_add_up():
    array = sparse.coo_array(([0.4, -0.6, 0.4], ([2**59, 1, 2**59],)), shape=(2**60,))
    assert terms(array) == {"0" * 59 + "1": -0.6, "1" + "0" * 59: 0.8}
    assert array.nnz == 3


def test_a_statevectors_dict_is_that_state():
    state = random_statevector(8, seed=1)
    np.testing.assert_allclose(as_dense(checked_state(state.to_dict())[0]), state.data)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0011,0.6\n1000,-0.8\n", REAL),
        ("1000 -0.8\n0011 0.6\n", REAL),
        ("\ufeffMy state\r\n\r\n1000;-0,8;\r\n;;\r\n0011;0,6;\r\n", REAL),
        ('"1000","-8,0E-1"\n"0011","0,6"\n', REAL),
        ('="0011"\t0,6\n="1000"\t-0,8\n', REAL),
        ("|0011⟩ 0.6\n|1000⟩ -0.8i\n", COMPLEX),
        ("0011: 0.6\n1000: -0.8\n", REAL),
        ("# bits re im\n0011 0.6 0\n1000 0 -0.8\n", COMPLEX),
        ("# bits im re\n0011 0 0.6\n1000 -0.8 0\n", COMPLEX),
        ("state,amplitude\n0011,3\n1000,4\n", {"0011": 0.6, "1000": 0.8}),
        ("Im;Determinant;Re;note\n0;0011;0,6;a\n-0,8;1000;0;b\n", COMPLEX),
        ("bits amplitude\n11 0.6\n10 0.8\n", {"10": 0.8, "11": 0.6}),
        ("11000,0.6\n10100,0.8\n", {"10100": 0.8, "11000": 0.6}),
        ("basis,re\n000,0.6\n001,0.8\n", {"000": 0.6, "001": 0.8}),
        ("010,1\n", {"010": 1}),
        (TABLE.iloc[::-1].to_csv(), REAL),
        (pd.Series(COMPLEX).to_csv(), COMPLEX),
        (json.dumps({"qubits": 4, "state": REAL}), REAL),
        (json.dumps([{"outcome": bits, "re": value} for bits, value in REAL.items()]), REAL),
        *((TABLE.to_json(orient=o), REAL) for o in ("columns", "records", "values", "split")),
    ],
)
def test_files_of_terms(tmp_path, text, expected):
    assert terms(from_file(tmp_path, text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 0\n0 0\n0 0\n0 1\n", [1, 0, 0, 1j]),
        ("10 0\n0 0\n0 0\n10 0\n", [10, 0, 0, 10]),
        ("re,im\n1,0\n10,0\n100,0\n11,1\n", [1, 10, 100, 11 + 1j]),
        ("basis,re\n0,1\n1,2\n10,3\n11,4\n", [1, 2, 3, 4]),
        (",0\n00,1\n01,2\n10,3\n11,4\n", [1, 2, 3, 4]),
        ("1\n10\n11\n100\n", [1, 10, 11, 100]),
        ("|00>\n+ |11>\n", [1, 0, 0, 1]),
        ("Steane\n0.6\n0.8\n", [0.6, 0.8]),
        ("x\n0.6\n0.8\n", [0.6, 0.8]),
    ],
)
def test_a_vector_is_not_taken_for_another_kind(text, expected):
    np.testing.assert_array_equal(as_dense(state_in_text(text)), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("01,0.6\n10,0.8\n01,0.1\n", "'01' is listed twice"),
        ('{"01": 0.6, "01": 0.8}', "'01' is listed twice"),
        ("bits,re\n11,0.6\n1000,0.8\n", "leading zeros"),
        ("1,0.5\n10,0.5\n100,0.5\n1000,0.5\n", "leading zeros"),
        ("11,0.5\n1.1E+29,0.5\n1.01E+25,0.5\n101,0.5\n", "leading zeros"),
        ("bits,re\n1.1E+29,0.6\n1E+29,0.8\n", "a spreadsheet made it a number"),
        ("100,0.5\n101,0.5\n110,0.5\n111,0.5\n", "numbers or bit strings"),
        ("index,re\n10,0.6\n11,0.8\n", "under the heading bits"),
        ("index,re\n000,0.6\n001,0.8\n", "may number the rows"),
        ("00,\n11,0.8\n", "has no amplitude"),
        ("00,900\n11,124\n", "counts"),
        (",0\n00,900\n11,124\n", "counts"),
        ("bits,probability\n00,0.5\n11,0.5\n", "does not head amplitudes"),
        ("# bits probability\n00 0.5\n11 0.5\n", "unclear"),
        ("alpha,beta,coefficient\n01,01,0.6\n10,10,0.8\n", "'beta'"),
        ("00,0,6\n11,0,8\n", "decimal or two columns"),
        ("00,0.6\n11\n", "does not have 2 cells"),
        ("00,0.6\n12,0.8\n", "'12' is no bit string"),
        ("00,0.6\n11,nan\n", "'11' is not finite"),
        ('{"bits": ["00", "11", "01"], "re": [0.6, 0.8]}', "differ in length"),
    ],
)
def test_doubtful_terms_are_refused(tmp_path, text, message):
    with pytest.raises(KetsmithError, match=re.escape(message)):
        checked_state(from_file(tmp_path, text), pad=True)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({0: 0.6, 3: 0.8}, "how many qubits"),
        ({"00": 900, "11": np.int64(124)}, "counts"),
        (repr({"00": np.int64(900), "11": np.int64(124)}), "counts"),
        (sparse.eye_array(2), "matrix"),
        (sparse.csr_array((1, 4)), "zero"),
        (sparse.csr_array([[1, 0, 1]]), "not a power of two"),
        (sparse.coo_array((10**12,)), "the limit is 20"),
        ({"00": 0.0}, "zero"),
        ({}, "empty"),
        ({"00": None}, "no number"),
        ({"0" * 1001: 1}, "the limit is 1,000"),
        ({f"{index:021b}": 1 for index in range(2001)}, "the limit is 2,000"),
        ("|" + "+" * 60 + ">", "too many terms"),
        ("|+>" * 60, "too many terms"),
        ("(|0> + |1>)" * 60, "too many terms"),
        (SparseState(2, (4,), np.ones(1)), "does not fit"),
    ],
)
def test_bad_terms_from_python_are_refused(value, message):
    with pytest.raises(KetsmithError, match=re.escape(message)):
        checked_state(value)


def test_the_largest_sparse_state_in_every_form(tmp_path):
    rng = np.random.default_rng(0)
    strings = [row.tobytes().decode() for row in rng.integers(48, 50, (2000, 1000), np.uint8)]
    given = dict(zip(strings, rng.normal(size=2000).tolist(), strict=True))
    for value in (
        given,
        "+".join(f"{value}|{bits}>" for bits, value in given.items()),
        from_file(tmp_path, "".join(f"{bits} {value}+0j\n" for bits, value in given.items())),
        from_file(tmp_path, json.dumps(given)),
    ):
        state, norm = checked_state(value)
        assert [f"{index:01000b}" for index in state.indices] == sorted(given)
        np.testing.assert_allclose(norm * state.amplitudes, [given[b] for b in sorted(given)])


def test_more_terms_on_few_qubits_are_a_vector():
    np.testing.assert_allclose(checked_state("|" + "+" * 11 + "0>")[0], [2**-5.5, 0] * 2048)
