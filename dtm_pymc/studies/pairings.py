"""Matches that could be played next between any competitors, and a formula for their chances."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.special import ndtr

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.matches import Matches
from dtm_pymc.matches.cells import text
from dtm_pymc.matches.lineups import SEPARATOR
from dtm_pymc.matches.record import CORE
from dtm_pymc.models.base import Fit
from dtm_pymc.models.worlds import fixtures_at

MOST_OPTIONS, MOST_SETTINGS = 4, 24  # values of a column to choose among; combinations of them
TRIED = 2000  # pairings to which a formula is fitted


class Formula(NamedTuple):
    """A fit's forecasts, from two numbers for each competitor and four constants.

    With ``gap`` the home side's summed ``ability`` less the away side's, and ``v`` the sum of
    everyone's ``variance``, the home side wins with probability

        Phi((edge + gap - margin) / sqrt(noise^2 + weight^2 v))

    and the away side likewise with ``-(edge + gap)``. ``error`` is the largest difference seen
    from the fit's own forecasts.
    """

    ability: Floats
    variance: Floats
    constants: Floats
    error: float

    def chances(self, home: Ints, away: Ints) -> Floats:
        """Of a home and an away win, given the sides' positions shaped (match, member)."""
        edge, margin, noise, weight = self.constants
        gap = edge + self.ability[home].sum(axis=1) - self.ability[away].sum(axis=1)
        sd = np.hypot(noise, weight * np.sqrt(self.variance[np.hstack([home, away])].sum(axis=1)))
        return ndtr((np.column_stack([gap, -gap]) - margin) / sd[:, None])


