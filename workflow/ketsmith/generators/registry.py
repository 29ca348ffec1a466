"""Every generator, in the order in which figures and tables list them.

A new baseline is one module with a function like `baselines.product.proposer`, and a record here.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from ketsmith.config_values import ByQubits, Count, Price, Section, default
from ketsmith.generators.generator import Generator
from ketsmith.generators.stepwise.record import STEPWISE
from ketsmith.jobs.job import Code
from ketsmith.llm.settings import ALL_WEIGHTS
from ketsmith.recipes.amplitude.record import Cnots
from ketsmith.recipes.registry import NO_CONTROL, RECIPES, recipe_named
from ketsmith.tasks.registry import TASKS
from ketsmith.variant import THESIS_TASK, Look, Variant


class Beam(Section):
    """The generator `beam`, a search that learns nothing."""

    beam_width: Annotated[Count, Field(le=10_000)] = 50
    """The states that it keeps after each gate."""
    cnot_price: Price = 0.0
    """The fidelity that a CNOT must gain."""


FITTED_UP_TO = 5  # qubits; on 6, its starts are too few to find even the GHZ state every time


class Fitted(Section):
    """The generator `fitted`, which fits free angles to each target and learns nothing."""

    cnots: ByQubits[Cnots] = default({n: n - 1 for n in range(1, FITTED_UP_TO + 1)})
    """The CNOTs in each circuit, from 0 to 12. By default, one fewer than the qubits."""


def _baseline(label: str, module: str, role: Any, **traits: Any) -> Generator:
    proposer = Code(f"ketsmith.generators.baselines.{module}", "proposer")
    return Generator(label, proposer, role, **traits)


_SEARCH: dict[str, Any] = {"one_circuit": True, "uses_family": True}
_FORMULA = _SEARCH | {"free_angles": True}
LANGUAGE_MODEL, NO_TEACHER = "llm", "none"
GENERATORS = {
    LANGUAGE_MODEL: Generator(
        "language model", has_recipe=True, uses_dataset=True, unaided=True, tasks=None
    ),
    "exhaustive": _baseline("exhaustive search", "exhaustive", "contender", **_SEARCH),
    "stepwise": STEPWISE,
    "beam": _baseline(
        "beam search",
        "beam",
        "reference",
        colour="black",
        marker="v",
        settings=Beam,
        uses_goal=True,
        tasks=None,
        **_SEARCH,
    ),
    "fitted": _baseline(
        "fitted circuit",
        "fitted",
        "reference",
        colour="#1A237E",
        marker="o",
        settings=Fitted,
        most_qubits=FITTED_UP_TO,
        knows_gate_subsets=False,
        needs_any_rotation=True,
        article="the ",
        **_FORMULA,
    ),
    "product": _baseline(
        "best product state",
        "product",
        "reference",
        colour="#009E73",
        marker="s",
        one_circuit=True,
        rewrites_rotations=True,
        free_angles=True,
        article="the ",
        guide_line=True,
    ),
    "nearest": _baseline(
        "nearest training state",
        "nearest",
        "reference",
        colour="#CC79A7",
        marker="P",
        one_circuit=True,
        uses_dataset=True,
        tasks=None,
        article="the ",
    ),
    "prefix": _baseline(
        "random gates, best prefix",
        "prefix",
        "floor",
        colour="#56B4E9",
        marker="v",
        uses_family=True,
    ),
    "constant": _baseline(
        "best constant circuit",
        "constant",
        "floor",
        colour="#A1887F",
        marker=">",
        uses_dataset=True,
        article="the ",
        **_FORMULA,
    ),
    "random": _baseline(
        "random circuits",
        "random_circuits",
        "floor",
        colour="#666666",
        marker="X",
        uses_family=True,
        tasks=None,
        published=True,
    ),
    # Only a task that brings its proposer has this one.
    "rotations": Generator(
        "Pauli rotations", None, "ceiling", tasks=(), colour="#882255", marker="p", **_SEARCH
    ),
    "tree": _baseline(
        "the tree formula",
        "tree",
        "reference",
        colour="#B39DDB",
        marker="D",
        borrows=("fidelity.cnot_price",),
        knows_gate_subsets=False,
        needs_any_rotation=True,
        **_FORMULA,
    ),
    # `report.pairs` chooses by a generator's or a recipe's name, and `oracle` is the recipe's.
    "mottonen": _baseline(
        "the oracle's circuits", "mottonen", "ceiling", colour="#882255", marker="p", **_FORMULA
    ),
    "qiskit": _baseline(
        "Qiskit's StatePreparation",
        "state_preparation",
        "ceiling",
        colour="#999933",
        marker="h",
        **_FORMULA,
    ),
    "prepare": _baseline(
        "ketsmith prepare",
        "prepare",
        "ceiling",
        colour="#117777",
        marker="*",
        counts_calls=False,
        **_FORMULA,
    ),
}


def generator_named(name: str, task: str = THESIS_TASK) -> Generator:
    """A name that is not registered is that of an outside generator, known only by its samples."""
    return TASKS[task].taken_by(
        name, GENERATORS.get(name) or Generator(name, unaided=True, tasks=None)
    )


def variants() -> dict[str, Variant]:
    return {**RECIPES, **GENERATORS}


def look_of(
    generator: str, recipe: str | None = None, control: str | None = None, task: str = THESIS_TASK
) -> Look:
    """One without a colour comes first in the report, as a study that has one is about it."""
    variant: Variant = generator_named(generator, task)
    if recipe in RECIPES:
        variant = recipe_named(recipe, task).under(control or NO_CONTROL)
    return variant.look(list(variants()).index(recipe or generator) if variant.colour else -1)


def look_as_trained(look: Look, labels: Mapping[str, Any], teacher: Look | None) -> Look:
    """A language model's. The thesis's recipe is no longer the thesis's if it learns otherwise."""
    pretrained = look.pretrained and labels.get("pretrained") is not False
    usual = not (teacher or labels.get("reinforce") or labels.get("rank") == ALL_WEIGHTS)
    look = replace(look, pretrained=pretrained, published=look.published and usual and pretrained)
    if not teacher:
        return look
    unknown = labels["teacher"] not in variants()
    return replace(look, free_angles=teacher.free_angles or unknown)
