"""Any declaration as a PyMC model, with its abilities latent or integrated out."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.shape_utils import change_dist_size

from dtm_pymc.blocks.ghk import GHK
from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.models.thurstone.declaration.declaration import Declaration
from dtm_pymc.models.thurstone.declaration.parameters import Parameter, Space, label
from dtm_pymc.models.thurstone.declaration.priors import Prior
from dtm_pymc.models.thurstone.design.history import History
from dtm_pymc.models.thurstone.graphs.declaration import TensorDeclaration, registering
from dtm_pymc.models.thurstone.graphs.latent import latent
from dtm_pymc.models.thurstone.graphs.marginal import marginal


def _default(name: str, parameter: Parameter) -> Any:
    """The prior that `declaration.priors` tabulates, as a PyMC variable."""
    _, kind, _, unit, origin, *_ = parameter
    if parameter.belief is None and kind != "real":
        family, arguments = {
            "positive": (pm.Gamma, {"alpha": 2.0, "beta": 2 / unit}),
            "sd": (pm.HalfNormal, {"sigma": unit}),
            "correlation": (pm.Beta, {"alpha": unit, "beta": 1.0}),
        }[kind]
        return family(name, **arguments)
    mean, sd = parameter.belief or (0.0, 1.0)
    if kind == "real":
        return pm.Normal(name, origin + unit * mean, unit * sd)
    if kind != "correlation":
        return pm.LogNormal(name, mean + np.log(unit), sd)
    rate = 2 * mean - np.log(unit), 2 * sd  # of the log of its rate of decay
    return pm.CustomDist(
        name, *rate, dist=lambda mu, sigma, size: pt.exp(-pm.LogNormal.dist(mu, sigma, size=size)),
        default_transform=pm.distributions.transforms.logodds, initval=np.exp(-np.exp(rate[0])),
    )  # fmt: skip


def _built_in(m: Declaration, prior: Prior) -> Any:
    """Declare the parameters, and return the values."""
    space, mapping, held = m.space, m.mapping, prior.held
    gaps: dict[str, Any] = {}
    for i in sorted(np.flatnonzero(prior.gaps), key=lambda i: prior.free[i]):
        # Each is a draw from the same population as the origin and the gaps before it.
        name, n = label(space.names[i]), len(gaps) + 1
        gaps[name] = pm.Normal(name, sum(gaps.values()) / n, space.unit[i] * (0.5 + 0.5 / n) ** 0.5)
    parts = [
        pt.atleast_1d(gaps[name] if name in gaps else _default(name, space.parameters[v.positions]))
        for name, v in space.variables.items()
    ]
    if (rating := space.rating).any():
        known, count = not np.isnan(held[rating]).any(), int(rating.sum())
        parts.append(
            held[rating]
            if known
            else pm.ZeroSumNormal("fixed_ability", space.unit[-1], shape=count)
        )
    theta, entries = pt.concatenate([pt.zeros(0), *parts]), mapping.jacobian.tocoo()  # type: ignore[union-attr]
    return pt.as_tensor(mapping.constant)[entries.row].inc(entries.data * theta[entries.col])  # type: ignore[attr-defined]


def _edit(
    space: Space, priors: Mapping[str, Any], held: Floats, register: Callable[..., Any], rv: Any,
    name: str, **options: Any,
) -> Any:  # fmt: skip
    """A variable that is held becomes a constant, and one with a prior given takes that."""
    name, given = label(name), {int(space.positions(key)[0]): x for key, x in priors.items()}
    positions = space.variables[name].positions if name in space.variables else np.zeros(0, int)
    if (known := ~np.isnan(held[positions])).any():
        if not known.all():
            raise InputError(f"to_pymc holds all of {name} or none of it.")
        return pt.constant(held[positions])
    if positions.size and (own := given.get(positions.ravel()[0])) is not None:
        return register(change_dist_size(own, positions.shape), name, dims=options.get("dims"))
    return register(rv, name, **options)


def to_pymc(
    history: History, priors: Mapping[str, Any], held: Floats, op: GHK | None,
    times: Floats | None = None, non_centred: bool = True,
) -> pm.Model:  # fmt: skip
    """The model, marginal if ``op`` is given and there is anything to integrate out."""
    m, times = history.declaration, history.times if times is None else times
    prior = m.prior_with(held, dict(priors))[0]  # which checks them
    coords = {
        "team": history.teams,
        "time": history.matches.labels(times),
        "match": np.arange(history.size),
        "side": ["home", "away"],
        "observation": np.arange(history.design.length),
    }
    with pm.Model(coords=coords, model=None) as model:
        with registering(model, partial(_edit, history.space, priors, held)):
            values = m.tensors(model) if isinstance(m, TensorDeclaration) else _built_in(m, prior)
        if op is not None and history.design.size:
            marginal(history, values, op)
        else:
            latent(history, values, times, non_centred)
    return model
