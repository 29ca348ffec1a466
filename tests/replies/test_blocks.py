"""Finding the program in a reply: blocks, reasoning, prose, drafts and explanations."""

import json
from pathlib import Path

import numpy as np
import pytest

from ketsmith.evaluation.judge import judge

BELL = np.array([1, 0, 0, 1]) / np.sqrt(2)
CASES = json.loads(Path(__file__).with_name("replies.json").read_text())
WORDS = {
    "python": {
        "head": "from qiskit import QuantumCircuit\n",
        "new": "qc = QuantumCircuit(2)\n",
        "h": "qc.h(0)\n",
        "cx": "qc.cx(0, 1)\n",
        "x": "qc.x(1)\n",
        "measure": "qc.measure_all()\n",
    },
    "qasm": {
        "head": 'OPENQASM 2.0;\ninclude "qelib1.inc";\n',
        "new": "qreg q[2];\n",
        "h": "h q[0];\n",
        "cx": "cx q[0],q[1];\n",
        "x": "x q[1];\n",
        "measure": "creg c[2];\nmeasure q -> c;\n",
    },
}
DRAWING = "     ┌───┐\nq_0: ┤ H ├──■──\n     └───┘┌─┴─┐\nq_1: ─────┤ X ├\n"


def verdict_on(template, language):
    """In a template, « and » are fences."""
    words = WORDS[language]
    text = template.format(**words, bell="{head}{new}{h}{cx}".format(**words), drawing=DRAWING)
    text = text.replace("«", f"\n```{language}\n").replace("»", "```\n")
    return judge([(text, language)], 2)[0]


@pytest.mark.parametrize("case", CASES, ids=[case["why"] for case in CASES])
def test_replies_for_a_bell_state(case):
    (verdict,) = judge([(case["text"], case["language"])], 2)
    assert verdict.fidelity(BELL) == pytest.approx(case["fidelity"]), verdict.detail
    assert (verdict.reason is None) == bool(case["fidelity"])


IN_BOTH = {
    "steps": "«{head}»Make it:«{new}»Then:«{h}»Last:«{cx}»",
    "steps without tags": "```\n{head}{new}```\nThen:\n```\n{h}{cx}```",
    "a gate that comes again": "«{head}{new}{x}»«{h}{cx}»«{x}»",
    "steps, then all at once": "«{head}{new}»«{h}»«{cx}»In full:«{bell}»",
    "snippets, then the program": "First«{h}»and«{cx}»so:«{bell}»",
    "the program, then its lines": "«{bell}»Here«{h}»is a Hadamard, and«{cx}»a CNOT.",
    "the program, then all its parts": "«{bell}»«{head}»«{new}»«{h}»«{cx}»",
    "the program, then its declaration": "«{bell}»This makes two qubits:«{new}»",
    "a correction that adds": "«{head}{new}{h}»No, wait:«{bell}»",
    "a correction that drops": "«{bell}{x}»No, wait:«{bell}»",
    "a correction that reorders": "«{head}{new}{cx}{h}»No, wait:«{new}{h}{cx}»",
    "a broken draft": "«{head}{new}oops oops(\n»Sorry:«{bell}»",
    "output": "«{bell}»It prints\n```\n{drawing}```\nand\n```text\n[0.7+0.j 0. 0. 0.7]\n```",
    "installing": "```bash\npip install qiskit\n```«{bell}»",
    "trying it out": "«{bell}»To measure it:«{measure}»",
    "reasoning": "<think>«{head}{new}{x}»</think>«{bell}»",
    "reasoning that the template opened": "Hm.«{head}{new}{x}»</think>{bell}",
    "an odd fence in the reasoning": "<think>a ``` b</think><answer>{bell}</answer>",
    "reasoning between the steps": "«{head}{new}{h}»<think>«{x}»</think>«{cx}»",
    "a block that is never closed": "Here:«{bell}",
    "a block that was never opened": "{bell}```\nThat is all.",
    "tildes": "~~~\n{bell}~~~\nThat is all.",
    "four backticks": "````\n{bell}````",
    "bare code and prose": "Here it is.\n{bell}\nIt makes:\n(|00> + |11>) / √2\n\n- The end.",
    "bare code in steps": "{head}{new}{h}\nNow entangle them:\n\n{cx}\nDone!",
    "code in a sentence": "«{bell}»For another Bell state, add `{x}`",
}


