"""Every setting of a study. Defaults are the thesis's, and config/README.md is made from here."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, create_model, model_validator

from ketsmith.config_values import (
    Angle,
    ByQubits,
    Count,
    Coupling,
    GateName,
    Name,
    Number,
    Positive,
    Price,
    Qubits,
    Section,
    Selector,
    Several,
    Size,
    Whole,
    Word,
    among,
)
from ketsmith.generators.registry import GENERATORS, Generator, generator_named


def default(value: Any) -> Any:
    """A default as it would be written in a config file; validation gives it its type."""
    return Field(default=value)


class Circuits(Section):
    """A family of random circuits, and the datasets that are cut from it."""

    gates: Annotated[Several[GateName], Field(min_length=1)] = default(
        ["rx", "ry", "rz", "h", "cx", "t", "s"]
    )
    """The gate set."""
    angles: Several[Angle] = default(["pi/5", "pi/4", "pi/3", "pi/2", "pi", "2*pi"])
    """The angles of its rotations."""
    qubits: Annotated[Several[Qubits], Field(min_length=1)] = default([2, 3, 4])
    """One pool is drawn for each of these."""
    lengths: tuple[Count, Annotated[Count, Field(le=100)]] = default([1, 10])
    """The fewest and the most gates in a circuit."""
    lengths_per_qubit: bool = True
    """Whether `lengths` count gates for each qubit."""
    hadamard_layer: bool = True
    """Whether circuits open with H on every qubit."""
    gate_subsets: bool = False
    """Whether each circuit uses a random subset of the gates, which its prompt names."""
    coupling: Coupling = None
    """The pairs that a gate may join: `line`, `ring` or such as `0-1,1-2`. By default all."""
    unique: Annotated[Literal["up-to-phase", "literally"], Word] = "up-to-phase"
    """When two states count as the same."""
    pool: Count = default("100k")
    """The most circuits that are drawn for each qubit count."""
    sizes: Several[Size] = default(["all"])
    """The datasets that the `datasets` target makes. `all` is the whole pool."""


class Pretrained(Section):
    """A pretrained causal language model."""

    source: str
    """Its name on Hugging Face, or a folder, written with a leading `/`, `./` or `~`."""
    revision: str = "main"
    """A branch, tag or commit. The commit that was fetched is recorded."""
    published_as: str | None = None
    """Its row in the thesis's Table 3.1."""


class Run(Section):
    """What a run is, unless an experiment says otherwise."""

    generator: Annotated[str, among(GENERATORS)] = Field(
        "llm",
        description=f"What turns a state into circuits. One of `{'`, `'.join(GENERATORS)}`.",
    )
    recipe: Annotated[Literal["thesis", "oracle", "fidelity", "untrained"], Word] = "thesis"
    """How an `llm` is trained. `oracle` and `fidelity` have prompts and tokens of their own."""
    examples: Annotated[Whole, Field(le=200)] = 0
    """The training records that an `untrained` model is shown in its prompt."""
    control: Annotated[
        Literal["none", "real-imaginary", "no-pretraining", "random-circuits", "base-tokenizer"],
        Word,
    ] = "none"
    """The one part of our recipe that is taken back. Only `oracle` has the last two."""
    target_set: Name = "validation"
    """`validation`, `haar`, `named` or a key of `target_sets`."""
    base: Name | None = None
    """A key of `base_models`."""
    circuits: Name = "random"
    """A key of `circuits`."""
    qubits: Qubits = 2
    """The number of qubits."""
    size: ByQubits[Size] = default({2: "25k", 3: "75k", 4: "100k"})
    """The dataset's size, before the 90/10 split."""
    language: Annotated[Literal["qasm", "python"], Word] = "qasm"
    """What circuits are written in."""
    prompt: Annotated[Literal["full", "terse"], Word] = "full"
    """The wording around state and circuit."""
    tokens: Annotated[Literal["base", "gates"], Word] = "base"
    """`gates` adds one trained token for each gate line."""
    rank: Count = 16
    """LoRA's rank."""
    alpha: Count | None = None
    """LoRA's alpha; by default four times the rank."""
    seed: Whole = 0
    """The seed of training, or of the choice of examples."""
    decoding: Annotated[Literal["top-p", "top-k", "greedy", "beam"], Word] = "top-p"
    """How tokens are chosen. `greedy` and `beam` give one sample, once."""


