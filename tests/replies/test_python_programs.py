"""The reader against Qiskit itself, on programs that these tests write and can therefore run."""

import random

import pytest
from qiskit.quantum_info import Operator, Statevector

from ketsmith.evaluation.judge import judge
from ketsmith.replies.python.reader import read_python

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

HEAD = """import cmath, itertools, math
import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister, transpile
from qiskit.circuit import Parameter, ParameterVector
from qiskit.circuit.library import *
from qiskit.quantum_info import Operator, Statevector, state_fidelity
qc = QuantumCircuit(4)
"""
PROGRAMS = {
    "a tree of rotations from the prompt's vector": """
target = np.array([0.1+0.2j, -0.3, 0.5j, 0.2, 0, 0.4-0.1j, 0.6, 0.1], dtype=complex)
target /= np.linalg.norm(target)
assert np.isclose(np.sum(np.abs(target) ** 2), 1), "not normalised"
n = int(np.log2(len(target)))
for level in range(n):
    for index, half in enumerate(np.abs(target).reshape(2**level, 2, -1)):
        theta = 2 * np.arctan2(np.linalg.norm(half[1]), np.linalg.norm(half[0]))
        controls = list(range(n - level, n))
        zeros = [q for q, bit in zip(controls, f"{index:0{level}b}"[::-1]) if bit == "0"]
        if not controls:
            qc.ry(theta, n - 1)
            continue
        for q in zeros: qc.x(q)
        qc.mcry(theta, controls, n - 1 - level)
        for q in zeros: qc.x(q)
for index, amplitude in enumerate(target):
    if abs(amplitude) > 1e-9 and (index >> 2) & 1:
        bits = format(index, "03b")
        qc.append(PhaseGate(cmath.phase(amplitude)).control(2, ctrl_state=bits[1:]), [0, 1, 2])
""",
    "a Schmidt decomposition": """
u, s, vh = np.linalg.svd(np.array([[0.6, 0.1], [0.3, 0.7]]))
qc.ry(2 * math.atan2(s[1], s[0]), 0)
qc.ry(float((u @ vh).T[0, 1].real) + np.kron([1, 2], np.eye(2)).sum(), 1)
""",
    "registers": """
a, b = QuantumRegister(1, "a"), QuantumRegister(3, name="b")
sub = QuantumCircuit(a, b)
sub.h(b); sub.cx(a, b); sub.cz(b[:2], b[1:]); sub.ry(b.size, b[-1])
qc.compose(sub, inplace=True)
""",
    "functions": """
def layer(circuit, *qubits, scale=0.5, **rest):
    for q in qubits:
        circuit.rx(scale * (q + 1) + rest.get("shift", 0), q)
def chain(n):
    global count
    count += 1
    if n == 0:
        return
    qc.crz(count, n, n - 1)
    chain(n - 1)
count = 0
layer(qc, 0, 1, scale=0.3)
layer(qc, *[2, 3], shift=1)
chain(3)
""",
    "loops and containers": """
angles = {q: 0.1 * q + 0.2 for q in range(4)}
order = sorted(angles, key=lambda q: -angles[q])
first, *rest = order
steps = [("h", first)] + [("ry", q) for q in rest if q in {0, 2}]
for name, q in steps:
    {"h": lambda q: qc.h(q), "ry": lambda q: qc.ry(angles[q], q)}[name](q)
k = 3
while True:
    k -= 1
    if not 0 <= k < 3: break
    qc.cp(math.pi / 2**k, k, k + 1)
values = [1.0, 2.0, 3.0]
for i, value in enumerate(values):
    if i < 2: values[i + 1] -= value
    qc.rz(value, i)
for i, j in itertools.combinations(range(3), 2):
    qc.rzz(max(i, j) + sum(x * x for x in values), i, j)
else:
    qc.t(bin(5)[2:].zfill(4).count("1"))
pairs = zip([0, 1], [2, 3])
for _ in range(2):
    for i, j in pairs: qc.cx(i, j)
""",
    "parts": """
part = QuantumCircuit(2, name="part", global_phase=0.4)
part.h(0); part.iswap(0, 1); part.rz(0.3, 1); part.global_phase += 0.2
qc.h(range(4))
qc.append(part.to_gate().control(1), [3, 0, 1])
qc.append(part.inverse().to_instruction(), [2, 1])
qc = qc.compose(part.repeat(2), [1, 3], front=True).compose(part.tensor(part.reverse_bits()))
qc &= part.control(2, ctrl_state=1)
qc.append(QFTGate(3).inverse(), range(3))
qc.compose(QFT(3, inverse=True, do_swaps=False), [3, 1, 0], inplace=True)
qc.pauli("XYZ", [0, 1, 2])
""",
    "controls on zero": """
qc.append(CXGate(ctrl_state=0), [0, 1])
qc.append(CCXGate(None, "01"), [2, 0, 1])
qc.append(CRYGate(theta=0.3, ctrl_state=0), [3, 2])
qc.append(MCXGate(3, ctrl_state="011"), [3, 2, 0, 1])
qc.append(MCPhaseGate(0.4, 2, ctrl_state=1), [3, 2, 0])
qc.cx(0, 1, None, 0)
qc.mcx([0, 2, 3], 1, ctrl_state=4)
""",
    "a result that is thrown away": """
qc.h(0)
qc.inverse()
qc.compose(XGate(), [1])
""",
    "parameters": """
t, v = Parameter("t"), ParameterVector("v", 11)
qc.ry(2 * t - np.pi / 3, 0)
for i in range(11):
    qc.rx(v[i] / 2 + np.float64(0.5) * t, i % 4)
    qc.cx(i % 4, (i + 1) % 4)
qc = qc.assign_parameters({t: 0.7}).assign_parameters(np.linspace(0, 1, 11))
""",
    "checks": """
target = np.zeros(16, dtype=complex); target[[0, 3]] = 2**-0.5
qc.h(0); qc.cx(0, 1)
state = Statevector.from_instruction(qc)
def close(a, b):
    for x, y in zip(a, b):
        if abs(x - y) > 1e-3:
            return False
    return True
if not close(state.data, target) or state_fidelity(state, target) < 0.99:
    raise ValueError("wrong")
total, rows = 0, []
for index, amplitude in enumerate(state.data):
    total += abs(amplitude) ** 2
    rows.append(f"|{index:04b}>: {amplitude:.3f}")
print("\\n".join(rows), "ok" if np.allclose(total, 1) else "no", "=" * 40, "%.2f" % total)
print(sorted(state.probabilities_dict().items(), key=lambda kv: kv[1]), "{:.2f}".format(total))
print([step.operation.name for step in qc.data], len(qc.data), qc.depth(), dict(qc.count_ops()))
try:
    print(qc.draw("text"))
except Exception as error:
    print(error)
from qiskit_aer import AerSimulator
measured = qc.copy()
measured.measure_all()
counts = AerSimulator().run(transpile(measured, AerSimulator()), shots=8).result().get_counts()
print(max(counts, key=counts.get), sum(counts.values()), Operator(qc).compose(Operator(qc)).dim)
""",
    "measurements that are taken off again": """
qc.h(0); qc.measure_all(); qc.remove_final_measurements()
""",
}


