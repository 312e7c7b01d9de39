"""Everything that a fit's page quotes, each computed once and at a size that suits the data."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import xarray as xr

from dtm_pymc.errors import InputError
from dtm_pymc.models.base import Fit
from dtm_pymc.models.thurstone import ThurstoneFit, ThurstonePosterior
from dtm_pymc.presentation.plots.teams import spaced
from dtm_pymc.studies.competitions import competitions
from dtm_pymc.studies.diagnostics import Diagnosis, diagnose
from dtm_pymc.studies.points import Points
from dtm_pymc.studies.season import Season, simulate_season

TOP = 30  # teams in a chart
LARGEST_LEAGUE = 40  # beyond which teams do not all meet, and points say little
MOST_PROFILED = 5000  # results; with more, standard errors serve as well and cost far less
MOST_DIAGNOSED = 2000  # abilities of a posterior, whose times are thinned to suit
DRAWS, DRAWN_TIMES = 500, 5


@dataclass(frozen=True)
class Evidence:
    """A fit, with the arguments of `report`."""

    fit: Fit
    points: Points | None
    given_draws: xr.DataTree | None
    checks: bool
    seed: int

    @property
    def description(self) -> str:
        """The model as it would be typed, and how it was estimated."""
        if isinstance(self.fit, ThurstonePosterior):
            return f"{self.fit.model!r}, full Bayes"
        if isinstance(self.fit, ThurstoneFit):
            return (
                f"{self.fit.model!r}, {'penalised' if self.fit.penalised else 'maximum'} likelihood"
            )
        return type(self.fit.model).__name__

    @cached_property
    def ranking(self) -> pd.DataFrame:
        return self.fit.ranking()

    @property
    def leaders(self) -> list[str]:
        return list(self.ranking.index[:TOP])

    @property
    def level(self) -> bool:
        """Whether the model makes no difference between the teams."""
        return bool(self.ranking["rank"].max() == 1)

    @property
    def timed(self) -> bool:
        return self.fit.matches.played.frame["time"].nunique() > 1

    @property
    def league(self) -> bool:
        """Whether a table of points makes sense."""
        matches = self.fit.matches
        if len(self.ranking) > LARGEST_LEAGUE or matches.frame["neutral"].mean() > 0.5:
            return False
        last = matches.frame["season"] == matches.counted.frame["season"].max()
        return len(competitions(matches.select(last))) == 1

    @property
    def rules(self) -> Points:
        sets = getattr(self.fit.model, "outcome", None) == "sets"
        return self.points or Points.of("volleyball" if sets else "football")

    @property
    def profiled(self) -> bool:
        return isinstance(self.fit, ThurstoneFit) and len(self.fit.matches.played) <= MOST_PROFILED

    @cached_property
    def summary(self) -> pd.DataFrame:
        if isinstance(self.fit, ThurstoneFit):
            return self.fit.summary(profile=self.profiled)
        return self.fit.summary()

    @cached_property
    def season(self) -> Season | None:
        """How the league may end, if fixtures remain."""
        if self.league:
            with suppress(InputError):  # A cup, say, whose remaining fixtures cannot be inferred.
                season = simulate_season(self.fit, points=self.rules, seed=self.seed)
                return season if len(season.fixtures) else None
        return None

    @cached_property
    def draws(self) -> Any:
        """What there is to diagnose, if anything."""
        if self.given_draws is not None:
            return self.given_draws
        if isinstance(self.fit, ThurstonePosterior):
            sizes = self.fit.idata["posterior"].sizes
            step = -(-sizes["team"] * sizes["time"] // MOST_DIAGNOSED)
            return self.fit.idata.isel(time=slice(None, None, -step))
        if isinstance(self.fit, ThurstoneFit) and self.fit.method == "ghk" and not self.level:
            times = spaced(self.fit, DRAWN_TIMES)
            return self.fit.smooth(draws=DRAWS, seed=self.seed, teams=self.leaders, times=times)
        return None

    @cached_property
    def diagnosis(self) -> Diagnosis | None:
        return None if self.draws is None else diagnose(self.draws)
