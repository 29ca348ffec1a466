"""Python that must not be scored: what cannot be known, what is no circuit, and what is too big."""

import random

import numpy as np
import pytest

from ketsmith.evaluation.judge import judge

# Each case follows a finished Bell circuit, so skipping what is not understood would score 1.
BELL = "import random\nqc = QuantumCircuit(2)\nqc.h(0)\nqc.cx(0, 1)\ncoin = random.random() < 0.5\n"
UNKNOWABLE = [
    "qc.rz(random.random(), 0)",
    "qc.x(random.randrange(2))",
    "if coin:\n    pass\nelse:\n    qc.x(0)",
    "coin and qc.x(0)",
    "qc.x(0) if coin else None",
    "0 < random.random() < qc.x(0)",
    "for _ in range(random.randrange(3)):\n    qc.x(0)",
    "[qc.x(0) for _ in range(2) if coin]",
    "while coin:\n    qc.x(0)",
    "for q in [0, 1]:\n    if q:\n        qc.x(0)\n    if coin:\n        break",
    "def f():\n    if coin:\n        return\n    qc.x(0)\nf()",
    "def f():\n    for _ in [1]:\n        if coin: return 1\n    return 0\nif f(): qc.x(0)",
    "flip = False\nif coin:\n    flip = True\nif flip:\n    qc.x(0)",
    "a = b = 0\nwhile coin:\n    if b:\n        qc.x(0)\n    if a:\n        b = 1\n    a = 1",
    "f = print\nif coin:\n    f = qc.x\nf(0)",
    "random.choice([qc.x, qc.z])(0)",
    "[qc.x, qc.z][coin](0)",
    "fs = [print]\nif coin:\n    fs.append(qc.x)\nfs[-1](0)",
    "qs = []\nif coin:\n    qs.append(0)\nfor q in qs:\n    qc.x(q)",
    "qs = [0, 1]\nalias = qs\nrandom.shuffle(qs)\nif alias[0]:\n    qc.x(0)",
    "v = np.zeros(2)\nview = v[:1]\nnp.copyto(view, 1)\nif v[0]:\n    qc.x(0)",
    "v = np.zeros(2)\nnp.cos(v, v)\nif v[0]:\n    qc.x(0)",
    "v = np.zeros(2)\nnp.cos(v, out=v)\nif v[0]:\n    qc.x(0)",
    "rows = [[0], [0]]\nrows[coin][0] = 1\nif rows[0][0]:\n    qc.x(0)",
    "v = np.zeros(2)\nw = v\nw += random.random()\nif v[0]:\n    qc.x(0)",
    "sorted(random.sample(range(2), 2), key=qc.x)",
    "unused = (qc.x(q) for q in [0])",
    "try:\n    Statevector([1, 2, 3])\nexcept Exception:\n    qc.x(0)",
    "qc.data.pop()",
    "qc.data[0] = qc.data[1]",
    "del qc.data[0]",
    "qc.data = []",
    "for step in qc.data:\n    step.operation.params.clear()",
    "qc.clear()",
    "QuantumCircuit.x(qc, 0)",
    "np.pi = 3",
    "qc = qiskit.circuit.random.random_circuit(2, 2)",
    "qc.append(qiskit.circuit.library.PauliEvolutionGate(1), [0])",
    "qiskit.circuit.library.something(qc)",
    "from scipy.optimize import minimize\nminimize(lambda t: qc.rx(t, 0), 0)",
    "getattr(qc, 'x')(0)",
    "exec('qc.x(0)')",
    "(1).__class__",
    "np.__dict__",
    "class Builder:\n    qc.x(0)",
    "from mine import *",
    "qc.ry(Parameter('t'), 0)",
    "...",
]
DELEGATED = [
    "qc.initialize([1, 0, 0, 0])",
    "qc.prepare_state([1, 0, 0, 0])",
    "qc.unitary(np.eye(4), [0, 1])",
    "qc.append(StatePreparation([1, 0, 0, 0]), [0, 1])",
    "qc.append(Initialize([1, 0, 0, 0]), qc.qubits)",
    "qc.compose(UnitaryGate(np.eye(4)).inverse(), inplace=True)",
    "qc.prepare_state([1, 0, 0, 0])\nqc = transpile(qc.decompose(), basis_gates=['u', 'cx'])",
    "sub = QuantumCircuit(2)\nsub.prepare_state([1, 0, 0, 0])\nqc.append(sub.to_gate(), [0, 1])",
]
AMBIGUOUS = [
    "other = QuantumCircuit(2)\nother.x(0)",
    "print(qc)\nprint(qc.inverse())",
    "def other():\n    c = QuantumCircuit(2)\n    c.x(0)\n    return c",
    "def more():\n    qc.x(0)",
    "def whole(t):\n    c = QuantumCircuit(2)\n    c.append(qc, [0, 1])\n    return c",
    "other = qc.inverse()\nbest = qc if coin else other",
]
DOUBLED = "x = {}\nfor _ in range(999):\n    x = {}"
TOO_BIG = [
    *(
        DOUBLED.format(start, step)
        for start, step in [
            ("3", "x * x"),
            ("'ab'", "x + x"),
            ("'ab'", "f'{x}{x}'"),
            ("'aa'", "x.replace('a', x)"),
            ("'ab'", "x.join([x, x, x])"),
            ("[1]", "[*x, *x]"),
            ("[1]", "[x, x]\nprint(x)"),
            ("(1,)", "(x,)\n{x: 1}"),
            ("[1]", "zip(x)"),
            ("np.ones(2)", "np.kron(x, x)"),
            ("np.ones(2)", "np.concatenate([x, x])"),
            ("Parameter('t')", "x + x"),
            ("qc", "x.compose(x)"),
        ]
    ),
    "1 << 10**12",
    "pow(7, 10**12)",
    "round(7, -10**12)",
    "math.factorial(10**9)",
    "int('9' * 4000)",
    "[0] * 10**12",
    "'1'.zfill(10**12)",
    "list(range(10**12))",
    "np.zeros((10**6, 10**6))",
    "np.zeros((10**12, 0)).tolist()",
    "np.eye(10**6)",
    "np.arange(0, 1, 1e-12)",
    "np.linspace(0, 1, 10**12)",
    "np.diag(np.ones(60000))",
    "np.ones(60000)[:, None] * np.ones(60000)",
    "np.ones(60000)[:, None] < np.ones(60000)",
    "np.ones((60000, 1)) @ np.ones((1, 60000))",
    "np.ones((60000, 0)) @ np.ones((0, 60000))",
    "divmod(np.ones((60000, 1)), np.ones(60000))",
    "[np.ones((60000, 1))].index(np.ones(60000))",
    "np.ones((2, 30000))[[0] * 60000]",
    "np.linalg.svd(np.ones((60000, 1)))",
    "np.array([np.ones(60000)] * 60000)",
    "import itertools\nlist(itertools.product(range(99), repeat=99))",
    "qc.repeat(10**12)",
    "QFT(10**9)",
    "XGate().control(10**9)",
    "ClassicalRegister(10**12)",
    "ParameterVector('v', 10**12)",
]


