"""A cheap stand-in for the log posterior, learned from its values and gradients in a pilot run.

It only proposes moves, so its errors cost time and never accuracy.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.hamiltonian import Network, glide, log_density, travel
from dtm_pymc.kernels.jit import Floats

HARDEST = 20.0  # kick
FLATTEST = 0.5  # precision of its normal part, in any direction; the prior's own is 1


class Emulator(NamedTuple):
    """A density for ``v = centre + root @ y``, in which ``y`` is nearly a standard normal."""

    centre: Floats
    root: Floats
    network: Network

    def scores(self, y: Floats) -> Floats:
        return self.centre + y @ self.root.T

    def standard(self, v: Floats) -> Floats:
        return np.linalg.solve(self.root, (v - self.centre).T).T.copy()

    def __call__(self, y: Floats) -> float:
        return log_density(self.network, y, np.empty(len(y)))

    def move(
        self, y: Floats, rng: np.random.Generator, temperature: float = 1.0
    ) -> tuple[Floats, float]:
        """A move that forgets ``y`` and keeps the density; and the change in its logarithm."""
        momenta, slack = rng.standard_normal((3, len(y))), rng.standard_exponential(3)
        return travel(self.network, y, temperature, 1.2 + 0.7 * rng.random(), momenta, slack)

    def steered(
        self, y: Floats, rng: np.random.Generator, kicks: int, slope: Callable[[Floats], Floats]
    ) -> tuple[Floats, float]:
        """One trajectory, and the kinetic energy that it gains.

        At evenly spaced points it is kicked by what the true gradient, ``slope``, adds to its own.
        """
        p, own, y = rng.standard_normal(len(y)), np.empty(len(y)), y.copy()
        before, step = p @ p / 2, rng.uniform(0.4, 2.0) / kicks
        for _ in range(kicks):
            glide(self.network, y, p, step / 2)
            log_density(self.network, y, own)
            p += step * np.clip(slope(self.scores(y)) @ self.root - own, -HARDEST, HARDEST)
            glide(self.network, y, p, step / 2)
        return y, float(p @ p / 2 - before)

    def explore(self, count: int, temperature: float, rng: np.random.Generator) -> Floats:
        points = [np.zeros(len(self.centre))]
        for _ in range(count + 3):
            points.append(self.move(points[-1], rng, temperature)[0])
        return np.array(points[-count:])

    def misfit(self, y: Floats, values: Floats, temperature: float) -> float:
        """The sd of its errors under the true density, from points that it explored."""
        emulated, good = np.array([self(one) for one in y]), np.isfinite(values)
        errors = (values - emulated)[good]
        weights = softmax((values - emulated / temperature)[good] / 2)
        return float(np.sqrt(weights @ (errors - weights @ errors) ** 2)) if good.any() else np.inf


def normal(centre: Floats, precision: Floats) -> Emulator:
    scales, axes = np.linalg.eigh(precision)
    p = len(centre)
    blank = Network(np.zeros((0, p)), np.zeros(0), np.zeros(0), np.zeros(p))
    return Emulator(centre, axes / np.sqrt(scales), blank)


def relevance(values: Floats, p: int) -> Floats:
    """Weights for points. Those that a chain would hardly visit need only be known to be low."""
    return 1 / (1 + ((values - values.max()) / (p + 4)) ** 2) ** 2


def learned(
    last: Emulator, v: Floats, values: Floats, gradients: Floats, care: int,
    rng: np.random.Generator,
) -> Emulator:  # fmt: skip
    """Fitted to the log density's ``values`` and ``gradients`` at the points ``v``.

    Training takes about ``care`` steps for each dimension.
    """
    good, p = np.isfinite(values), v.shape[1]
    if good.sum() < 2 * p + 2:
        raise InputError("The priors rule out nearly every value that the results support.")
    v, values, gradients = v[good], values[good] - values[good].max(), gradients[good]
    weights = relevance(values, p)
    weights /= 1 + (((gradients @ last.root) ** 2).sum(axis=1) / (8 * (p + 4))) ** 2
    trust, ones = np.sqrt(weights)[:, None], np.ones((len(v), 1))
    line = np.linalg.lstsq(
        trust * np.hstack([last.standard(v), ones]), trust * gradients @ last.root
    )[0]
    scales, axes = np.linalg.eigh(-(line[:p] + line[:p].T) / 2)
    left, widths, right = np.linalg.svd(last.root @ axes / np.sqrt(np.maximum(scales, 0.2)))
    root = left * np.minimum(widths, FLATTEST**-0.5) @ right
    pull = np.linalg.solve(last.root.T, line[p])
    base = Emulator(last.centre + root @ root.T @ pull, root, last.network)
    y = base.standard(v)
    beyond = values + 0.5 * (y * y).sum(axis=1), gradients @ base.root + y
    return base._replace(network=_trained(y, *beyond, weights, care, rng))


def _trained(
    y: Floats, values: Floats, gradients: Floats, weights: Floats, care: int,
    rng: np.random.Generator,
) -> Network:  # fmt: skip
    """Weighted least squares on the values, up to a constant, and on the gradients."""
    p, units = y.shape[1], 10 + 3 * y.shape[1]
    weights, ends = weights / weights.sum(), np.cumsum([units * p, units, units])

    def unpack(x: Floats) -> Network:
        W, b, height, slope = np.split(x, ends)
        return Network(W.reshape(units, p), b, height, slope)

    def loss(x: Floats) -> tuple[float, Floats]:
        W, b, height, slope = unpack(x)
        inner = y @ W.T + b
        root = np.sqrt(1 + inner * inner)
        rise = inner / root
        miss = root @ height + y @ slope - values
        miss -= weights @ miss
        slant = (rise * height) @ W + slope - gradients
        by_value, by_slant = weights * miss, weights[:, None] * slant
        along = by_slant @ W.T
        by_inner = (by_value[:, None] * rise + along / (root * root * root)) * height
        gradient = np.concatenate([
            (by_inner.T @ y + (rise * height).T @ by_slant).ravel(),
            by_inner.sum(axis=0),
            by_value @ root + (along * rise).sum(axis=0),
            by_value @ y + by_slant.sum(axis=0),
        ])  # fmt: skip
        decay = 0.03 / len(y) * (np.arange(len(x)) // ends[0] == 0) + 0.01 / len(y)
        return (by_value @ miss + np.sum(by_slant * slant) + decay @ x**2) / 2, gradient + decay * x

    start = np.r_[
        rng.normal(0, 0.7 / p**0.5, units * p), rng.normal(0, 1, units), np.zeros(units + p)
    ]
    options = {"maxiter": 100 + care * p, "gtol": 1e-4}
    return unpack(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)
