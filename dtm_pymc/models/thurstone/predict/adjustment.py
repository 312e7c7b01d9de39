"""Two things that a normal ``z`` gets wrong about results, fitted after the parameters.

A tie in goals is a little more common than the model implies, and one in points is far rarer,
because of overtime: so the odds of a level score are multiplied by a factor. And a better player
wins more surely than the share of games suggests, above all over five sets and among the strong: so
who wins is decided with a noise of its own, and with a lead that grows with the match's standard.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, log_ndtr, logit

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.models.thurstone.declaration.outcomes import Normal, Share, signs
from dtm_pymc.models.thurstone.design.history import History
from dtm_pymc.models.thurstone.design.rows import standard_rows
from dtm_pymc.models.thurstone.engines import Engine
from dtm_pymc.models.thurstone.predict.beliefs import Beliefs, Component, LeftOut

LATEST = 5000  # matches to learn from, since both change over the years
SHARPNESS_SD = 0.2  # of its logarithm, beforehand
STRETCH_SDS = 0.2, 0.5


class Adjustment(NamedTuple):
    """Each is a posterior mode."""

    ties: float = 0.0  # the log of the factor
    sharpness: tuple[float, ...] = ()  # what divides the noise, for each kind of match
    stretch: tuple[float, ...] = ()  # the log of a factor on the lead, as a line in the standard

    def stretched(self, lead: Floats, standard: Floats) -> Floats:
        """An expected lead as it bears on who wins. ``standard`` is the sum of the abilities."""
        return lead * np.exp(self.stretch[0] + self.stretch[1] * standard)

    def sharpened(self, noise: Floats, kinds: Ints) -> Floats:
        return noise / np.array(self.sharpness)[kinds, None, None] ** 2 if self.sharpness else noise


def adjustment(history: History, engine: type[Engine], component: Component) -> Adjustment:
    outcome = history.declaration.result.outcome
    if isinstance(outcome, Share):
        return _winners(history, engine, component)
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


def _winners(history: History, engine: type[Engine], component: Component) -> Adjustment:
    """From the chance that each winner was given by the earlier matches."""
    m, matches = history.declaration, np.arange(len(history.table))[-LATEST:]
    probes = standard_rows(m, matches)
    design = history.probed(probes._replace(time=np.nextafter(probes.time, -np.inf)))
    beliefs = Beliefs(engine(design), component)
    rows = LeftOut(beliefs.engine).first[matches]
    found = beliefs.filtered(np.r_[rows, design.places[1]], afresh=True)
    (mean, standard), (var, _) = found.reshape(2, 2, -1)
    lead, noise = mean * signs(history.frame)[matches], beliefs.problem.noise[rows, None, None]

    def tried(x: Floats) -> Adjustment:
        return Adjustment(0.0, tuple(np.exp(x[2:]).tolist()), tuple(x[:2].tolist()))

    def loss(x: Floats) -> float:
        trial = tried(x)
        sd = np.sqrt(var + trial.sharpened(noise, m.kinds[matches]).ravel())
        return 0.5 * np.sum((x / sds) ** 2) - log_ndtr(trial.stretched(lead, standard) / sd).sum()

    sds = np.r_[STRETCH_SDS, [SHARPNESS_SD] * len(m.facts.levels.get("scale", [0]))]
    return tried(minimize(loss, np.zeros(len(sds)), bounds=[(-2, 2)] * len(sds)).x)
