"""Everything that a fit's page quotes, each computed once and at a size that suits the data."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import pandas as pd
import xarray as xr

from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches
from dtm_pymc.models.base import Fit
from dtm_pymc.presentation.plots.teams import PARTS, spaced, with_parts
from dtm_pymc.presentation.report.page import Chart, Section
from dtm_pymc.presentation.report.words import heading
from dtm_pymc.studies.competitions import appearances, competitions, spelled_out
from dtm_pymc.studies.diagnostics import Diagnosis, diagnose
from dtm_pymc.studies.pairings import usual_contexts
from dtm_pymc.studies.points import Points
from dtm_pymc.studies.remaining import remaining_fixtures
from dtm_pymc.studies.season import Season, simulate_season
from dtm_pymc.studies.table import rules_for
from dtm_pymc.studies.zones import Zones, places_of

type Verdict = tuple[str, str] | tuple[str, str, Any]  # an answer's headline, detail and tone

TOP = 30  # competitors in a chart
LARGEST_LEAGUE = 40  # beyond which teams do not all meet, and points say little
MOST_LEAGUES = 12


@dataclass(frozen=True)
class Evidence:
    """What any fit offers, with the arguments of `report`. The subclasses in `kinds` offer more."""

    fit: Fit
    noun: str
    points: Points | None
    zones: Zones | None
    given_draws: xr.DataTree | None
    checks: bool
    seed: int

    scale: ClassVar[str] = "Ability at the last result, allowing for the opponents and the venues."
    bars: ClassVar[str] = "Bars are 95% intervals."

    @property
    def estimation(self) -> str:
        """A sentence on how the model was estimated."""
        return ""

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self.fit.summary()

    @property
    def meanings(self) -> Mapping[str, str]:
        """What each parameter is, where that is known."""
        return {}

    def about_parameters(self) -> tuple[str, list[Chart]]:
        """A paragraph on the estimates, and any charts of them."""
        return "", []

    def learned(self) -> Section | None:
        """What the fit holds beside abilities and parameters."""
        return None

    def chances_of_leading(self) -> pd.Series | None:
        """The probability that each contender is the strongest."""
        return None

    def drift(self) -> Verdict:
        """Whether abilities drift, given that the results have times."""
        if self.moving:
            return "Not tested", "This model lets abilities move, and gives no test of that."
        return "Not in this model", "It holds abilities constant over time."

    def trust(self) -> Verdict:
        """Whether the computation is accurate, where that does not rest on draws."""
        return "Yes", "Nothing in this fit is simulated or sampled.", "good"

    def own_draws(self) -> Any:
        """The draws that the fit can supply for diagnosis."""
        return None

    @property
    def rests_on_draws(self) -> bool:
        """Whether the diagnosis is of draws that someone will use."""
        return self.given_draws is not None

    @cached_property
    def draws(self) -> Any:
        return self.own_draws() if self.given_draws is None else self.given_draws

    @cached_property
    def diagnosis(self) -> Diagnosis | None:
        return None if self.draws is None else diagnose(self.draws)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        return with_parts(self.fit, self.fit.leaderboard())

    @cached_property
    def everyone(self) -> pd.DataFrame:
        """The ranking, and after it those who have results but no rank."""
        if not (idle := self.ranking.attrs["left_out"]):
            return self.ranking
        rest = self.fit.leaderboard(teams=idle).drop(columns=["rank", "rank_lower", "rank_upper"])
        return pd.concat([self.ranking.astype({"rank": "Int64"}), rest])

    @property
    def parts(self) -> list[str]:
        """Attack and defence, in a model that has them."""
        return [part for part in PARTS if part in self.ranking]

    @cached_property
    def contexts(self) -> dict[str, str]:
        """A title for each of the usual contexts. A bare number gets its column's name."""
        column, names = usual_contexts(self.fit)
        return {n: f"{heading(column or '')} {n}".strip() if n.isdigit() else n for n in names}

    @property
    def leaders(self) -> list[str]:
        return list(self.ranking.index[:TOP])

    @property
    def level(self) -> bool:
        """Whether the model makes no difference between the competitors."""
        return bool(self.ranking["rank"].max() == 1)

    @property
    def uncertain(self) -> bool:
        """Whether abilities come with standard errors."""
        return bool(self.ranking["qse"].notna().any())

    @property
    def timed(self) -> bool:
        return self.fit.matches.counted.frame["time"].nunique() > 1

    @cached_property
    def leading_paths(self) -> xr.Dataset:
        return self.fit.abilities(self.leaders, spaced(self.fit))

    @property
    def moving(self) -> bool:
        """Whether any leader's ability changes over time."""
        return _changes(self.leading_paths)

    @cached_property
    def has_paths(self) -> bool:
        """Whether abilities change, or at least what was known of them."""
        if not self.timed or self.moving:
            return self.timed
        return _changes(self.fit.abilities(self.leaders, spaced(self.fit), filtered=True))

    @cached_property
    def leagues(self) -> dict[str, Matches]:
        """The latest season's competitions in which a table of points makes sense."""
        matches = self.fit.matches
        latest = matches.select(matches.frame["season"] == matches.counted.frame["season"].max())
        if matches.lineups or latest.frame["neutral"].mean() > 0.5:
            return {}
        found = competitions(spelled_out(latest))
        leagues = {name: part for name, part in found.items() if _is_league(part)}
        return leagues if len(leagues) <= MOST_LEAGUES else {}

    @cached_property
    def rules(self) -> Points:
        return rules_for(self.fit.matches, self.points)

    @cached_property
    def fixtures(self) -> Matches:
        """Those listed and, in a league, the rest of its season. The notes say which."""
        listed = self.fit.matches.fixtures
        left = remaining_fixtures(self.fit.matches) if self.leagues else listed
        return left if len(left) >= len(listed) else listed

    @cached_property
    def seasons(self) -> dict[str, Season]:
        """How each league with fixtures left may end."""
        found = {}
        for name, league in self.leagues.items():
            zones = self.zones and places_of(self.zones, len(league.teams), len(league))
            with suppress(InputError):  # Its remaining fixtures cannot be inferred or forecast.
                found[name] = simulate_season(
                    self.fit, competition=appearances(league).index[0], points=self.rules,
                    zones=zones, seed=self.seed,
                )  # fmt: skip
        return {name: season for name, season in found.items() if len(season.fixtures)}


def _changes(paths: xr.Dataset) -> bool:
    return bool((paths["mean"].max("time") - paths["mean"].min("time")).max() > 1e-6)


def _is_league(season: Matches) -> bool:
    """Few enough teams to all meet, of which the usual one plays as often as any, unlike a cup."""
    counts = appearances(season)
    even = counts.median() >= min(0.6 * counts.max(), counts.max() - 1)
    return bool(len(season.played) and len(counts) <= LARGEST_LEAGUE and even)