def assert_read_as_qiskit_runs_it(program):
    names = {"print": lambda *_: None}
    exec(program, names)
    assert Operator(read_python([program], 4)) == Operator(names["qc"]), program
    return Statevector(names["qc"]).data


@pytest.mark.parametrize("body", PROGRAMS.values(), ids=PROGRAMS)
def test_a_program_is_read_as_qiskit_runs_it(body):
    state = assert_read_as_qiskit_runs_it(HEAD + body)
    (verdict,) = judge([(HEAD + body, "python")], 4)
    assert verdict.fidelity(state) == pytest.approx(1)
    assert judge([(verdict.qasm, "qasm")], 4)[0].fidelity(state) == pytest.approx(1)


# Each gate with its numbers of angles and of qubits.
METHODS = {
    (0, 1): "h x y z s sdg t tdg sx sxdg id",
    (1, 1): "rx ry rz p",
    (2, 1): "r",
    (3, 1): "u",
    (0, 2): "cx cy cz ch cs csdg csx swap iswap dcx ecr",
    (1, 2): "crx cry crz cp rxx ryy rzz rzx",
    (4, 2): "cu",
    (0, 3): "ccx ccz cswap rccx",
    (0, 4): "rcccx",
}
CLASSES = {
    (0, 1): "HGate XGate YGate ZGate SGate TdgGate SXGate IGate",
    (1, 1): "RXGate RYGate RZGate PhaseGate U1Gate",
    (2, 1): "U2Gate RGate",
    (3, 1): "UGate U3Gate",
    (0, 2): "CXGate CSXGate SwapGate iSwapGate ECRGate",
    (1, 2): "CRYGate RZZGate CU1Gate",
    (2, 2): "XXPlusYYGate",
    (4, 2): "CUGate",
    (0, 3): "CCXGate",
}


