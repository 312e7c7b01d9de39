"""How far a bracket has really got, from the results among its teams."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Ints
from dtm_pymc.matches.cells import positions
from dtm_pymc.studies.table import margins_of
from dtm_pymc.studies.tournament.format import Format
from dtm_pymc.studies.tournament.groups import BYE

OPEN = -2  # a slot whose team is not yet known
ADVICE = (
    "Check the order of the bracket and the groups' tie-breaks; or, if that match belongs to "
    "another competition, set start or competition."
)


@dataclass
class Progress:
    """What is known of each tie, in arrays shaped (team, opponent).

    Attributes
    ----------
    legs, lead, hosted
        The matches played, the team's lead in them, and whether it was at home in the first.
    beat
        Whether the team went through.
    unplayed
        The winners and losers of ties that left no result, as after a walkover.
    """

    rules: Format
    slots: list[list[int]]  # by round, and then the winner
    legs: Ints
    lead: np.ndarray
    hosted: np.ndarray
    beat: np.ndarray
    unplayed: list[tuple[int, int]] = field(default_factory=list)

    @classmethod
    def of(cls, rules: Format, entrants: Ints, results: pd.DataFrame) -> Progress:
        """Follow ``results`` through the bracket of ``entrants``, which they must fit."""
        teams, shape = rules.teams, (len(rules.teams),) * 2
        slots = [entrants.tolist()]
        slots += [[OPEN] * (len(entrants) >> i + 1) for i in range(len(rules.legs))]
        legs, lead, hosted, beat = (np.zeros(shape, kind) for kind in (int, float, bool, bool))
        found = cls(rules, slots, legs, lead, hosted, beat)
        for winner, loser in rules.winners:
            found.beat[teams.index(winner), teams.index(loser)] = True
        found._advance()
        home, away = (positions(results[side], teams) for side in ("home", "away"))
        margins = margins_of(results)
        # A file may give all the rounds one date.
        rounds = [found._round_of(*pair) for pair in zip(home, away, strict=True)]
        for row in np.lexsort([rounds, results["time"]]):
            found._take(home[row], away[row], margins[row], rounds[row])
        for winner, loser in np.argwhere(found.beat):
            if not found._paired(winner, loser, found._round_of(winner, loser)):
                raise InputError(
                    f"{teams[winner]} and {teams[loser]} are among the winners, but the results "
                    "and the other winners do not bring them together."
                )
        return found

    def _round_of(self, a: int, b: int) -> int:
        """The one round in which two teams can meet, or the last if one is not in the bracket."""
        first = self.slots[0]
        if a in first and b in first:
            return (first.index(a) ^ first.index(b)).bit_length() - 1
        return len(self.rules.legs) - 1

    def _paired(self, a: int, b: int, round_: int) -> bool:
        return a in self.slots[round_] and b in self.slots[round_]

    def _advance(self) -> None:
        """Move on the winners of ties, and the teams that have a bye."""
        for now, following in zip(self.slots, self.slots[1:], strict=False):
            for tie, (a, b) in enumerate(zip(now[::2], now[1::2], strict=True)):
                if BYE in (a, b):
                    following[tie] = b if a == BYE else a
                elif OPEN not in (a, b) and (self.beat[a, b] or self.beat[b, a]):
                    following[tie] = a if self.beat[a, b] else b

    def _waiting(self, team: int) -> tuple[int, int] | None:
        """The round that a team is in and its opponent there, unless it is out or has won."""
        for round_, now in enumerate(self.slots[:-1]):
            if team in now and self.slots[round_ + 1][now.index(team) // 2] == OPEN:
                return round_, now[now.index(team) ^ 1]
        return None

    def _settle(self, winner: int, loser: int) -> None:
        self.beat[winner, loser] = True
        if not self.legs[winner, loser]:
            self.unplayed.append((winner, loser))
        self._advance()

    def _take(self, home: int, away: int, margin: float, round_: int) -> None:
        """One more result. A team that plays on must have won its earlier ties."""
        if not self._paired(home, away, round_):
            alive = {team: at for team in (home, away) if (at := self._waiting(team))}
            if len(alive) < 2:  # Losers may meet, for third place or elsewhere.
                for team, (_, opponent) in alive.items():
                    if opponent == OPEN or not self.legs[team, opponent]:
                        raise self._misfit(home, away)
                    self._settle(opponent, team)
                return
            walkovers = len(self.unplayed)
            for team in alive:
                while (at := self._waiting(team)) and at[0] < round_:
                    if at[1] == OPEN:
                        raise self._misfit(home, away)
                    self._settle(team, at[1])
            # Two walkovers into one match are far rarer than a bracket in the wrong order.
            if not self._paired(home, away, round_) or len(self.unplayed) > walkovers + 1:
                raise self._misfit(home, away)
        decided = self.legs[home, away] >= self.rules.legs[round_] and self.lead[home, away]
        if decided:
            return
        self.hosted[home, away] |= not self.legs[home, away]
        self.legs[[home, away], [away, home]] += 1
        self.lead[[home, away], [away, home]] += margin, -margin
        lead, named = self.lead[home, away], self.beat[home, away] or self.beat[away, home]
        if self.legs[home, away] >= self.rules.legs[round_] and lead and not named:
            self._settle(*((home, away) if lead > 0 else (away, home)))

    def _misfit(self, home: int, away: int) -> InputError:
        teams = self.rules.teams
        return InputError(
            f"{teams[home]} v {teams[away]} has been played, but the bracket does not pair them "
            f"after the earlier results. {ADVICE}"
        )


def followed(
    rules: Format, entrants: Ints, results: pd.DataFrame, rng: np.random.Generator
) -> tuple[Progress, Ints]:
    """The progress, and for each draw one whose ``entrants`` fit the results.

    Groups that are over can still end in several ways, where teams draw lots. The ties that were
    then played show how the lots fell.
    """
    if not (len(results) or rules.winners):
        return Progress.of(rules, entrants[0], results), np.arange(len(entrants))
    brackets, which = np.unique(entrants, axis=0, return_inverse=True)
    fitting, errors = {}, []
    for i, bracket in enumerate(brackets):
        try:
            fitting[i] = Progress.of(rules, bracket, results)
        except InputError as error:
            errors.append(error)
    if not fitting:
        raise errors[0]
    best = min(fitting.values(), key=lambda progress: len(progress.unplayed))
    good = np.isin(which, [i for i, p in fitting.items() if np.array_equal(p.beat, best.beat)])
    return best, np.where(good, np.arange(len(good)), rng.choice(np.flatnonzero(good), len(good)))
