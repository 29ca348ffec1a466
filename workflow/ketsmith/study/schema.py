"""Every setting of a study. Defaults are the thesis's, and config/README.md is made from here."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, model_validator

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
    Rank,
    Section,
    Selector,
    Several,
    Size,
    Whole,
    Word,
    among,
    default,
)
from ketsmith.generators.generator import Generator
from ketsmith.generators.registry import GENERATORS, LANGUAGE_MODEL, NO_TEACHER, generator_named
from ketsmith.llm.settings import ALL_WEIGHTS, PROMPTS, TOKENS
from ketsmith.recipes.recipe import Recipe, Training
from ketsmith.recipes.registry import (
    NO_CONTROL,
    RECIPES,
    THESIS_RECIPE,
    control_names,
    recipe_named,
)
from ketsmith.tasks.registry import TASKS
from ketsmith.variant import THESIS_TASK, Variant

OWN_SCORE = "score"
OF_REWARD = "reward_"  # what a line and summary.csv put before the keys of `reward`


def _choice(meaning: str, names: Iterable[str], usual: str | None) -> Any:
    return Field(usual, description=f"{meaning} One of `{'`, `'.join(names)}`.")


class Circuits(Section):
    """A family of random circuits, and the datasets that are cut from it."""

    task: Annotated[str, among(TASKS.keys)] = _choice(
        "What a generator is asked to reproduce of each circuit.", TASKS, THESIS_TASK
    )
    gates: Annotated[Several[GateName], Field(min_length=1)] = default(
        ["rx", "ry", "rz", "h", "cx", "t", "s"]
    )
    """The gate set."""
    angles: Several[Angle] = default(["pi/5", "pi/4", "pi/3", "pi/2", "pi", "2*pi"])
    """The angles of its rotations."""
    qubits: Annotated[Several[Qubits], Field(min_length=1)] = default([2, 3, 4])
    """Each gets one pool."""
    lengths: tuple[Count, Annotated[Count, Field(le=100)]] = default([1, 10])
    """The fewest and the most gates in a circuit."""
    lengths_per_qubit: bool = True
    """Whether `lengths` count gates for each qubit."""
    hadamard_layer: bool = True
    """Whether circuits open with H on every qubit."""
    gate_subsets: bool = False
    """Whether each circuit uses a random subset of gates, named in its prompt."""
    coupling: Coupling = None
    """The pairs that a gate may join: `line`, `ring` or such as `0-1,1-2`. By default all."""
    unique: Annotated[Literal["up-to-phase", "literally"], Word] = "up-to-phase"
    """When two states count as the same."""
    pool: Count = default("100k")
    """The most circuits in a pool."""
    targets: Count | None = None
    """Its validation targets; by default `sampling.targets`."""
    targets_outside: Count | None = None
    """Keeps only rarer targets, which are not among so many different outcomes of further random
    circuits."""
    sizes: Several[Size] = default(["all"])
    """What the `datasets` target makes. `all` is the whole pool."""


class OwnShape(Section):
    """A small transformer with Llama's layers, to be trained from nothing."""

    layers: Annotated[Count, Field(le=64)]
    """Its transformer blocks."""
    width: Annotated[Count, Field(le=4096)]
    """Its hidden size, a multiple of twice its heads."""
    heads: Count
    """Its attention heads."""
    inner: Annotated[Count, Field(le=16_384)]
    """Its feed-forward width."""


class Pretrained(Section):
    """A causal language model."""

    source: str
    """Its Hugging Face name, or a folder starting with `/`, `./` or `~`."""
    revision: str = "main"
    """A branch, tag or commit."""
    published_as: str | None = None
    """Its row in the thesis's Table 3.1."""
    shape: OwnShape | None = None
    """Gives random weights of this shape, with the source's tokenizer."""


class Run(Section):
    """What a run is, unless an experiment says otherwise."""

    generator: Annotated[str, among(GENERATORS.keys)] = _choice(
        "What turns a target into circuits.", GENERATORS, LANGUAGE_MODEL
    )
    recipe: Annotated[str, among(RECIPES.keys)] = _choice(
        "How a language model is trained.", RECIPES, THESIS_RECIPE
    )
    teacher: Name = NO_TEACHER
    """A generator, a recipe or a key of `outside`, whose circuits replace the dataset's."""
    examples: Annotated[Whole, Field(le=200)] = 0
    """Worked examples in an untrained model's prompt."""
    control: Annotated[str, among(control_names)] = _choice(
        "The one part of the recipe that is taken back, if it has that.",
        control_names(),
        NO_CONTROL,
    )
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
    prompt: Annotated[str, among(lambda: PROMPTS)] = _choice(
        "The wording around state and circuit.", PROMPTS, "full"
    )
    tokens: Annotated[str, among(lambda: TOKENS)] = _choice(
        "`gates` adds one trained token for each gate line.", TOKENS, "base"
    )
    rank: Rank = 16
    """LoRA's rank, or `full` to train all weights."""
    alpha: Count | None = None
    """LoRA's alpha; by default four times the rank."""
    reinforce: bool = False
    """Whether the model then learns from a `reward`."""
    seed: Whole = 0
    """Seeds training, or the choice of examples."""
    decoding: Annotated[Literal["top-p", "top-k", "greedy", "beam"], Word] = "top-p"
    """How tokens are chosen. `greedy` and `beam` give one sample, once."""


