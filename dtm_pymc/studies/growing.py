"""Refits of a model on a growing number of rounds."""

from typing import Any

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches, Source, read_matches
from dtm_pymc.models.base import Model
from dtm_pymc.models.names import model as named
from dtm_pymc.models.schedule import active_teams, results_of
from dtm_pymc.progress import track


def growing_fits(
    model: Model | str, matches: Source, times: Any = None, *, seed: int = 0
) -> pd.DataFrame:
    """The ranking at each time, from a fit to the results up to that time alone.

    With the static model this is Figure 1 of Cattelan, Varin and Firth.

    Parameters
    ----------
    times
        Rounds or dates, on the clock of ``matches``. By default, the second half of the last
        season's rounds; on a clock of dates, the days that complete a round's worth of matches.

    Returns
    -------
    DataFrame
        ``ability``, ``qse`` and ``rank``, indexed by round or date and then by team.

    Examples
    --------
    >>> growing_fits("static", example("bundesliga-2005"))["ability"].unstack().plot()
    """
    model = named(model) if isinstance(model, str) else model
    played = results_of(read_matches(matches))
    if played.clock == "none":
        raise InputError("Refits on a growing history need dates or rounds, and there are none.")
    if times is None:
        ends = _round_ends(played)
        ends = ends[(len(ends) - 1) // 2 :]
    else:
        ends = np.unique([played.time_of(when) for when in np.atleast_1d(times)])
    time = played.frame["time"]
    if not len(ends) or ends[0] < time.min():
        raise InputError("Give at least one time, and none before the first result.")
    rankings = [
        model.fit(played.select(time <= end), seed=seed).ranking()
        for end in track(ends, "Refitting")
    ]
    return pd.concat(rankings, keys=played.labels(ends), names=[played.clock])


def _round_ends(played: Matches) -> np.ndarray:
    """The times at which the last season's rounds end."""
    frame = played.frame
    last = frame["time"][frame["season"] == frame["season"].max()]
    times, counts = np.unique(last, return_counts=True)
    if played.clock == "round":
        return times
    # The nearest day, not the first to reach the count, so a postponed match shifts nothing.
    size = len(active_teams(played, times[-1])) // 2
    wanted = np.append(np.arange(size, len(last), size), len(last))
    return np.unique(times[np.abs(counts.cumsum() - wanted[:, None]).argmin(axis=1)])
