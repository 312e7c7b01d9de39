"""Who is strong, and when."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import xarray as xr

from dtm_pymc.arguments import require_count, require_one_of
from dtm_pymc.errors import InputError
from dtm_pymc.models.base import Fit
from dtm_pymc.models.thurstone import ThurstoneResult
from dtm_pymc.presentation.plots import style
from dtm_pymc.studies.checks import interval

MOST_TIMES = 240  # points on a path
LEADERS = 4  # paths drawn by default
PARTS = ("attack", "defence")  # of an ability, in a model of goals


def ranking(
    fit: Fit,
    at: Any = None,
    *,
    average: bool = False,
    context: str | None = None,
    teams: Sequence[str] | None = None,
    top: int = 30,
) -> go.Figure:
    """Abilities, strongest first, with 95% intervals from their quasi standard errors.

    Parameters
    ----------
    at, average, context, teams
        As for ``fit.ranking``.
    top
        The most teams to show.

    Examples
    --------
    >>> ranking(fit, average=True).show()
    """
    style.require(fit, Fit, "a fit")
    require_count("top", top)
    table = fit.ranking(at, average=average, context=context, teams=teams).head(top)
    lower, upper = interval(table["ability"].to_numpy(), table["qse"].to_numpy())
    title = "Mean ability over the season" if average else "Ability"
    return style.caterpillar(table["ability"], lower, upper, title)


def attack_defence(
    fit: Fit, at: Any = None, *, teams: Sequence[str] | None = None, top: int = 30
) -> go.Figure:
    """Each team's attack against its defence, for a model of goals. The arguments are `ranking`'s.

    Examples
    --------
    >>> attack_defence(model("football").fit(matches))
    """
    style.require(fit, Fit, "a fit")
    require_count("top", top)
    table = with_parts(fit, fit.ranking(at, teams=teams).head(top), at)
    if not set(PARTS) <= set(table):
        raise InputError("This figure needs a model of goals, such as football or mrf.")
    figure = style.blank(520, "Attack (scores more)", "Defence (concedes less)")
    figure.add_scatter(
        x=table["attack"].to_numpy(), y=table["defence"].to_numpy(), mode="markers+text",
        text=[style.plain(team, 16) for team in table.index], textfont={"size": 10},
        textposition=style.apart(table["attack"], table["defence"]), cliponaxis=False,
        hovertext=[style.plain(team) for team in table.index], marker={"size": 9},
        hovertemplate="<b>%{hovertext}</b><br>Attack %{x:.2f}, defence %{y:.2f}<extra></extra>",
    )  # fmt: skip
    figure.update_layout(margin_r=40)
    return figure.update_xaxes(zeroline=True).update_yaxes(zeroline=True)


def with_parts(fit: Fit, ranking: pd.DataFrame, at: Any = None) -> pd.DataFrame:
    """A ranking with its `PARTS`, which some models of goals give only along with their paths."""
    if not fit.gives_scores or PARTS[0] in ranking:
        return ranking
    now = fit.abilities(list(ranking.index), spaced(fit)[-1:] if at is None else at).isel(time=0)
    return ranking.assign(**{part: now[part].to_numpy() for part in PARTS if part in now})


def abilities(
    fit: Fit,
    teams: Sequence[str] | None = None,
    times: Any = None,
    *,
    filtered: bool = False,
    context: str | None = None,
    part: str = "mean",
) -> go.Figure:
    """Ability paths, with 95% bands where the model has them.

    Parameters
    ----------
    teams
        By default, the four strongest now.
    times
        Dates or rounds; by default up to 240 of those played.
    filtered
        Use only the results up to each time.
    context
        One of ``fit.contexts``, such as a surface.
    part
        ``"mean"``; or, for a model of goals, ``"attack"`` or ``"defence"``.

    Examples
    --------
    >>> abilities(fit, ["Werder Bremen", "Hamburger SV"])
    """
    style.require(fit, Fit, "a fit")
    if fit.matches.clock == "none":
        raise InputError("These matches have no dates or rounds, so abilities have no paths.")
    teams = list(fit.ranking().index[:LEADERS]) if teams is None else teams
    times = spaced(fit) if times is None else times
    paths = paths_of(fit, teams, times, part, filtered=filtered, context=context)
    figure = path_axes(fit, part)
    for i in range(paths.sizes["team"]):
        figure.add_traces(_path(paths.isel(team=i), i))
    return figure


def paths_of(fit: Fit, teams: Sequence[str], times: Any, part: str, **options: Any) -> xr.Dataset:
    """The ``mean`` and ``sd`` of abilities, or of one of their `PARTS`."""
    if part != "mean" and isinstance(fit, ThurstoneResult):
        return fit.abilities(teams, times, part=part, **options)
    paths = fit.abilities(teams, times, **options)
    require_one_of("part", part, tuple(name for name in paths if name != "sd"))
    return paths if part == "mean" else paths.assign(mean=paths[part], sd=np.nan * paths["sd"])


def path_axes(fit: Fit, part: str = "mean") -> go.Figure:
    """An empty figure for paths."""
    y = "Ability" if part == "mean" else part.capitalize()
    figure = style.over_time(420, fit.matches.clock, y)
    return figure.update_yaxes(zeroline=True)


def spaced(fit: Fit, most: int = MOST_TIMES) -> np.ndarray:
    """Up to ``most`` of the dates or rounds played, spread from the first to the last."""
    times = fit.matches.counted.frame["time"].unique()
    if len(times) > most:
        times = times[np.unique(np.searchsorted(times, np.linspace(times[0], times[-1], most)))]
    return fit.matches.labels(times)


def _path(path: xr.Dataset, position: int) -> list[go.Scatter]:
    """One team's band and line, in a legend group numbered by ``position``."""
    x, y = style.times_of(path.indexes["time"]), path["mean"].to_numpy()
    shade = style.colour(position)
    shared = {"name": style.plain(path["team"].item()), "legendgroup": str(position)}
    mode = "lines" if len(x) > 1 else "markers"
    line = go.Scatter(x=x, y=y, mode=mode, line={"color": shade, "width": 2.2}, **shared)
    lower, upper = interval(y, path["sd"].to_numpy())
    known = np.flatnonzero(np.isfinite(lower))
    if not len(known):
        return [line]
    # A polygon for each spell in the league, so that no band bridges the seasons away.
    spells = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1)
    band = go.Scatter(
        x=np.concatenate([[*x[s], *x[s[::-1]], x[s[0]]] for s in spells]),
        y=np.concatenate([[*upper[s], *lower[s[::-1]], np.nan] for s in spells], dtype=np.float32),
        mode="none", fill="toself", fillcolor=style.faded(shade), hoverinfo="skip",
        showlegend=False, **shared,
    )  # fmt: skip
    return [band, line]
