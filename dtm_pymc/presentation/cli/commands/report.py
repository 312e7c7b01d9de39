"""``dtm report``."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

import dtm_pymc as dtm
from dtm_pymc.presentation.cli import options as o
from dtm_pymc.presentation.cli.start import start_job


def report(
    files: o.Files,
    output: Annotated[Path, Option("--output", "-o", help="The page.")] = Path("report.html"),
    title: Annotated[str | None, Option(help="The page's heading.")] = None,
    noun: Annotated[
        str | None, Option(help="What to call one competitor. [default: team, player or model]")
    ] = None,
    points: Annotated[
        str | None, Option(help="football, volleyball, or a win's, a draw's and a loss's: 2,1,0.")
    ] = None,
    zone: Annotated[
        list[str] | None,
        Option(metavar="NAME=PLACES", help="Of the final table, as in europe=6 or relegation=-2."),
    ] = None,
    checks: Annotated[bool, Option(help="Check the model, which fits it again.")] = True,
    model: o.ModelName = None, option: o.ModelOptions = None, bayes: o.Bayes = False,
    method: o.Method = None, seed: o.Seed = 0, time: o.Time = None, column: o.Columns = None,
    dayfirst: o.DayFirst = None, encoding: o.Encoding = None, sheet: o.Sheet = None,
    alias: o.Aliases = None,
    until: o.Until = None, as_json: o.Json = False,
) -> None:  # fmt: skip
    """Write an interactive page that works offline."""
    job = start_job(locals(), ".html", ".htm")
    page = partial(
        dtm.report, title=title, noun=noun, points=job.points(points, None),
        zones={name: o.typed(places) for name, places in o.pairs(zone, "--zone").items()} or None,
        checks=checks, seed=seed,
    )  # fmt: skip
    result = job.fit() if job.saved is None or isinstance(job.saved, dtm.Fit) else job.saved
    job.finish({}, result, page=page)
