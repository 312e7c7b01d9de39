"""Constant outcome rates: the baseline that knows nothing about teams."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import betaincinv

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.matches import Matches, Source, read_matches
from dtm_pymc.models.base import Model
from dtm_pymc.models.rated import (
    SUMMARY,
    RatedFit,
    draw_notes,
    draws_exist,
    forecast_table,
    require_draws,
)
from dtm_pymc.models.schedule import results_of


@dataclass(frozen=True, kw_only=True, repr=False)
class Rates(Model):
    """Forecast every match by the shares of home wins, draws and away wins so far.

    Parameters
    ----------
    draws
        Whether a match can be drawn. By default it can if one was.

    Examples
    --------
    >>> Rates().fit(matches).summary()
    """

    draws: bool | None = None

    def __post_init__(self) -> None:
        require_draws(self.draws)

    def fit(self, matches: Source, *, seed: int = 0) -> RatesFit:
        matches = read_matches(matches)
        results = results_of(matches)
        outcome, at_home = results.frame["outcome"], ~results.frame["neutral"]
        draws = draws_exist(self.draws, results)
        notes = draw_notes(self.draws, draws)
        counts = {}
        if at_home.any():
            counts["home"] = [(outcome[at_home] == side).sum() for side in ("home", "away")]
        if draws:
            counts["draw"] = [(outcome == "draw").sum(), (outcome != "draw").sum()]
        table = pd.DataFrame(list(counts.values()), list(counts), ["yes", "no"], dtype=float)
        # Half a match stands in for an outcome not yet seen, which is not thereby impossible.
        return RatesFit(self, matches, notes, table.clip(lower=0.5).rename_axis("parameter"))


@dataclass(frozen=True, eq=False, repr=False)
class RatesFit(RatedFit):
    """Fitted rates. Every team has ability 0.

    Attributes
    ----------
    counts
        Matches for (``yes``) and against (``no``) each share: ``draw`` among all matches, and
        ``home`` among those that were decided at a home ground.
    """

    model: Rates
    matches: Matches
    notes: tuple[str, ...]
    counts: pd.DataFrame

    def summary(self) -> pd.DataFrame:
        """The shares, with Jeffreys intervals."""
        yes, no = self.counts["yes"], self.counts["no"]
        share = yes / (yes + no)
        se = np.sqrt(share * (1 - share) / (yes + no))
        bounds = [betaincinv(yes + 0.5, no + 0.5, level) for level in (0.025, 0.975)]
        return pd.concat([share, se, *bounds], axis=1, keys=SUMMARY)

    def update(self, results: Source) -> Self:
        return replace(self, matches=self.matches.extend(results))

    def walk(self, later: Source) -> pd.DataFrame:
        later = self._later(later)
        return forecast_table(later, self._probabilities(later))

    def state(self) -> xr.DataTree:
        return xr.DataTree(self.counts.to_xarray())

    @classmethod
    def from_state(
        cls, model: Any, matches: Matches, notes: tuple[str, ...], state: xr.DataTree
    ) -> Self:
        return cls(model, matches, notes, state.to_dataset().to_dataframe())

    def _paths(self, teams: Ints, times: Floats, filtered: bool) -> dict[str, Floats]:
        shape = len(teams), len(times)
        return {"mean": np.zeros(shape), "sd": np.full(shape, np.nan)}

    def _probabilities(self, fixtures: Matches) -> Floats:
        share = self.summary()["estimate"]
        home = np.where(fixtures.frame["neutral"], 0.5, share.get("home", 0.5))
        draw = np.full(len(fixtures), share.get("draw", 0.0))
        return np.column_stack([(1 - draw) * home, draw, (1 - draw) * (1 - home)])
