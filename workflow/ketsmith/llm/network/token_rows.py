"""The trainable embedding and head rows of new tokens."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ketsmith.llm.encoding.manifest import Code

HARMONICS = 5
# A number must stand out in the residual stream before attention can learn to fetch it.
GAIN = {"input": 10, "head": 1}


class TokenRows(nn.Module):
    """Each row starts as the mean of the old tokens that spell it.

    With `codes`, a family's rows are one Fourier series in the token's number. What is learnt
    about ry(pi/4) then carries over to ry(5*pi/16), which is how minutes of training suffice.
    """

    def __init__(
        self,
        old: dict[str, Tensor],
        parts: Sequence[Sequence[int]],
        codes: Sequence[Code],
    ) -> None:
        super().__init__()
        means = {
            name: torch.stack([rows[list(ids)].detach().float().mean(0) for ids in parts])
            for name, rows in old.items()
        }
        self.basis: Tensor | None = None
        if codes:
            device = means["input"].device
            families = sorted({family for family, *_ in codes})
            member = nn.functional.one_hot(
                torch.tensor([families.index(f) for f, *_ in codes])
            ).float()
            orders = torch.arange(1, HARMONICS + 1)
            turns = torch.tensor([sum(code[1:]) for code in codes])[:, None] * orders
            waves = torch.cat([turns.cos() / orders, turns.sin() / orders], dim=1)
            self.basis = torch.cat(
                [member, (member[:, :, None] * waves[:, None]).flatten(1)], 1
            ).to(device)
            for name, rows in means.items():
                constant = (member / member.sum(0)).T.to(device) @ rows
                varying = torch.randn(len(families) * 2 * HARMONICS, rows.shape[1]).to(device)
                spread = old[name].float().std() if name == "input" else 0
                means[name] = torch.cat([constant, spread * varying])
        self.weights = nn.ParameterDict({name: nn.Parameter(rows) for name, rows in means.items()})

    def embed(self, indices: Tensor) -> Tensor:
        return nn.functional.embedding(indices, self("input"))

    def forward(self, name: str) -> Tensor:
        """The `input` or the `head` rows."""
        if self.basis is None:
            return self.weights[name]
        with torch.autocast(self.basis.device.type, enabled=False):
            return GAIN[name] * self.basis @ self.weights[name]