class Pairings:
    """Fixtures among ``teams`` one unit after the last result, with what the model needs of them.

    Attributes
    ----------
    size
        The usual number of members in a side.
    needed
        The columns without which the fit cannot forecast. Each side keeps its latest value of a
        paired column, and any other column takes its usual value.
    options
        The values among which it makes sense to choose, for the context and for any other column
        of few values that changes a forecast.
    """

    def __init__(self, fit: Fit, teams: Sequence[str]) -> None:
        self.fit, self.teams, self._past = fit, teams, fit.matches.counted.frame
        self._neutral, self._setting = True, dict[str, Any]()
        members = np.bincount(fit.matches.counted.members("home").row)
        self.size = min(int(np.bincount(members).argmax()), len(teams) // 2)
        self.needed: list[str] = []
        self.needed = self._least([], [name for name in self._past if name not in CORE])
        self._context, contexts = usual_contexts(fit)
        self.options: dict[str, list[Any]] = {self._context: contexts} if self._context else {}
        for name, values in self._telling().items():
            if len(values) * np.prod([len(v) for v in self.options.values()]) <= MOST_SETTINGS:
                self.options.setdefault(name, values)

    def under(self, neutral: bool, setting: Mapping[str, Any]) -> Self:
        """The same at a kind of venue, and with a value for each of `options`."""
        other = copy(self)
        other._neutral, other._setting = neutral, dict(setting)
        return other

    def fixtures(self, home: Ints, away: Ints, columns: Sequence[str] | None = None) -> Matches:
        """Those between positions in ``teams``, shaped (match,) or (match, member)."""
        names, history = np.array(self.teams, dtype=object), self.fit.matches
        sides = [
            list(map(SEPARATOR.join, names[side.reshape(len(side), -1)])) for side in (home, away)
        ]
        time = self._past["time"].iloc[-1] + (history.clock != "none")
        found = fixtures_at(history, sides[0], sides[1], time, self._neutral)
        columns = self.needed if columns is None else columns
        values = {"round": self._past["round"].iloc[-1] + 1}
        values |= {name: self._values(name, found.frame) for name in columns}
        return replace(found, frame=pd.DataFrame({**found.frame, **values, **self._setting}))

    def sample(self, count: int, seed: int) -> tuple[Ints, Ints]:
        """Random sides with no member in common, each shaped (match, member)."""
        rng = np.random.default_rng(seed)
        drawn = [rng.choice(len(self.teams), (2, self.size), replace=False) for _ in range(count)]
        home, away = np.stack(drawn, axis=1)
        return home, away

    def formula(self, seed: int = 0) -> Formula:
        """That which is closest to the fit's forecasts of random pairings."""
        context = {"context": self._setting[self._context]} if self._context else {}
        table = self.fit.ranking(teams=self.teams, **context).loc[self.teams]
        ability, variance = table["ability"].to_numpy(), table["qse"].fillna(0).to_numpy() ** 2
        home, away = self.sample(TRIED, seed)
        wanted = self.fit.forecast(self.fixtures(home, away))[["p_home", "p_away"]].to_numpy()

        def misses(constants: Floats) -> Floats:
            return (Formula(ability, variance, constants, 0).chances(home, away) - wanted).ravel()

        best = least_squares(misses, [0, 0, 2 * ability.std() or 1, 1], x_scale="jac")
        return Formula(ability, variance, best.x, float(np.abs(best.fun).max()))

    def _telling(self) -> dict[str, list[Any]]:
        """The match's columns of few values on which forecasts depend, with the usual first."""
        past = self._past[[name for name in self._past if name not in CORE and not _side_of(name)]]
        few = past.loc[:, past.nunique().between(2, MOST_OPTIONS)]
        found = {name: column.value_counts().index.tolist() for name, column in few.items()}
        if not (trials := [(name, value) for name in found for value in found[name]]):
            return {}
        # The first against the last many times over, each time with one column set to one value.
        first = np.tile(np.arange(self.size), (len(trials), 1))
        fixtures = self.fixtures(first, len(self.teams) - 1 - first)
        changed = pd.DataFrame([dict([trial]) for trial in trials]).combine_first(fixtures.frame)
        frame = fixtures.frame.assign(**changed[list(found)])
        chances = self.fit.forecast(replace(fixtures, frame=frame))["p_home"]
        spread = chances.groupby([name for name, _ in trials]).agg(np.ptp)
        return {name: values for name, values in found.items() if spread[name] > 1e-9}

    def _values(self, name: str, frame: pd.DataFrame) -> Any:
        past, side = self._past, _side_of(name)
        usual = past[name].median() if past[name].dtype.kind == "f" else past[name].mode().get(0)
        pair = [f"{other}{name[4:]}" for other in ("home", "away")]
        if not (side and set(pair) <= set(past)):
            return pd.Series(usual, frame.index)
        held = pd.Series(past[pair].to_numpy().ravel(), past[["home", "away"]].to_numpy().ravel())
        latest = held.groupby(level=0).last().dropna().to_dict()
        return pd.Series([latest.get(team, usual) for team in frame[side]])

    def _least(self, kept: list[str], others: list[str]) -> list[str]:
        """The fewest of ``others`` that, with ``kept``, let the fit forecast: found by halving."""
        try:
            self.fit.forecast(self.fixtures(*self.sample(1, 0), kept))
        except InputError:
            if len(others) <= 1:
                return others
            first, second = others[: len(others) // 2], others[len(others) // 2 :]
            second = self._least(kept + first, second)
            return self._least(kept + second, first) + second
        return []


def usual_contexts(fit: Fit) -> tuple[str | None, list[str]]:
    """The column that names a fit's contexts, and up to 24 of those, the most played first."""
    for name, column in fit.matches.counted.frame.items() if fit.contexts else ():
        if column.nunique() <= len(fit.contexts):
            labels = [text(value) for value in column.value_counts().index]
            if len(labels) > 1 and set(labels) <= set(fit.contexts):
                return name, labels[:MOST_SETTINGS]
    return None, list(fit.contexts)[:MOST_SETTINGS]


def _side_of(column: str) -> str:
    return column[:4] if column[:5] in ("home_", "away_") else ""