def _dotted(value: Any) -> str:
    name = str(value).strip().replace(".py:", ".").replace(":", ".")
    if name.lower() == OWN_SCORE:
        return OWN_SCORE
    if "." not in name or len(name) > 60 or not all(map(str.isidentifier, name.split("."))):
        raise ValueError(f"write '{OWN_SCORE}', or a module and its function as in rewards.shallow")
    return name


class Reward(Section):
    """Learning from a model's own samples. In an experiment's line, each key starts `reward_`."""

    steps: Count = 200
    """Updates of the model."""
    targets: Count = 8
    """The training states of one step."""
    group: Annotated[Count, Field(ge=2, le=1000)] = 8
    """The samples for each state."""
    learning_rate: Positive = 1e-5
    """AdamW's rate."""
    function: Annotated[str, BeforeValidator(_dotted)] = OWN_SCORE
    """What a valid reply earns: its fidelity, or your own `module.function`."""
    cnot_price: Price = 0.01
    """What each CNOT takes from that."""
    invalid: Annotated[float, Number] = -1.0
    """What an invalid or cut-off reply earns. Keep it below every valid one."""
    eval_steps: Count = 50
    """Steps between evaluations."""
    eval_records: Count = 200
    """The most records in an evaluation."""


class Synthesis(Section):
    """The comparison of `ketsmith prepare` with Qiskit, on validation and Haar-random targets."""

    qubits: Several[Qubits] = default([])
    """Where `prepare` is compared with Qiskit."""
    targets: Count = 20
    """Taken from each set."""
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
    """Those to run. With a `report.title` and without this section, none run."""
    seeds: Count = 5
    """Seeds of data, splits and starting angles."""
    couplings: Several[float] = default([1, 1, 1])
    """The Heisenberg chain's Jx, Jy and Jz, or one number for all."""
    fields: Several[float] = default([0, 0, 0, 0])
    """Its field along Z on each site, or one number for all."""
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
    """The sizes of HHL's clock."""


class Outside(Section):
    """A generator that is not ketsmith's."""

    folder: str
    """Holds its samples files."""
    target_sets: Several[Name] = default([])
    """Those that it answers, if a rule writes its files. By default, those it has files for."""
    qubits: Several[Qubits] = default([])
    """Goes with `target_sets`; by default those of `experiments.comparison`."""
    targets: Count | None = None
    """By default, the whole of each target set."""
    samples: Count | None = None
    """By default, as under `sampling`."""
    repeats: Count | None = None
    """By default, as under `sampling`."""


class OwnTargets(Section):
    """A set of your own targets. Its files alone will do for it."""

    file: Annotated[Several[str], Field(min_length=1)]
    """A file, or a list of files."""
    task: Annotated[str, among(TASKS.keys)] | None = None
    """By default, that of `run.circuits`."""
    names: Several[str] = default([])
    """One for each target, for the report."""
    values: dict[Name, Several[float]] = default({})
    """Quantities with a number for each target. Plots use the first."""


class Report(Section):
    """Your own paper's report. Without a title, the report is the reproduction of the thesis."""

    title: str | None = None
    """With one, the report has only what your experiments measured."""
    introduction: str | None = None
    """A paragraph under the title."""
    also: Several[str] = default([])
    """Further items, such as `2.5-expressibility`."""
    pairs: list[tuple[Selector, Selector]] = default([])
    """Generators to pair, such as `[[oracle, product]]`; by default with baselines."""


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
    """Where an `untrained` model's reply is cut off."""


class BuiltInCell(Run):
    """One row of an experiment: a run, and how much of it is looked at."""

    targets: Count
    samples: Annotated[Count, Field(le=10_000)]
    repeats: Count


