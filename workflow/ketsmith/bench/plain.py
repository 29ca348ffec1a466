"""Training and sampling as the documentation of transformers and peft shows them."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig, PrinterCallback, Trainer, TrainingArguments

from ketsmith.llm.encoding.example import Example
from ketsmith.llm.network.hardware import Hardware

TOP_P, SAMPLES = 0.9, 50


def padded(examples: Sequence[Example]) -> dict[str, torch.Tensor]:
    ids = [torch.tensor(example.ids, dtype=torch.int64) for example in examples]
    labels = pad_sequence(ids, batch_first=True, padding_value=-100)
    return {
        "input_ids": labels.clamp(min=0),
        "attention_mask": (labels >= 0).long(),
        "labels": labels,
    }


def train_plainly(
    model: Any,
    batch: Sequence[Example],
    steps: int,
    micro_batch: int,
    rate: float,
    hardware: Hardware,
) -> list[float]:
    """`steps` steps on one global batch. Returns the loss at each."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder,
            per_device_train_batch_size=micro_batch,
            gradient_accumulation_steps=len(batch) // micro_batch,
            max_steps=steps,
            learning_rate=rate,
            lr_scheduler_type="constant",
            bf16=hardware.dtype == torch.bfloat16,
            use_cpu=hardware.device.type == "cpu",
            logging_steps=1,
            save_strategy="no",
            remove_unused_columns=False,
            disable_tqdm=True,
        )
        arguments._n_gpu = min(1, arguments.n_gpu)  # Trainer would spread over every card it sees
        trainer = Trainer(model, arguments, data_collator=padded, train_dataset=batch)
        trainer.remove_callback(PrinterCallback)
        trainer.train()
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


@torch.no_grad()
def evaluate_plainly(
    model: Any, examples: Sequence[Example], micro_batch: int, hardware: Hardware
) -> None:
    for start in range(0, len(examples), micro_batch):
        batch = padded(examples[start : start + micro_batch])
        with hardware.autocast():
            model(**{name: x.to(hardware.device) for name, x in batch.items()}).loss.item()


def save_plainly(model: Any, optimizer: torch.optim.Optimizer, folder: Path) -> None:
    """The bulk of a checkpoint of `Trainer`."""
    model.save_pretrained(folder, save_embedding_layers=False)
    torch.save(optimizer.state_dict(), folder / "optimizer.pt")


def _sampling_config(limit: int, stop_ids: Sequence[int]) -> Any:
    return GenerationConfig(
        do_sample=True,
        top_p=TOP_P,
        top_k=0,
        temperature=1.0,
        max_new_tokens=limit,
        num_return_sequences=SAMPLES,
        eos_token_id=list(stop_ids) or None,
        pad_token_id=stop_ids[0] if stop_ids else 0,
    )


def sample_plainly(
    model: Any, prompts: Sequence[Sequence[int]], limit: int, stop_ids: Sequence[int]
) -> int:
    """`generate`, target by target. Returns the number of tokens that the samples hold."""
    model.set_attn_implementation("sdpa")
    model.generation_config = _sampling_config(limit, stop_ids)
    tokens = 0
    for prompt in prompts:
        ids = torch.tensor([prompt], device=model.device)
        replies = model.generate(ids, attention_mask=torch.ones_like(ids))[:, len(prompt) :]
        tokens += int((~torch.isin(replies, torch.tensor(stop_ids).to(replies))).sum())
    return tokens
