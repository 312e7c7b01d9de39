"""``dtm season``."""

from typing import Annotated

from typer import Option

import dtm_pymc as dtm
from dtm_pymc.presentation.cli import options as o
from dtm_pymc.presentation.cli.start import start_job


def season(
    files: o.Files, fixtures: o.Fixtures = None, competition: o.Competition = None,
    newcomers: o.Newcomers = False,
    points: Annotated[
        str | None,
        Option(help="football, volleyball, or the points for a win, a draw and a loss: 2,1,0."),
    ] = None,
    tie_break: Annotated[
        list[str] | None, Option(help="In order: difference, scored, ratio, wins, head-to-head.")
    ] = None,
    deduct: Annotated[list[str] | None, Option(metavar="TEAM=POINTS", help="A deduction.")] = None,
    zone: Annotated[
        list[str] | None,
        Option(metavar="NAME=PLACES", help="4 is the top four, -3 the bottom three, 5,6 a range."),
    ] = None,
    given: Annotated[
        list[str] | None,
        Option(metavar="TEAM=RESULT", help='win, draw or lose next time; or "A v B=draw".'),
    ] = None,
    draws: o.Draws = 10_000,
    model: o.ModelName = None, option: o.ModelOptions = None, bayes: o.Bayes = False,
    method: o.Method = None, seed: o.Seed = 0, time: o.Time = None, column: o.Columns = None,
    dayfirst: o.DayFirst = None, encoding: o.Encoding = None, sheet: o.Sheet = None,
    alias: o.Aliases = None,
    until: o.Until = None, as_json: o.Json = False, output: o.Out = None,
) -> None:  # fmt: skip
    """Simulate the rest of the season: expected points, and the chance of each position."""
    job = start_job(locals())
    from dtm_pymc.studies.remaining import whole_season

    rules = job.points(points, tie_break)
    deductions = {team: o.typed(n) for team, n in o.pairs(deduct, "--deduct").items()}
    zones, results = (
        {name: o.typed(value) for name, value in o.pairs(texts, flag).items()}
        for texts, flag in ((zone, "--zone"), (given, "--given"))
    )
    if (listed := job.fixtures()) is None:
        whole_season(job.matches, competition)  # Asking which league should not wait for the fit.
    result = dtm.simulate_season(
        job.fit(),
        listed,
        competition=competition,
        points=rules,
        zones=zones or None,
        given=results,
        deductions=deductions,
        newcomers=newcomers,
        draws=draws,
        seed=seed,
    )
    job.say(*result.notes)
    shown = {"table": result.table if as_json else result.brief, "positions": result.positions}
    job.finish(shown, result, unprinted={"table": result.table})