class Cell(BuiltInCell):
    """A cell whose generator may also be an outside one."""

    generator: Name
    task: str  # that of its circuits
    # Where it departs from the study's settings.
    tuned: dict[str, bool | int | float | str] = default({})

    @property
    def traits(self) -> Generator:
        return generator_named(self.generator, self.task)

    @property
    def own_recipe(self) -> Recipe:
        """With its control applied."""
        return recipe_named(self.recipe, self.task).under(self.control)

    @property
    def variant(self) -> Variant:
        return self.own_recipe if self.traits.has_recipe else self.traits

    @property
    def kind(self) -> str:
        """The name of its variant."""
        return self.recipe if self.traits.has_recipe else self.generator

    @property
    def fine_tuned(self) -> bool:
        return self.traits.has_recipe and self.variant.trains

    @property
    def in_full(self) -> bool:
        return self.fine_tuned and self.rank == ALL_WEIGHTS

    @property
    def taught(self) -> bool:
        return self.teacher != NO_TEACHER

    @property
    def prompted(self) -> bool:
        """Whether it is a language model that is asked without any training."""
        return self.traits.has_recipe and not self.variant.trains

    @property
    def uses_dataset(self) -> bool:
        return self.traits.uses_dataset and self.variant.trains

    @property
    def of_states(self) -> bool:
        return self.task == THESIS_TASK


Line = Any  # of an experiment; `study_schema` gives its type


class Experiments(Section):
    """The runs behind each figure and table."""

    base_models: list[Line] = default([])
    """Table 3.1."""
    samples: list[Line] = default([])
    """Table 3.2 and Figure 3.3."""
    ranks: list[Line] = default([])
    """Table 3.3."""
    scaling: list[Line] = default([])
    """Tables 3.4 to 3.6. Figures 2.2, 2.3, 2.6 and 3.1 use its first model."""
    sizes: list[Line] = default([])
    """Figure 3.4."""
    prompts: list[Line] = default([])
    """Figure 2.6."""
    tokens: list[Line] = default([])
    """Section 2.3.2."""
    decoding: list[Line] = default([])
    """Sections 2.4.2 and 3.1.2."""
    gate_constraints: list[Line] = default([])
    """Section 3.4."""
    comparison: list[Line] = default([])
    """The generators to compare, by default on every target set."""
    controls: list[Line] = default([])
    """The controls of our recipes."""
    leak: list[Line] = default([])
    """Leaked against unleaked targets."""
    extra: list[Line] = default([])
    """Your own runs."""


class Compute(Section):
    """Where and how fast jobs run. Only `shards` makes anything stale."""

    device: Annotated[Literal["cuda", "cpu", "auto"], Word] = "cuda"
    """Without a GPU, `cuda` fails and `auto` takes the CPU."""
    gpus: ByQubits[Count] = default({2: 1, 4: 2})
    """The most GPUs for one training job, or processes on a CPU."""
    gpu_memory_gb: Positive = 80
    """The most memory to use on a card. Batches are split to fit."""
    threads: Count = 8
    """For a model's job; at most half of `--cores`."""
    shards: Count = 5
    """The most sampling jobs for one run and target set."""
    checkpoint_minutes: Positive = 15
    """The longest time between two checkpoints."""
    checkpoints: str = "results/checkpoints"
    """The folder of all studies' weights and unfinished work."""


class Site(Section):
    """A cluster, as set in `profiles/slurm/site.yaml`."""

    account: str | None = None
    """The Slurm account to charge."""
    cpu_partition: str | None = None
    """By default, the cluster's own."""
    gpu_partition: str | None = None
    """By default, the cluster's own."""
    gpu_type: str | None = None
    """Such as `a100`; by default any."""
    cpu_qos: str | None = None
    """Slurm's `--qos`."""
    gpu_qos: str | None = None
    """Slurm's `--qos`."""
    cpu_constraint: str | None = None
    """Slurm's `--constraint`."""
    gpu_constraint: str | None = None
    """Slurm's `--constraint`."""
    time_limit_hours: Positive = 4
    """The most time that a job asks for."""
    memory_limit_gb: Positive | None = None
    """The most memory that a job asks for; otherwise 32 for each GPU."""


def _without_nulls(entries: Any) -> Any:
    if not isinstance(entries, dict):
        return entries
    return {name: entry for name, entry in entries.items() if entry not in (None, "null")}


def _file_alone(entry: Any) -> Any:
    return {"file": entry} if isinstance(entry, str | list) else entry


class Study(Section):
    """The top level, less the sections that variants bring."""

    study: Name
    """Picks `config/<study>.yaml` and `results/<study>/`."""
    seed: Whole = 0
    """Seeds data, targets and sampling."""
    bins: Annotated[Count, Field(ge=2, le=10_000)] = 75
    """Histogram bins for expressibility."""
    circuits: Annotated[dict[Name, Circuits], BeforeValidator(_without_nulls)]
    base_models: Annotated[dict[Name, Pretrained], BeforeValidator(_without_nulls)]
    run: Run = default({})
    training: Training = default({})
    reward: Reward = default({})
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
