"""Any variant as a PyMC model, with its abilities latent or integrated out."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt

from dtm_pymc.blocks.ghk import GHK
from dtm_pymc.blocks.outcome import Outcome
from dtm_pymc.blocks.process import Accumulate
from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.models.thurstone.design import Design
from dtm_pymc.models.thurstone.history import Grid, History
from dtm_pymc.models.thurstone.parameters import Space


def _check_prior(name: str, distribution: Any) -> None:
    if getattr(distribution, "owner", None) is None or distribution.ndim or distribution.name:
        raise InputError(
            f"The prior of {name} must be a scalar made by .dist, such as pm.HalfNormal.dist(1)."
        )


def as_functions(name: str, distribution: Any) -> tuple[Callable[[Floats], Floats], Floats]:
    """A user's prior as a log density on arrays, and a sample from it."""
    _check_prior(name, distribution)
    value = pt.dvector()
    log_density = pytensor.function([value], pm.logp(distribution, value), mode="FAST_COMPILE")
    return log_density, pm.draw(distribution, 500, random_seed=0, mode="FAST_COMPILE").astype(float)


def _parameters(space: Space, priors: Mapping[str, Any], held: Floats) -> Any:
    """Declare the parameters, and stack them in the order of the space."""
    space.check_names(priors)
    values = []
    for parameter, value in zip(space.parameters[: (~space.ability).sum()], held, strict=False):
        if not np.isnan(value):
            values.append(pt.constant(value))
        elif parameter.name in priors:
            space.valid(parameter.name, as_functions(parameter.name, priors[parameter.name])[1])
            own = priors[parameter.name].owner.clone().outputs[priors[parameter.name].index]
            values.append(pm.modelcontext(None).register_rv(own, parameter.label))
        else:
            family, arguments = parameter.prior
            values.append(getattr(pm, family)(parameter.label, **arguments))
    theta = pt.stack(values) if values else pt.zeros(0)
    if space.ability.any():
        sd, count = space.unit[-1], int(space.ability.sum())
        theta = pt.concatenate([theta, pm.ZeroSumNormal("fixed_ability", sd, shape=count)])
    return theta


def _moving(design: Design, held: Floats) -> Ints:
    """The terms whose moves are random, whatever values the free parameters take."""
    space = design.structure.space
    return np.flatnonzero(
        design.problem(np.where(np.isnan(held), space.natural(space.start), held)).q
    )


def _expected(design: Design, theta: Any, moving: Ints, innovations: Any) -> Any:
    """Every row's expected ``z``, with the latent paths built from standard normals."""
    if not len(design.slot):
        return design.shift(theta, pt)
    problem: Any = design.problem(theta, pt)
    steps = problem.b[moving].inc(pt.sqrt(problem.q[moving]) * innovations)
    x = Accumulate()(design.previous, problem.a, steps)
    return design.shift(theta, pt)[design.terms.row].inc(problem.weight * x)


def _cuts(design: Design, theta: Any, rows: Any) -> Any:
    structure = design.structure
    return (structure.cut_matrix @ theta)[structure.era(design.rows.season[rows])]


def _latent(history: History, grid: Grid, theta: Any, held: Floats) -> None:
    design, (places,) = history.probed(grid.rows)
    structure, rows, moving = design.structure, design.rows, _moving(design, held)
    innovations = pm.Normal("innovation", shape=len(moving)) if len(moving) else pt.zeros(0)
    expected, values = _expected(design, theta, moving, innovations), design.values(theta, pt)
    ability = pt.full(grid.present.shape, np.nan)[grid.present.nonzero()].set(expected[places])
    pm.Deterministic("ability", ability, dims=("team", "time"))

    for channel, name in enumerate(["result", *structure.setting.measurements]):
        here = np.flatnonzero(design.observed & (rows.channel == channel))
        _, scale, own = structure.channels[channel]
        mean, noise = expected[here], values[scale] * own**0.5
        dims = None if channel else "match"
        if channel or structure.real_valued:
            pm.Normal(name, mean, noise, observed=rows.value[here], dims=dims)
            continue
        logistic = partial(pm.OrderedLogistic, compute_p=False)
        family = logistic if structure.options.link == "logit" else Outcome
        cuts = _cuts(design, theta, here) / noise
        family(name, mean / noise, cuts, observed=design.category[here], dims=dims)


def _marginal(design: Design, theta: Any, held: Floats, op: GHK) -> None:
    """All observations as one variable, whose density is GHK's."""
    ordinal, moving = design.ordinal, _moving(design, held)

    def draw(theta: Any, size: Any) -> Any:
        expected = _expected(design, theta, moving, pm.Normal.dist(shape=len(moving)))
        z = pm.Normal.dist(expected, pt.sqrt(design.problem(theta, pt).noise))
        return pt.switch(ordinal, (z[:, None] > _cuts(design, theta, ...)).sum(axis=1), z)

    def log_density(value: Any, theta: Any) -> Any:
        lower, upper = (
            pt.switch(ordinal, bound, value) - design.shift(theta, pt)
            for bound in Outcome.bounds(value, _cuts(design, theta, ...))
        )
        return op(*design.problem(theta, pt)._replace(lower=lower, upper=upper))[0]

    pm.CustomDist(
        "result", theta, dist=draw, logp=log_density, signature="(p)->(m)",
        observed=np.where(ordinal, design.category, design.rows.value),
        dims="observation" if design.structure.setting.measurements else "match",
    )  # fmt: skip


def to_pymc(
    history: History, grid: Grid, priors: Mapping[str, Any], held: Floats, op: GHK | None
) -> pm.Model:
    """The model, marginal if ``op`` is given and there is anything to integrate out."""
    coords = {
        "team": grid.teams,
        "time": history.matches.labels(grid.times),
        "match": np.arange(len(history.frame)),
        "observation": np.arange(len(history.rows.time)),
    }
    with pm.Model(coords=coords) as model:
        theta = _parameters(history.structure.space, priors, held)
        if op is not None and history.design.size:
            _marginal(history.design, theta, held, op)
        else:
            _latent(history, grid, theta, held)
    return model