class Training(Section):
    """LoRA fine-tuning."""

    epochs: ByQubits[Count] = default(10)
    """Passes over the training records."""
    learning_rate: Positive = 2e-4
    """The optimiser's peak rate."""
    warmup_steps: Whole = 250
    """Steps over which the rate rises from 0."""
    decay: Annotated[Literal["cosine", "linear"], Word] = "cosine"
    """`cosine` restarts at each epoch."""
    batch_size: ByQubits[Count] = default({2: 64, 3: 32, 4: 16})
    """The global batch, over all GPUs and micro-batches."""
    loss_on: Annotated[Literal["all", "answer"], Word] = "all"
    """The tokens that the loss covers."""
    eval_steps: Count = 500
    """Steps between evaluations. The checkpoint of lowest loss is kept."""
    eval_records: Count | None = None
    """The most records in an evaluation; by default all that are set aside for it."""
    precision: Annotated[Literal["bf16", "fp32"], Word] = "bf16"
    """Of the base model, in training and in sampling. LoRA's weights are always fp32."""


class OracleTraining(Training):
    """The oracle recipe's training. Its cut-down head knows no word of a prompt."""

    loss_on: Annotated[Literal["answer"], Word] = "answer"


class FidelityTraining(OracleTraining):
    """The fidelity recipe's training."""

    epochs: ByQubits[Count] = default({2: 1, 3: 2})
    """Passes over the training records."""
    learning_rate: Positive = 1e-3
    """The optimiser's peak rate. This one suits pythia-14m; a larger model needs a lower one."""
    warmup_steps: Whole = 30
    """Steps over which the rate rises from 0."""
    decay: Annotated[Literal["cosine", "linear"], Word] = "linear"
    """`cosine` restarts at each epoch."""
    batch_size: ByQubits[Count] = default(32)
    """The global batch, over all GPUs and micro-batches."""
    cnot_price: Price = 0.01
    """The fidelity that the teacher must expect from a CNOT to place it. `tree` has it too."""


class Stepwise(Section):
    """The stepwise generator, which always runs on a CPU."""

    width: ByQubits[Count] = default({2: 128, 3: 192, 4: 256})
    """The size of the network's hidden layers."""
    imitation_steps: ByQubits[Count] = default({2: 1000, 3: 1500, 4: 2000})
    """Steps of learning the last gate of random circuits."""
    practice_steps: ByQubits[Count] = default({2: 300, 3: 400, 4: 400})
    """Steps of learning from its own best tries."""
    temperature: Positive = 0.3
    """Of its choice of gate when sampling."""
    cnot_price: Price = 0.0
    """The fidelity that a CNOT must gain to be worth having, such as 0.01. It needs no training."""
    tries: Annotated[Count, Field(le=10_000)] = 1
    """Each sample is the best of so many tries, by its fidelity less the price of its CNOTs."""


class Beam(Section):
    """The generator `beam`, a search that learns nothing."""

    beam_width: Annotated[Count, Field(le=10_000)] = 50
    """The states that it keeps after each gate."""
    cnot_price: Price = 0.0
    """The fidelity that a CNOT must gain to be worth having, such as 0.01."""


class Synthesis(Section):
    """The comparison of `ketsmith prepare` with Qiskit, on validation and Haar-random targets."""

    qubits: Several[Qubits] = default([])
    """The qubit counts to compare on."""
    targets: Count = 20
    """The first so many targets of each set."""
    fidelities: Several[Annotated[float, Field(gt=0, lt=1)]] = default([0.9, 0.99, 0.999])
    """Asked for besides the exact state."""


Application = Annotated[
    Literal[
        "parameter-shift",
        "vqe",
        "warm-start",
        "barren-plateaus",
        "reuploading",
        "kernel-svm",
        "hhl-svm",
        "classical",
    ],
    Word,
]


class Applications(Section):
    """The lecture's algorithms."""

    run: Several[Application] = default(list(get_args(get_args(Application)[0])))
    """Those to run. None are, in a study with a `report.title` and without this section."""
    seeds: Count = 5
    """Seeds of data, splits and starting angles."""
    couplings: Several[float] = default([1, 1, 1])
    """The Heisenberg chain's Jx, Jy and Jz, or one number for all."""
    fields: Several[float] = default([0, 0, 0, 0])
    """Its field along Z on each of the 4 sites, or one number for all."""
    vqe_steps: Count = 300
    """Of gradient descent. Nelder-Mead has 40 times as many."""
    warm_start_seeds: Count = 20
    """Seeds for each way to start VQE."""
    plateau_qubits: Several[Annotated[Count, Field(ge=2, le=26)]] = default([2, 4, 6, 8, 10, 12])
    """The sizes of the random circuits."""
    plateau_circuits: Annotated[Count, Field(ge=3)] = 200
    """Random circuits of each size."""
    train_size: Annotated[Count, Field(ge=20, le=5000)] = 200
    """Training points of each classification problem."""
    test_size: Annotated[Count, Field(ge=10, le=100_000)] = 500
    """Its held-out points."""
    clock_qubits: Several[Annotated[Count, Field(ge=2, le=14)]] = default([3, 4, 5, 6, 7, 8, 9])
    """The sizes of HHL's clock to compare."""


