import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support.families import FURRUTTER, thesis_family

from ketsmith.data.pool import draw_pool
from ketsmith.data.target_file import Target
from ketsmith.evaluation.judge import judge
from ketsmith.evaluation.score_run import Rules, score_batch
from ketsmith.evaluation.statistics import summarise
from ketsmith.parquet import states_of
from ketsmith.tasks.state import GOAL

BELL = np.array([1, 0, 0, 1]) / np.sqrt(2)
HEAD = 'OPENQASM 2.0;\ninclude "qelib1.inc";\n'
QASM = HEAD + "qreg q[2];\n"
PYTHON = "from qiskit import QuantumCircuit\nqc = QuantumCircuit(2)\n"

BELL_QASM = [
    QASM + "h q[0];\ncx q[0],q[1];",
    f"Sure! Here is OPENQASM 2.0:\n```qasm\n{QASM}h q[0]; cx q[0], q[1];\n```\nDone.",
    f"Install it:\n```\npip install qiskit\n```\n```openqasm 2.0\n{QASM}h q[0];cx q[0],q[1];```",
    f"Here you are:\n{QASM}creg c[2]; // measure later\nh q[0];\nbarrier q;\ncx q[0],q[1];".replace(
        "\n", "\r\n"
    ),
    HEAD + "qreg a[1]; qreg b[1]; u2(0,pi) a; cx a,b;",
    QASM + "gate bell(t) a,b { ry(t/2) a; cx a,b; } bell(pi) q[1],q[0];",
    QASM + "h q[1]; swap q[0],q[1]; cx q[0],q[1];",
    QASM + "gate swap a,b { cx a,b; } h q[0]; swap q[0],q[1];",
]
BELL_PYTHON = [
    PYTHON + "qc.h(0)\nqc.cx(0, 1)",
    f"Here it is:\n```python\n{PYTHON}qc.h(0)\nqc.cnot(0, 1)\nprint(qc.draw())\n```",
    "import numpy as np\nimport qiskit\nc = qiskit.QuantumCircuit(2, 2)\n"
    "c.ry(np.pi / 2, 0)\nc.cx(0, 1)",
    "from math import pi as P\nb = QuantumCircuit(2)\nb.ry(theta=P/2, qubit=1)\n"
    "b.cx(target_qubit=0, control_qubit=1)",
    "import math\nr = QuantumRegister(2, 'r')\nqc = QuantumCircuit(r, ClassicalRegister(2))\n"
    "t = 2 * math.acos(1 / math.sqrt(2))\nqc.ry(t, r[0])\nqc.cx(r[0], r[1])",
    PYTHON + "qc.h([0, 1])\nqc.barrier()\nfor a, b in [(0, 1)]:\n    qc.cz(a, b)\nqc.h(-1)",
    "def bell(n=2):\n    '''Doc.'''\n    qc = QuantumCircuit(n)\n    qc.h(0)\n"
    "    for i in range(n - 1):\n        qc.cx(i, i + 1)\n    return qc\n\n"
    "if __name__ == '__main__':\n    circuit = bell()\n    print(f'{circuit}')",
    PYTHON + "from qiskit.quantum_info import Statevector\nqc.h(0)\nqc.cx(0, 1)\n"
    "state = Statevector.from_instruction(qc)\nprint(state.data)",
]
DOUBLING = "gate g0 a {}" + "".join(f"gate g{i + 1} a {{g{i} a; g{i} a;}}" for i in range(40))
INVALID = [
    ("qasm", "", "no circuit"),
    ("qasm", "I cannot do that.", "no circuit"),
    ("qasm", QASM + "h q[0]", "syntax"),
    ("qasm", QASM + "h q[2];", "syntax"),
    ("qasm", QASM + "cx q[0],q[0];", "syntax"),
    ("qasm", QASM + "rx(1/0) q[0];", "syntax"),
    ("qasm", QASM + "gate g(t) a { rx(1/t) a; } g(0) q[0];", "syntax"),
    ("qasm", QASM + "rx(1e999) q[0];", "not unitary"),
    ("qasm", QASM + "creg c[2]; measure q -> c;", "not unitary"),
    ("qasm", QASM + "reset q[0];", "not unitary"),
    ("qasm", QASM + "opaque g a; g q[0];", "not unitary"),
    ("qasm", HEAD + "qreg q[3];", "too wide"),
    ("qasm", HEAD + "qreg q[99999999999999999999999];", "too wide"),
    ("qasm", QASM + "creg c[999999];", "too wide"),
    ("qasm", HEAD + "qreg q[1];", "too narrow"),
    ("qasm", QASM + "h q[0];" * 6000, "too long"),
    ("qasm", QASM + DOUBLING + "g40 q[0];", "too long"),
    ("qasm", QASM + f"rx({'(' * 9000}1{')' * 9000}) q[0];", "too long"),
    ("qasm", QASM + f"rx({'-' * 30000}1) q[0];", "too long"),
    ("qasm", "x" * 200_000, "too long"),
    ("python", "print('hello')", "no circuit"),
    ("python", PYTHON + "qc.h(0", "syntax"),
    ("python", PYTHON + "qc.h(2)", "syntax"),
    ("python", PYTHON + "qc.rx(1, 0, 1)", "syntax"),
    ("python", PYTHON + "qc.append(HGate(1), [0])", "syntax"),
    ("python", "qc = QuantumCircuit(1)\nqc.cx(0, 1)", "too narrow"),
    ("python", PYTHON + "qc.h('\0')", "syntax"),
    ("python", PYTHON + "qc.rx(9**9**9, 0)", "syntax"),
    ("python", PYTHON + "qc.rx(1e999, 0)", "not allowed"),
    ("python", PYTHON + "qc.rx(1j, 0)", "syntax"),
    ("python", PYTHON + "qc.measure_all()", "not unitary"),
    ("python", PYTHON + "qc.initialize([1, 0, 0, 0])", "not unitary"),
    ("python", PYTHON + "qc.prepare_state([1, 0, 0, 0])", "not allowed"),
    ("python", PYTHON + "qc = transpile(qc)\nqc.x(1)", "not allowed"),
    ("python", PYTHON + "import os", "not allowed"),
    ("python", PYTHON + "qc.__class__", "not allowed"),
    ("python", PYTHON + "while True:\n    pass", "too long"),
    ("python", PYTHON + "x = 'a' * 10**9", "too long"),
    ("python", "qc = QuantumCircuit(10**9)", "too wide"),
    ("python", PYTHON + "for i in range(10**9):\n    qc.h(0)", "too long"),
    ("python", PYTHON + "for i in range(999):\n  for j in range(999):\n    pass", "too long"),
    ("python", PYTHON + "def f():\n    f()\nf()", "too long"),
]


