"""Competitions: which share a calendar, which are women's, and to which a fixture belongs."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.matches.cells import categories, distinct

type Codes = NDArray[np.intp]

_WOMEN = re.compile(
    r"(?i)wom[ae]n|ladies|female|girls|frauen|damen|f[eé]m[ei]n|femm|vrouwen|kvinn|kobiet|"
    r"damallsv|\b(w|f|dames|wsl|nwsl|wnba|wta|aflw|uwcl)\b"
)
_EITHER = re.compile(r"(?i)\b(open|mixed)\b")
_GUESTS = 0.2  # the part of a cup's places that teams from other competitions fill, at least
_FEWEST = 100  # matches from which a calendar can be told


def genders(competitions: pd.Series) -> pd.Series:
    """For each row "women" or "men", going by its competition's name, or "" if open to both."""

    def gender(name: str) -> str:
        return "women" if _WOMEN.search(name) else "" if not name or _EITHER.search(name) else "men"

    codes, names = distinct(competitions)
    return pd.Series(categories([gender(name) for name in names], codes))


def usual_competitions(rows: pd.DataFrame, history: pd.DataFrame) -> pd.Series:
    """Each row's competition. Where it names none, that in which its teams lately played most."""
    given = rows.get("competition", pd.Series(np.nan, rows.index)).astype("str")
    if given.notna().all():
        return given
    places = history[["season", "competition", "home", "away"]]
    places = places.melt(["season", "competition"], value_name="team")
    latest = places.value_counts(["team", "season", "competition"]).reset_index()
    latest = latest.sort_values(["season", "count", "competition"], kind="stable")
    usual = dict(zip(latest["team"].str.casefold(), latest["competition"], strict=True))
    home, away = (rows[s].astype("str").str.casefold().map(usual) for s in ("home", "away"))
    agreed = home.fillna(away).where(home.fillna(away) == away.fillna(home))
    commonest = agreed.mode().iloc[0] if agreed.notna().any() else latest["competition"].iloc[-1]
    return given.fillna(agreed.astype("str")).fillna(commonest)


def calendars(rows: pd.DataFrame, teams: Codes) -> Codes:
    """Number the groups of matches that have seasons of their own, from 0.

    A league has its own, which it shares with the cups that its teams enter and the tiers that they
    move to. Where no competition is named, teams that never meet are taken for other leagues.
    """
    if "competition" in rows and rows["competition"].nunique() > 1:
        competition = pd.factorize(rows["competition"], use_na_sentinel=False)[0]
        group = _connected(_hosts(competition, teams))[competition]
    elif rows["date"].notna().any():
        group = _connected(teams)[teams[0]]
    else:
        group = np.zeros(len(rows), dtype=np.intp)
    sizes = np.bincount(group)
    kept = np.where(sizes >= _FEWEST, np.arange(len(sizes)), np.argmax(sizes))
    return np.unique(kept, return_inverse=True)[1][group]


def _hosts(competition: Codes, teams: Codes) -> Codes:
    """Each competition beside the one from which it draws its guests, or beside itself."""
    places = pd.DataFrame({"team": teams.ravel(), "competition": np.tile(competition, 2)})
    places = places.value_counts().reset_index()
    places["main"] = places.groupby("team")["competition"].transform("first")
    links = np.tile(np.arange(competition.max() + 1), (2, 1))
    guests = places.query("main != competition").groupby(["competition", "main"])["count"].sum()
    for cup, drawn in guests.groupby("competition"):
        if drawn.sum() >= _GUESTS * 2 * np.count_nonzero(competition == cup):
            links[1, cup] = drawn.idxmax()[1]
    return links


def _connected(links: Codes) -> Codes:
    """For each node, the lowest that a chain of links, shaped (2, links), leads to."""
    root = np.arange(links.max() + 1)
    while links.size:
        np.minimum.at(root, links.max(axis=0), links.min(axis=0))
        while (root[root] != root).any():
            root = root[root]
        links = root[links]
        links = links[:, links[0] != links[1]]
    return root
