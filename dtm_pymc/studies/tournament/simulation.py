"""How a tournament may end."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from dtm_pymc.arguments import require_count, require_flag
from dtm_pymc.display import Displayed
from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.matches import Matches
from dtm_pymc.matches.cells import positions
from dtm_pymc.models.base import NEWCOMERS, Fit
from dtm_pymc.models.schedule import check_cells, check_teams
from dtm_pymc.models.worlds import fixtures_at
from dtm_pymc.progress import working
from dtm_pymc.studies.tournament.bracket import play_bracket
from dtm_pymc.studies.tournament.format import TIES, Format
from dtm_pymc.studies.tournament.groups import entrants, group_matches, group_table, play_groups
from dtm_pymc.studies.tournament.progress import ADVICE, Progress, followed
from dtm_pymc.studies.tournament.stage import Stage
from dtm_pymc.studies.zones import column_of

PACE = {"date": 4 / 7, "round": 1.0, "none": 0.0}  # between matches, where no end is given


@dataclass(frozen=True, eq=False, repr=False)
class Tournament(Displayed):
    """The outcome of `simulate_tournament`.

    Attributes
    ----------
    table
        By team, likeliest winner first: the chance of reaching each round, as in ``p_round_of_16``,
        ``p_quarter_final``, ``p_semi_final`` and ``p_final``; and ``p_win``.
    groups
        By team: its ``group``, ``played`` and ``points`` so far, ``expected_points``, and the
        chance of each place, ``p_1``, ``p_2`` and so on. None without groups.
    reached
        How many of `rounds` each team reached in every simulation, shaped (draw, team).
    rounds
        The bracket's rounds in order, and last of all ``"win"``.
    name, notes
        The tournament's name; and the rules in words, with what had been played.
    """

    table: pd.DataFrame
    groups: pd.DataFrame | None
    reached: pd.DataFrame
    rounds: tuple[str, ...]
    name: str
    notes: tuple[str, ...]

    def _display(self) -> tuple[str, pd.DataFrame]:
        opening = f"{len(self.reached):,} simulations of {self.name or 'the tournament'}."
        return "\n".join([opening, *self.notes]), self.table.round(3)


@working("Simulating the tournament")
def simulate_tournament(
    fit: Fit,
    format: str | PathLike[str] | None = None,
    *,
    newcomers: bool = False,
    draws: int = 10_000,
    seed: int = 0,
    **rules: Any,
) -> Tournament:
    """Play a knockout bracket, or groups and then a bracket, and count how far each team gets.

    Parameters
    ----------
    fit
        Any fit or posterior.
    format
        A TOML file of the rules below, or an example: ``"world-cup-2022"``, ``"world-cup-2026"`` or
        ``"wimbledon-2024"``. Rules given as arguments replace the file's.
    newcomers
        Whether teams that the fit has not seen may take part.

    Other Parameters
    ----------------
    bracket
        In the order of the draw: teams, ``"bye"``, and places such as ``"1A"``. ``"3A/B/C"`` is one
        of the best third-placed teams, from one of those groups. By default, groups' top two cross.
    groups, group_legs, points, tie_breaks
        The teams of each group, by name; how often a pair meets (1 or 2); and the table's rules.
    legs
        1, or 2 for home and away; or a list with one of those for each round.
    ties
        What settles a level tie: ``"penalties"``, ``"extra time"`` or ``"replay"``.
    hosts, neutral
        Single matches are on neutral ground, except those of the ``hosts``. With ``neutral=False``,
        the side named first in the bracket is at home.
    start, end
        The first and last date or round. Results among the teams from ``start`` on are matches
        already played. By default, the tournament follows the last result.
    competition
        The name under which those results are listed, if the teams also meet elsewhere.
    winners
        Pairs of a winner and a loser, for ties that the results leave open, as after penalties.
    conditions
        Values of columns that all the matches share, such as ``{"surface": "Grass"}``.
    name
        For the heading.

    Examples
    --------
    >>> simulate_tournament(fit, bracket=["Ajax", "bye", "PSV", "Feyenoord"]).table["p_win"]
    """
    require_flag("newcomers", newcomers)
    if not isinstance(fit, Fit):
        raise InputError("A tournament is simulated from a fit: call model.fit(matches) first.")
    require_count("draws", draws)
    require_count("seed", seed, 0)
    plan = Format.of(format, {name: rule for name, rule in rules.items() if rule is not None})
    teams = plan.teams
    schedule, ties = group_matches(plan, _results(plan, fit.matches))
    opening = int(schedule["step"].max()) + 1 if plan.groups else 0
    times = _times(plan, fit.matches, opening + sum(plan.legs))
    check_cells(len(teams), len(times), draws, "fewer draws")
    if schedule["outcome"].hasnans and (len(ties) or plan.winners):
        cause = " v ".join(ties[["home", "away"]].iloc[0] if len(ties) else plan.winners[0])
        raise InputError(f"{cause} has been played, though the groups are not over. {ADVICE}")

    fit = _knowing(fit, teams, times[0], newcomers)
    worlds = fit.worlds(teams, times, draws=draws, seed=seed, conditions=plan.conditions or None)
    stage = Stage(fit, worlds, np.isin(teams, plan.hosts), draws, np.random.default_rng([seed, 2]))
    endings, assumed = play_groups(plan, schedule, stage)
    pairs = [*ties[["home", "away"]].to_numpy(), *plan.winners]
    met = [set(positions(list(pair), teams)) for pair in pairs]
    slots = entrants(plan, endings, met, stage)
    progress, kept = followed(plan, slots, ties, stage.rng)
    endings = {
        group: ending._replace(teams=ending.teams[kept]) for group, ending in endings.items()
    }
    reached = play_bracket(plan, slots[kept], progress, stage, opening)

    rounds = (*plan.rounds, "win")
    chances = {column_of(name): (reached > i).mean(axis=0) for i, name in enumerate(rounds)}
    table = pd.DataFrame(chances, pd.Index(teams, name="team"))
    table = table.sort_values(list(table)[::-1], ascending=False, kind="stable")
    return Tournament(
        table if plan.groups else table.iloc[:, 1:],
        group_table(plan, endings) if plan.groups else None,
        pd.DataFrame(reached, columns=pd.Index(teams, name="team"))[table.index],
        rounds,
        plan.name,
        (*_notes(plan, fit.matches, schedule, progress), *assumed),
    )


def _results(plan: Format, history: Matches) -> pd.DataFrame:
    """The results among the tournament's teams while it runs, in order."""
    frame = history.counted.frame
    if plan.start is None:
        return frame.iloc[:0]
    end = np.inf if plan.end is None else history.time_of(plan.end)
    ours = frame["time"].between(history.time_of(plan.start), end)
    ours &= frame["home"].isin(plan.teams) & frame["away"].isin(plan.teams)
    return frame[ours & _listed(plan, frame)]


