"""``dtm compare``."""

from pathlib import Path
from typing import Annotated

from typer import Option

import dtm_pymc as dtm
from dtm_pymc.presentation.cli import options as o
from dtm_pymc.presentation.cli.start import start_job


def compare(
    files: o.Files,
    model: Annotated[
        list[str] | None, Option("--model", "-m", help="Repeat it. [default: thurstone,elo,rates]")
    ] = None,
    start: Annotated[str | None, Option(help="The first date or round to forecast.")] = None,
    end: Annotated[str | None, Option(help="The last.")] = None,
    refit: Annotated[str, Option(help="season, never, or a number of weeks.")] = "season",
    odds: Annotated[bool | None, Option(help="Whether the bookmakers compete.")] = None,
    jobs: o.Jobs = 1, seed: o.Seed = 0, time: o.Time = None, column: o.Columns = None,
    dayfirst: o.DayFirst = None, encoding: o.Encoding = None, sheet: o.Sheet = None,
    as_json: o.Json = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write a .html, .csv, .xlsx, .json or .nc file.")
    ] = None,
) -> None:  # fmt: skip
    """Backtest models: each match is forecast from what was known before it."""
    job = start_job(locals(), ".html", ".csv", ".xlsx", ".json", ".nc")
    names = [name.strip() for text in model or ["thurstone,elo,rates"] for name in text.split(",")]
    result = dtm.backtest(
        names, job.matches, start=start, end=end, refit=o.typed(refit), odds=odds, jobs=jobs,
        seed=seed,
    )  # fmt: skip
    job.say(*result.notes, *job.advice(names))
    tables = {"scores": result.scores, "rps_differences": result.differences()}
    job.finish(tables, result, unprinted={"forecasts": result.forecasts})
