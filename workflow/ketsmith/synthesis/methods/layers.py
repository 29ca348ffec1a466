"""States that a few layers of CNOTs along the register make, as a VQE's ansatz does.

The Schmidt ranks along the register say how many layers there are. The common layouts of so many
race each other. A fit that is stuck draws the gates of two neighbouring qubits afresh.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ketsmith.synthesis.ansatz import fit_layouts
from ketsmith.synthesis.cuts import real_if_possible
from ketsmith.synthesis.methods.growth import Targets, Trajectory
from ketsmith.synthesis.methods.growth.contraction import Fitted
from ketsmith.synthesis.methods.growth.draft import FIRST_GUESS, Draft, Pair
from ketsmith.synthesis.operations import infidelity
from ketsmith.synthesis.problem import EXACT, Candidate, Problem

MOST_LAYERS = 4
WORK = 5e6  # in units of about a microsecond
HOPS = 8  # for each layout, before the worst leaves the race
PATIENCE = (
    6  # times the qubits: the hops after which a fit that has not halved its loss is given up
)
POLISHED_UP_TO = 12  # qubits
NEARLY = 1e-4  # the loss from which a few more CNOTs may finish the job


def common_layouts(qubits: int, crossings: int) -> list[list[Pair]]:
    """Ladders, brickwork and rings, of which so many CNOTs cross the middle."""
    ladder = [(qubit + 1, qubit) for qubit in range(qubits - 1)]
    lines = [ladder, ladder[::-1], ladder[::2] + ladder[1::2], ladder[1::2] + ladder[::2]]
    rings = [[(qubits - 1, 0), *ladder], [*ladder, (qubits - 1, 0)]] * (crossings % 2 == 0)
    return [ring * (crossings // 2) for ring in rings] + [line * crossings for line in lines]


def _redrawn(draft: Draft, slots: np.ndarray, rng: np.random.Generator) -> Draft:
    angles = draft.angles + slots[:, None] * rng.uniform(0, 2 * np.pi, draft.angles.shape)
    return replace(draft, angles=angles, inverse_curvature=FIRST_GUESS * np.eye(angles.size))


def _raced(trajectory: Trajectory, layouts: list[list[Pair]], problem: Problem) -> Fitted:
    qubits, rng = problem.qubits, trajectory.rng
    identity = np.eye(2, dtype=trajectory.targets.state.dtype)

    def started(pairs: list[Pair]) -> Fitted:
        bases = np.tile(identity, (qubits + 2 * len(pairs), 1, 1))
        draft = Draft.product(bases[:qubits]).extended(pairs, bases)
        return trajectory.fit(_redrawn(draft, np.ones(len(bases)), rng), 0)

    def is_over(fit: Fitted) -> bool:
        return fit.loss < EXACT / 2 or trajectory.work > WORK * problem.effort or problem.expired()

    def hopped(fit: Fitted, hops: int) -> Fitted:
        for _ in range(hops):
            if is_over(fit):
                break
            near = np.isin(fit.draft.slots.wires - rng.integers(qubits - 1), (0, 1))
            fit = min(fit, trajectory.fit(_redrawn(fit.draft, near, rng), 0), key=lambda f: f.loss)
        return fit

    fits = list(map(started, layouts))
    while len(fits := sorted(fits, key=lambda fit: fit.loss)) > 1 and not is_over(fits[0]):
        fits = sorted((hopped(fit, HOPS) for fit in fits), key=lambda fit: fit.loss)[:-1]
    best = fits[0]
    while not is_over(best):
        best, before = hopped(best, PATIENCE * qubits), best.loss
        if best.loss > before / 2:
            break
    return best


def circuits(problem: Problem[np.ndarray]) -> Iterator[Candidate]:
    qubits, targets = problem.qubits, Targets(real_if_possible(problem.state))
    if not problem.wanted(qubits, 0):
        return
    crossings = (max(targets.for_loss(0).sizes) - 1).bit_length()
    # A rank that is full says nothing, and almost every state has one.
    if not 2 <= crossings <= min(MOST_LAYERS, qubits // 2 - 1):
        return
    allowed = {pair[::-1] for pair in problem.pairs}
    layouts = [pairs for pairs in common_layouts(qubits, crossings) if set(pairs) <= allowed]
    if not (layouts and problem.wanted(min(map(len, layouts)), 0)):
        return
    trajectory = Trajectory(targets, allowed, problem, problem.rng())
    fit = _raced(trajectory, layouts, problem)
    if EXACT / 2 < fit.loss < NEARLY and qubits <= POLISHED_UP_TO:
        # The race's first-order steps crawl along a flat valley, and these do not.
        gates, pairs = fit.draft.slots
        (end,) = fit_layouts(problem.state, pairs[None], gates[None] + 0j, EXACT, problem.expired)
        yield Candidate(end.slots.with_czs(), end.error)
        if end.error <= EXACT:
            return
    most = len(fit.draft.pairs) + qubits
    while EXACT / 2 < fit.loss < NEARLY and len(fit.draft.pairs) < most and not problem.expired():
        fit = trajectory.grown(fit)
    operations = fit.draft.slots.with_czs()
    yield Candidate(operations, infidelity(operations, problem.state))