def _listed(plan: Format, frame: pd.DataFrame) -> pd.Series:
    """The rows under the tournament's competition, if it names one."""
    if plan.competition is None:
        return pd.Series(True, frame.index)
    if not (columns := [name for name in ("competition", "tournament") if name in frame]):
        raise InputError(
            f"The results name no competitions, so {plan.competition!r} cannot be found. Say "
            "which column has them (--column competition=NAME), or leave competition out."
        )
    return frame[columns].astype(str).eq(str(plan.competition)).any(axis=1)


def _times(plan: Format, history: Matches, steps: int) -> Floats:
    """When each step is played: evenly from start to end, and never before the last result."""
    now, pace = history.counted.frame["time"].iloc[-1], PACE[history.clock]
    start = now + pace if plan.start is None else history.time_of(plan.start)
    end = start + pace * (steps - 1) if plan.end is None else history.time_of(plan.end)
    if end < start:
        raise InputError("The tournament ends before it starts; if it has begun, give its start.")
    times = np.linspace(start, end, steps)
    return np.maximum(np.rint(7 * times) / 7 if history.clock == "date" else np.rint(times), now)


def _knowing(fit: Fit, teams: list[str], time: float, newcomers: bool) -> Fit:
    """The fit, with any newcomers among its teams."""
    fixtures = fixtures_at(fit.matches, teams, [*teams[1:], teams[0]], time, True)
    if newcomers and set(fixtures.teams) - set(fit.matches.teams):
        fit = fit.update(fixtures)
    check_teams(fit.matches, fixtures.teams, NEWCOMERS)
    return fit


def _notes(plan: Format, history: Matches, schedule: pd.DataFrame, progress: Progress) -> list[str]:
    teams, notes = plan.teams, []
    if plan.groups:
        notes.append(f"{plan.points} Teams still level draw lots.")
    if max(plan.legs) > 1 or (history.frame["outcome"] == "draw").any():
        notes.append(TIES[plan.ties])
    if plan.hosts:
        notes.append(f"At home: {', '.join(plan.hosts)}.")
    if played := int(schedule["outcome"].count() + progress.legs.sum() // 2):
        notes.append(f"Matches already played: {played:,}.")
    elif not _listed(plan, history.frame).any():
        notes.append(f"No result is listed under {plan.competition!r}, so none counts as played.")
    notes += [
        f"{teams[winner]} played on, and so went past {teams[loser]} without a result."
        for winner, loser in progress.unplayed
    ]
    level = (progress.legs > 0) & (progress.lead == 0) & ~progress.beat & ~progress.beat.T
    notes += [
        f"{teams[a]} and {teams[b]} are level. If their tie is over, list it under winners."
        for a, b in np.argwhere(np.triu(level))
    ]
    return notes
