"""What the reader produces, as plain data. `Matches` adds the methods."""

from dataclasses import dataclass, field
from typing import Literal
from uuid import uuid4

import pandas as pd

type Clock = Literal["date", "round", "none"]

CLOCKS = ("date", "round", "none")
CORE = (
    "home", "away", "date", "round", "season", "time", "home_score", "away_score", "outcome",
    "neutral",
)  # fmt: skip


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """A table of matches, and the facts about how it was read.

    Attributes
    ----------
    frame
        One row a match, in the order given, indexed from 0. It always has ``home`` and ``away``
        (text), ``date`` (a day, or NaT), ``round`` (a float, or NaN), ``season`` (an integer that
        rises by one each season), ``time`` (a float: weeks since 1970, or rounds counted on across
        seasons, or 0), ``home_score`` and ``away_score`` (floats, or NaN), ``outcome`` ("home",
        "draw", "away", or missing for a fixture) and ``neutral`` (a bool). It may have ``count``
        (how many equal matches the row stands for) and ``competition``. Other columns follow.
    clock
        What ``time`` counts.
    notes
        Sentences on what was set aside, assumed or found suspect.
    columns
        The heading that each role was read from.
    set_aside
        How many rows were left out, by reason.
    dayfirst
        Whether dates had the day first, if that was in question.
    season_lag
        What a season's label exceeds its number by, if the table had such labels.
    lineage
        A token shared by matches whose times, seasons and names are known to agree.
    unordered
        Whether the table's order of sides told the result, as with columns of winners and losers.
        The sides at neutral venues are then in an order that has nothing to do with the result.
    lineups
        Whether a side is several players, as in "Ansa / Brill".
    aliases
        The name under which each other name is read.
    encodings
        Those of the text files that were not UTF-8.
    left_out
        The first 20 rows set aside for each reason, each with its place and its cells.
    """

    frame: pd.DataFrame
    clock: Clock
    notes: tuple[str, ...] = ()
    columns: dict[str, str] = field(default_factory=dict)
    set_aside: dict[str, int] = field(default_factory=dict)
    dayfirst: bool | None = None
    season_lag: int | None = None
    lineage: str = field(default_factory=lambda: uuid4().hex)
    unordered: bool = False
    lineups: bool = False
    aliases: dict[str, str] = field(default_factory=dict)
    encodings: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