def random_angle(rng, depth=2):
    if not depth:
        return rng.choice(["np.pi", "i", "xs[i % 3]", "v[-1]", "len(xs)", f"{rng.random():.2f}"])
    form = rng.choice(
        [
            *("{} + {}", "{} * {}", "-({}) / 3", "({}) % 2", "abs({}) ** 0.5", "min({}, {})"),
            *("np.arctan2({}, {})", "math.cos({})", "np.angle(np.exp(1j * ({})))", "round({}, 1)"),
            *("({} if i & 1 else {})", "np.linalg.norm(v * ({}))", "sum(x * ({}) for x in xs)"),
        ]
    )
    return form.format(random_angle(rng, depth - 1), random_angle(rng, depth - 1))


def random_gate(rng):
    table = rng.choice([METHODS, METHODS, CLASSES])
    (count, width), names = rng.choice(list(table.items()))
    name, angles = rng.choice(names.split()), [random_angle(rng) for _ in range(count)]
    qubits = [f"({qubit} + i) % 4" for qubit in rng.sample(range(4), 4)]
    if table is METHODS:
        state = ["ctrl_state=0"] if name.startswith("c") and rng.random() < 0.3 else []
        return f"qc.{name}({', '.join(angles + qubits[:width] + state)})"
    if name.startswith("C") and rng.random() < 0.5:
        angles.append("ctrl_state=0")
    gate = f"{name}({', '.join(angles)}){rng.choice(['', '.inverse()'])}"
    if controls := rng.randrange(min(3, 5 - width)):
        gate += f".control({controls}, ctrl_state={rng.randrange(2**controls)}, annotated=False)"
    return f"qc.append({gate}, [{', '.join(qubits[: width + controls])}])"


def random_lines(rng, depth):
    lines = []
    for _ in range(rng.randint(1, 3)):
        match rng.randrange(8 if depth else 4):
            case 0:
                lines.append(f"{rng.choice(['xs', 'v'])}[i % 3] += math.sin({random_angle(rng)})")
            case 1:
                lines.append(f"qc.mc{rng.choice(['rx', 'ry', 'rz', 'p'])}(v[0], [3, 0, 1], 2)")
            case 2 | 3:
                lines.append(random_gate(rng))
            case kind:
                opening = {
                    4: "for i in range(i, i + 2):",
                    5: f"if {random_angle(rng)} > 1 or i == 2:",
                    6: "for i, _ in enumerate(reversed(xs[1:]), start=1):",
                    7: f"def step{depth}(i=i):",
                }[kind]
                lines += [opening, *(f"    {line}" for line in random_lines(rng, depth - 1))]
                if kind in (4, 6):
                    lines += ["    if i == 1: " + rng.choice(["break", "continue"]), "    qc.t(0)"]
                if kind == 7:
                    lines.append(f"step{depth}()")
    return lines


@pytest.mark.parametrize("seed", range(60))
def test_a_random_program_is_read_as_qiskit_runs_it(seed):
    rng = random.Random(seed)
    start = "i, xs, v = 1, [0.3, 1.1, -2], np.array([0.5, -0.2, 0.9])\nqc.h(range(4))\n"
    program = HEAD + start + "\n".join(random_lines(rng, 2) + random_lines(rng, 1))
    state = assert_read_as_qiskit_runs_it(program)
    (verdict,) = judge([(program, "python")], 4)
    assert verdict.fidelity(state) == pytest.approx(1)
    assert judge([(verdict.qasm, "qasm")], 4)[0].fidelity(state) == pytest.approx(1)