@pytest.mark.parametrize(
    "sample", [(t, "qasm") for t in BELL_QASM] + [(t, "python") for t in BELL_PYTHON]
)
def test_ordinary_ways_to_write_a_circuit_are_read(sample):
    (verdict,) = judge([sample], 2)
    assert verdict.fidelity(BELL) == pytest.approx(1), verdict.detail
    assert judge([(verdict.qasm, "qasm")], 2)[0].fidelity(BELL) == pytest.approx(1)


@pytest.mark.parametrize(("language", "text", "reason"), INVALID, ids=range(len(INVALID)))
def test_an_invalid_sample_scores_zero_and_keeps_its_reason(language, text, reason):
    (verdict,) = judge([(text, language)], 2)
    assert (verdict.reason, verdict.qasm, verdict.fidelity(BELL)) == (reason, None, 0)


def test_no_sample_touches_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "more.inc").write_text("gate bell a,b { h a; cx a,b; }")
    samples = [
        (QASM + 'include "more.inc"; bell q[0],q[1];', "qasm"),
        (QASM + f'include // "qelib1.inc"\n"{tmp_path}/more.inc"; bell q[0],q[1];', "qasm"),
        (PYTHON + "open('made', 'w')", "python"),
    ]
    assert [verdict.reason for verdict in judge(samples, 2)] == ["not allowed"] * 3
    for call in ("qc.draw(filename='made')", "np.save('made', 1)", "plt.savefig('made')"):
        assert judge([(PYTHON + call, "python")], 2)[0].reason is None
    assert [path.name for path in tmp_path.iterdir()] == ["more.inc"]