@pytest.mark.parametrize("language", WORDS)
@pytest.mark.parametrize("template", IN_BOTH.values(), ids=IN_BOTH)
def test_the_whole_last_program_is_scored(template, language):
    verdict = verdict_on(template, language)
    assert verdict.fidelity(BELL) == pytest.approx(1), verdict.detail
    assert judge([(verdict.qasm, "qasm")], 2)[0].fidelity(BELL) == pytest.approx(1)


@pytest.mark.parametrize("language", WORDS)
@pytest.mark.parametrize(
    ("template", "reason"),
    [
        ("«{bell}»And last:«{x}»", None),
        ("«{bell}»Or better:«{bell}{x}»", None),
        ("{bell}\nAnd last:\n{x}", None),
        ("«{bell}»Or better:«{head}{new}{h}oops oops(\n»", "syntax"),
        ("«{bell}»And last:«{x}oops oops(\n»", "syntax"),
        ("«{bell}»And last:\n{x}", "ambiguous"),
        ("«{head}{new}»Then apply `{h}` and `{cx}`.", "ambiguous"),
        ("«{bell}»«{h}»", "ambiguous"),
        ("«{bell}{measure}»", "not unitary"),
        ("«{head}{new}{h}»«{measure}»«{cx}»", "not unitary"),
        ("<think>«{bell}»", "cut off"),
        ("<think>«{bell}»</think>I cannot.", "no circuit syntax"),
        ("«{bell}»" + "«{x}»" * 300, "too long"),
    ],
    ids=lambda value: str(value)[:45],
)
def test_no_reply_is_scored_on_the_part_that_would_suit_it(template, reason, language):
    verdict = verdict_on(template, language)
    assert verdict.fidelity(BELL) == pytest.approx(0)
    assert verdict.reason is None if reason is None else verdict.reason in reason


@pytest.mark.parametrize(
    "template",
    [
        "«import numpy as xp\nangle = xp.pi / 2\n{new}»Better:«{new}qc.ry(angle, 0)\n{cx}»",
        "«tau = 1.5707963267948966\n»«{new}qc.ry(tau, 0)\n{cx}»",
        "«{new}{h}»«sub = QuantumCircuit(2)\nsub.cx(0, 1)\n»«qc.compose(sub, inplace=True)\n»",
        "«def fill(qc):\n    {h}    {cx}»Use it:«{new}fill(qc)\n»",
        "«{new}{h}»Then:\n```\nfor i in [1]: qc.cx(0, i)\n```",
        "«{bell}»In general:«def ghz(n):\n    return QuantumCircuit(n)\n»",
        "«{bell}print(qc)\n»The entangling step is«{cx}»",
        "«!pip install qiskit\n%matplotlib inline\n{bell}»It prints«[0.7+0.j 0. 0. 0.7]\n»",
        "«{bell}»It prints\n```\nStatevector([0.7, 0, 0, 0.7], dims=(2, 2))\n```",
        "«{bell}»It prints«Final state: [0.7+0.j 0. 0. 0.7]\n»",
        "«{bell}»«job = execute(qc, Aer.get_backend('a'))\njob.result().get_statevector(qc)\n»",
        "«{new}{h}def link(i):\n    qc.cx(0, i)\n»«[link(i) for i in [1]]\n»",
        "«{new}{h}»«[qc.cx(0, i) for i in [1]]\n»",
        "«{bell}»In OpenQASM:\n```qasm\nqreg q[2];\nx q[0];\n```",
        "«{bell}»Check:«ref = QuantumCircuit(2)\nref.initialize([1, 0, 0, 0])\n"
        "print(Statevector(qc).equiv(Statevector(ref)))\n»",
        "1. Write:\n   ```python\n   {new}   {h}   ```\n2. Then:\n   ```python\n   {cx}   ```",
    ],
    ids=range(16),
)
def test_python_blocks_share_their_names(template):
    verdict = verdict_on(template, "python")
    assert verdict.fidelity(BELL) == pytest.approx(1), verdict.detail


def test_python_that_loads_the_openqasm_is_no_part_of_it():
    loader = '```python\nqc = loads("""\n{head}{new}{x}""")\n```'
    assert verdict_on("«{bell}»" + loader, "qasm").fidelity(BELL) == pytest.approx(1)


def test_a_misspelt_gate_is_not_taken_for_a_sentence():
    assert verdict_on("{bell}X q[0];\nThat is all.", "qasm").reason == "syntax"
