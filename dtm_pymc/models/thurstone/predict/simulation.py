"""Results simulated from the model at given parameters."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dtm_pymc.arguments import require_count
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.kernels.paths import prior_signals
from dtm_pymc.matches import Matches
from dtm_pymc.models.thurstone.declaration.declaration import Declaration
from dtm_pymc.models.thurstone.declaration.table import Table
from dtm_pymc.models.thurstone.design.design import Design
from dtm_pymc.models.thurstone.design.history import Declare
from dtm_pymc.models.thurstone.design.rows import observed_rows
from dtm_pymc.models.thurstone.predict.beliefs import cut_points


def simulate(
    declare: Declare, m: Declaration, theta: Floats, seed: int | np.random.Generator
) -> Matches:
    """The declaration's matches with results, scores and measurements from new abilities."""
    if not isinstance(seed, np.random.Generator):
        require_count("seed", seed, 0)
    schedule, rng, n = m.table.parts[0], np.random.default_rng(seed), len(m.table)
    design, values = Design(m, [observed_rows(m, blank=True)]), m.mapping.values(theta)
    problem = design.problem(values)
    errors = np.sqrt(problem.noise) * m.result.outcome.errors(rng, problem.noise.shape)
    luck = (prior_signals(problem, 1, rng)[0] + errors)[design.places[0]].reshape(n, -1)
    gaps = {o.name: np.isnan(o.outcome.read(schedule.frame)[0][:, 0]) for o in m.observations[1:]}
    frame = schedule.frame.assign(home_score=np.nan, away_score=np.nan, outcome=None)

    # Form in the scores feeds back into later results, so then the times are taken in turn.
    for time in np.unique(m.table.time) if m.feeds_back else [np.inf]:
        if m.feeds_back:
            m = declare(Table([replace(schedule, frame=frame)], m.table.teams), m.facts)
            design, values = Design(m, [observed_rows(m, blank=True)]), m.mapping.values(theta)
        z = luck + design.shift(values)[design.places[0]].reshape(n, -1)
        frame = _written(m, frame, z, values, gaps, m.table.time <= time)
    return replace(schedule, frame=frame)


def _written(
    m: Declaration, frame: pd.DataFrame, z: Floats, values: Floats, gaps: dict[str, np.ndarray],
    played: np.ndarray,
) -> pd.DataFrame:  # fmt: skip
    """``frame`` with the columns that ``z`` gives. A measurement keeps the gaps that it had."""
    columns: dict[str, Floats] = {}
    for observation in m.observations:
        own, z = np.split(z, [observation.outcome.width], axis=1)
        found = observation.outcome.write(own, cut_points(observation, values, np.arange(len(own))))
        gap = gaps.get(observation.name, np.ones(1, dtype=bool))
        columns |= {
            name: np.where(played & (~gap | gap.all()), x, np.nan) for name, x in found.items()
        }
    margin = columns["home_score"] - columns["away_score"]
    if "total" in columns:
        total = np.fmax(columns.pop("total"), np.abs(margin))
        columns |= {"home_score": (total + margin) / 2, "away_score": (total - margin) / 2}
    outcome = np.array(["away", "draw", "home"])[np.sign(np.nan_to_num(margin)).astype(int) + 1]
    return frame.assign(**columns, outcome=pd.Series(outcome, frame.index).where(played))
