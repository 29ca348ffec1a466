"""The embedding and head rows of the fidelity recipe's tokens, as linear maps of their meaning.

An answer token's embedding leaves out its angle. So one pass over an answer gives the distribution
of every angle, whatever angles are sampled before it, and training needs no sampling.
"""

import math
from collections.abc import Sequence
from typing import get_args

import numpy as np
import torch
from torch import Tensor, nn

from ketsmith.llm.encoding.manifest import Encoding, Meaning
from ketsmith.llm.network.network import Network, NewRows
from ketsmith.recipes.fidelity.steps import Kind, Step

ANSWER_KINDS = get_args(Kind)
# New embeddings start about twenty times as large as old ones, or attention is slow to find them.
INPUT_GAIN, INITIAL_SPREAD = 600, 1 / 32
# What tokens of a kind share starts larger than what is a family's own, so it is learnt first. All
# qubits and pairs write their numbers alike, and what is learnt of one then holds for the others.
SHARED, OWN = 0.6, 0.2
# Of logits against the weights of the head, for a hidden state whose absolute values sum to 1.
HEAD_GAIN = 500
# Telling angles of pi/20 apart takes logits in the hundreds; choosing a step takes a few.
ANGLE_GAIN = 10


def _numbers(values: Sequence[float]) -> list[float]:
    """A vector by its parts, length and direction; a single number by its waves."""
    if len(values) == 1:
        return [wave(order * values[0]) for order in (1, 2) for wave in (math.sin, math.cos)]
    x, y, z = values
    length, across = math.hypot(x, y, z), math.hypot(x, y)
    direction = [part / (length or 1) for part in (x, y, z, across)]
    return [x, y, z, length, *direction, x / (across or 1), y / (across or 1)]


def _tags(kind: str, qubits: list[int]) -> list[str]:
    """What a family has in common with others."""
    if kind in ANSWER_KINDS:
        turned_next = {"turn": 0, "rz": sum(qubits) + 1}.get(kind, qubits[0] if qubits else None)
        parent = [f"parent {qubit}" for qubit in qubits[1:]]
        return [kind, *parent, *([] if kind == "phase" else [f"next {turned_next}"])]
    if len(qubits) == 2:
        return [kind, f"first {qubits[0]}", f"second {qubits[1]}", *(f"in {q}" for q in qubits)]
    return [kind, f"of {qubits[0]}"]


def _input_features(codes: Sequence[Meaning]) -> tuple[Tensor, Tensor]:
    """[token, feature], and the size with which each feature's weights start."""
    members: dict[str, list[int]] = {}
    for index, (family, *_) in enumerate(codes):
        members.setdefault(family, []).append(index)
    columns: dict[tuple[str, str, float], np.ndarray] = {}
    for family, rows in members.items():
        kind, *qubits = family.split()
        values = {("tag", tag, SHARED): 1.0 for tag in _tags(kind, list(map(int, qubits)))}
        found: dict[tuple[str, str, float], float | np.ndarray] = {**values, ("is", family, OWN): 1}
        if kind not in ANSWER_KINDS:
            for k, number in enumerate(np.transpose([_numbers(codes[row][1:]) for row in rows])):
                found[f"number {k}", kind, SHARED] = number
                if len(codes[rows[0]]) == 2:  # each amplitude has a meaning of its own
                    found[f"number {k}", family, OWN] = number
        for name, value in found.items():
            columns.setdefault(name, np.zeros(len(codes), dtype=np.float32))[rows] = value
    features = torch.as_tensor(np.stack(list(columns.values()), axis=1))
    return features, torch.tensor([size for *_, size in columns])


class TreeRows(NewRows):
    """A token's logit, less the end token's, is its step's term plus u·cos(angle) + v·sin(angle).

    As all steps share u and v, the choice of a step and that of its angle are independent.
    """

    head_in_fp32 = True  # its logits are too large for bf16 to tell apart
    merges_narrow_layers = True

    def __init__(self, network: Network, encoding: Encoding) -> None:
        super().__init__()
        packed = network.pack([np.arange(100, 116)])  # some last hidden states set the head's scale
        hidden = network.hidden(packed.ids, packed.positions, packed.attend)
        codes, old_input = encoding.new_token_codes, network.model.get_input_embeddings().weight
        (end_row,) = network.old_rows[encoding.head_ids]
        device, width = end_row.device, len(end_row)
        answers = [code for code in codes if code[0].split()[0] in ANSWER_KINDS]
        names = list(dict.fromkeys(name for name, *_ in answers))
        self.steps = [Step(kind, tuple(map(int, q))) for kind, *q in map(str.split, names)]  # type: ignore[arg-type]
        self.step_of_token = np.array([names.index(name) for name, *_ in answers])
        self.end_row = end_row.float()

        angled = torch.tensor([len(code) > 1 for code in answers])
        angles = torch.tensor([sum(code[1:]) for code in answers], dtype=torch.float32)
        waves = torch.stack([angles.cos(), angles.sin()], 1) * angled[:, None]
        self.waves_of_token = waves.to(device)
        self.waves = waves[self.step_of_token == self.step_of_token[-1]].to(device)  # [angle, 2]
        own = nn.functional.one_hot(torch.as_tensor(self.step_of_token), len(names))
        shared = torch.stack([angled, ~angled], 1)
        self.head_features = torch.cat([own, ANGLE_GAIN * shared, ANGLE_GAIN * waves], 1).to(device)

        features, sizes = _input_features(codes)
        self.features = features.to(device) * INPUT_GAIN * old_input.float().std()
        scale = HEAD_GAIN / hidden.float().abs().sum(1).mean()
        start = INITIAL_SPREAD * sizes[:, None] * torch.randn(len(sizes), width)
        self.weights = nn.ParameterDict(
            {
                "input": nn.Parameter(start.to(device)),
                "head": nn.Parameter(torch.zeros(len(names) + 4, width, device=device)),
                "head_scale": nn.Parameter(scale, requires_grad=False),
            }
        )

    def embed(self, indices: Tensor) -> Tensor:
        with torch.autocast(indices.device.type, enabled=False):
            return self.features[indices] @ self.weights["input"]

    def forward(self, name: str) -> Tensor:
        """The `input` rows of all tokens, or the `head` rows of those of answers."""
        if name == "input":
            return self.features @ self.weights[name]
        return self.end_row + self.head_features @ self.weights[name] * self.weights["head_scale"]

    def choices(self, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """What the head's softmax comes to: the logits of each step and then of the end, and the
        log-probabilities of the angles."""
        terms = hidden.float() @ self.weights["head"].T * self.weights["head_scale"]
        own, with_angle, without, direction = terms.split([len(self.steps), 1, 1, 2], dim=1)
        angles = ANGLE_GAIN * direction @ self.waves.T
        mass = angles.logsumexp(1, keepdim=True)
        angled = torch.tensor([bool(step.gates("0")) for step in self.steps], device=hidden.device)
        logits = own + torch.where(angled, ANGLE_GAIN * with_angle + mass, ANGLE_GAIN * without)
        return nn.functional.pad(logits, (0, 1)), angles - mass
