"""Each side's rating before each match, for use as features in other models."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.progress import track

if TYPE_CHECKING:
    from dtm_pymc.models.base import Fit

CELLS = 500_000  # teams by times, asked for at once
MOMENT = {"date": 1 / 7, "round": 1e-6}


def ratings_before(fit: Fit, *, context: str | None = None) -> pd.DataFrame:
    """Both sides' abilities, from the results strictly before each row of ``matches.frame``.

    The model's parameters are the fit's, and so come from the whole history. A side of several
    players has the sum of their abilities.

    Returns
    -------
    DataFrame
        ``home``, ``away``, ``home_ability``, ``home_sd``, ``away_ability`` and ``away_sd``. A team
        whose first match opens a season has no ability before it, and gets NaN.

    Examples
    --------
    >>> fit.matches.frame.join(fit.ratings_before().drop(columns=["home", "away"]))
    """
    matches = fit.matches
    if matches.clock == "none":
        raise InputError("These matches have no dates or rounds, so none comes before another.")
    if getattr(fit.model, "abilities", None) == "static":
        raise InputError("Static abilities come from all the results at once; use growing_fits.")
    sides = [matches.members(side) for side in ("home", "away")]
    row, team, share = map(np.concatenate, zip(*sides, strict=True))
    time = matches.frame["time"].to_numpy()[row]
    found = _filtered(fit, team, time - MOMENT[matches.clock], context)

    # A team has no ability on the eve of a season if it missed the last: it keeps an older one.
    visits = pd.DataFrame({"team": team, "time": time}).drop_duplicates().sort_values("time")
    visits["previous"] = visits.groupby("team")["time"].shift()
    previous = pd.DataFrame({"team": team, "time": time}).merge(visits, "left")["previous"]
    back = np.isnan(found[0]) & previous.notna().to_numpy()
    found[:, back] = _filtered(fit, team[back], previous.to_numpy()[back], context)

    table, side = matches.frame[["home", "away"]], np.arange(len(row)) >= len(sides[0].row)
    for name, ours in ("home", ~side), ("away", side):
        mean, sd = found[:, ours] * share[ours]
        table = table.assign(**{
            f"{name}_ability": np.bincount(row[ours], mean),
            f"{name}_sd": np.sqrt(np.bincount(row[ours], sd**2)),
        })  # fmt: skip
    return table


def _filtered(fit: Fit, team: Ints, time: Floats, context: str | None) -> Floats:
    """The mean and sd of each ``team`` at its ``time``, from the results up to then."""
    found, names = np.empty((2, len(team))), np.array(fit.matches.teams, dtype=object)
    asked = {} if context is None else {"context": context}
    for block in track(list(_blocks(team, time)), "Rating"):
        teams, rows = np.unique(team[block], return_inverse=True)
        times, columns = np.unique(time[block], return_inverse=True)
        paths = fit.abilities(list(names[teams]), fit.matches.labels(times), filtered=True, **asked)
        found[:, block] = [paths[part].to_numpy()[rows, columns] for part in ("mean", "sd")]
    return found


def _blocks(team: Ints, time: Floats) -> Iterator[Ints]:
    """Positions in stretches of time, each halved until its teams by times are few enough."""
    pending = [np.argsort(time, kind="stable")] if len(time) else []
    while pending:
        block = pending.pop()
        if len(np.unique(team[block])) * len(np.unique(time[block])) <= CELLS:
            yield block
        else:
            pending += np.array_split(block, 2)
