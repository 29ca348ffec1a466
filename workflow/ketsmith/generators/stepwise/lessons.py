"""What the policy learns from. It is never shown a state that is kept out."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from ketsmith.generators.stepwise.policy import Policy, closest_steps
from ketsmith.quantum.vectors import haar_states
from ketsmith.seeds import stream

# Stricter than sameness: states that a prompt's two figures could not tell apart are dropped too.
TOO_CLOSE = 1 - 1e-4
BATCH = 512
# A target is seldom exactly a short circuit's state, so most examples are blurred, by up to this.
MAX_NOISE = 0.6
HAAR_TARGETS, CIRCUIT_TARGETS, TRIES = 12, 4, 8
EXPLORING_TEMPERATURE = 0.5


def lesson_stream(seed: int, step: int) -> np.random.Generator:
    return stream(seed, "stepwise", step)


class Lessons:
    def __init__(self, policy: Policy, kept_out: np.ndarray) -> None:
        self.policy = policy
        self.kept_out = torch.as_tensor(kept_out, dtype=torch.complex64)

    def allowed(self, states: Tensor) -> Tensor:
        overlaps = states @ self.kept_out.mH
        return (overlaps.real.square() + overlaps.imag.square()).amax(1) < TOO_CLOSE

    def prefixes(self, circuits: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """The state after every gate of fresh random circuits, with that gate."""
        policy = self.policy
        shape = (policy.length, circuits)
        choices = torch.as_tensor(rng.choice(len(policy.gates), shape, p=policy.frequencies))
        states = [policy.start.expand(circuits, -1)]
        for step in choices:
            states.append(policy.do(states[-1], step))
        return torch.cat(states[1:]), choices.flatten()

    def imitated(self, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """The first draw of each step, so that it can be made again without the weights."""
        return self.prefixes(-(-BATCH // self.policy.length), rng)

    def imitation_examples(self, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        states, choices = self.imitated(rng)
        kept = self.allowed(states)
        states, choices = states[kept], choices[kept]
        level = MAX_NOISE * np.clip(rng.uniform(-0.5, 1.5, (len(states), 1)), 0, 1)
        noise = level * haar_states(len(states), self.policy.family.qubits, rng)
        return normalize(states + torch.as_tensor(noise, dtype=torch.complex64)), choices

    def imitation_loss(self, rng: np.random.Generator) -> Tensor:
        """Name the last gate of a random circuit from its state."""
        states, choices = self.imitation_examples(rng)
        return cross_entropy(self.policy(states), choices, reduction="sum") / max(1, len(states))

    def practice_examples(self, rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
        """The steps of those tries at fresh targets that beat their fellows, and by how much."""
        policy = self.policy
        made = self.prefixes(CIRCUIT_TARGETS, rng)[0]
        targets = torch.cat(
            [
                torch.as_tensor(haar_states(HAAR_TARGETS, policy.family.qubits, rng)).to(made),
                made[rng.choice(len(made), CIRCUIT_TARGETS)],
            ]
        )
        targets = targets[self.allowed(targets)].repeat_interleave(TRIES, 0)
        uniforms = rng.random((len(targets), policy.length))
        states, choices, fidelities = policy.roll_out(targets, uniforms, EXPLORING_TEMPERATURE)
        reward = (1 - fidelities.amax(0)).clamp(min=1e-4).log().neg().view(-1, TRIES)
        lead = ((reward - reward.mean(1, True)) / (reward.std(1, keepdim=True) + 0.05)).flatten()
        used = (torch.arange(policy.length)[:, None] < closest_steps(fidelities)) & (lead > 0.5)
        states, choices, weights = states[used], choices[used], lead.expand_as(used)[used]
        kept = self.allowed(states)
        return states[kept], choices[kept], weights[kept]

    def practice_loss(self, rng: np.random.Generator) -> Tensor:
        """Repeat what worked."""
        states, choices, weights = self.practice_examples(rng)
        logits = self.policy(states) / EXPLORING_TEMPERATURE
        return cross_entropy(logits, choices, reduction="none") @ weights / max(1, len(states))
