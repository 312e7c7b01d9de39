"""Numbers taken from matches: covariates, which come before, and measurements, which come after."""

from difflib import get_close_matches

import numpy as np
import pandas as pd
from scipy.special import ndtri

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.matches import is_match_statistic
from dtm_pymc.models.thurstone.declaration.options import Lagged
from dtm_pymc.models.thurstone.declaration.table import Table

_RESULTS = ("home_score", "away_score", "outcome", "score", "retired")


def numbers(cells: pd.Series) -> Floats:
    """A column as floats, with NaN for whatever is missing or infinite."""
    try:
        values = cells.to_numpy(dtype=float, na_value=np.nan)
    except TypeError, ValueError:
        raise InputError(f"Column {cells.name!r} must hold numbers.") from None
    return np.where(np.isfinite(values), values, np.nan)


def is_numeric(cells: pd.Series) -> bool:
    """A column of mostly numbers is no category: a stray word in it is a mistake."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return False
    return pd.to_numeric(cells, errors="coerce").count() >= cells.count() / 2


def pair_of(name: str) -> tuple[str, str]:
    return f"home_{name}", f"away_{name}"


def pair(frame: pd.DataFrame, name: str) -> Floats:
    """``home_name`` above ``away_name``; NaN if there are no such columns."""
    if all(column in frame for column in pair_of(name)):
        return np.array([numbers(frame[column]) for column in pair_of(name)])
    return np.full((2, len(frame)), np.nan)


def _probits(frame: pd.DataFrame, book: str, bets: tuple[str, ...]) -> Floats:
    """Half the gap between the probits of the first two bets' chances, at the last prices known."""
    found = np.full(len(frame), np.nan)
    for prefix in book, f"closing_{book}":
        names = [f"{prefix}_{bet}" for bet in bets]
        if names[0] in frame and names[1] in frame:
            with np.errstate(divide="ignore", invalid="ignore"):
                implied = np.array([1 / numbers(frame[name]) for name in names if name in frame])
                gap = np.subtract(*ndtri(implied[:2] / implied.sum(axis=0))) / 2
            found = np.where(np.isfinite(gap), gap, found)
    return found


def has_measurement(frame: pd.DataFrame, name: str) -> bool:
    """Whether there are columns for it, be they empty so far."""
    return any(column in frame for column in (name, f"home_{name}", f"{name}_home"))


def measurement(frame: pd.DataFrame, name: str, roots: bool = False) -> Floats:
    """A measurement of the gap between each match's sides; or for ``X_total``, of their sum.

    With ``roots``, the sides' values are counts, whose square roots have an even spread.
    """
    if name in frame:
        return numbers(frame[name])
    stem = name.removesuffix("_total")
    if stem == "odds" or pair_of(stem)[0] not in frame:  # never home_odds minus away_odds
        return _probits(
            frame, stem, ("home", "away", "draw") if stem == name else ("over", "under")
        )
    values = pair(frame, stem)
    home, away = np.sign(values) * np.sqrt(np.abs(values)) if roots else values
    return home - away if stem == name else home + away


def unlogged(name: str) -> str:
    """The column behind a covariate, which may be written as ``log(column)``."""
    return name[4:-1] if name.startswith("log(") and name.endswith(")") else name


def known_before(table: Table, name: str) -> tuple[str, ...]:
    """The columns behind a covariate: one of that name, or else one for each side."""
    name = unlogged(name)
    if name in _RESULTS or is_match_statistic(name) or is_match_statistic(f"home_{name}"):
        raise InputError(
            f"{name!r} is not known until a match is over, so it cannot be a covariate. Give it "
            "as a side measurement, or use its earlier values (Lagged)."
        )
    for names in (name,), pair_of(name):
        if table.has(*names):
            return names
    nearest = get_close_matches(name, [str(column) for column in table.parts[0].frame], 1)
    raise InputError(
        f"Covariate {name!r} is missing: it needs a column of that name, or the columns "
        f"'home_{name}' and 'away_{name}'." + "".join(f" Is it {x!r}?" for x in nearest)
    )


def category(table: Table, name: str) -> None:
    """Refuse a name unless it is that of one column, known before each match."""
    if not table.has(name):
        raise InputError(f"There is no column {name!r} in these matches.")
    known_before(table, name)


def carried(table: Table, values: Floats) -> Floats:
    """Values by side, in which a gap takes the team's last known value if it has one."""
    if not np.isnan(values).any():
        return values
    order = np.argsort(np.repeat(table.time, 2), kind="stable")
    cells = pd.Series(values.T.ravel()[order], order).groupby(table.sides.T.ravel()[order])
    return cells.ffill().sort_index().to_numpy().reshape(-1, 2).T


def lagged(table: Table, spec: Lagged) -> Floats:
    """Each side's mean over its last few matches strictly before this one, shaped (2, matches)."""
    name = "score" if spec.is_of_scores else spec.quantity
    if not table.has(*pair_of(name)):
        raise InputError(f"Lagged({spec.quantity!r}) needs columns {' and '.join(pair_of(name))}.")
    x = table.each(lambda f: np.where(f["outcome"].notna(), pair(f, name), np.nan))
    x = x[::-1] if spec.quantity == "conceded" else x
    asked = pd.DataFrame({"team": table.sides.ravel(), "time": np.tile(table.time, 2)})
    past = asked.assign(x=x.ravel()).dropna().sort_values(["time", "team", "x"], ignore_index=True)
    if past.empty:
        return np.zeros((2, len(table)))
    window = past.groupby("team")["x"].rolling(spec.matches, min_periods=1)
    past["total"], past["count"] = window.sum().droplevel(0), window.count().droplevel(0)
    earlier = np.searchsorted(past["time"], asked["time"])
    league = np.r_[0, past["x"].cumsum()][earlier] / np.maximum(earlier, 1)
    asked = asked.sort_values("time")
    found = pd.merge_asof(asked, past, on="time", by="team", allow_exact_matches=False)
    total, count = found[["total", "count"]].set_axis(asked.index).sort_index().fillna(0).T.values
    return ((total + (spec.matches - count) * league) / spec.matches).reshape(2, -1)


def covariate(table: Table, spec: str | Lagged, levels: list[str] | None) -> dict[str, Floats]:
    """A covariate by match, or by side and match. A category is a flag for all but its first level.

    What is missing is NaN.
    """
    if isinstance(spec, Lagged):
        return {str(spec): lagged(table, spec)}
    names = known_before(table, spec)
    if levels is None:
        x = np.array([numbers(table.column(name)) for name in names])
        found = {spec: x if unlogged(spec) == spec else np.log(np.where(x > 0, x, np.nan))}
    else:
        codes = np.array([table.codes(name, levels) for name in names])
        flags = (np.where(codes < 0, np.nan, codes == i) for i in range(1, len(levels)))
        found = {f"{spec}_{level}": x for level, x in zip(levels[1:], flags, strict=True)}
    return {key: carried(table, x) if len(names) == 2 else x[0] for key, x in found.items()}
