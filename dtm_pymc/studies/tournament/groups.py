"""The group stage, and who it sends to each slot of the bracket."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.matches import Matches
from dtm_pymc.matches.cells import positions
from dtm_pymc.models.schedule import round_robin
from dtm_pymc.studies.playing import Results, joined
from dtm_pymc.studies.table import League, best_first
from dtm_pymc.studies.tournament.format import Format, Place
from dtm_pymc.studies.tournament.stage import Stage

BYE = -1
RESULT = ["home", "away", "home_score", "away_score", "outcome"]


class Ending(NamedTuple):
    """How one group ends. Each array is shaped (draw, place)."""

    league: League
    teams: Ints
    record: list[Floats]  # points, and then the tie-breaks that can compare teams across groups


def group_matches(rules: Format, results: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every group match, with its ``group``, ``step`` and any result; and the other results."""
    schedule: list[dict] = []
    for group, teams in rules.groups.items():
        frame = round_robin(len(teams), rules.group_legs).frame
        names = dict(zip(sorted({*frame["home"], *frame["away"]}), teams, strict=True))
        schedule += [
            {"group": group, "step": int(day) - 1, "home": names[home], "away": names[away]}
            for day, home, away in frame[["round", "home", "away"]].to_numpy()
        ]
    waiting, others = {(match["home"], match["away"]): match for match in schedule}, []
    for row, result in enumerate(results[RESULT].to_dict("records")):
        pair = result["home"], result["away"]
        if match := waiting.pop(pair, None) or waiting.pop(pair[::-1], None):
            match |= result
        else:
            others.append(row)
    return pd.DataFrame(schedule, columns=["group", "step", *RESULT]), results.iloc[others]


def play_groups(
    rules: Format, schedule: pd.DataFrame, stage: Stage
) -> tuple[dict[str, Ending], list[str]]:
    """Each group's ending, and notes on what had to be assumed."""
    teams, left = rules.teams, schedule[schedule["outcome"].isna()]
    left = left.sort_values("step", kind="stable")
    parts = []
    for step, day in left.groupby("step"):
        home, away = (positions(day[side], teams) for side in ("home", "away"))
        parts.append(stage.play(step, home, away, neutral=rules.group_legs == 1))
    results = joined(parts, 1) if parts else Results(np.zeros((stage.draws, 0)), None)
    apart = tuple(name for name in rules.points.tie_breaks if name != "head-to-head")
    endings = {}
    for group, frame in schedule.sort_values("step", kind="stable").groupby("group"):
        ours = results.take((slice(None), (left["group"] == group).to_numpy()))
        matches = Matches(frame.reset_index(drop=True), "none")
        league = League(matches, rules.points)
        order = best_first(league.ended(ours.margins, ours.scores), stage.rng)
        record = League(matches, replace(rules.points, tie_breaks=apart)).ended(*ours[:2])
        record = [np.take_along_axis(key, order, axis=1) for key in record]
        endings[group] = Ending(league, positions(league.teams, teams)[order], record)
    return endings, results.notes(rules.points) if parts else []


def entrants(
    rules: Format, endings: dict[str, Ending], met: Collection[set[int]], stage: Stage
) -> Ints:
    """The team in each slot of the bracket, shaped (draw, slot). ``met`` have played a tie."""
    found, teams = np.full((stage.draws, len(rules.bracket)), BYE), rules.teams
    shared: dict[int, dict[int, Place]] = {}
    for i, slot in enumerate(rules.bracket):
        if isinstance(slot, str):
            found[:, i] = teams.index(slot)
        elif slot and len(slot.groups) == 1:
            found[:, i] = endings[slot.groups[0]].teams[:, slot.place - 1]
        elif slot:
            shared.setdefault(slot.place, {})[i] = slot
    for place, slots in shared.items():
        found[:, list(slots)] = _best_of_groups(place, slots, endings, found, met, stage)
    ordered = np.sort(found)
    if (twice := (np.diff(ordered) == 0) & (ordered[:, 1:] != BYE)).any():
        raise InputError(
            f"{teams[ordered[:, 1:][twice][0]]} is named in the bracket, and can also reach it "
            "from its group."
        )
    return found


def _best_of_groups(
    place: int,
    slots: dict[int, Place],
    endings: dict[str, Ending],
    others: Ints,
    met: Collection[set[int]],
    stage: Stage,
) -> Ints:
    """The best teams of one place, each in a slot that is open to its group.

    Where that can be done in several ways, ties that were really played decide.
    """
    groups = sorted({group for slot in slots.values() for group in slot.groups})
    if len(groups) < len(slots):
        raise InputError(f"{len(groups)} groups cannot fill {len(slots)} slots for place {place}.")
    teams = np.column_stack([endings[group].teams[:, place - 1] for group in groups])
    record = np.array([endings[group].record for group in groups])[..., place - 1]
    best = np.sort(best_first(list(record.transpose(1, 2, 0)), stage.rng)[:, : len(slots)])
    sets, first, which = np.unique(best, axis=0, return_index=True, return_inverse=True)
    for chosen, draw in zip(sets, first, strict=True):
        closed = np.array([[groups[g] not in s.groups for g in chosen] for s in slots.values()])
        real = [[{teams[draw, g], others[draw, i ^ 1]} in met for g in chosen] for i in slots]
        rows, columns = linear_sum_assignment(closed * 2 * len(slots) - np.array(real))
        if closed[rows, columns].any():
            raise InputError(
                f"The bracket has no slots for place {place} of groups "
                f"{', '.join(groups[g] for g in chosen)} together."
            )
        chosen[:] = chosen[columns]
    return np.take_along_axis(teams, sets[which], axis=1)


def group_table(rules: Format, endings: dict[str, Ending]) -> pd.DataFrame:
    """By team: its group, its points so far and expected, and the chance of each place."""
    tables = []
    for group in rules.groups:
        league, teams, record = endings[group]
        places = np.argsort(teams)  # by draw, and by team in the order of the format
        table = league.table().loc[list(rules.groups[group]), ["played", "points"]]
        table.insert(0, "group", group)
        table["expected_points"] = np.take_along_axis(record[0], places, axis=1).mean(axis=0)
        chances = [(places == place).mean(axis=0) for place in range(len(table))]
        table = table.assign(**{f"p_{place + 1}": p for place, p in enumerate(chances)})
        tables.append(table.iloc[np.argsort(places.mean(axis=0), kind="stable")])
    return pd.concat(tables)
