"""`make bench CASES=full-width` at Llama 3's proportions and a thirty-second of its width."""

import pytest
import torch

from ketsmith.bench import full_width
from ketsmith.bench.random_llama import LLAMA_3_8B, write_random_llama
from ketsmith.errors import KetsmithError
from ketsmith.llm.network.pretrained import load_pretrained, open_up

NARROW = LLAMA_3_8B | {"hidden_size": 128, "intermediate_size": 448}
NARROW |= {"vocab_size": 4008, "num_hidden_layers": 4}


@pytest.fixture
def network(tmp_path):
    write_random_llama(tmp_path, NARROW, full_width.CPU)
    return open_up(load_pretrained(tmp_path, full_width.CPU), 16)


def test_allocations_are_counted():
    memory = full_width.allocated(lambda: torch.ones(1000)[:10].clone())
    assert (memory.peak, memory.kept) == (4040, 40)


def test_the_estimates_cover_what_is_allocated_and_waste_less_than_half(network):
    rows = [*full_width.sampling(network), *full_width.training(network)]
    shares = {row["case"]: row["share"] for row in rows}
    assert shares["full-width-cache"] == 1
    assert 0.5 < shares["full-width-activations"] < 1


def test_an_estimate_that_is_too_low_fails_the_benchmark(network, monkeypatch):
    monkeypatch.setattr(full_width, "activation_bytes_per_token", lambda _: 1000)
    with pytest.raises(KetsmithError, match="activations takes"):
        list(full_width.training(network))
