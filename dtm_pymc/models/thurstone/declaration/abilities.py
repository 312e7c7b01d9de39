"""What sets the sides of a built-in model apart: latent abilities, and covariates."""

from typing import Any

import numpy as np

from dtm_pymc.models.thurstone.declaration import columns
from dtm_pymc.models.thurstone.declaration.affine import Affine
from dtm_pymc.models.thurstone.declaration.builtin import NOTHING, Builtin
from dtm_pymc.models.thurstone.declaration.linear import Linear
from dtm_pymc.models.thurstone.declaration.options import Lagged


def abilities(m: Builtin) -> Linear:
    """The home side's latent ability less the away side's."""
    options, facts, lead = m.options, m.facts, NOTHING
    moves = options.abilities == "dynamic"
    for scale in range(options.time_scales * (options.abilities != "static")):
        suffix, first = (f"_{scale + 1}", False) if scale else ("", True)
        sigma = m.parameter(
            f"sigma{suffix}", "sd", 0.4 if first else 0.15, m.unit,
            absent="a difference between the teams" * first,
        )  # fmt: skip
        start = 0.2 if facts.seasons > 1 else 0.5
        gamma = m.decay(f"gamma{suffix}", start, 16**scale, "drift" * first) if moves else 1.0
        across, newcomer = m.across_break(f"gamma{suffix}", 0.4 * 1.5**scale), None
        if facts.arrivals:
            newcomer = (0.0, sigma) if scale else (
                m.parameter("newcomer", "real", -0.3, m.unit),
                m.parameter("sigma_newcomer", "sd", 0.2, m.unit),
            )  # fmt: skip
        ability = m.process(
            f"ability{suffix}", sigma=sigma, gamma=gamma, mean=_levels(m) if first else 0.0,
            across_break=across, newcomer=newcomer,
        )  # fmt: skip
        lead = lead + ability.home - ability.away
    if (name := options.context) and "context" not in facts.absent:
        sigma = m.parameter(f"sigma_{name}", "sd", 0.2, m.unit, absent=f"a difference by {name}")
        gamma = m.decay(f"gamma_{name}", 0.2) if moves else 1.0
        part = m.process(f"ability_by_{name}", sigma=sigma, gamma=gamma, context=name)
        lead = lead + part.home - part.away
    return lead


def _levels(m: Builtin) -> Any:
    """The level of each side's division, measured from the first division's."""
    if not (names := m.facts.divisions):
        return 0.0
    levels = [
        m.parameter(f"level_{x}", "real", 0.0, 1.5 * m.unit, role="gap", belief=(0, 1), default=0.0)
        for x in names[1:]
    ]
    codes, labels = m.table.divisions
    place = np.array([names.index(x) if x in names else 0 for x in (*labels, None)])
    return Affine.stack([0.0, *levels])[place[codes]]


def covariates(m: Builtin) -> Linear:
    """A team's covariate is part of its ability. A missing value counts as the usual one."""
    facts, table, lead = m.facts, m.table, NOTHING
    for spec in (spec for spec in m.options.covariates if spec not in facts.absent):
        if isinstance(spec, Lagged):
            found = {str(spec): m.lagged(spec)}
        else:
            if not m.options.where_present:
                table.require(f"Covariate {spec!r}", *columns.known_before(table, spec))
            found = columns.covariate(table, spec, facts.levels.get(f"covariate {spec}"))
        for name, x in found.items():
            centre, by_side = facts.centres.get(name, 0.0), x.ndim == 2
            unknown = np.isnan(x)
            if not (by_side or m.options.where_present):
                table.require_some(f"Covariate {spec!r}", columns.unlogged(str(spec)))
            beta = m.parameter(
                name, "real", 0.0, m.unit / facts.units.get(name, 1.0),
                role="level" if by_side else "",
            )  # fmt: skip
            x = np.where(unknown, centre, x)
            if by_side:
                effect = m.effect(f"effect of {name}", beta * (x - centre))
                lead = lead + effect.home - effect.away
            else:
                lead = lead + beta * x
    return lead
