"""The mathematics of every recipe and generator, pinned where rounding is not magnified.

Nothing here is trained: each quantity comes from given weights, gradients or random numbers.
`python -m support.pins` prints the values, as tests/generators/pinned.json has them.
"""

import json
import tempfile
from dataclasses import replace
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import torch
from safetensors.torch import load_file
from support.families import FURRUTTER, thesis_family
from support.golden import DECIMAL
from support.models import CPU, write_llama
from support.reference import qiskit_state
from support.stages import RECIPES, Stages, parts_for
from support.vocabularies import write_code_llama_tokenizer
from tokenizers.decoders import Fuse
from transformers import AutoModelForCausalLM

from ketsmith.data import pool
from ketsmith.data.target_file import Target
from ketsmith.files import read_json
from ketsmith.generators.registry import GENERATORS
from ketsmith.generators.stepwise import fit
from ketsmith.generators.stepwise.lessons import Lessons, lesson_stream
from ketsmith.generators.stepwise.policy import WEIGHTS_FILE, Policy
from ketsmith.jobs.calling import load
from ketsmith.llm import untrained
from ketsmith.llm.encoding.manifest import Encoding
from ketsmith.llm.encoding.token_file import read_examples
from ketsmith.llm.network.adapter import attach_lora, merge
from ketsmith.llm.network.opening import base_network
from ketsmith.llm.sampling.next_token import choose
from ketsmith.llm.sampling.sampler import Sampler
from ketsmith.llm.settings import Decoding, Wording
from ketsmith.llm.training.learner import Learner
from ketsmith.llm.training.schedule import Schedule
from ketsmith.quantum.render import render
from ketsmith.quantum.vectors import fidelity, haar_states, round_amplitudes
from ketsmith.recipes import soap
from ketsmith.reinforcing.reward import advantages
from ketsmith.tasks.state import GOAL

RNG = np.random.default_rng
TOLERANCE = 1e-4  # of the largest number in a list
DONE = 0.3  # the share of the training at which a loss is taken, so that each of its terms counts


def _given(like, seed, size=1.0):
    """From NumPy, whose streams stay the same from release to release."""
    return torch.as_tensor(size * RNG(seed).normal(size=like.shape)).to(like)


@torch.no_grad()
def _fill(weights, size):
    for seed, weight in enumerate(weights):
        weight.copy_(_given(weight, seed, size) + (weight.dim() == 1 and bool(weight.all())))


def _shadow(tensors):
    """Eight random projections, which any change of a tensor moves."""
    flat = torch.cat([tensor.detach().flatten() for tensor in tensors]).double().numpy()
    return (RNG(0).normal(size=(8, len(flat))) @ flat).tolist()


def _targets(qubits):
    states = haar_states(3, qubits, RNG(1))
    return [
        Target(i, state, round_amplitudes(state), state, None) for i, state in enumerate(states)
    ]


@cache
def _scratch():
    return tempfile.TemporaryDirectory()


@cache
def _stages(tokens):
    if not (base := Path(_scratch().name, "base")).exists():
        write_llama(base, write_code_llama_tokenizer, num_hidden_layers=2)
        model = AutoModelForCausalLM.from_pretrained(base)
        _fill([weight for _, weight in sorted(model.named_parameters())], 0.2)
        model.save_pretrained(base, max_shard_size="40KB")
    return Stages(Path(_scratch().name, tokens), base, tokens)


def _replies(network, encoding):
    sampler = Sampler(network.eval(), encoding, parts_for(encoding.tokens), CPU)
    sampler.codec.tokenizer.backend_tokenizer.decoder = Fuse()  # stray bytes would all look alike
    ways = {"greedy": Decoding(top_k=1), "sampled": Decoding(0.8, top_p=0.9)}
    if encoding.tokens == "sphere":  # its logits are so steep that rounding would tip a draw
        del ways["sampled"]
    ways |= {} if network.new else {"beams": Decoding(beams=3)}
    return {
        name: [sample.text for sample in sampler.sample(_targets(2)[:2], 1, decoding, seed=0)]
        for name, decoding in ways.items()
    }


