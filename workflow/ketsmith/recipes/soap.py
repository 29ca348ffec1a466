"""SOAP (Vyas et al., 2024): Adam, in the eigenvectors of each matrix's gradient covariances.

A gradient joins the covariances only after its step, so the first one moves nothing. In its own
eigenvectors a gradient is diagonal, and Adam would make whole steps of the rounding elsewhere.

The authors' code (nikhilvyas/SOAP) does the same. Ours differs in that the constants below are
fixed, it has no weight decay, and it turns only sides of up to 512 rows, where theirs turns
thousands. New eigenvectors are exact and in fp64, where theirs take one power iteration at a fixed
interval and leave those of the eigenvalue 0 to rounding.

In the fidelity recipe, Adam reached 0.70 on 4 qubits against 0.77, with one seed, 25,600 records
and a SOAP that did not skip its first step.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM, SQUARES, COVARIANCES = 0.9, 0.99, 0.98  # the shares that each step keeps
EPSILON = 1e-8
# A longer side keeps its own axes. Of a large model's LoRA matrices, only the rank is turned.
LONGEST_SIDE = 512
EARLY_REFRESHES, REFRESH_EVERY = (1, 3, 6, 12, 25), 50  # and after the first gradient
# A few gradients leave many eigenvalues at 0, and rounding would choose those axes. A ramp on the
# diagonal, of this share of the trace, chooses them instead. It takes covariances in fp64.
TIE_BREAK = 1e-8


def _turned(matrix: Tensor, state: dict[str, Tensor], back: bool = False) -> Tensor:
    if (left := state.get("axes0")) is not None:
        matrix = (left if back else left.T) @ matrix
    if (right := state.get("axes1")) is not None:
        matrix = matrix @ (right.T if back else right)
    return matrix


def _axes(covariance: Tensor) -> Tensor:
    """Ordered by eigenvalue, so that each axis keeps the squares that suit it."""
    ramp = torch.linspace(0, TIE_BREAK, len(covariance)).to(covariance)
    return torch.linalg.eigh(covariance + (ramp * covariance.trace()).diag()).eigenvectors


class Soap(torch.optim.Optimizer):
    """A vector keeps its own axes, as in Adam. The state is all tensors, as a checkpoint needs."""

    def __init__(self, weights: Iterable[Tensor]) -> None:
        super().__init__(weights, {"lr": 0.0})

    def _state_of(self, weight: Tensor) -> dict[str, Tensor]:
        state = self.state[weight]
        if not state:
            state |= {name: torch.zeros_like(weight) for name in ("momentum", "squares")}
            for side, size in enumerate(weight.shape):
                if size <= LONGEST_SIDE and weight.ndim == 2:
                    state[f"covariance{side}"] = weight.new_zeros(size, size, dtype=torch.float64)
                    state[f"axes{side}"] = weight.new_zeros(size, size)
            state["step"] = torch.tensor(-1)
        state["step"] = state["step"].cpu() + 1  # reading it from a card would wait for the card
        return state

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for weight in (weight for weight in group["params"] if weight.grad is not None):
            state, gradient = self._state_of(weight), weight.grad
            if step := int(state["step"]):
                state["momentum"].lerp_(gradient, 1 - MOMENTUM)
                state["squares"].lerp_(_turned(gradient, state).square(), 1 - SQUARES)
                spread = (state["squares"] / (1 - SQUARES**step)).sqrt_().add_(EPSILON)
                update = _turned(_turned(state["momentum"], state) / spread, state, back=True)
                weight.sub_(update, alpha=group["lr"] / (1 - MOMENTUM**step))
            if not state.keys() & {"covariance0", "covariance1"}:
                continue
            precise = gradient.double()
            for side, rows in enumerate((precise, precise.T)):
                if (covariance := state.get(f"covariance{side}")) is not None:
                    covariance.addmm_(rows, rows.T, beta=COVARIANCES, alpha=1 - COVARIANCES)
                    if step in EARLY_REFRESHES or step % REFRESH_EVERY == 0:
                        state[f"axes{side}"].copy_(_axes(covariance))
