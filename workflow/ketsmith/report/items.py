"""Every figure and table, in the order of the report. Each has a module named after its slug."""

from typing import NamedTuple


class Item(NamedTuple):
    kind: str
    number: str  # as in the thesis; empty for what the thesis does not number
    slug: str
    needs: tuple[str, ...]  # experiments, or need_ methods of the report's planner
    title: str
    caption: str

    @property
    def name(self) -> str:
        return f"{self.number}-{self.slug}" if self.number else self.slug

    @property
    def rule(self) -> str:
        verb = "draw" if self.kind == "figure" else "tabulate"
        return f"{verb}_{self.slug.replace('-', '_')}"


def _figure(number: str, slug: str, needs: str, title: str, caption: str) -> Item:
    return Item("figure", number, slug, tuple(needs.split()), title, caption)


def _table(number: str, slug: str, needs: str, title: str, caption: str) -> Item:
    return Item("table", number, slug, tuple(needs.split()), title, caption)


ITEMS = (
    _figure("", "at-a-glance", "comparison", "At a glance",
        "The fidelity of the best circuit that each generator finds for a target."),
    _figure("2.1", "bloch-sphere", "record", "A qubit on the Bloch sphere",
        "Qubit 0 of one dataset record, after each gate of its circuit. Entanglement with other "
        "qubits pulls the vector inside the sphere."),
    _figure("2.2", "attention", "anatomy", "Masked attention",
        "Attention weights of the fine-tuned model on one prompt. A token attends only to itself "
        "and to those before it."),
    _figure("2.3", "architecture", "anatomy", "The model and its LoRA layers",
        "The layers of the fine-tuned model, with the shapes of their weights."),
    _figure("2.4", "dataset-pipeline", "record", "How a record is made",
        "One record of the dataset, from the random draw to the prompt."),
    _figure("2.5", "expressibility", "expressibility", "Expressibility",
        "Above: the distribution of each dataset's overlap with the all-zero state, against that "
        "of Haar-random states. Below: the KL divergence between the two, by the number of bins. "
        "Lower is more expressive."),
    _figure("2.6", "prompt-testing", "prompts replies", "Prompt testing",
        "The base model's replies to easy states before training, and the share of valid circuits "
        "after training on a terse prompt and on the full one."),
    _figure("2.7", "training-samples", "record", "A training sample in each language",
        "The same record as the model sees it, before the chat template is applied."),
    _figure("3.1", "evaluation-pipeline", "example", "How a sample is scored",
        "The first target, from its prompt to the fidelity of the model's best circuit."),
    _figure("3.2", "token-lengths", "lengths", "Token lengths",
        "The length of a whole training sample: prompt, answer and chat template."),
    _table("3.1", "base-models", "base_models", "Base models",
        "Best and average fidelity of each base model after fine-tuning."),
    _figure("3.3", "best-of-samples", "samples", "Fidelity against the number of samples",
        "Best and average fidelity as more circuits are drawn for each target."),
    _table("3.2", "number-of-samples", "samples", "Number of samples",
        "Best and average fidelity as more circuits are drawn for each target."),
    _table("3.3", "lora-rank", "ranks", "LoRA rank", "Best and average fidelity by LoRA's rank."),
    _table("3.4", "against-random", "scaling", "Against random circuits, on 2 qubits",
        "The fine-tuned model beside random circuits that ignore the target."),
    _table("3.5", "more-qubits", "scaling", "Against random circuits, on more qubits",
        "The fine-tuned model beside random circuits that ignore the target."),
    _figure("3.4", "dataset-size", "sizes", "Fidelity against dataset size",
        "Best fidelity of models trained on nested datasets and scored on the same targets."),
    _table("3.6", "training-time", "scaling_models", "Training time",
        "Wall-clock time of the training steps and evaluations, summed over resumes."),
    _table("3.7", "gate-sets", "all_expressibility", "Expressibility of gate sets",
        "KL divergence from Haar-random states, averaged over qubit counts. Lower is more "
        "expressive."),
    _table("", "tokenization", "tokens", "One token for each gate (section 2.3.2)",
        "The base tokenizer against one new, trained token for each gate line."),
    _table("", "decoding", "decoding", "Decoding (sections 2.4.2 and 3.1.2)",
        "Ways to choose the next token. Greedy and beam search give one circuit for a target."),
    _table("", "gate-constraints", "gate_constraints", "Gate-constrained prompts (section 3.4)",
        "The share of targets for which a sample prepares the exact state with the allowed gates."),
    _table("", "generators", "comparison", "Generators and what their circuits cost",
        "Every compared generator on every target set."),
    _table("", "paired-differences", "comparison", "Paired differences",
        "Best fidelity less that of another generator, on the same targets."),
    _table("", "named-states", "comparison", "Named states",
        "The best fidelity for each of the well-known entangled states."),
    _figure("", "difficulty", "comparison training_states", "What makes a target hard",
        "Best fidelity against a target's entanglement, against its distance from the training "
        "set, and against the most CNOTs that a circuit may have."),
    _figure("", "simulator-calls", "comparison", "Fidelity against simulator calls",
        "Best fidelity as more samples are drawn, by the states that had to be simulated."),
    _table("", "prompt-reading", "comparison", "Does a model read its prompt?",
        "Each model's circuits scored against the target that they were made for, and against "
        "another."),
    _table("", "oracle-controls", "controls", "Seeds and controls of the oracle recipe",
        "The oracle recipe, and the same with one of its parts taken back."),
    _table("", "leak", "leak", "Leaked targets",
        "If states are unique only literally, some targets are training states up to a global "
        "phase."),
    _table("", "prepare-against-qiskit", "synthesis", "ketsmith prepare against Qiskit",
        "Exact preparation by ketsmith prepare and by Qiskit's StatePreparation."),
    _figure("", "cnots-against-fidelity", "synthesis", "CNOTs against fidelity",
        "The CNOTs that ketsmith prepare needs for the fidelity that it is asked for."),
    _table("", "layout-proposals", "layouts", "Does the stepwise generator help the search?",
        "The fewest CNOTs of an exact circuit found in equal time, from layouts that the stepwise "
        "generator proposes and from random ones."),
    _table("", "applications", "applications", "The lecture's algorithms",
        "How closely each algorithm meets an independent answer."),
    _figure("", "shot-noise", "parameter-shift", "The parameter-shift rule",
        "The gradient's error when expectation values come from a finite number of shots."),
    _figure("", "vqe-energy", "vqe", "VQE on the Heisenberg chain",
        "The energy of four sites as the angles are optimised."),
    _table("", "warm-start", "warm-start", "Warm starts of VQE",
        "What it saves to begin from a prepared approximation of the ground state."),
    _figure("", "barren-plateaus", "barren-plateaus", "Barren plateaus",
        "The variance of one derivative over random layered circuits."),
    _figure("", "reuploading-regions", "reuploading", "Data re-uploading",
        "Decision regions on the circle and on three rings. Without entanglers, a second qubit "
        "cannot reach the one that is read."),
    _figure("", "kernel-regions", "kernel-svm", "Quantum kernels",
        "Decision regions of an SVM with a fidelity kernel."),
    _figure("", "hhl-clock", "hhl-svm", "HHL against its clock",
        "The accuracy, success probability and size of the HHL circuit."),
    _table("", "classifiers", "classifiers", "Quantum and classical classifiers",
        "Accuracy on held-out points. All classifiers of a problem have the same splits."),
    _figure("", "loss-curves", "all_models", "Loss curves",
        "Training and validation loss of every fine-tuned model. The dot is the checkpoint kept."),
    _table("", "all-runs", "all", "All runs", "Every run of the study on each of its target sets."),
)  # fmt: skip