@pytest.mark.parametrize("language", ["qasm", "python"])
@pytest.mark.parametrize("family", [thesis_family(3), FURRUTTER])
def test_every_record_scores_one_against_its_own_state(family, language):
    pool = draw_pool(family, GOAL, 550, seed=0)
    verdicts = judge([(text, language) for text in pool[language].to_pylist()], 3)
    assert [v.fidelity(s) for v, s in zip(verdicts, states_of(pool), strict=True)] == pytest.approx(
        [1] * 550
    )


@pytest.mark.parametrize(("language", "texts"), [("qasm", BELL_QASM), ("python", BELL_PYTHON)])
def test_mangled_samples_never_crash_the_scorer(language, texts):
    rng, samples = random.Random(0), []
    pieces = [word for text in texts for word in text.replace("(", " ( ").split(" ")]
    for _ in range(3000):
        text = rng.choice(texts)
        cut = rng.randrange(len(text))
        samples.append(
            (text[:cut] + rng.choice(["", *pieces]) + text[cut + rng.randrange(4) :], language)
        )
    verdicts = judge(samples, 2)
    assert all(v.reason or np.linalg.norm(v.state) == pytest.approx(1) for v in verdicts)
    assert 100 < sum(v.reason is None for v in verdicts) < 2900


def test_cnots_are_counted_after_decomposition_and_idle_qubits_stay():
    texts = [
        HEAD + "qreg q[3]; " + body for body in ("ccx q[0],q[1],q[2]; swap q[0],q[1];", "x q[1];")
    ]
    many, idle = judge([(text, "qasm") for text in texts], 3)
    assert (many.cx, many.gates) == (6 + 3, 2)
    np.testing.assert_allclose(idle.state, np.eye(8)[2])


def test_a_cut_off_sample_scores_zero_and_forbidden_gates_are_flagged():
    samples = pa.table(
        {
            "target_id": [0, 0, 1],
            "text": [BELL_QASM[0]] * 3,
            "language": ["qasm"] * 3,
            "cut_off": [False, True, False],
        }
    )
    targets = [Target(0, BELL, BELL, BELL, ["h", "cx"]), Target(1, BELL, BELL, BELL, ["h"])]
    scores = score_batch(samples, targets, GOAL, Rules(["h", "cx"], 2)).to_pydict()
    assert scores["fidelity"] == pytest.approx([1, 0, 1])
    assert scores["reason"] == [None, "cut off", None]
    assert scores["within_rules"] == [True, None, False]
    assert scores["only_allowed_gates"] == [True, True, False]


def test_statistics_equal_numpys_on_the_cube_of_scores():
    cube = np.random.default_rng(0).random((7, 3, 5))  # target, repeat, sample
    index = pd.MultiIndex.from_product(
        map(range, cube.shape), names=["target_id", "repeat", "sample"]
    )
    scores = pd.DataFrame({"fidelity": cube.ravel()}, index).reset_index()
    scores = scores.assign(within_rules=True, seen=False, prefix_fidelity=1, other_fidelity=0)
    scores = scores.assign(broken_rules="", same_phase=scores["sample"] == 0)
    scores["exact_fidelity"] = 1.0 * (scores["fidelity"] > 0.8)
    scores["two_qubit_depth"] = 2 * scores["sample"]
    row = summarise(
        scores.assign(valid=True, cx=scores["sample"], gates=1, seconds=2, simulator_calls=0)
    )
    best = cube.max(axis=2)
    assert row["max_fidelity"] == pytest.approx(best.mean())
    assert row["avg_fidelity"] == pytest.approx(cube.mean())
    assert row["exact"] == pytest.approx((best > 0.8).mean())
    assert row["exact_with_phase"] == pytest.approx((cube[:, :, 0] > 0.8).mean())
    assert row["max_fidelity_sd_repeats"] == pytest.approx(best.mean(axis=0).std(ddof=1))
    assert row["max_fidelity_sd_targets"] == pytest.approx(best.var(axis=0, ddof=1).mean() ** 0.5)
    assert row["best_cx"] == pytest.approx(cube.argmax(axis=2).mean())
    assert row["best_two_qubit_depth"] == pytest.approx(2 * row["best_cx"])
    assert (row["targets"], row["repeats"], row["samples"], row["seconds"]) == (7, 3, 5, 10)
