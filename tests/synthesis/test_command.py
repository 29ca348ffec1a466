import io
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from qiskit import qasm2
from qiskit.quantum_info import Statevector

from ketsmith import cli
from ketsmith.replies.python.reader import read_python

CASES = json.loads(Path(__file__).with_name("states.json").read_text(encoding="utf-8"))
REFUSALS = {
    "all zero": "the vector is zero",
    "three amplitudes": "3 is not a power of two, so this is no state of qubits; --pad fills",
    "not a number": "entry 1 (from 0) is not finite",
    "kets of different widths": "the kets differ in length",
    "a matrix": "this is a matrix, not a state vector",
}
STATE = [0.5, -0.5j, 0.25 + 0.5j, -(3**0.5) / 4]


@pytest.fixture
def prepare(monkeypatch, capsys):
    """Runs the command, and returns its exit status or error line, and what it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ketsmith", "prepare", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return ended.value.code, *capsys.readouterr()

    return run


def assert_prepares(outcome, expected):
    status, qasm, _ = outcome
    assert not status
    expected = np.array(expected) / np.linalg.norm(expected)
    np.testing.assert_allclose(Statevector(qasm2.loads(qasm)).data, expected, atol=1e-6)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["why"])
def test_states_that_trip_other_tools(prepare, case):
    status, qasm, _ = outcome = prepare(case["input"])
    if "refuse" in case:
        assert REFUSALS[case["why"]] in status
        assert ("\n" not in status, qasm) == (True, "")
    else:
        assert_prepares(outcome, [complex(value) for value in case["state"]])
        assert qasm.count("\ncx ") == case["cx"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-1, 0", [-1, 0]),
        ("0.5 -0.5j 0.5 -0.5j", [1, -1j, 1, -1j]),
        ("1 -1", [1, -1]),
        ("(1 + 2i) 3 - 1i", [1 + 2j, 3 - 1j]),
        ("0,6; 0,8", [0.6, 0.8]),
        ("(0.6, 0.8J,)", [0.6, 0.8j]),
        ("np.array([1/np.sqrt(2), 1j/2**0.5])", [1, 1j]),
        ("Statevector([0.6+0.j, 0. +0.8j],\n dims=(2,))", [0.6, 0.8j]),
        ("[[0.6], [0.8]]", [0.6, 0.8]),
        ("[1e-200, -1e-200]", [1, -1]),
        ("[1.7e308, 1.7e308i]", [1, 1j]),
        ("[1, exp(i*pi/2), e^(i π), sqrt(-1)]", [1, 1j, -1, 1j]),
        ("|ψ⟩ = 1/√2 (|01⟩ − i|10⟩)", [0, 1, -1j, 0]),
        ("0.6|0>|1> + 0.8 |1>⊗|1>", [0, 0.6, 0, 0.8]),
        ("|+->", [1, -1, 1, -1]),
        ("(1 0 0 -1)", [1, 0, 0, -1]),
        ("psi = [1, 2]", [1, 2]),
        ('"0,6","0,8"', [0.6, 0.8]),
        ("GHZ:2", [1, 0, 0, 1]),
        ("w:2", [0, 1, 1, 0]),
        ("dicke:3,2", [0, 0, 0, 1, 0, 1, 1, 0]),
    ],
)
def test_states_as_people_type_them(prepare, text, expected):
    assert_prepares(prepare(text), expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([""], "empty"),
        (["1,,0,1"], "entry 1"),
        (["[1, 1/0]"], "not finite"),
        (["[1, 1e999]"], "not finite"),
        (["0,6 0,8"], "write decimals with a point"),
        (["[1, 1/2i]"], "ambiguous"),
        (["|0> + e^iπ/4|1>"], "ambiguous"),
        (["cos pi/8|0> + |1>"], "ambiguous"),
        (["1/2√2, 1"], "ambiguous"),
        (["[1,0;0,1]"], "matrix"),
        (["0,6, 0,8"], "write decimals with a point"),
        (["1/2 (1 1 1 1)"], "is missing"),
        (["array([1, 1j]).conj()"], "brackets"),
        (["|0> - |0>"], "zero"),
        (["|2>"], "only 0, 1"),
        (["[0.1, ..., 0.2]"], "leaves amplitudes out"),
        (["__import__('os')"], "is no number"),
        (["(" * 99 + "1"], "nested"),
        (["ghz:1001"], "the limit is 1,000"),
        (["|" + "+" * 60 + ">"], "too many"),
        (["dicke:3"], "write a name as"),
        (["missing.csv"], "No such file"),
        (["w:3", "--format", "pdf"], "not one of"),
        (["w:3", "--refine"], "go with --model"),
        (["w:3", "--model", "nowhere"], "holds no trained model"),
        (["w:3", "--draw", "w.doc"], "--draw takes"),
    ],
)
def test_a_refusal_is_one_line_that_names_the_cause(prepare, arguments, message):
    status, output, _ = prepare(*arguments)
    assert message in status
    assert ("\n" not in status, output) == (True, "")


FILES = {
    "column.txt": "0.5\n-0.5j\n0.25+0.5j\n-0.4330127\n",
    "row.csv": "\ufeffMy state\r\n\r\n0.5,-0.5i,0.25+0.5i,-0.4330127,\r\n",
    "columns.csv": "0.5,0\n0,-0.5\n0.25,0.5\n-0.4330127,0\n",
    "german.CSV": "Basis;Real;Imag\n00;0,5;0\n01;0;-0,5\n;;\n10;0,25;0,5\n11;-0,4330127;0\n",
    "swapped.tsv": "im\tre\n0\t0.5\n-0.5\t0\n0.5\t0.25\n0\t-0.4330127\n",
    "savetxt.txt": "# saved\n (5e-01+0j)\n (-0e+00-5e-01j)\n (2.5e-01+.5j)\n (-4.330127e-01+0j)\n",
    "remarks.csv": "Im(psi),,Re(psi),note\n0,,0.5,a\n-0.5,,0,b\n0.5,,0.25,c\n0,,-0.4330127,d\n",
    "sparse.json": '[{"re": 0.5}, {"im": -0.5}, {"re": 0.25, "im": 0.5}, {"re": -0.4330127}]',
    "pairs.json": "[[0.5, 0], [0, -0.5], [0.25, 0.5], [-0.4330127, 0]]",
    "parts.json": '{"re": [0.5, 0, 0.25, -0.4330127], "im": [0, -0.5, 0.5, 0]}',
    "strings.json": '{"state": [0.5, "-0.5j", "0.25+0.5j", -0.4330127]}',
}


@pytest.mark.parametrize("name", FILES)
def test_files_as_people_save_them(prepare, tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name].encode())
    assert_prepares(prepare(tmp_path / name), STATE)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0,6\n0,8\n", "decimal or two columns"),
        ("0.5,0.5\n0.5,0.5\n", "matrix"),
        ("1,0.5\n2,0.5\n3,0.5\n4,0.5\n", "unclear"),
        ("mag,phase\n0.5,0\n0.5,1\n", "does not head amplitudes"),
        ("re,im,amplitude\n0.6,0,0.6\n0,0.8,0.8\n", "unclear"),
        ("x0.5\n0.5\n0.5\n", "entry 0"),
        ("0.6\n(0.8)\n", "may be a negative"),
        ("|00>\n|11>\n", "separate kets"),
        ("index,re\n0,1\n3,1\n", "in order"),
    ],
)
def test_an_ambiguous_file_is_not_guessed_at(prepare, tmp_path, content, message):
    (tmp_path / "state.csv").write_text(content)
    assert message in prepare(tmp_path / "state.csv")[0]


@pytest.mark.parametrize("pad", [[], ["--pad"]])
@pytest.mark.parametrize("text", ["11", "0", "(0.5)", "00 + 11", "01, 10"])
def test_a_number_or_a_bit_string_is_not_taken_for_amplitudes(prepare, text, pad):
    status = prepare(text, *pad)[0]
    assert re.search(r"\|[01]{2}>", status)
    assert "--pad" not in status


def test_padding_goes_by_the_header_of_a_series(prepare, tmp_path):
    (path := tmp_path / "series.csv").write_text("0\n0.6\n0.48\n0.64\n")
    assert "may be a header" in prepare(path, "--pad")[0]
    path.write_text(",0\n0,0.6\n1,0.48\n2,0.64\n")
    assert_prepares(prepare(path, "--pad"), [0.6, 0.48, 0.64, 0])


def test_arrays_are_read_but_never_unpickled(prepare, tmp_path):
    np.save(tmp_path / "state.npy", STATE)
    assert_prepares(prepare(tmp_path / "state.npy"), STATE)
    np.save(tmp_path / "objects.npy", np.array([1, None]))
    assert "plain array of numbers" in prepare(tmp_path / "objects.npy")[0]


def test_standard_input_padding_and_a_drawing(prepare, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"1\n2\n3\n")))
    assert_prepares(prepare("-", "--pad", "--draw", tmp_path / "circuit.png"), [1, 2, 3, 0])
    assert (tmp_path / "circuit.png").read_bytes().startswith(b"\x89PNG")


def test_standard_input_may_be_utf_16(prepare, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("3\r\n−4".encode("utf-16"))))
    assert_prepares(prepare("-"), [3, -4])


def test_the_summary_and_the_json_tell_the_truth(prepare):
    _, output, summary = prepare("w:3", "--json")
    facts = json.loads(output)
    circuit = qasm2.loads(facts["qasm"])
    assert (facts["qubits"], facts["cx"], facts["depth"]) == (3, 3, circuit.depth())
    assert "optimal" not in summary
    assert "normalised" not in summary
    assert "1 CNOT (optimal)" in (summary := prepare("1,0,0,1")[2])
    assert "normalised" in summary


def test_the_other_formats_hold_the_same_circuit(prepare):
    python = prepare(STATE, "--format", "python")[1]
    np.testing.assert_allclose(Statevector(read_python([python], 2)).data, STATE, atol=1e-9)
    assert prepare(STATE, "--format", "qasm3")[1].startswith("OPENQASM 3.0;")
    assert "q_1:" in prepare(STATE, "--format", "text")[1]


def test_neither_torch_nor_snakemake_is_imported():
    code = "from ketsmith.cli import app; app(['prepare', 'w:3'], standalone_mode=False); "
    code += "import sys; assert not {'torch', 'snakemake', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
