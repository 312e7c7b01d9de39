"""Two things that a normal ``z`` gets wrong about results, fitted after the parameters.

A tie in goals is a little more common than the model implies, and one in points is far rarer,
because of overtime: so the odds of a level score are multiplied by a factor. And a better player
wins more surely than the share of games suggests, above all over five sets: so who wins is decided
with a noise of its own.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit, log_ndtr, logit

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.models.thurstone.declaration.outcomes import Normal, Share, signs
from dtm_pymc.models.thurstone.design.history import History
from dtm_pymc.models.thurstone.engines import Engine
from dtm_pymc.models.thurstone.predict.beliefs import Beliefs, Component, LeftOut

LATEST = 5000  # matches to learn from, since both change over the years
SHARPNESS_SD = 0.2  # of its logarithm, beforehand


class Adjustment(NamedTuple):
    """Each is a posterior mode."""

    ties: float = 0.0  # the log of the factor
    sharpness: tuple[float, ...] = ()  # what divides the noise, for each kind of match

    def sharpened(self, noise: Floats, kinds: Ints) -> Floats:
        return noise / np.array(self.sharpness)[kinds, None, None] ** 2 if self.sharpness else noise


def adjustment(history: History, engine: type[Engine], component: Component) -> Adjustment:
    outcome = history.declaration.result.outcome
    if isinstance(outcome, Share):
        return Adjustment(sharpness=_sharpness(history, Beliefs(engine(history.design), component)))
    if outcome.ties is None:
        return Adjustment()
    return Adjustment(_ties(history, Beliefs(engine(history.design), component), *outcome.ties))


def _ties(history: History, beliefs: Beliefs, mean: float, sd: float) -> float:
    """From the chance of a tie that each match was given by all the others."""
    z = LeftOut(beliefs.engine)(beliefs.gaussian, beliefs.values)
    chance = history.declaration.result.outcome.results(Normal._make(x[-LATEST:] for x in z))[:, 1]
    latest = history.frame.tail(LATEST)
    tied, count = (latest["outcome"] == "draw").to_numpy(), np.asarray(latest.get("count", 1))

    def slope(x: float) -> float:
        return np.sum(count * (tied - expit(logit(chance) + x))) - (x - mean) / sd**2

    return float(brentq(slope, -30, 30)) if slope(-30) > 0 > slope(30) else 0.0


def _sharpness(history: History, beliefs: Beliefs) -> tuple[float, ...]:
    """From the chance that each winner was given by the earlier matches."""
    rows, m = LeftOut(beliefs.engine).first, history.declaration
    mean, var = beliefs.filtered(rows, afresh=True)
    lead, noise = mean * signs(history.frame), beliefs.problem.noise[rows]

    latest = np.arange(len(rows)) >= len(rows) - LATEST

    def best(own: np.ndarray) -> float:
        def loss(x: float) -> float:
            chances = log_ndtr(lead[own] / np.sqrt(var[own] + noise[own] * np.exp(-2 * x)))
            return 0.5 * (x / SHARPNESS_SD) ** 2 - chances.sum()

        return float(np.exp(minimize_scalar(loss, bounds=(-2, 2)).x))

    return tuple(
        best((m.kinds == kind) & latest) for kind in range(len(m.facts.levels.get("scale", [0])))
    )