class Outside(Section):
    """A generator that is not ketsmith's."""

    folder: str
    """Its samples files, each named like its file under `targets/`."""
    target_sets: Several[Name] = default([])
    """Those that it answers, if a rule writes its files. By default, those it has files for."""
    qubits: Several[Qubits] = default([])
    """With `target_sets`: its qubit counts. By default, those of `experiments.comparison`."""
    targets: Count | None = None
    """By default, the whole of each target set."""
    samples: Count | None = None
    """By default, as under `sampling`."""
    repeats: Count | None = None
    """By default, as under `sampling`."""


class OwnTargets(Section):
    """A set of your own targets. A file's path alone will do for it."""

    file: str
    """The states."""
    names: Several[str] = default([])
    """One for each state of the file. By default they are numbered."""
    values: dict[Name, Several[float]] = default({})
    """Quantities with a number for each state, such as `field: [0.5, 1]`. Plots go by the first."""


class Report(Section):
    """Your own paper's report. Without a title, the report is the reproduction of the thesis."""

    title: str | None = None
    """With one, the report has only what your experiments measured."""
    introduction: str | None = None
    """A paragraph to stand under the title."""
    also: Several[str] = default([])
    """Further items by the name of their files, such as `2.5-expressibility`."""
    pairs: list[tuple[Selector, Selector]] = default([])
    """Compared generators to pair, such as `[[oracle, product]]`. By default, with baselines."""


class Sampling(Section):
    """How circuits are drawn for evaluation."""

    targets: Count = 500
    """The size of each target set."""
    samples: Annotated[Count, Field(le=10_000)] = 50
    """Circuits for each target."""
    repeats: Count = 10
    """Independent draws of them all."""
    top_p: Annotated[float, Field(gt=0, le=1), Number] = 0.9
    """For `decoding: top-p`."""
    top_k: Count = 50
    """For `decoding: top-k`."""
    beams: Annotated[Count, Field(ge=2)] = 4
    """For `decoding: beam`."""
    temperature: Positive = 1.0
    """For `top-p` and `top-k`."""
    reply_tokens: Annotated[Count, Field(le=100_000)] = 1000
    """Where an `untrained` model's reply is cut off, unless its context ends first."""


class BuiltInCell(Run):
    """One row of an experiment: a run, and how much of it is looked at."""

    targets: Count
    samples: Annotated[Count, Field(le=10_000)]
    repeats: Count


class Cell(BuiltInCell):
    """A cell whose generator may also be an outside one."""

    generator: Name
    tuned: dict[str, int | float | str] = default({})  # where it departs from the study's settings

    @property
    def fine_tuned(self) -> bool:
        return self.generator == "llm" and self.recipe != "untrained"

    @property
    def has_own_wording(self) -> bool:
        return self.generator == "llm" and self.recipe in ("oracle", "fidelity")

    @property
    def uses_dataset(self) -> bool:
        return self.traits.uses_dataset and (self.generator != "llm" or self.fine_tuned)

    @property
    def traits(self) -> Generator:
        return generator_named(self.generator)


# The settings of training, sampling and search that a line can change.
TUNABLE: dict[str, Any] = {
    **{name: field.rebuild_annotation() for name, field in Training.model_fields.items()},
    **dict.fromkeys(("epochs", "batch_size", "eval_records"), Count),
    **dict.fromkeys(("width", "imitation_steps", "practice_steps"), Count),
    "tries": Stepwise.model_fields["tries"].rebuild_annotation(),
    **{name: field.rebuild_annotation() for name, field in Beam.model_fields.items()},
    **{
        name: Sampling.model_fields[name].rebuild_annotation()
        for name in ("top_p", "top_k", "beams", "temperature", "reply_tokens")
    },
}
# A cell in which any value may be left out, or be a list that stands for each of its items.
Grid: Any = create_model(
    "Grid",
    __base__=Section,
    **{  # type: ignore[call-overload]
        name: (Several[kind], [])  # type: ignore[valid-type]
        for name, kind in {
            **{
                name: field.rebuild_annotation() for name, field in BuiltInCell.model_fields.items()
            },
            **TUNABLE,
        }.items()
    },
)


