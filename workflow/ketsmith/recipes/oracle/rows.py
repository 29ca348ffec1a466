"""The rows of a family of tokens, as one Fourier series in the token's number.

What is learnt about ry(pi/4) then carries over to ry(5*pi/16), which is how minutes of training
suffice.
"""

import torch
from torch import Tensor, nn

from ketsmith.llm.encoding.manifest import Encoding
from ketsmith.llm.network.network import Network
from ketsmith.llm.network.token_rows import TokenRows

HARMONICS = 5
# A number must stand out in the residual stream before attention can learn to fetch it.
GAIN = {"input": 10, "head": 1}


class FourierRows(TokenRows):
    def __init__(self, network: Network, encoding: Encoding) -> None:
        super().__init__(network, encoding)
        meanings, device = encoding.new_token_codes, network.device
        families = sorted({family for family, *_ in meanings})
        places = torch.tensor([families.index(family) for family, *_ in meanings])
        member, orders = nn.functional.one_hot(places).float(), torch.arange(1, HARMONICS + 1)
        turns = torch.tensor([sum(meaning[1:]) for meaning in meanings])[:, None] * orders
        waves = torch.cat([turns.cos() / orders, turns.sin() / orders], dim=1)
        varying = (member[:, :, None] * waves[:, None]).flatten(1)
        self.basis = torch.cat([member, varying], 1).to(device)
        spreads = {"input": network.model.get_input_embeddings().weight.float().std(), "head": 0}
        for name, spread in spreads.items():
            means = self.weights[name]
            constant = (member / member.sum(0)).T.to(device) @ means
            drawn = torch.randn(varying.shape[1], means.shape[1]).to(device)
            self.weights[name] = nn.Parameter(torch.cat([constant, spread * drawn]))

    def forward(self, name: str) -> Tensor:
        with torch.autocast(self.basis.device.type, enabled=False):
            return GAIN[name] * self.basis @ self.weights[name]
