"""Ties at their observed rate.

A tie in goals is a little more common than independent margins imply, and one in points is far
rarer, because of overtime. So the odds of a level score are multiplied by a fitted factor.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from dtm_pymc.models.thurstone.design.history import History
from dtm_pymc.models.thurstone.engines import Engine
from dtm_pymc.models.thurstone.predict.beliefs import Beliefs, Component, LeftOut

LATEST = 5000  # matches, since the rate changes over the decades


def log_tie_factor(history: History, engine: type[Engine], component: Component) -> float:
    """Its posterior mode, from the chance that each match was given by all the others."""
    outcome = history.declaration.result.outcome
    if outcome.ties is None:
        return 0.0
    beliefs = Beliefs(engine(history.design), component)
    z = LeftOut(beliefs.engine)(beliefs.gaussian, beliefs.values)
    chance = outcome.results(type(z)(*(x[-LATEST:] for x in z)))[:, 1]
    latest, (mean, sd) = history.frame.tail(LATEST), outcome.ties
    tied, count = (latest["outcome"] == "draw").to_numpy(), np.asarray(latest.get("count", 1))

    def slope(x: float) -> float:
        return np.sum(count * (tied - expit(logit(chance) + x))) - (x - mean) / sd**2

    return float(brentq(slope, -30, 30)) if slope(-30) > 0 > slope(30) else 0.0
