"""The optimisers of VQE, and the restarts that free them from saddles and local minima."""

from collections.abc import Callable
from statistics import fmean

import numpy as np
from qiskit import QuantumCircuit
from qiskit.quantum_info import SparsePauliOp
from scipy.optimize import OptimizeResult, minimize

from ketsmith.applications.parameter_shift import Expectation

MOMENTUM = 0.9
RATE_GROWTH = 1.02  # after each step downhill
SIMPLEX_SIZE, SMALL_ANGLES = 0.5, 0.1  # radians
FLAT = 1e-7  # a gradient below this is a minimum's, or a saddle's
STALL_STEPS, STALL_GAIN = 25, 1e-6  # a descent that gains less in so many steps has stalled
FRUITLESS_STARTS = 50  # in a row, after which the best minimum is taken as the lowest
EXPLORING_SHARE = 0.8  # of the steps; the rest go to the best point


class Landscape:
    """A height is the energy less its constant, over the sum of the other terms' |coefficients|.

    A point holds each parameter in radians of the rotation that it turns fastest.
    """

    def __init__(
        self, circuit: QuantumCircuit, hamiltonian: SparsePauliOp, shots: int | None, seed: int
    ) -> None:
        varies = (hamiltonian.paulis.x | hamiltonian.paulis.z).any(axis=1)
        self.constant = float(hamiltonian.coeffs.real[~varies].sum())
        weights = np.where(varies, hamiltonian.coeffs.real, 0)
        self.unit = float(np.abs(weights).sum()) or 1.0
        weights = weights / self.unit
        self.f = Expectation(circuit, SparsePauliOp(hamiltonian.paulis, weights), shots, seed)
        # The most that a measured height's standard deviation can be.
        self.noise = float(np.linalg.norm(weights) / np.sqrt(shots)) if shots else 0.0
        # Angles are nearly always linear in the parameters, and then any point serves.
        speeds = np.abs(self.f.program.jacobian(np.linspace(0.5, 0.7, circuit.num_parameters)))
        fastest = speeds.max(axis=0, initial=0)
        self.radians = np.where(fastest > 0, fastest, 1)
        # How far a parameter must go to turn its slowest rotation by a radian.
        self.reach = self.radians / np.where(speeds > 0, speeds, self.radians).min(
            axis=0, initial=np.inf
        )
        # A parameter that turns k rotations can curve the landscape k² times as much.
        self.stiffness = np.maximum(speeds.sum(axis=0) / self.radians, 1) ** 2

    def parameters(self, point: np.ndarray) -> np.ndarray:
        return point / self.radians

    def height(self, point: np.ndarray) -> float:
        return self.f(self.parameters(point))

    def gradient(self, point: np.ndarray) -> np.ndarray:
        return self.f.gradient(self.parameters(point)) / self.radians

    def energy(self, height: float) -> float:
        return self.constant + self.unit * height


class Search:
    """The best point so far, and its energy after each step."""

    def __init__(self, landscape: Landscape, point: np.ndarray, steps: int, goal: float) -> None:
        self.landscape, self.steps, self.goal = landscape, steps, goal
        self.point, self.height = point, landscape.height(point)
        self.energies, self.evaluations = [landscape.energy(self.height)], [1]
        self.descent: list[float] = []  # the heights since the last start
        self.exploring = False

    @property
    def over(self) -> bool:
        return len(self.energies) > self.steps or self.energies[-1] < self.goal

    @property
    def stalled(self) -> bool:
        """Whether another start is the better use of the steps."""
        if not self.exploring or len(self.descent) < 2 * STALL_STEPS:
            return False
        earlier, later = self.descent[-2 * STALL_STEPS : -STALL_STEPS], self.descent[-STALL_STEPS:]
        return fmean(earlier) - fmean(later) < max(STALL_GAIN, self.landscape.noise / 4)

    def step(self, point: np.ndarray, height: float) -> None:
        self.descent.append(height)
        if self.landscape.noise:  # one lucky measurement must not choose the point
            height = fmean(self.descent[-5:])
        if height < self.height:
            self.point, self.height = point.copy(), height
        self.energies.append(self.landscape.energy(self.height))
        self.evaluations.append(self.landscape.f.evaluations)

    def measure_again(self) -> None:
        """The lowest of many noisy energies is too low, even below the ground state's."""
        self.energies[-1] = self.landscape.energy(self.landscape.height(self.point))
        self.evaluations[-1] = self.landscape.f.evaluations


