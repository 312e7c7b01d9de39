"""Which division each team is in, season by season. No answer depends on how they are named."""

import numpy as np
import pandas as pd

from dtm_pymc.kernels.jit import Floats, Ints, Mask


def divisions_of(sides: Ints, season: Ints, competition: Ints, count: int, later: Mask) -> Ints:
    """For both sides of each match, one of the ``count`` competitions, or -1 if none is named.

    It is the league in which the team plays most that season, or else last did so. A *league* is
    the main competition of most of its teams, so a cup's ties are matches between divisions. Teams
    that have only played in a cup make a division of their own.
    """
    span = np.ptp(season) + 1
    spells, spell = np.unique(sides * span + season - season.min(), return_inverse=True)
    spell, (team, year) = spell.reshape(2, -1), divmod(spells, span)
    tally = np.zeros((len(spells), count + 1))
    # Later matches settle only what the results leave open, so they never change the past.
    np.add.at(tally, (spell, competition), np.where(later, 1e-9, 1.0) * (competition >= 0))
    main, played = tally.argmax(axis=1), tally >= 1
    seen = played.any(axis=1)
    is_league = np.bincount(main[seen], minlength=count + 1) > played.sum(axis=0) / 2

    def carried(known: Mask) -> pd.Series:
        return pd.Series(main).where(known).groupby(team).ffill()

    own = carried(is_league[main] & tally.any(axis=1)).fillna(carried(seen))
    found = own.fillna(-1).to_numpy(np.int64)
    if (found < 0).any() and seen.any():
        opened = pd.Series(year[seen]).groupby(found[seen]).transform("min").to_numpy()
        arrives = (np.diff(team[seen], prepend=-1) != 0) & (year[seen] > opened)
        arrivals = np.bincount(found[seen][arrives], minlength=count)
        found = np.where(found < 0, _entries(team[spell], found[spell], arrivals)[team], found)
    return found[spell]


def _entries(sides: Ints, division: Ints, arrivals: Ints) -> Ints:
    """Where each team would start if it were new: among its opponents if newcomers do join their
    division, and otherwise where most have. So a stranger in a cup starts at the bottom."""
    met: Floats = np.zeros((sides.max() + 1, len(arrivals) + 1))
    np.add.at(met, (sides, division[::-1]), 1)
    known = np.isin(np.arange(len(arrivals)), division)
    keys = np.broadcast_arrays(known, met[:, :-1], arrivals, met[:, :-1] * (arrivals > 0))
    return np.lexsort(keys)[:, -1]
