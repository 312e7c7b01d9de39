"""Which page a result gets, and the order of its parts."""

from os import PathLike
from pathlib import Path
from typing import Any

import xarray as xr

from dtm_pymc.arguments import require_flag
from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches
from dtm_pymc.models.base import Fit
from dtm_pymc.models.thurstone import Thurstone
from dtm_pymc.presentation.report import answers, comparison, inference, standings
from dtm_pymc.presentation.report.evidence import Evidence
from dtm_pymc.presentation.report.page import render, write
from dtm_pymc.presentation.report.words import count
from dtm_pymc.progress import track
from dtm_pymc.studies.points import Points
from dtm_pymc.studies.scoring import Backtest
from dtm_pymc.studies.season import Season

SECTIONS = (
    standings.ranking,
    standings.paths,
    standings.forecasts,
    inference.parameters,
    inference.field,
    inference.checks,
    inference.diagnostics,
)


def report(
    result: Any,
    path: str | PathLike[str] | None = None,
    *,
    title: str | None = None,
    points: Points | str | None = None,
    draws: xr.DataTree | None = None,
    checks: bool = True,
    seed: int = 0,
) -> str | Path:
    """Make one interactive page that works offline, and opens with the answer in plain words.

    Parameters
    ----------
    result
        Any fit or posterior, a `Backtest`, or a simulated season. Anything that `read_matches`
        takes is first fitted with ``Thurstone()``.
    path
        Where to write the page.
    points
        The rules of the league table: "football", "volleyball" or `Points`. By default volleyball's
        for a model of sets, and otherwise football's.
    draws
        Draws to diagnose, such as ``fit.smooth(method="metropolis")``. By default a posterior's
        own, or new ones from a Thurstone fit.
    checks
        Whether to run the predictive checks and the calibration, which fits the model once more.

    Returns
    -------
    Path or str
        ``path``; or without one, the HTML.

    Examples
    --------
    >>> report(example("bundesliga-2005"), "report.html", title="Bundesliga 2005-06")
    """
    require_flag("checks", checks)
    if path is not None and (Path(path).is_dir() or not Path(path).parent.is_dir()):
        raise InputError(f"Cannot write {path}: name a file in a folder that exists.")
    if isinstance(result, Backtest):
        html = comparison.page(result, title or "Forecast comparison")
    elif isinstance(result, Season):
        html = _season_page(result, title or "How the season may end")
    else:
        rules = None if points is None else Points.of(points)
        fit = result if isinstance(result, Fit) else Thurstone().fit(result, seed=seed)
        html = _fit_page(Evidence(fit, rules, draws, checks, seed), title or "Team ratings")
    return html if path is None else write(html, path)


def _fit_page(evidence: Evidence, title: str) -> str:
    fit = evidence.fit
    sections = [found for make in track(SECTIONS, "Reporting") if (found := make(evidence))]
    opening = [answers.strongest(evidence), answers.drifting(evidence), answers.trusted(evidence)]
    subtitle = f"{_extent(fit.matches)} · {evidence.description}"
    return render(title, subtitle, opening, sections, [*fit.notes, *fit.matches.notes])


def _season_page(season: Season, title: str) -> str:
    subtitle = (
        f"{count(len(season.final_points), 'simulation')} of the "
        f"{count(len(season.fixtures), 'fixture')} left"
    )
    return render(title, subtitle, answers.outcome(season), [standings.final_table(season)])


def _extent(matches: Matches) -> str:
    played = matches.played
    text = f"{count(len(played), 'result')} of {count(len(played.teams), 'team')}"
    first, last = played.frame["date"].agg(["min", "max"])
    if played.frame["date"].count():
        return f"{text}, {first.day} {first:%B %Y} to {last.day} {last:%B %Y}"
    return text