def gradient_descent(search: Search, point: np.ndarray, rate: float = 0.5) -> None:
    """With momentum. A step that goes uphill is taken back, and costs the momentum or, if there
    was none, half the rate. So no rate is too high, and one that is too low grows."""
    landscape = search.landscape
    height, gradient, velocity = landscape.height(point), None, np.zeros_like(point)
    while not (search.over or search.stalled):
        gradient = landscape.gradient(point) if gradient is None else gradient
        if not landscape.noise and np.abs(gradient).max() < FLAT:
            return
        move = MOMENTUM * velocity - rate * gradient / landscape.stiffness
        reached = landscape.height(point + move)
        if reached <= height + 4 * landscape.noise:
            point, height, gradient, velocity = point + move, reached, None, move
            if not landscape.noise:
                rate *= RATE_GROWTH
        else:
            if not velocity.any():
                rate /= 2
            velocity = np.zeros_like(point)
            if landscape.noise:
                height = landscape.height(point)  # it may have been too lucky ever to be met
        search.step(point, height)


def bfgs(search: Search, point: np.ndarray) -> None:
    def after_step(intermediate_result: OptimizeResult) -> None:
        search.step(intermediate_result.x, float(intermediate_result.fun))
        if search.over or search.stalled:
            raise StopIteration

    height, gradient = search.landscape.height, search.landscape.gradient
    options = {"gtol": FLAT, "maxiter": search.steps}
    minimize(height, point, jac=gradient, method="BFGS", callback=after_step, options=options)


def nelder_mead(search: Search, point: np.ndarray) -> None:
    """Many of its steps gain nothing, so it ends when its simplex has shrunk, and never stalls."""

    def after_step(intermediate_result: OptimizeResult) -> None:
        search.step(intermediate_result.x, float(intermediate_result.fun))
        if search.over:
            raise StopIteration

    options = {
        "maxiter": search.steps + 1,
        "adaptive": True,
        "initial_simplex": point + SIMPLEX_SIZE * np.eye(len(point) + 1, len(point), -1),
        "fatol": 1e-10,
    }
    height = search.landscape.height
    minimize(height, point, method="Nelder-Mead", callback=after_step, options=options)


Optimizer = Callable[[Search, np.ndarray], None]
OPTIMIZERS: dict[str, Optimizer] = {
    "bfgs": bfgs,
    "gradient-descent": gradient_descent,
    "nelder-mead": nelder_mead,
}


def with_restarts(
    descend: Optimizer, search: Search, spread: float, rng: np.random.Generator
) -> None:
    """Start again after each descent, with angles four times as wide, up to the whole circle."""
    point, fruitless, search.exploring = search.point, 0, True
    while fruitless < FRUITLESS_STARTS and len(search.energies) <= EXPLORING_SHARE * search.steps:
        before, search.descent = search.height, []
        descend(search, point)
        if search.over:
            return
        fruitless = 0 if search.height < before - STALL_GAIN else fruitless + 1
        spread = min(max(4 * spread, SMALL_ANGLES), np.pi)
        point = rng.uniform(-spread, spread, len(point))
        if spread == np.pi and rng.random() < 0.5:  # the circle of the slowest rotations
            point *= search.landscape.reach
    search.exploring, search.descent = False, []
    descend(search, search.point)
