"""The report's terms. Each is explained once, after the passage that first uses it."""

import re
from typing import NamedTuple


class Term(NamedTuple):
    name: str
    pattern: str
    meaning: str


TERMS = [
    Term(
        "Validation targets",
        r"validation target",
        "States that random circuits make, held out from the training data.",
    ),
    Term(
        "Haar-random targets",
        r"Haar-random",
        "States drawn uniformly from all states. They are harder, as few have a short circuit.",
    ),
    Term(
        "Product state",
        r"product state",
        "A state without entanglement, which needs no CNOT. The best product state is the one "
        "closest to the target: what a generator could reach without entangling at all.",
    ),
    Term(
        "Thesis recipe",
        r"thesis recipe|thesis's (model and )?recipe",
        "The thesis's way to fine-tune: a state's amplitudes are the question, and the random "
        "circuit that made the state is the answer.",
    ),
    Term(
        "Oracle recipe",
        r"oracle recipe|oracle's circuits",
        "Ours, after an idea that the thesis leaves as future work. An oracle gives every state "
        "one canonical circuit, by Möttönen's construction, and the model learns to write that. It "
        "has a compact prompt and tokens of its own.",
    ),
    Term(
        "Fidelity recipe",
        r"fidelity recipe",
        "Ours. The model reads each qubit's Bloch vector and each pair's covariances, which does "
        "much of the arithmetic for it, and writes a circuit with fewer CNOTs than qubits. A "
        "formula shows it where they go and, at first, rough angles. It then learns the angles "
        "from the fidelity that they give. Only its training uses a simulator.",
    ),
    Term(
        "Tree formula",
        r"tree formula",
        "The teacher of the fidelity recipe. It computes a circuit from the numbers in the model's "
        "prompt, with no training and no simulator.",
    ),
    Term(
        "Stepwise network",
        r"stepwise",
        "A small trained network, and no language model. It picks one gate at a time, and a "
        "simulator shows it what each gate would leave to do.",
    ),
    Term(
        "Beam search",
        r"(?<!Greedy and )beam search",
        "A search without training, with the same gates and length. It simulates every next gate, "
        "and keeps the circuits that come closest.",
    ),
    Term(
        "CNOT price",
        r"CNOT price",
        "The fidelity that a generator will give up to save one CNOT.",
    ),
    Term(
        "Nearest training state",
        r"nearest training state",
        "A look-up that returns the circuit of the closest state in the training data.",
    ),
    Term(
        "Best prefix",
        r"best prefix",
        "A circuit cut off after the gate at which it comes closest to the target.",
    ),
    Term(
        "Chance",
        r"above chance",
        "The average fidelity of circuits that ignore the target, which is 1/2ⁿ on n qubits.",
    ),
    Term(
        "Control",
        r"\bcontrols?\b",
        "A run with one part of a recipe taken back, to show what that part is worth.",
    ),
    Term(
        "Expressibility",
        r"expressibility",
        "How evenly a dataset's states cover all states; lower is better. It is the KL divergence "
        "of a histogram of their fidelities from that of uniformly random states, so it depends "
        "on the histogram's bins.",
    ),
    Term(
        "Gate sets",
        r"Fürrutter|Selig|discarded gate set",
        "Fürrutter et al. (2024) and Selig et al. (2023) also learn from random circuits, and the "
        "thesis compares their gates with its own, and with a first choice that it discarded.",
    ),
    Term(
        "LoRA",
        r"LoRA",
        "Fine-tuning that freezes a model, and adds to each layer a trained matrix of low rank.",
    ),
    Term(
        "OpenQASM",
        r"OpenQASM",
        "A text format for circuits. A model writes either that or Python with Qiskit.",
    ),
    Term(
        "Top-p and top-k",
        r"top-[pk]",
        "Ways to draw the next token: from the likeliest that make up a probability p, or from the "
        "k likeliest.",
    ),
    Term(
        "ketsmith prepare",
        r"ketsmith prepare",
        "ketsmith's command that finds a short circuit for a given state by numerical search.",
    ),
    Term(
        "The lecture",
        r"the lecture",
        "Paolo Stornati's Introduction to Quantum Machine Learning (2023). ketsmith implements its "
        "algorithms, several of which begin by preparing a state.",
    ),
    Term(
        "VQE",
        r"VQE",
        "The variational quantum eigensolver, which tunes a circuit's angles to lower an energy.",
    ),
    Term(
        "HHL",
        r"HHL",
        "Harrow, Hassidim and Lloyd's algorithm for linear systems. Its clock is the register that "
        "holds the eigenvalues.",
    ),
    Term("SVM", r"SVM", "A support vector machine, which classifies points by a kernel."),
]


class Glossary:
    """Reads a page from top to bottom."""

    def __init__(self) -> None:
        self.unexplained = list(TERMS)

    def new_in(self, *texts: str) -> list[Term]:
        text = " ".join(texts)
        found = {term: re.search(term.pattern, text, re.IGNORECASE) for term in self.unexplained}
        places = {term: match.start() for term, match in found.items() if match}
        self.unexplained = [term for term in self.unexplained if term not in places]
        return sorted(places, key=places.__getitem__)