def verdict_on(code):
    return judge([(BELL + code, "python")], 2)[0]


def test_the_start_of_each_case_is_valid():
    assert verdict_on("").fidelity(np.array([1, 0, 0, 1]) / 2**0.5) == pytest.approx(1)


@pytest.mark.parametrize("code", UNKNOWABLE)
def test_what_cannot_be_known_and_could_change_the_circuit_is_refused(code):
    assert verdict_on(code).reason == "not allowed"


@pytest.mark.parametrize("code", DELEGATED)
def test_leaving_the_gates_to_qiskit_is_refused(code):
    assert "leaves it to Qiskit" in verdict_on(code).detail


@pytest.mark.parametrize("code", AMBIGUOUS)
def test_a_program_with_two_answers_has_none(code):
    assert verdict_on(code).reason == "ambiguous"


@pytest.mark.parametrize("code", TOO_BIG)
def test_what_is_too_big_is_refused_before_it_is_made(code):
    verdict = verdict_on(code)
    assert verdict.reason in ("too long", "too wide") or "too " in verdict.detail
    assert verdict.detail != "the program is nested too deeply"  # as a MemoryError is reported


@pytest.mark.parametrize(
    "text", ["f'{1:999999999999}'", "'{0.__class__}'.format(1)", "'%9999999999d' % 1"]
)
def test_a_format_is_no_way_round_the_limits(text):
    assert verdict_on(f"print({text})").reason is None
    assert verdict_on(f"qc.rz(len({text}), 0)").reason == "not allowed"


def test_programs_spliced_at_random_never_crash_the_scorer():
    rng = random.Random(0)
    cases = [*UNKNOWABLE, *DELEGATED, *AMBIGUOUS]
    values = ["qc", "qc.x", "coin", "None", "'a'", "[]", "{}", "np", "np.ones(2)", "HGate()", "-1"]
    texts = []
    for _ in range(1500):
        first, *rest = "\n".join(rng.sample(cases, 2)).split("0")
        texts.append(first + "".join(rng.choice(["0"] * 9 + values) + part for part in rest))
    verdicts = judge([(BELL + text, "python") for text in texts], 2)
    assert all(v.reason or np.linalg.norm(v.state) == pytest.approx(1) for v in verdicts)
