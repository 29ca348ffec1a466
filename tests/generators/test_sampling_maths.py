"""The fast sampler against transformers' `generate` and the model's own probabilities."""

from collections import Counter

import numpy as np
import pytest
import torch
from scipy import stats
from support.models import CONFIGS, random_model
from transformers import TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from ketsmith.llm.network.pretrained import open_up
from ketsmith.llm.sampling.cache import PlainCache
from ketsmith.llm.sampling.generate import complete_in_batches
from ketsmith.llm.sampling.next_token import choose
from ketsmith.llm.settings import Decoding

PROMPTS = [[5, 6, 7, 8], [5, 6, 9, 10, 11, 12], [20]]
STOP_IDS = list(range(0, 300, 12))


def warped(logits, decoding):
    logits = TemperatureLogitsWarper(float(decoding.temperature))(None, logits)
    if decoding.top_k:
        logits = TopKLogitsWarper(decoding.top_k)(None, logits)
    return TopPLogitsWarper(decoding.top_p)(None, logits).softmax(-1)


def complete(kind, uniforms, decoding, tokens=2**20, prompts=PROMPTS, stop_ids=STOP_IDS):
    network = open_up(random_model(kind), 30)
    return complete_in_batches(
        network, PlainCache(network, tokens), prompts, uniforms, decoding, stop_ids
    )


@pytest.mark.parametrize("kind", CONFIGS)
def test_greedy_output_is_identical_to_generates(kind):
    ours = complete(kind, np.zeros((3, 1, 25)), Decoding(top_k=1), stop_ids=[0])
    for prompt, (tokens, cut_off) in zip(PROMPTS, ours, strict=True):
        theirs = random_model(kind).generate(
            torch.tensor([prompt]), max_new_tokens=25, do_sample=False
        )
        assert tokens + [0] * (not cut_off) == theirs[0, len(prompt) :].tolist()


@pytest.mark.parametrize("kind", CONFIGS)
@torch.no_grad()
def test_forking_and_finishing_rows_give_what_one_row_at_a_time_gives(kind):
    uniforms, decoding = np.random.default_rng(0).random((3, 8, 12)), Decoding(0.4, None, 0.9)
    model, expected = random_model(kind), []
    for prompt, draws in zip(PROMPTS, uniforms, strict=True):
        for numbers in draws:
            tokens = []
            for number in numbers:
                logits = model(torch.tensor([prompt + tokens])).logits[:, -1]
                mass, order = warped(logits, decoding)[0].sort(descending=True)
                if (token := order[(mass.cumsum(0) <= number).sum()].item()) in STOP_IDS:
                    break
                tokens.append(token)
            expected.append((tokens, len(tokens) == 12))
    assert len({len(tokens) for tokens, _ in expected}) > 3
    assert complete(kind, uniforms, decoding) == expected
    assert complete(kind, uniforms, decoding, tokens=5 * 13) == expected  # a few rows at a time


@torch.no_grad()
def test_sampled_frequencies_agree_with_the_models_probabilities():
    decoding, model, prompt = Decoding(0.5, None, 0.6), random_model(), PROMPTS[0]
    uniforms = np.random.default_rng(0).random((1, 20_000, 2))
    drawn = complete("llama", uniforms, decoding, prompts=[prompt], stop_ids=[])
    counts = Counter(tuple(tokens) for tokens, _ in drawn)
    expected = {}
    first = warped(model(torch.tensor([prompt])).logits[:, -1], decoding)[0]
    for a in first.nonzero()[:, 0].tolist():
        second = warped(model(torch.tensor([[*prompt, a]])).logits[:, -1], decoding)[0]
        expected |= {(a, b): (first[a] * second[b]).item() for b in second.nonzero()[:, 0].tolist()}
    assert len(expected) > 10
    assert counts.keys() <= expected.keys()
    shares = np.array(list(expected.values()))
    assert (
        stats.chisquare([counts[pair] for pair in expected], 20_000 * shares / shares.sum()).pvalue
        > 0.001
    )


@pytest.mark.parametrize(
    "decoding", [Decoding(1, None, 0.9), Decoding(1.3, 50, 1), Decoding(0.7, 20, 0.8), Decoding()]
)
@pytest.mark.parametrize("sharpness", [1, 4, 10])
def test_top_p_without_a_sort_keeps_the_tokens_that_transformers_keeps(decoding, sharpness):
    logits = sharpness * torch.randn(3, 20_011, generator=torch.Generator().manual_seed(0))
    grid = (torch.arange(400, dtype=torch.float64) + 0.5) / 400
    picked = choose(
        logits.clone(), torch.arange(3).repeat_interleave(400), grid.repeat(3), decoding
    )
    for probabilities, tokens in zip(warped(logits, decoding), picked.view(3, 400), strict=True):
        assert probabilities[tokens].min() > 0
        above = (probabilities * (probabilities > probabilities[tokens, None])).sum(1)
        assert (above - 1e-3 <= grid).all()
        assert (grid <= above + probabilities[tokens] + 1e-3).all()
