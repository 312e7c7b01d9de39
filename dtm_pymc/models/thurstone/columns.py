"""Numbers taken from a table of matches: margins, covariates and side measurements."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.matches import is_match_statistic
from dtm_pymc.models.thurstone.options import Lagged, Options


def _numbers(frame: pd.DataFrame, name: str) -> Floats:
    try:
        return frame[name].to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(f"Column {name!r} must hold numbers.") from None


def _difference(frame: pd.DataFrame, name: str) -> Floats | None:
    """The column ``name``, or else ``home_name`` minus ``away_name``."""
    if name in frame:
        return _numbers(frame, name)
    if f"home_{name}" in frame and f"away_{name}" in frame:
        return _numbers(frame, f"home_{name}") - _numbers(frame, f"away_{name}")
    return None


def _match(frame: pd.DataFrame, unknown: np.ndarray) -> str:
    first = frame.iloc[int(np.argmax(unknown))]
    return f"{first['home']} v {first['away']}"


def margins(frame: pd.DataFrame, options: Options) -> Floats:
    """Home minus away score; or just its sign, for a model that needs no more."""
    if options.outcome == "result":
        outcome = frame["outcome"].array
        return np.asarray(outcome == "home", float) - np.asarray(outcome == "away", float)
    margin = _numbers(frame, "home_score") - _numbers(frame, "away_score")
    if (unknown := np.isnan(margin)).any():
        raise InputError(
            f"This model needs scores, but {_match(frame, unknown)} has only a result; "
            'use outcome="result".'
        )
    return margin


def _priced_gap(frame: pd.DataFrame, book: str) -> Floats:
    """The ability difference at which an ordered probit would give these odds."""
    sides = [f"{book}_{side}" for side in ("home", "away", "draw")]
    if not (sides[0] in frame and sides[1] in frame):
        return np.full(len(frame), np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        implied = np.array([1 / _numbers(frame, side) for side in sides if side in frame])
        home, away = ndtri(implied[:2] / implied.sum(axis=0))
        return (home - away) / 2


def has_measurement(frame: pd.DataFrame, name: str) -> bool:
    """Whether there are columns for it, be they empty so far."""
    return any(column in frame for column in (name, f"home_{name}", f"{name}_home"))


def measurement(frame: pd.DataFrame, name: str) -> Floats:
    """A side measurement of each match, NaN where it is missing."""
    priced = name == "odds" and name not in frame  # never home_odds minus away_odds
    values = None if priced else _difference(frame, name)
    if values is None:  # the last prices before a match know the most
        closing = _priced_gap(frame, f"closing_{name}")
        values = np.where(np.isfinite(closing), closing, _priced_gap(frame, name))
    return np.where(np.isfinite(values), values, np.nan)


def covariate(frame: pd.DataFrame, history: pd.DataFrame, spec: str | Lagged) -> Floats:
    """A covariate of each match in ``frame``. Lagged ones look back into ``history``."""
    if isinstance(spec, Lagged):
        return _lagged(frame, history, spec)
    if is_match_statistic(spec) or is_match_statistic(f"home_{spec}"):
        raise InputError(
            f"{spec!r} is not known until a match is over, so it cannot be a covariate. Give it "
            "as a side measurement (measurements=), or use its earlier values (Lagged)."
        )
    values = _difference(frame, spec)
    if values is None:
        raise InputError(
            f"Covariate {spec!r} is missing: it needs a column of that name, or the columns "
            f"'home_{spec}' and 'away_{spec}'."
        )
    if (unknown := ~np.isfinite(values)).any():
        raise InputError(f"Covariate {spec!r} is missing for {_match(frame, unknown)}.")
    return values


def _lagged(frame: pd.DataFrame, history: pd.DataFrame, spec: Lagged) -> Floats:
    own = {"scored": ("home_score", "away_score"), "conceded": ("away_score", "home_score")}
    names = own.get(spec.quantity, (f"home_{spec.quantity}", f"away_{spec.quantity}"))
    if not all(name in history for name in names):
        raise InputError(f"Lagged({spec.quantity!r}) needs columns {names[0]!r} and {names[1]!r}.")
    past = pd.concat(
        pd.DataFrame({"team": history[side], "time": history["time"], "x": _numbers(history, name)})
        for side, name in zip(("home", "away"), names, strict=True)
    )
    past = past.dropna().sort_values(["time", "team", "x"], ignore_index=True)
    if past.empty:
        return np.zeros(len(frame))
    window = past.groupby("team")["x"].rolling(spec.matches, min_periods=1)
    past["total"], past["count"] = window.sum().droplevel(0), window.count().droplevel(0)
    time = frame["time"].to_numpy()
    earlier = np.searchsorted(past["time"], time)
    league = np.r_[0, past["x"].cumsum()][earlier] / np.maximum(earlier, 1)

    def form(side: str) -> Floats:
        asked = pd.DataFrame({"team": frame[side].astype(past["team"].dtype), "time": time})
        asked = asked.reset_index(drop=True).sort_values("time")
        found = pd.merge_asof(asked, past, on="time", by="team", allow_exact_matches=False)
        total, count = (
            found[["total", "count"]].set_axis(asked.index).sort_index().fillna(0).T.values
        )
        return (total + (spec.matches - count) * league) / spec.matches

    return form("home") - form("away")