def _stepped(learner, steps):
    """How far steps on given gradients move the weights. Some are long enough to be clipped."""
    weights = list(learner.weights.values())
    before = [weight.detach().clone() for weight in weights]
    for step in range(steps):
        given = [_given(w, [step, k], 10.0 ** -(step % 4)) for k, w in enumerate(weights)]
        linear = sum((weight * part).sum() for weight, part in zip(weights, given, strict=True))
        learner.loss = SimpleNamespace(units=lambda _: 1, summed=lambda *_, loss=linear: loss)
        learner.step([SimpleNamespace(ids=[0])], 0.01)
    return _shadow(weight - old for weight, old in zip(weights, before, strict=True))


def _recipe(tokens):
    stages, cut = _stages(tokens), RECIPES[tokens].cut_head
    encoding = Encoding.of(stages.encoding)
    examples = read_examples(stages.folder / "tokens", "train", "answer" if cut else "all")
    written = [[e.ids.tolist(), e.first_scored] for e in examples], encoding.new_tokens
    found = {"tokens": sha256(json.dumps([*written, encoding.head_ids]).encode()).hexdigest()[:16]}

    def fresh():
        torch.manual_seed(0)
        network = base_network(encoding, CPU, stages.parts.rows)
        adapted = attach_lora(network, 4, 8)
        return network, adapted, Learner(network, CPU, encoding.longest, stages.parts.objective)

    network, adapted, learner = fresh()
    found["start"] = _shadow(learner.weights.values())
    _fill(learner.weights.values(), 0.01)
    found["loss"] = [learner.mean_loss(examples[:6], DONE)]
    found["gradient"] = _shadow(weight.grad for weight in learner.weights.values())
    merge(adapted)
    return found | _replies(network, encoding) | {"steps": _stepped(fresh()[2], 3)}


def _untrained():
    folder = _stages("base").folder
    pool.run(thesis_family(2, longest=2), GOAL, 20, "up-to-phase", 0, folder / "pool")
    files = (folder / name for name in ("base", "pool", "untrained.json", "examples"))
    untrained.run(Wording(), 1, 0, "fp32", 30, *files, goal=GOAL)
    encoding = Encoding.of(read_json(folder / "untrained.json")["encoding"])
    return {"preamble": encoding.preamble} | _replies(base_network(encoding, CPU), encoding)


def _soap():
    """Past its first regular refresh, and on both sides of the longest side that it turns."""
    found = {}
    for shape, steps in {(5, 7): 53, (512, 2): 3, (2, 513): 3}.items():
        optimizer = soap.Soap([weight := torch.zeros(shape, requires_grad=True)])
        optimizer.param_groups[0]["lr"] = 0.01
        for step in range(steps):
            weight.grad = _given(weight, step, 1e-5)
            optimizer.step()
        found[str(shape)] = _shadow([weight])
    return found


def _schedule():
    found = {}
    for decay in ("cosine", "linear"):
        schedule = Schedule(14, 3, 3, 2, 1.0, decay, seed=0)
        found[decay] = [schedule.rate(step) for step in range(schedule.steps)]
    return found | {"batches": str([schedule.batch(step).tolist() for step in range(15)])}


def _next_token():
    ways = {
        "top-p": Decoding(top_p=0.7),
        "wide top-p": Decoding(temperature=3, top_p=0.5),
        "top-k": Decoding(temperature=0.7, top_k=5),
        "both": Decoding(top_k=20, top_p=0.8),
    }
    rows, uniforms = torch.arange(60) % 3, torch.as_tensor(RNG(1).random(60))
    return {
        name: str(choose(_given(torch.empty(3, 9000), 0, 4), rows, uniforms, decoding).tolist())
        for name, decoding in ways.items()
    }


