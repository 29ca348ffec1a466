"""What the thesis claims, in its own order, and what would settle each claim."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any

from ketsmith.report.prose import listed
from ketsmith.report.published import LLAMA, MODEL, main_table, published, published_value
from ketsmith.report.results import LANGUAGES
from ketsmith.report.thesis import claim_checks
from ketsmith.report.thesis.claim_checks import MANY_MORE_VALID, MARGIN, SIMILAR, Check
from ketsmith.report.thesis.trends import LEVEL

# For each label that an experiment varies, its values there. None stands for any.
Varied = Mapping[str, Collection[Any] | None]


@dataclass(frozen=True)
class Claim:
    key: str
    section: str
    topic: str  # a few words for it within a sentence
    statement: str
    criterion: str
    source: str  # the experiment that it is judged by, or "gate_sets"
    check: Callable[[Any], Iterable[Check]]
    parts: Collection[Hashable]
    varied: Varied = field(default_factory=dict)
    about_llama: bool = True


def _by_language(item: str, **labels: object) -> str:
    return listed(
        f"{published_value(item, language=language, **labels):g} in {name}"
        for language, name in LANGUAGES.items()
    )


def _printed(item: str, **labels: object) -> str:
    return listed(f"{value:g}" for value in published(item, **labels)["value"])


def _best(qubits: int, setting: str) -> str:
    return _by_language(main_table(qubits), qubits=qubits, setting=setting, metric="max_fidelity")


def _reaches(qubits: int) -> Claim:
    return Claim(
        f"fidelity-{qubits}q",
        "3.2" if qubits == 2 else "3.3",
        f"the fidelity on {qubits} qubits",
        f"On {qubits} qubits, the best of 50 circuits from {MODEL} has a fidelity of "
        f"{_best(qubits, 'model')}.",
        f"The best of 50 is above the published value less {MARGIN}.",
        "scaling",
        partial(claim_checks.reaches, qubits=qubits),
        list(product([qubits], LANGUAGES)),
    )


_MET = (
    "Each value is met at this study's own setting. One that is met at no setting contradicts "
    "the claim."
)
_FIRST, _EVERY = [(2, "qasm")], list(product((2, 3, 4), LANGUAGES))
_OTHER_MODELS = ("codellama-7b-instruct", "deepseek-6.7b-instruct")
_SIZES: Varied = {"size": (25_000, 50_000, 75_000, 100_000)}
CLAIMS = [
    Claim(
        "first-gate-set",
        "2.2.1",
        "the expressibility of its discarded gate set",
        "A first gate set, of X, Y, Z, S, H and CNOT, has an expressibility of about "
        f"{_printed('section 2.2.1')}.",
        _MET,
        "gate_sets",
        partial(claim_checks.gate_set_values, names=("discarded",)),
        ["discarded"],
        about_llama=False,
    ),
    Claim(
        "expressibility",
        "2.2.1",
        "the expressibility of its datasets",
        f"The datasets of 2, 3 and 4 qubits have an expressibility of {_printed('figure 2.5')}.",
        _MET,
        "gate_sets",
        claim_checks.dataset_values,
        [2, 3, 4],
        about_llama=False,
    ),
    Claim(
        "prompt",
        "2.2.3",
        "the effect of the prompt",
        "A prompt in the base model's own style gives far more valid circuits than a terse one: "
        f"{published_value('figure 2.6', setting='tested prompt'):.0%} against "
        f"{published_value('figure 2.6', setting='terse prompt'):.0%}.",
        f"The share of valid circuits is higher by more than {MANY_MORE_VALID}. Both wordings are "
        "ours, as the thesis's are not public.",
        "prompts",
        claim_checks.prompts,
        _FIRST,
        {"prompt": ("full", "terse")},
    ),
    Claim(
        "tokens",
        "2.3.2",
        "the harm of new tokens",
        "A new token for each gate trains worse than the base tokenizer.",
        "The average fidelity is higher with the base tokenizer.",
        "tokens",
        claim_checks.tokens,
        _FIRST,
        {"tokens": ("base", "gates")},
    ),
    Claim(
        "decoding",
        "3.1.2",
        "the likeness of top-p and top-k",
        "Top-p and top-k sampling give similar results.",
        f"The best fidelities differ by less than {SIMILAR}.",
        "decoding",
        claim_checks.decoding,
        _FIRST,
        {"decoding": ("top-p", "top-k"), "top_p": (0.9, None)},
    ),
    Claim(
        "base-models",
        "3.2",
        "the order of the base models",
        f"{MODEL} does better than CodeLlama-7B and DeepSeek-6.7B.",
        "Its best fidelity is higher than each of theirs.",
        "base_models",
        claim_checks.base_models,
        list(product(_FIRST, _OTHER_MODELS)),
        {"published_as": (LLAMA, *_OTHER_MODELS), "rank": (8,), "samples": (10,)},
    ),
    Claim(
        "languages",
        "3.2",
        "the likeness of the two languages",
        "Models that write OpenQASM and Python do similarly well on 2 qubits.",
        f"The best fidelities differ by less than {SIMILAR}.",
        "scaling",
        claim_checks.languages,
        _FIRST,
    ),
    Claim(
        "plateau",
        "3.2",
        "its guess that more samples stop helping",
        "The best fidelity will level off beyond 50 samples. This is a guess, left untested.",
        f"With more than 50 samples, their last doubling adds less than {LEVEL}. No finite run "
        "can contradict it.",
        "samples",
        claim_checks.plateau,
        list(product([2], LANGUAGES)),
        {"samples": None},
    ),
    Claim(
        "rank",
        "3.2",
        "the gain from a higher rank",
        "LoRA's rank 16 does better than rank 8, in both languages.",
        "The best fidelity is higher with the higher rank.",
        "ranks",
        claim_checks.ranks,
        list(product([2], LANGUAGES)),
        {"rank": (8, 16)},
    ),
    *map(_reaches, (2, 3, 4)),
    Claim(
        "random-circuits",
        "3.2, 3.3",
        "the fidelity of random circuits",
        f"The best of 50 random circuits has a fidelity of {_best(2, 'random')} on 2 qubits; "
        f"{_best(3, 'random')} on 3; and {_best(4, 'random')} on 4.",
        f"Each is within {MARGIN} of the published value.",
        "scaling",
        claim_checks.random_circuits,
        _EVERY,
        about_llama=False,
    ),
    Claim(
        "beats-random",
        "3.2, 3.3",
        "the model's lead over random circuits",
        "The model does better than random circuits, on 2, 3 and 4 qubits.",
        "Its best fidelity is higher.",
        "scaling",
        claim_checks.beats_random,
        _EVERY,
    ),
    Claim(
        "more-data",
        "3.3",
        "the gain from more data",
        "More data gives a higher fidelity, on 3 and 4 qubits.",
        "The best fidelity is higher with the largest dataset than with the smallest.",
        "sizes",
        claim_checks.more_data,
        [(3, "python"), (4, "python")],
        _SIZES,
    ),
    Claim(
        "size-trend",
        "3.3",
        "the trend with dataset size",
        "The gain from more data is slowing on 3 qubits, and goes on for 4.",
        "On 3 qubits, the last step in size gains less for each record than the first. On 4, the "
        "last step still gains.",
        "sizes",
        claim_checks.size_trend,
        [(3, "python"), (4, "python")],
        _SIZES,
    ),
    Claim(
        "perfect-matches",
        "3.4",
        "the exact matches on Fürrutter's gates",
        "With Fürrutter's gates, the share of targets that one of 20 samples matches exactly is "
        f"{_by_language('section 3.4')}.",
        f"The share is above the published value less {MARGIN}.",
        "gate_constraints",
        claim_checks.perfect_matches,
        list(product([3], LANGUAGES)),
        {"drawn_like": ("furrutter",), "size": None, "samples": (20,)},
    ),
    Claim(
        "gate-set-order",
        "3.4",
        "the lead of its gate set in expressibility",
        "Its gate set is more expressive than Fürrutter's and Selig's.",
        "Their values are higher, and so worse, at every setting. It is contradicted if one of "
        "them is lower at every setting.",
        "gate_sets",
        claim_checks.gate_set_order,
        ["furrutter", "selig"],
        about_llama=False,
    ),
    Claim(
        "gate-set-values",
        "3.4",
        "the values that it gives for three gate sets",
        f"Fürrutter's, Selig's and its own gate set have an expressibility of "
        f"{_printed('table 3.7')}.",
        _MET,
        "gate_sets",
        partial(claim_checks.gate_set_values, names=("furrutter", "selig", "thesis")),
        ["furrutter", "selig", "thesis"],
        about_llama=False,
    ),
]
