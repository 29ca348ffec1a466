"""The oracle recipe's record and settings."""

from ketsmith.data.random_circuits import Family
from ketsmith.jobs.job import Code
from ketsmith.recipes.recipe import (
    NO_PRETRAINING,
    REAL_IMAGINARY,
    AnswerTraining,
    Control,
    Recipe,
)
from ketsmith.variant import OwnData, OwnPrompt, OwnTokens

POLAR = OwnPrompt(
    "compact",
    Code("ketsmith.recipes.oracle.prompt", "PROMPT"),
    "Each amplitude has its size `r` and its phase `p` in units of π, both in steps of 0.05, with "
    "the global phase fixed.",
)


def _gates_to_rewrite_in(family: Family) -> list[str] | None:
    return None if {"ry", "rz", "cx"} <= set(family.gates) else list(family.gates)


ORACLE = Recipe(
    settings=AnswerTraining,
    data=OwnData(
        "oracle",
        Code("ketsmith.recipes.oracle.dataset", "with_oracle_circuits"),
        rule="relabel_with_oracle",
        options={"gates": _gates_to_rewrite_in},
    ),
    prompt=POLAR,
    tokens=OwnTokens(
        "oracle",
        Code("ketsmith.recipes.oracle.tokens", "vocabulary"),
        Code("ketsmith.recipes.oracle.rows", "FourierRows"),
    ),
    cut_head=True,
    controls={
        **REAL_IMAGINARY,
        **NO_PRETRAINING,
        "random-circuits": Control(
            "random circuits",
            {"data": None}
            | dict.fromkeys(("free_angles", "needs_any_rotation", "needs_all_pairs"), False),
        ),
        "base-tokenizer": Control("base tokenizer", {"tokens": None}),
    },
    knows_gate_subsets=False,
    needs_any_rotation=True,
    needs_all_pairs=True,
    free_angles=True,
    colour="#D55E00",
    marker="D",
)