def _stepwise():
    torch.manual_seed(0)
    policy = Policy(thesis_family(2, longest=4), 16)
    found = {"start": _shadow(policy.parameters())}
    _fill(policy.parameters(), 0.1)
    lessons = Lessons(policy, haar_states(2, 2, RNG(0)))
    for name, loss_of in {
        "imitation": lessons.imitation_loss,
        "practice": lessons.practice_loss,
    }.items():
        policy.zero_grad()
        (loss := loss_of(lesson_stream(0, 0))).backward()
        found[f"{name} loss"] = [loss.item()]
        found[f"{name} gradient"] = _shadow(weight.grad for weight in policy.parameters())
    found["rates"] = [fit.rate(step, 40, 8) for step in range(48)]
    for name, options in {"greedy": (1e-3,), "sampled": (0.3,), "priced": (0.3, 0.05, 4)}.items():
        circuits = (policy.propose(t.state, 1, RNG(0), *options)[0] for t in _targets(2))
        found[name] = [render(circuit, 2, "qasm") for circuit in circuits]
    return found | {"steps": _stepwise_steps(policy.family)}


def _stepwise_steps(family):
    """Its optimiser and the mix of its two losses lie in its loop."""

    def given_lessons(policy, kept_out):
        def linear(rng):
            return sum((w * _given(w, rng.integers(999))).sum() for w in policy.parameters())

        return SimpleNamespace(imitation_loss=linear, practice_loss=linear)

    torch.manual_seed(0)
    before, folder = Policy(family, 16).state_dict(), Path(tempfile.mkdtemp(dir=_scratch().name))
    with patch.object(fit, "Lessons", given_lessons):
        fit.fit(
            fit.Curriculum(family, 16, 2, 2, seed=0), None, folder, folder / "loss", fit.Machine()
        )
    after = load_file(folder / WEIGHTS_FILE)
    return _shadow(after[name] - weight for name, weight in before.items())


OPTIONS = {
    "beam": {"beam_width": 4, "cnot_price": 0.01},
    "tree": {"cnot_price": 0.01},
    "fitted": {"cnots": 2},
}
# Their angles come from Qiskit's decompositions or from a fit, either of which rounding can tip.
BY_OUTCOME = {"qiskit", "prepare", "fitted", "constant"}


def _baseline(name):
    traits, options = GENERATORS[name], OPTIONS.get(name, {})
    family = replace(FURRUTTER, lengths=[3]) if name == "exhaustive" else thesis_family(3, 4)
    family = thesis_family(2, 4) if traits.uses_dataset else family
    options = options | ({"family": family} if traits.uses_family else {})
    options |= {"goal": GOAL} if traits.uses_goal else {}
    options |= {"train": _stages("base").folder / "train"} if traits.uses_dataset else {}
    propose, found = load(traits.proposer)("qasm", **options), {}
    for target in _targets(2 if traits.uses_dataset else 3):
        (text, calls), *_ = propose(target, 1, RNG(target.id))
        numbers = [fidelity(qiskit_state(text), target.state)]
        if name in BY_OUTCOME:
            text = f"{text.count('cx ')} CNOTs"
        found[f"text {target.id}"] = DECIMAL.sub("#", text) + f"{calls} calls"
        found[f"numbers {target.id}"] = [*numbers, *map(float, DECIMAL.findall(text))]
    return found


PINS = {
    **{f"llm, {tokens} tokens": partial(_recipe, tokens) for tokens in RECIPES},
    "llm, untrained": _untrained,
    "reward": lambda: {"advantages": advantages(RNG(0).random((2, 4)) / 100).ravel().tolist()},
    "soap": _soap,
    "schedule": _schedule,
    "next token": _next_token,
    "stepwise": _stepwise,
    **{name: partial(_baseline, name) for name, traits in GENERATORS.items() if traits.proposer},
}


def _same(found, pinned):
    if isinstance(pinned, str) or isinstance(pinned[0], str) or len(found) != len(pinned):
        return found == pinned
    return np.abs(np.subtract(found, pinned)).max() <= TOLERANCE * np.abs(pinned).max()


def differences(found, pinned):
    both = found.keys() & pinned.keys()
    return (found.keys() ^ pinned.keys()) | {k for k in both if not _same(found[k], pinned[k])}


if __name__ == "__main__":
    short = json.JSONDecoder(parse_float=lambda text: float(f"{float(text):.7g}")).decode
    groups = (
        f"{json.dumps(name)}: {{\n"
        + ",\n".join(
            f" {json.dumps(k)}: {json.dumps(v)}" for k, v in short(json.dumps(pin())).items()
        )
        + "\n}"
        for name, pin in PINS.items()
    )
    print("{\n" + ",\n".join(groups) + "\n}")
