"""The graph of a design's problem, and all its observations as one variable under the `GHK` Op."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from dtm_pymc.blocks.ghk import GHK
from dtm_pymc.blocks.outcome import Outcome
from dtm_pymc.blocks.process import Accumulate
from dtm_pymc.kernels.layout import Plan
from dtm_pymc.models.thurstone.design.history import History


def moves(plan: Plan, values: Any, terms: Any = ...) -> tuple[Any, Any, Any]:
    """``a``, ``b`` and ``q`` of some terms: `kernels.layout.assemble`, for tensors."""
    sigma, gamma, across, mean = (values[x] for x in plan.laws[plan.law[terms]].T)
    elapsed, breaks = plan.elapsed[terms], plan.breaks[terms]
    a = (elapsed >= 0) * gamma ** np.maximum(elapsed, 0)
    if (breaks * (plan.laws[plan.law[terms], 2] != 1)).any():
        a = a * across**breaks
    return a, (1 - a) * mean, (1 - a * a) * sigma**2


def marginal(history: History, values: Any, op: GHK) -> None:
    """The variable ``result`` lists the observations match by match."""
    design, rows, cuts = history.design, history.rows, history.declaration.result.cuts
    plan, place, seen = design.plan, design.places[0], rows.seen
    assert seen is not None
    order = np.argsort(place)
    exact, cuts = seen.exact[order], cuts.T[rows.match[order] * (cuts.shape[1] > 1)]

    def shift(values: Any) -> Any:
        return pt.zeros(design.length)[plan.offset_row].inc(
            plan.offset_factor * values[plan.offset]
        )

    def draw(values: Any, size: Any) -> Any:
        a, b, q = moves(plan, values)
        x = Accumulate()(design.previous, a, b + pt.sqrt(q) * pm.Normal.dist(shape=len(plan.law)))
        expected = shift(values)[design.row].inc(plan.factor * values[plan.weight] * x)
        z = pm.Normal.dist(expected, values[plan.noise])
        return pt.switch(exact, z, (z[:, None] > values[cuts]).sum(axis=1))[place]

    def log_density(value: Any, values: Any) -> Any:
        bounds = Outcome.bounds(value[order], values[cuts])
        lower, upper = (pt.switch(exact, value[order], bound) - shift(values) for bound in bounds)
        noise, weight = values[plan.noise] ** 2, plan.factor * values[plan.weight]
        return op(design.start, design.slot, lower, upper, noise, weight, *moves(plan, values))[0]

    pm.CustomDist(
        "result", values, dist=draw, logp=log_density, signature="(p)->(m)", observed=seen.value,
        dims="match" if design.length == history.size else "observation",
    )  # fmt: skip
