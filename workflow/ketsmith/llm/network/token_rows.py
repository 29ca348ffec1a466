"""The trainable embedding and head rows of new tokens."""

import torch
from torch import Tensor, nn

from ketsmith.llm.encoding.manifest import Encoding
from ketsmith.llm.network.network import Network, NewRows


class TokenRows(NewRows):
    """Each token has rows of its own, which start as the mean of the old tokens that spell it."""

    def __init__(self, network: Network, encoding: Encoding) -> None:
        old = {"input": network.model.get_input_embeddings().weight, "head": network.old_rows}
        super().__init__()
        self.weights = nn.ParameterDict(
            {
                name: torch.stack([rows[ids].float().mean(0) for ids in encoding.new_token_parts])
                for name, rows in old.items()
            }
        )

    def forward(self, name: str) -> Tensor:
        return self.weights[name]
