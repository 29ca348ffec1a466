"""The fast training path against transformers and peft, used as their documentation says."""

import math

import numpy as np
import pytest
import torch
from peft import LoraConfig, get_peft_model
from support.models import CONFIGS, CPU, add_plain_tokens, random_examples, random_model
from torch.nn.utils.rnn import pad_sequence
from transformers import Trainer, TrainingArguments

from ketsmith.llm.network import head
from ketsmith.llm.network.adapter import attach_lora
from ketsmith.llm.network.hardware import Hardware
from ketsmith.llm.network.packing import Packed
from ketsmith.llm.network.pretrained import open_up
from ketsmith.llm.training.learner import Learner, fit_in_memory
from ketsmith.llm.training.schedule import Schedule

pytestmark = pytest.mark.filterwarnings("ignore:fan_in_fan_out")


def padded(examples):
    ids = [torch.tensor(example.ids) for example in examples]
    labels = pad_sequence(ids, batch_first=True, padding_value=-100)
    mask = (labels >= 0).long()
    labels[:, : examples[0].first_scored] = -100
    return {
        "input_ids": pad_sequence(ids, batch_first=True),
        "attention_mask": mask,
        "labels": labels,
    }


def trainable(model):
    return [weight for weight in model.parameters() if weight.requires_grad]


def twins(kind, hardware=CPU):
    """The same adapted model twice: for the plain way, and in a learner."""
    config = LoraConfig(r=4, lora_alpha=16, target_modules="all-linear", task_type="CAUSAL_LM")
    plain = get_peft_model(random_model(kind), config)
    network = open_up(random_model(kind).to(hardware.dtype), 30)
    attach_lora(network, 4, 16)
    for theirs, ours in zip(trainable(plain), trainable(network), strict=True):
        ours.data = theirs.data.normal_(0, 0.05).clone()
    return plain, Learner(network, hardware, longest=30)


@pytest.mark.parametrize("kind", CONFIGS)
@pytest.mark.parametrize(("first_scored", "memory"), [(1, 2**30), (7, 2**30), (1, 100_000)])
def test_loss_and_gradients_equal_the_plain_ways(kind, first_scored, memory, monkeypatch):
    monkeypatch.setitem(head.LOGITS_PER_CHUNK, "cpu", 300 * 17)
    plain, learner = twins(kind)
    learner.micro_batch_tokens = fit_in_memory(learner.network, memory, longest=30)
    assert learner.network.model.is_activation_checkpointing == (memory < 2**30)
    examples = random_examples(9, first_scored)
    expected = plain(**padded(examples)).loss
    expected.backward()
    assert learner.mean_loss(examples) == pytest.approx(expected.item(), rel=1e-5)
    for theirs, ours in zip(trainable(plain), trainable(learner.network), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, rtol=1e-3, atol=1e-5)


def test_bf16_gradients_point_the_same_way_as_fp32s():
    plain, learner = twins("llama", Hardware(torch.device("cpu"), torch.bfloat16))
    examples = random_examples(9)
    (expected := plain(**padded(examples)).loss).backward()
    assert learner.mean_loss(examples) == pytest.approx(expected.item(), rel=0.01)
    theirs, ours = (
        torch.cat([w.grad.flatten() for w in trainable(m)]) for m in (plain, learner.network)
    )
    assert ours.dtype == torch.float32
    assert torch.cosine_similarity(theirs, ours, 0) > 0.99


def test_a_few_steps_end_with_the_weights_that_trainer_ends_with(tmp_path):
    plain, learner = twins("llama")
    examples = random_examples(6)
    schedule = Schedule(6, 6, epochs=5, warmup_steps=2, peak_rate=1e-2, decay="linear", seed=0)
    arguments = TrainingArguments(
        tmp_path,
        per_device_train_batch_size=6,
        num_train_epochs=5,
        warmup_steps=2,
        learning_rate=1e-2,
        use_cpu=True,
        save_strategy="no",
        remove_unused_columns=False,
        disable_tqdm=True,
    )
    Trainer(plain, arguments, data_collator=padded, train_dataset=examples).train()
    for step in range(schedule.steps):
        learner.step([examples[i] for i in schedule.batch(step)], schedule.rate(step))
    for theirs, ours in zip(trainable(plain), trainable(learner.network), strict=True):
        torch.testing.assert_close(ours, theirs, rtol=0, atol=5e-4)


def test_new_tokens_get_the_gradients_of_a_resized_model():
    plain, network = random_model("neox"), open_up(random_model("neox"), 30)
    add_plain_tokens(network, 290, [[1, 2]] * 10)
    for name, layer in ("input", plain.get_input_embeddings()), ("head", plain.lm_head):
        network.new.weights[name].data = layer.weight[290:].detach().clone()
    attach_lora(network, 4, 16)
    examples = random_examples(20)
    plain(**padded(examples)).loss.backward()
    Learner(network, CPU, 30).mean_loss(examples)
    for name, layer in ("input", plain.get_input_embeddings()), ("head", plain.lm_head):
        assert network.new.weights[name].grad.abs().sum() > 0
        torch.testing.assert_close(
            network.new.weights[name].grad, layer.weight.grad[290:], rtol=1e-3, atol=1e-5
        )


def test_shared_openings_are_computed_once():
    sequences = [np.array(ids) for ids in ([1, 2, 3], [1, 2, 4, 5], [1, 2], [6])]
    assert len(Packed(sequences, CPU.device).ids) == 6


def test_the_rate_warms_up_and_restarts_at_every_epoch():
    schedule = Schedule(1000, 10, epochs=3, warmup_steps=20, peak_rate=2.0, decay="cosine", seed=0)
    rates = [schedule.rate(step) for step in (0, 10, 20, 60, 100, 125, 200)]
    assert rates == pytest.approx([0, 1, 2, 1, 2, 1 + math.sqrt(0.5), 2])
    assert schedule.rate(299) < 0.001
    first, second = (np.concatenate([schedule.batch(s + i) for i in range(100)]) for s in (0, 100))
    assert sorted(first) == sorted(second) == list(range(1000))
    assert first.tolist() != second.tolist()
