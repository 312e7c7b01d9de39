"""Results simulated from the model at given parameters."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dtm_pymc.arguments import require_count
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.kernels.paths import prior_signals
from dtm_pymc.matches import Matches
from dtm_pymc.models.thurstone import columns
from dtm_pymc.models.thurstone.design import Design
from dtm_pymc.models.thurstone.engines import ENGINES
from dtm_pymc.models.thurstone.options import Lagged
from dtm_pymc.models.thurstone.rows import by_channel, fixture_rows
from dtm_pymc.models.thurstone.structure import Structure


def simulate(
    structure: Structure, schedule: Matches, theta: Floats, seed: int | np.random.Generator
) -> Matches:
    """A schedule in time order, with results, scores and side measurements from new abilities.

    An ordered outcome's score is the least that gives its class.
    """
    if not isinstance(seed, np.random.Generator):
        require_count("seed", seed, 0)
    options, rng, teams = structure.options, np.random.default_rng(seed), pd.Index(schedule.teams)
    frame = schedule.frame.assign(home_score=np.nan, away_score=np.nan)
    matches = fixture_rows(structure, teams, frame, frame)
    design = Design(
        structure, teams, by_channel(matches, np.ones((len(frame), len(structure.channels))))
    )
    problem = design.problem(theta)
    errors = ENGINES["logit" if options.link == "logit" else "ghk"].errors(rng, problem.noise.shape)
    z = prior_signals(problem, 1, rng)[0] + design.shift(theta) + np.sqrt(problem.noise) * errors
    z, *measured = z.reshape(len(frame), -1).T
    for name, values in zip(structure.setting.measurements, measured, strict=True):
        was_missing = np.isnan(columns.measurement(schedule.frame, name))
        frame[name] = np.where(was_missing & ~was_missing.all(), np.nan, values)

    # Form in the scores feeds back into later results, so then the times are taken in turn.
    feedback = [
        (spec, theta[i])
        for spec, i in zip(options.covariates, structure.coefficients, strict=True)
        if isinstance(spec, Lagged) and spec.quantity in ("scored", "conceded")
    ]
    cuts, scores = structure.cut_points(theta, matches.season), np.full((2, len(frame)), np.nan)
    for rows in frame.groupby("time").indices.values() if feedback else [np.arange(len(frame))]:
        for spec, coefficient in feedback:
            z[rows] += coefficient * columns.covariate(frame.iloc[rows], frame, spec)
        margin = z[rows]
        if not structure.real_valued:
            margin = structure.classes[(margin[:, None] > cuts[rows]).sum(axis=1)]
        scores[:, rows] = np.maximum([margin, -margin], 0)
        if options.outcome == "sets":
            scores[:, rows] += (3 - np.abs(margin)) * (margin != 0)
        frame["home_score"], frame["away_score"] = scores
    frame["outcome"] = np.array(["away", "draw", "home"])[
        np.sign(scores[0] - scores[1]).astype(int) + 1
    ]
    return replace(schedule, frame=frame)
