"""What a built-in model sees of a match beside its result."""

from functools import partial
from typing import Any

import numpy as np

from dtm_pymc.models.thurstone.declaration import columns
from dtm_pymc.models.thurstone.declaration.builtin import NOTHING, Builtin
from dtm_pymc.models.thurstone.declaration.linear import Linear

SHARED = 0.8  # of a row's noise variance, open to the later rows of the same match


def measurements(m: Builtin, lead: Linear, tempo: Linear) -> dict[str, tuple[Linear, Any]]:
    """The predictor and noise of each further observation. A total measures the tempo."""
    facts, measured = m.facts, {}
    if m.outcome == "points":
        noise = m.parameter("total_noise", "positive", -0.2, facts.units.get("total", 1.0))
        measured["total"] = tempo, noise
    # A factor on a process that may be tiny could be anything, unless it is known to be modest.
    rises = (0.5, 0.25) if facts.learned and m.options.measurement_bias else None
    biases: dict[bool, tuple[Linear, float]] = {}
    for name in facts.measurements:
        unit, is_total = facts.units.get(name, 1.0), name.endswith("_total")
        if is_total:
            centre = facts.centres.get(name, 0.0)
            usual = m.parameter(f"{name}_mean", "real", 0.0, unit, origin=centre)
            if m.options.measurement_bias and facts.seasons > 1:
                # A league's way of counting changes, which says nothing about its goals.
                usual = usual + m.drift(f"{name}_mean", usual, f"{name}_mean", unit)
            if name == "odds_total":  # prices expect more goals of a mismatch, at any pace
                gap = np.nan_to_num(m.table.each(partial(columns.measurement, name="odds")))
                usual = usual + m.parameter(f"{name}_mismatch", "real", 0.2) * gap**2
        else:
            usual = m.parameter(f"{name}_home", "real", 0.3, unit) if facts.venues else 0.0
            usual = m.at_home * usual
        base = facts.units.get("total", 0.5) if is_total else m.unit
        loading = m.parameter(f"{name}_loading", "real", 0.5, 2 * unit / base, belief=rises)
        start = -1.5 if name.startswith("odds") else -0.3
        noise = m.parameter(f"{name}_noise", "positive", start, unit)
        z = (tempo if is_total else lead) * loading + usual
        if m.options.measurement_bias == "shared" and is_total in biases:
            bias, first = biases[is_total]
            z = z + bias * m.parameter(f"{name}_bias", "real", 0.5, unit / first, belief=rises)
        elif m.options.measurement_bias:
            sigma = m.parameter(f"sigma_{name}", "sd", 0.15, unit)
            part = m.process(
                f"bias_{name}", sigma=sigma, gamma=m.decay(f"gamma_{name}", 0.5),
                newcomer=(0.0, sigma) if facts.arrivals else None,
            )  # fmt: skip
            bias = part.home + part.away if is_total else part.home - part.away
            z, biases[is_total] = z + bias, (bias, unit)
        measured[name] = z, noise
    return measured


def match_effects(
    m: Builtin, measured: dict[str, tuple[Linear, Any]], noise: Any
) -> tuple[dict[str, Linear], dict[str, float]]:
    """Correlate a match's noises: as in a Cholesky factor, each loads on the earlier ones.

    This gives what each row shares, and the part of its noise's sd that stays its own, if not all.
    """
    shared: dict[str, Linear] = {}
    own: dict[str, float] = {}
    if not (m.options.match_effect and m.facts.measurements):
        return shared, own
    units = m.facts.units | {"result": m.unit}
    noises = {"result": noise, "total": noise} | {k: sd for k, (_, sd) in measured.items()}
    for first in "result", "total":
        of_totals = first == "total"
        names = [x for x in m.facts.measurements if x.endswith("_total") == of_totals]
        if of_totals and m.outcome == "goals":
            names = names or [""]  # the two rows' noise is split alike, measured or not
        for i, earlier in enumerate([first, *names[:-1]] if names else []):
            luck = m.process(f"luck_{earlier}", sigma=noises[earlier], scope="match")
            luck = luck * SHARED**0.5
            shared[earlier] = shared.get(earlier, NOTHING) + luck
            own[earlier] = (1 - SHARED) ** 0.5
            for name in filter(None, names[i:]):
                ratio = units.get(name, 1.0) / units.get(earlier, 1.0)
                loading = m.parameter(f"{name}_on_{earlier}", "real", 0.0, ratio)
                shared[name] = shared.get(name, NOTHING) + luck * loading
    return shared, own
