"""How a season may end."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.arguments import by_name, require_count, require_flag
from dtm_pymc.display import Displayed
from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.matches import Matches, Source
from dtm_pymc.models.base import Fit
from dtm_pymc.models.schedule import MAX_NUMBERS
from dtm_pymc.progress import working
from dtm_pymc.studies.conditions import Conditions, Given
from dtm_pymc.studies.playing import Results, joined
from dtm_pymc.studies.points import Points
from dtm_pymc.studies.remaining import whole_season
from dtm_pymc.studies.table import League, best_first, rules_for
from dtm_pymc.studies.zones import Zones, column_of, in_words, places_of

_BLOCK = 1_000_000  # Simulated results added up at once, which bounds the memory.
MOST_BATCHES = 30  # of simulations, in search of those that meet a what-if
GIVEN = "Given"  # opens the note on a what-if
FEWEST_KEPT = 100  # With fewer simulations, a chance may be off by over ten points.


@dataclass(frozen=True, eq=False, repr=False)
class Season(Displayed):
    """The outcome of `simulate_season`.

    Attributes
    ----------
    table
        By team, in the expected order: ``played`` and ``points`` so far, ``expected_points`` with
        its 90% ``lower`` and ``upper``, ``expected_position``, ``p_first``, ``p_last``, and the
        chance of each zone, such as ``p_top_four``.
    positions
        The probability of each final position, shaped (team, position), with positions from 1.
    final_points, final_positions
        Every simulation's, shaped (draw, team).
    fixtures
        The matches that were simulated, in order of play: ``home``, ``away``, ``date``, ``round``.
    margins
        Every simulation's home less away score, shaped (draw, fixture).
    scores
        The scores themselves, shaped (draw, fixture, 2), if the model gives them.
    rules
        The `Points`.
    zones
        The first and last place of each zone.
    notes
        The rules in words, and what was inferred or assumed.
    """

    table: pd.DataFrame
    positions: pd.DataFrame
    final_points: pd.DataFrame
    fixtures: pd.DataFrame
    rules: Points
    notes: tuple[str, ...]
    zones: dict[str, tuple[int, int]] = field(default_factory=dict)
    final_positions: pd.DataFrame | None = None
    margins: NDArray[np.int16] | None = None
    scores: NDArray[np.int16] | None = None

    def __post_init__(self) -> None:  # A file gives the places back as lists.
        object.__setattr__(self, "zones", {k: tuple(v) for k, v in self.zones.items()})

    def given(self, results: Given) -> Season:
        """The simulations in which some fixtures end as stated, whatever their scores.

        A result also says something of a team's strength, and the rest of its season allows for it.

        Parameters
        ----------
        results
            "win", "draw" or "lose", by team for its next match, or by ``"HOME v AWAY"`` for the
            team named first. A list gives the next few matches.

        Examples
        --------
        >>> season.given({"Arsenal": "lose", "Chelsea v Everton": "draw"}).table
        """
        if self.margins is None or self.final_positions is None:
            raise InputError("This season was saved without its results; simulate it again.")
        conditions = Conditions.of(results, self.fixtures)
        kept = conditions.met(self.margins)
        _require_enough(conditions, int(kept.sum()), len(kept), len(kept))
        totals, places = (t[kept].to_numpy() for t in (self.final_points, self.final_positions))
        now = self.table.loc[self.final_points.columns, ["played", "points"]]
        return replace(
            self,
            **_tables(now, totals, places, self.zones),
            notes=(*self.notes, _note(conditions, kept.mean())),
            margins=self.margins[kept],
            scores=None if self.scores is None else self.scores[kept],
        )

    @property
    def brief(self) -> pd.DataFrame:
        """The table for reading: its zones, if it has any, replace ``p_first`` and ``p_last``."""
        spare = {"p_first", "p_last"} - set(map(column_of, self.zones)) if self.zones else ()
        return self.table.drop(columns=list(spare))

    def _display(self) -> tuple[str, pd.DataFrame]:
        opening = f"{len(self.final_points):,} simulations of {len(self.fixtures):,} fixtures."
        table = self.brief.round({"expected_points": 1, "expected_position": 1}).round(3)
        return "\n".join([opening, *self.notes] if len(self.fixtures) else self.notes), table


def simulate_season(
    fit: Fit,
    fixtures: Source | None = None,
    *,
    competition: str | None = None,
    points: Points | str | None = None,
    deductions: Mapping[str, float] | None = None,
    zones: Zones | None = None,
    given: Given | None = None,
    newcomers: bool = False,
    draws: int = 10_000,
    seed: int = 0,
) -> Season:
    """Play out the season under way many times, and count where each team finishes.

    Parameters
    ----------
    fit
        Any fit or posterior. Its matches give the table so far.
    fixtures
        All that is left to play. By default, the fixtures that came with the results, and any more
        that a double round robin implies.
    competition
        Where there are several: the name of one, or of one of its teams, or "all".
    points
        "football", "volleyball", or `Points` of your own. By default football's, or one point a win
        where scores are large and no match was drawn, as in basketball.
    deductions
        Points taken away, by team.
    zones
        Places by name: ``4`` is the top four, ``-3`` the bottom three, and ``(5, 6)`` fifth and
        sixth. A round robin has by default the title, the top four and the bottom three; the
        last is left out where the default is one point a win.
    given
        Results to take as given, as in `Season.given`. More seasons are simulated to make up for
        those that do not have them.
    newcomers
        Whether ``fixtures`` may name teams that the fit has not seen, such as promoted ones.

    Examples
    --------
    >>> simulate_season(fit, zones={"europe": 6}, given={"Arsenal": "lose"}).table["p_europe"]
    """
    require_flag("newcomers", newcomers)
    if not isinstance(fit, Fit):
        raise InputError("A season is simulated from a fit: call model.fit(matches) first.")
    require_count("draws", draws)
    require_count("seed", seed, 0)
    deductions, listed = by_name("deductions", deductions), None
    if fixtures is not None:
        table = fit.matches.align(fixtures)
        if not len(listed := table.fixtures):
            raise InputError("Every row of fixtures has a result: give the matches left to play.")
        if newcomers or len(table.played):
            fit = fit.update(table if newcomers else table.played)
    season, notes = whole_season(fit.matches, competition, listed)
    season = season.select(season.frame["time"].argsort(kind="stable"))
    league, left = League(season, rules_for(fit.matches, points), deductions), season.fixtures
    places_by_zone = places_of(zones, len(league.teams), len(season))
    if zones is None and points is None and league.rules != Points.football():
        places_by_zone.pop("relegation", None)
    conditions = Conditions.of({} if given is None else given, left.frame)
    if draws * max(len(left), len(league.teams)) > MAX_NUMBERS:
        raise InputError(f"That is over {MAX_NUMBERS:,} results to keep; ask for fewer draws.")

    rng = np.random.default_rng([seed, 2])  # Not a stream that the fit draws from.
    if len(left):
        results, chance = _simulated(fit, left, conditions, draws, seed, rng)
        notes += results.notes(league.rules) + [_note(conditions, chance)] * bool(conditions.rows)
    else:
        results = Results(np.zeros((draws, 0), np.int16), None)
        year = season.frame["season"].iloc[-1]
        which = f" of {year}" * (season.clock == "date")
        notes.append(f"The season{which} is over: this is its final table.")
    notes = [f"{league.rules} Teams still level draw lots.", *notes]
    notes += [f"{team} loses {amount:g} points." for team, amount in deductions.items()]
    notes += [in_words(places_by_zone)] * bool(places_by_zone)

    now = league.table().loc[league.teams, ["played", "points"]]
    return Season(
        **_tables(now, *_finish(league, results, rng), places_by_zone),
        fixtures=left.frame[["home", "away", "date", "round"]],
        rules=league.rules,
        notes=tuple(notes),
        zones=places_by_zone,
        margins=results.margins,
        scores=results.scores,
    )


@working("Simulating the season")
def _simulated(
    fit: Fit, left: Matches, conditions: Conditions, draws: int, seed: int, rng: np.random.Generator
) -> tuple[Results, float]:
    """Up to ``draws`` simulations that meet the conditions, and the share of all that do."""
    parts: list[Results] = []
    kept = 0
    while kept < draws and len(parts) < MOST_BATCHES:
        if fit.gives_scores:
            batch = Results.of_scores(fit.simulate_scores(left, draws=draws, seed=seed))
        else:
            margins = fit.simulate(left, draws=draws, seed=seed)
            batch = Results.of_margins(margins, fit.matches, rng)
        parts.append(batch.take(conditions.met(batch.margins)))
        kept, seed = kept + len(parts[-1].margins), int(rng.integers(2**31))
    _require_enough(conditions, kept, draws * len(parts), draws)
    return joined(parts, 0).take(slice(draws)), kept / (draws * len(parts))


def _require_enough(conditions: Conditions, kept: int, tried: int, wanted: int) -> None:
    if kept < min(FEWEST_KEPT, wanted):
        raise InputError(
            f"Only {kept} of {tried:,} simulations have these results: {conditions}. "
            "Take fewer as given, or ask for more draws."
        )


def _note(conditions: Conditions, chance: float) -> str:
    return f"{GIVEN}, with a chance of {chance:.1%}: {conditions}."


def _finish(league: League, results: Results, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """Final points, and places counted from 1, each shaped (draw, team)."""
    totals, places, size = [], [], max(1, _BLOCK // len(league.margins))
    for start in range(0, len(results.margins), size):
        part = results.take(slice(start, start + size))
        keys = league.ended(part.margins, part.scores)
        totals.append(keys[0])
        places.append(np.argsort(best_first(keys, rng)) + 1)
    return np.concatenate(totals), np.concatenate(places)


def _tables(
    now: pd.DataFrame, totals: Floats, places: Ints, zones: Mapping[str, tuple[int, int]]
) -> dict[str, Any]:
    """The fields of a `Season` that sum up its simulations, for the teams of ``now``."""
    teams, size = now.index, len(now)
    chances = np.array([np.bincount(team - 1, minlength=size) for team in places.T]) / len(places)
    positions = pd.DataFrame(chances, teams, pd.Index(np.arange(size) + 1, name="position"))
    lower, upper = np.quantile(totals, [0.05, 0.95], axis=0, method="inverted_cdf")
    ranges = {"first": (1, 1), "last": (size, size), **zones}
    table = now.assign(
        expected_points=totals.mean(axis=0),
        lower=lower,
        upper=upper,
        expected_position=places.mean(axis=0),
        **{
            column_of(name): ((first <= places) & (places <= last)).mean(axis=0)
            for name, (first, last) in ranges.items()
        },
    ).sort_values("expected_position", kind="stable")
    return {
        "table": table,
        "positions": positions.loc[table.index],
        "final_points": pd.DataFrame(totals, columns=teams)[table.index],
        "final_positions": pd.DataFrame(places, columns=teams)[table.index],
    }
