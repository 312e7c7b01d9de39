"""Reading tidy tables of results."""

import numpy as np
import pandas as pd

from dtm_pymc.matches.history import EPOCH, WEEK, Matches, Source


def read_matches(source: Source, *, time: str | None = None) -> Matches:
    """Read a tidy CSV file or DataFrame."""
    if isinstance(source, Matches):
        return source
    frame = (
        source.reset_index(drop=True) if isinstance(source, pd.DataFrame) else pd.read_csv(source)
    )
    clock = time or next((name for name in ("date", "round") if name in frame), "none")
    defaults = {"date": pd.NaT, "round": np.nan, "season": 0, "neutral": False}
    defaults |= {"home_score": np.nan, "away_score": np.nan}
    frame = frame.assign(**{name: value for name, value in defaults.items() if name not in frame})
    frame = frame.astype({"round": float, "home_score": float, "away_score": float})
    frame["date"] = pd.to_datetime(frame["date"])
    sign = np.sign(frame["home_score"] - frame["away_score"])
    frame["outcome"] = sign.map({1: "home", 0: "draw", -1: "away"})
    frame["time"] = {"date": (frame["date"] - EPOCH) / WEEK, "round": frame["round"], "none": 0.0}[
        clock
    ]
    return Matches(frame, clock)
