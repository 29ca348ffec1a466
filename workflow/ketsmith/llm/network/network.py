"""A pretrained causal language model, opened up so that its attention can be laid out freely."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from ketsmith.errors import KetsmithError
from ketsmith.llm.encoding.manifest import Code
from ketsmith.llm.network.packing import Packed
from ketsmith.llm.network.token_rows import TokenRows
from ketsmith.llm.network.tree_rows import TreeRows

# From the layer, query, key, value, scale, and how many of the latest tokens a token sees.
Attend = Callable[[int, Tensor, Tensor, Tensor, float, int | None], Tensor]
ATTENTION = "ketsmith"


class Attention(NamedTuple):
    """One layer's."""

    heads: int
    key_heads: int
    size: int
    window: int | None


def unsupported(name: str) -> KetsmithError:
    return KetsmithError(
        f"{name} needs more than plain causal attention and a linear head, which is all that "
        "ketsmith computes; choose a model like Llama, Qwen or Pythia."
    )


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: None, **options: Any
) -> tuple[Tensor, None]:
    if options.get("softcap"):  # transformers' default attention drops it too, so both would agree
        raise unsupported(type(module).__name__)
    scale = options.get("scaling") or query.shape[-1] ** -0.5
    window = options.get("sliding_window")
    return options["attend"](module.layer_idx, query, key, value, scale, window), None


AttentionInterface.register(ATTENTION, _attention)


class Network(nn.Module):
    """The model's body, with embeddings and a head that may hold trainable rows for new tokens.

    Column c of the head scores token `token_of_column[c]`.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, self.shape = model, model.config.get_text_config()
        model.set_attn_implementation(ATTENTION)
        for module in model.modules():
            if isinstance(module, nn.Dropout):
                module.p = 0  # shared tokens would share a mask, and a resume would draw another
        self.old_rows: Tensor = model.get_output_embeddings().weight.detach()
        self.first_new_id = len(self.old_rows)
        self.token_of_column = np.arange(len(self.old_rows))
        self.new: TokenRows | TreeRows | None = None
        self.new_scale = 1.0  # for the new tokens' embeddings
        self.packing = Packed
        self.kernels: set[str] = set()  # the fast ones that have passed their trial

    @property
    def device(self) -> torch.device:
        return self.old_rows.device

    def pack(self, sequences: Sequence[np.ndarray]) -> Packed:
        return self.packing(sequences, self.device)

    @torch.no_grad()
    def attentions(self) -> list[Attention]:
        found = []

        def attend(_: int, query: Tensor, key: Tensor, value: Tensor, *how: Any) -> Tensor:
            found.append(Attention(query.shape[1], key.shape[1], key.shape[3], how[1]))
            return query.transpose(1, 2).to(value)

        one_token = torch.zeros(1, dtype=torch.int64, device=self.device)
        self.hidden(one_token, one_token, attend)
        return found

    def add_tokens(
        self, first_id: int, parts: Sequence[Sequence[int]], codes: Sequence[Code] = ()
    ) -> None:
        old = {"input": self.model.get_input_embeddings().weight, "head": self.old_rows}
        self.new = TokenRows(old, parts, codes)
        self.first_new_id, self.old_rows = first_id, self.old_rows[:first_id]
        # The ids may have a gap: CodeLlama's tokenizer ends with a token that has no row.
        new_ids = first_id + np.arange(len(parts))
        self.token_of_column = np.append(np.arange(len(self.old_rows)), new_ids)

    @torch.no_grad()
    def add_tree_tokens(self, first_id: int, codes: Sequence[Code], end_id: int) -> None:
        """The head then scores only the end token and the new tokens of answers."""
        packed = self.pack([np.arange(100, 116)])
        hidden = self.hidden(packed.ids, packed.positions, packed.attend)
        old_input = self.model.get_input_embeddings().weight
        self.new = TreeRows(codes, old_input, self.old_rows[end_id], hidden)
        self.first_new_id, self.old_rows = first_id, self.old_rows[[end_id]]
        self.token_of_column = np.append(end_id, first_id + np.arange(len(self.new.step_of_token)))

    def cut_head(self, kept_ids: Sequence[int]) -> None:
        """Score only these old tokens, and all new ones. This changes the loss and the samples."""
        self.token_of_column = np.append(kept_ids, self.token_of_column[len(self.old_rows) :])
        self.old_rows = self.old_rows[list(kept_ids)]

    def hidden(self, ids: Tensor, positions: Tensor, attend: Attend) -> Tensor:
        """The last hidden state of each of a flat list of tokens."""
        embedding = self.model.get_input_embeddings()
        embedded = embedding(ids.clamp(max=embedding.num_embeddings - 1))
        if self.new:
            new = self.new.embed((ids - self.first_new_id).clamp(min=0))
            new = new.to(embedded) * torch.tensor(self.new_scale, dtype=embedded.dtype)
            embedded = torch.where((ids >= self.first_new_id)[:, None], new, embedded)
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
        new = self.new("head").detach()
        if isinstance(self.new, TreeRows):  # its logits are too large for bf16 to tell apart
            return torch.cat([self.old_rows.float(), new])
        return torch.cat([self.old_rows, new.to(self.old_rows)])
