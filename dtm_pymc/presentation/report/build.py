"""Which page a result gets, and the order of its parts."""

from os import PathLike
from pathlib import Path
from typing import Any

import xarray as xr

from dtm_pymc.arguments import require_flag
from dtm_pymc.errors import InputError
from dtm_pymc.models.base import Fit
from dtm_pymc.models.nouns import noun_for
from dtm_pymc.models.thurstone import Thurstone
from dtm_pymc.presentation.report import (
    answers,
    brackets,
    comparison,
    convergence,
    future,
    inference,
    meetings,
    paths,
    standings,
)
from dtm_pymc.presentation.report.evidence import Evidence
from dtm_pymc.presentation.report.kinds import kind_of
from dtm_pymc.presentation.report.page import render, write
from dtm_pymc.presentation.report.words import count, extent
from dtm_pymc.progress import track
from dtm_pymc.studies.points import Points
from dtm_pymc.studies.scoring import Backtest
from dtm_pymc.studies.season import GIVEN, Season
from dtm_pymc.studies.tournament import Tournament
from dtm_pymc.studies.zones import Zones

SECTIONS = (
    standings.ranking,
    paths.paths,
    meetings.head_to_head,
    future.forecasts,
    future.endings,
    inference.parameters,
    lambda evidence: evidence.learned(),
    inference.checks,
    convergence.diagnostics,
)


def report(
    result: Any,
    path: str | PathLike[str] | None = None,
    *,
    title: str | None = None,
    noun: str | None = None,
    points: Points | str | None = None,
    zones: Zones | None = None,
    draws: xr.DataTree | None = None,
    checks: bool = True,
    seed: int = 0,
) -> str | Path:
    """Make one interactive page that works offline, and opens with the answer in plain words.

    Parameters
    ----------
    result
        Any fit or posterior, a `Backtest`, or a simulated season or tournament. Anything that
        `read_matches` takes is first fitted with ``Thurstone()``.
    path
        Where to write the page.
    noun
        What to call one competitor, such as "driver". By default "team", "player" or "model",
        going by the headings of the table that was read.
    points
        The rules of the league table: "football", "volleyball" or `Points`. By default those
        that `league_table` would choose.
    zones
        Named places in the final table, as for `simulate_season`.
    draws
        Posterior draws to diagnose, such as ``fit.smooth(method="metropolis")``. By default a
        posterior's own, or new ones from a Thurstone fit.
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
    for name, text in ("title", title), ("noun", noun):
        if not isinstance(text, str | None):
            raise InputError(f"{name} must be text, not {text!r}.")
    match result:
        case Backtest():
            html = comparison.page(result, title or "Forecast comparison")
        case Season():
            html = _season_page(result, title or "How the season may end", noun or "team")
        case Tournament():
            html = brackets.page(result, title, noun)
        case _:
            rules = None if points is None else Points.of(points)
            fit = result if isinstance(result, Fit) else Thurstone().fit(result, seed=seed)
            noun = noun or noun_for(fit.matches)
            evidence = kind_of(fit)(fit, noun, rules, zones, draws, checks, seed)
            html = _fit_page(evidence, title or f"{noun.capitalize()} ratings")
    return html if path is None else write(html, path)


def _fit_page(evidence: Evidence, title: str) -> str:
    fit = evidence.fit
    sections = [found for make in track(SECTIONS, "Reporting") if (found := make(evidence))]
    opening = [answers.strongest(evidence), answers.drifting(evidence), answers.trusted(evidence)]
    subtitle = (
        f"{extent(fit.matches, evidence.noun)}.\n{fit.model.describe()} {evidence.estimation}"
    )
    return render(title, subtitle, opening, sections, [*fit.notes, *fit.matches.notes])


def _season_page(season: Season, title: str, noun: str) -> str:
    subtitle = (
        f"{count(len(season.final_points), 'simulation')} of the "
        f"{count(len(season.fixtures), 'fixture')} left."
    )
    subtitle = " ".join([subtitle, *(note for note in season.notes if note.startswith(GIVEN))])
    opening = [
        future.likeliest(f"Who will finish {place}?", season.table[f"p_{place}"])
        for place in ("first", "last")
    ]
    return render(title, subtitle, opening, [future.final_tables({"": season}, noun)], season.notes)
