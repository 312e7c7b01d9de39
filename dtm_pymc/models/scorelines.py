"""Tables of the chance of every score, shaped (fixture, home goals, away goals)."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.matches import Matches


def score_table(fixtures: Matches, chances: Floats) -> xr.DataArray:
    """``chances`` with the labels that `Fit.forecast_scores` promises."""
    dims = ["fixture", "home_goals", "away_goals"]
    axes = {dim: np.arange(size) for dim, size in zip(dims, chances.shape, strict=True)}
    names = {side: ("fixture", fixtures.frame[side].tolist()) for side in ("home", "away")}
    return xr.DataArray(chances, axes, dims, "probability").assign_coords(names)


def summed(chances: Floats, sign: int, name: str) -> pd.DataFrame:
    """The distribution of home goals plus ``sign`` times away goals, by fixture."""
    home, away = np.indices(chances.shape[1:])
    values = np.unique(home + sign * away)
    table = np.tensordot(chances, np.equal.outer(home + sign * away, values), 2)
    return pd.DataFrame(
        table, pd.RangeIndex(len(table), name="fixture"), pd.Index(values, name=name)
    )


def draw_scores(chances: Floats, which: Ints, rng: np.random.Generator) -> NDArray[np.int16]:
    """An independent score from each of the tables ``chances[which]``, on a new last axis."""
    flat = chances.reshape(len(chances), -1).cumsum(axis=1)
    # Table i is laid along the interval from i to i + 1, so that one search serves them all.
    ends = flat / flat[:, -1:] + np.arange(len(flat))[:, None]
    spots = np.minimum(which + rng.random(which.shape), np.nextafter(which + 1.0, 0))
    cells = np.searchsorted(ends.ravel(), spots, side="right") % flat.shape[1]
    return np.stack(np.divmod(cells, chances.shape[2]), axis=-1).astype(np.int16)


def scores_given(
    chances: Floats, margins: NDArray[Any], rng: np.random.Generator
) -> NDArray[np.int16]:
    """Scores with the given ``margins``, shaped (draw, fixture), at their relative chances."""
    values = np.arange(margins.min(), margins.max() + 1)
    # Along a diagonal only the lower score varies. Beyond the table it is taken to be 0.
    lower = np.zeros((len(chances), len(values), chances.shape[1], 1))
    lower[:, :, 0] = np.finfo(float).tiny
    for column, margin in enumerate(values):
        diagonal = chances.diagonal(-margin, 1, 2)
        lower[:, column, : diagonal.shape[1], 0] += diagonal
    which = np.arange(len(chances)) * len(values) + margins - values[0]
    least = draw_scores(lower.reshape(-1, *lower.shape[2:]), which, rng)[..., :1]
    return (least + np.stack([margins, -margins], axis=-1).clip(0)).astype(np.int16)