class Experiments(Section):
    """The runs behind each figure and table."""

    base_models: Several[Grid] = default([])
    """Table 3.1."""
    samples: Several[Grid] = default([])
    """Table 3.2 and Figure 3.3."""
    ranks: Several[Grid] = default([])
    """Table 3.3."""
    scaling: Several[Grid] = default([])
    """Tables 3.4 to 3.6. Its first model is the one in Figures 2.2, 2.3, 2.6 and 3.1."""
    sizes: Several[Grid] = default([])
    """Figure 3.4."""
    prompts: Several[Grid] = default([])
    """Figure 2.6."""
    tokens: Several[Grid] = default([])
    """The tokenization table (section 2.3.2)."""
    decoding: Several[Grid] = default([])
    """The decoding table (sections 2.4.2 and 3.1.2)."""
    gate_constraints: Several[Grid] = default([])
    """The gate-constraints table (section 3.4)."""
    comparison: Several[Grid] = default([])
    """The generators that are compared with each other; by default on every target set."""
    controls: Several[Grid] = default([])
    """The table of the controls of the oracle and fidelity recipes."""
    leak: Several[Grid] = default([])
    """The table of leaked and unleaked targets."""
    extra: Several[Grid] = default([])
    """Your own runs. They appear in `summary.csv` and in the table of all runs."""


class Compute(Section):
    """Where and how fast jobs run. Only `shards` makes anything stale."""

    device: Annotated[Literal["cuda", "cpu", "auto"], Word] = "cuda"
    """With `cuda`, a GPU job that finds no GPU fails. `auto` then takes the CPU, and says so."""
    gpus: ByQubits[Count] = default({2: 1, 4: 2})
    """GPUs for one training job, or processes on a CPU. A machine with fewer gives what it has."""
    gpu_memory_gb: Positive = 80
    """The most memory to use on a card. Batches are split to fit; the global batch stays."""
    threads: Count = 8
    """CPU threads for a model's job; at most half of `--cores`, and less with several cards."""
    shards: Count = 5
    """The most sampling jobs for one run and target set."""
    checkpoint_minutes: Positive = 15
    """The longest time between two checkpoints."""
    checkpoints: str = "results/checkpoints"
    """The folder of weights and unfinished work, which all studies share."""


class Site(Section):
    """A cluster, as set in `profiles/slurm/site.yaml`."""

    account: str | None = None
    """The Slurm account to charge."""
    cpu_partition: str | None = None
    """For jobs without a GPU; by default the cluster's own default."""
    gpu_partition: str | None = None
    """For jobs with a GPU."""
    gpu_type: str | None = None
    """As Slurm names it, such as `a100` or `a100-80gb`; by default any."""
    cpu_qos: str | None = None
    """The quality of service (`--qos`) of jobs without a GPU."""
    gpu_qos: str | None = None
    """That of jobs with a GPU."""
    cpu_constraint: str | None = None
    """The features (`--constraint`) that a node must have for a job without a GPU."""
    gpu_constraint: str | None = None
    """Those for a job with a GPU, such as `a100|h100`."""
    time_limit_hours: Positive = 4
    """No job asks for more. Longer work requeues itself until it is done."""
    memory_limit_gb: Positive | None = None
    """No job asks for more of a node's memory. Otherwise a model's job asks for 32 for each GPU."""


def _without_nulls(entries: Any) -> Any:
    if not isinstance(entries, dict):
        return entries
    return {name: entry for name, entry in entries.items() if entry not in (None, "null")}


def _file_alone(entry: Any) -> Any:
    return {"file": entry} if isinstance(entry, str) else entry


class Study(Section):
    """The top level."""

    study: Name
    """Picks `config/<study>.yaml` and names the folder under `results/`."""
    seed: Whole = 0
    """The seed of data, targets and sampling."""
    bins: Annotated[Count, Field(ge=2, le=10_000)] = 75
    """Histogram bins for expressibility."""
    circuits: Annotated[dict[Name, Circuits], BeforeValidator(_without_nulls)]
    base_models: Annotated[dict[Name, Pretrained], BeforeValidator(_without_nulls)]
    run: Run = default({})
    training: Training = default({})
    oracle: OracleTraining = default({})
    fidelity: FidelityTraining = default({})
    stepwise: Stepwise = default({})
    beam: Beam = default({})
    synthesis: Synthesis = default({})
    applications: Applications = default({})
    sampling: Sampling = default({})
    target_sets: dict[Name, Annotated[OwnTargets, BeforeValidator(_file_alone)]] = default({})
    outside: dict[Name, Outside] = default({})
    experiments: Experiments = default({})
    compute: Compute = default({})
    site: Site = default({})
    report: Report = default({})

    @model_validator(mode="before")
    @classmethod
    def _no_lecture_unasked(cls, written: dict[str, Any]) -> dict[str, Any]:
        report = written.get("report")
        own_paper = isinstance(report, dict) and report.get("title")
        return {"applications": {"run": []}} | written if own_paper else written
