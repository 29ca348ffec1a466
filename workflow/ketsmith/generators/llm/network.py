"""A pretrained causal language model, opened up so that its attention can be laid out freely."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AutoModelForCausalLM
from transformers.utils.logging import disable_progress_bar

from ketsmith.errors import KetsmithError
from ketsmith.generators.llm.hardware import Hardware
from ketsmith.generators.llm.packing import Packed
from ketsmith.generators.llm.token_rows import TokenRows

Attend = Callable[[int, Tensor, Tensor, Tensor, float], Tensor]
ATTENTION = "ketsmith"
# Mean error in log-probability below which two computations differ by rounding alone.
_ROUNDING = {torch.float32: 0.01, torch.bfloat16: 0.25}


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: None, **options: Any
) -> tuple[Tensor, None]:
    scale = options.get("scaling") or query.shape[-1] ** -0.5
    return options["attend"](module.layer_idx, query, key, value, scale), None


AttentionInterface.register(ATTENTION, _attention)


def load_pretrained(folder: Path, hardware: Hardware) -> Any:
    disable_progress_bar()
    return AutoModelForCausalLM.from_pretrained(
        folder,
        dtype=hardware.dtype,
        device_map={"": hardware.device},
        use_safetensors=True,
        local_files_only=True,
    )


class Network(nn.Module):
    """The model's body, with embeddings and a head that may hold trainable rows for new tokens.

    Column c of the head scores token `token_of_column[c]`.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        model.set_attn_implementation(ATTENTION)
        for module in model.modules():
            if isinstance(module, nn.Dropout):
                module.p = 0  # shared tokens would share a mask, and a resume would draw another
        self.old_rows: Tensor = model.get_output_embeddings().weight.detach()
        self.first_new_id = len(self.old_rows)
        self.token_of_column = np.arange(len(self.old_rows))
        self.new: TokenRows | None = None

    @property
    def device(self) -> torch.device:
        return self.old_rows.device

    def add_tokens(
        self, first_id: int, parts: Sequence[Sequence[int]], codes: Sequence[tuple[str, float]] = ()
    ) -> None:
        old = {"input": self.model.get_input_embeddings().weight, "head": self.old_rows}
        self.new = TokenRows(old, parts, codes)
        self.first_new_id, self.old_rows = first_id, self.old_rows[:first_id]
        self.token_of_column = np.arange(first_id + len(parts))

    def cut_head(self, kept_ids: Sequence[int]) -> None:
        """Score only these old tokens, and all new ones. This changes the loss and the samples."""
        self.old_rows = self.old_rows[list(kept_ids)]
        self.token_of_column = np.append(kept_ids, self.token_of_column[self.first_new_id :])

    def hidden(self, ids: Tensor, positions: Tensor, attend: Attend) -> Tensor:
        """The last hidden state of each of a flat list of tokens."""
        embedded = self.model.get_input_embeddings()(ids.clamp(max=self.first_new_id - 1))
        if self.new:
            new = nn.functional.embedding((ids - self.first_new_id).clamp(min=0), self.new("input"))
            embedded = torch.where((ids >= self.first_new_id)[:, None], new.to(embedded), embedded)
        output = self.model.base_model(
            inputs_embeds=embedded[None],
            position_ids=positions[None],
            use_cache=False,
            attend=attend,
        )
        return output.last_hidden_state[0]

    def head(self) -> Tensor:
        if not self.new:
            return self.old_rows
        return torch.cat([self.old_rows, self.new("head").detach().to(self.old_rows)])


@torch.no_grad()
def open_up(model: Any, length: int) -> Network:
    """Wrap `model`, having checked at `length` tokens that it still predicts the same."""
    ids = np.random.default_rng(0).integers(100, 200, size=length)
    expected = model(torch.as_tensor(ids[None], device=model.device), logits_to_keep=8).logits[0]
    network = Network(model)
    packed = Packed([np.append(ids[:2], [0] * 8), ids], network.device)
    hidden = network.hidden(packed.ids, packed.positions, packed.attend)[packed.nodes[1, -8:]]
    found = hidden @ network.head().T
    error = (found.float().log_softmax(-1) - expected.float().log_softmax(-1)).abs().mean()
    if not error < _ROUNDING[model.dtype]:
        raise KetsmithError(
            f"{type(model).__name__} needs more than plain causal attention and a linear head, "
            "which is all that ketsmith computes; choose a model like Llama, Qwen or Pythia."
        )
    return network
