"""The commands. Each loads what it needs when it runs, so that ``--help`` is immediate.

Every command hands all its arguments to a `Job`, which picks out the shared ones.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

import dtm_pymc as dtm
from dtm_pymc.errors import InputError
from dtm_pymc.presentation.cli import options as o

if TYPE_CHECKING:
    from dtm_pymc.presentation.cli.job import Job

app = Typer(
    help="Rate teams and forecast matches from results.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _job(arguments: dict[str, Any], *suffixes: str) -> "Job":
    from dtm_pymc.presentation.cli.job import Job

    return Job(arguments, suffixes or (".csv", ".xlsx", ".json", ".nc"))


@app.command()
def fit(
    files: o.Files,
    model: o.ModelName = None, option: o.ModelOptions = None, bayes: o.Bayes = False,
    method: o.Method = None, seed: o.Seed = 0, time: o.Time = None, column: o.Columns = None,
    dayfirst: o.DayFirst = None, encoding: o.Encoding = None, sheet: o.Sheet = None,
    until: o.Until = None,
    average: Annotated[bool, Option("--average", help="Rank by the season's mean.")] = False,
    as_json: o.Json = False, output: o.Out = None,
) -> None:  # fmt: skip
    """Estimate a model, and rank the teams."""
    job = _job(locals())
    fitted = job.fit()
    tables = {"estimates": fitted.summary(), "ranking": fitted.ranking(average=average)}
    job.finish(tables, fitted)


@app.command()
def forecast(
    files: o.Files, fixtures: o.Fixtures = None,
    match: Annotated[
        list[str] | None, Option(metavar='"HOME v AWAY"', help="A match to forecast.")
    ] = None,
    newcomers: o.Newcomers = False,
    model: o.ModelName = None, option: o.ModelOptions = None, bayes: o.Bayes = False,
    method: o.Method = None, seed: o.Seed = 0, time: o.Time = None, column: o.Columns = None,
    dayfirst: o.DayFirst = None, encoding: o.Encoding = None, sheet: o.Sheet = None,
    until: o.Until = None, as_json: o.Json = False, output: o.Out = None,
) -> None:  # fmt: skip
    """Forecast the unplayed rows of the files, or --fixtures, or each --match."""
    job = _job(locals(), ".csv", ".xlsx", ".json")
    wanted = job.fixtures()
    if wanted is None and not len(job.matches.fixtures):
        raise InputError(
            'Every match has a result. Give --fixtures FILE, --match "HOME v AWAY" or --until WHEN.'
        )
    job.finish({"forecasts": job.dated(job.fit().forecast(wanted, newcomers=newcomers), wanted)})


@app.command()
def season(
    files: o.Files, fixtures: o.Fixtures = None, newcomers: o.Newcomers = False,
    points: Annotated[
        str, Option(help="football, volleyball, or the points for a win, a draw and a loss: 2,1,0.")
    ] = "football",
    tie_break: Annotated[
        list[str] | None, Option(help="In order: difference, scored, ratio, wins, head-to-head.")
    ] = None,
    deduct: Annotated[list[str] | None, Option(metavar="TEAM=POINTS", help="A deduction.")] = None,
    draws: Annotated[int, Option(min=1, max=1_000_000, help="Seasons to simulate.")] = 10_000,
    model: o.ModelName = None, option: o.ModelOptions = None, bayes: o.Bayes = False,
    method: o.Method = None, seed: o.Seed = 0, time: o.Time = None, column: o.Columns = None,
    dayfirst: o.DayFirst = None, encoding: o.Encoding = None, sheet: o.Sheet = None,
    until: o.Until = None, as_json: o.Json = False, output: o.Out = None,
) -> None:  # fmt: skip
    """Simulate the rest of the season: expected points, and the chance of each position."""
    job = _job(locals())
    rules = job.points(points, tie_break)
    deductions = {team: o.typed(n) for team, n in o.pairs(deduct, "--deduct").items()}
    result = dtm.simulate_season(
        job.fit(),
        job.fixtures(),
        points=rules,
        deductions=deductions,
        newcomers=newcomers,
        draws=draws,
        seed=seed,
    )
    job.say(*result.notes)
    job.finish({"table": result.table, "positions": result.positions}, result)


@app.command()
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
    job = _job(locals(), ".html", ".csv", ".xlsx", ".json", ".nc")
    names = [name.strip() for text in model or ["thurstone,elo,rates"] for name in text.split(",")]
    result = dtm.backtest(
        names, job.matches, start=start, end=end, refit=o.typed(refit), odds=odds, jobs=jobs,
        seed=seed,
    )  # fmt: skip
    job.say(*result.notes, *job.advice(names))
    tables = {"scores": result.scores, "rps_differences": result.differences()}
    job.finish(tables, result, unprinted={"forecasts": result.forecasts})


@app.command()
def report(
    files: o.Files,
    output: Annotated[Path, Option("--output", "-o", help="The page.")] = Path("report.html"),
    model: o.ModelName = None, option: o.ModelOptions = None, bayes: o.Bayes = False,
    method: o.Method = None, seed: o.Seed = 0, time: o.Time = None, column: o.Columns = None,
    dayfirst: o.DayFirst = None, encoding: o.Encoding = None, sheet: o.Sheet = None,
    until: o.Until = None, as_json: o.Json = False,
) -> None:  # fmt: skip
    """Write an interactive page that works offline."""
    job = _job(locals(), ".html", ".htm")
    job.finish({}, job.fit() if job.saved is None or isinstance(job.saved, dtm.Fit) else job.saved)


@app.command()
def reproduce(
    file: Annotated[
        Path | None, Argument(help="The Serie A 2008-09 results. [default: download them]")
    ] = None,
    replicates: Annotated[int, Option(min=1, help="Of each bootstrap test.")] = 500,
    draws: Annotated[int, Option(min=100, help="That the paper's sampler keeps.")] = 40_000,
    jobs: o.Jobs = -1, seed: o.Seed = 0, as_json: o.Json = False,
    output: Annotated[
        Path, Option("--output", "-o", help="The page with the figures; or .xlsx, .json or .nc.")
    ] = Path("reproduction.html"),
) -> None:  # fmt: skip
    """Set the football figures of Cattelan, Varin and Firth (2010) beside ours."""
    files = [file] if file else dtm.fetch("serie-a", 2008)
    job = _job(locals(), ".html", ".xlsx", ".json", ".nc")
    result = dtm.reproduce(job.matches, replicates=replicates, draws=draws, seed=seed, jobs=jobs)
    job.say(*result.notes)
    job.finish(result.tables, result, page=dtm.write_reproduction)


@app.command()
def fetch(
    league: Annotated[str, Argument(help="A code or a name, such as I1 or serie-a.")],
    seasons: Annotated[list[str], Argument(help="Such as 2008, 2008-09 or 2005:2024.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="The folder. [default: the user's cache]")
    ] = None,
    refresh: Annotated[bool, Option("--refresh", help="Download finished seasons again.")] = False,
    as_json: o.Json = False,
) -> None:
    """Download seasons from football-data.co.uk, and print their paths."""
    import json

    paths = [str(path) for path in dtm.fetch(league, seasons, cache=output, refresh=refresh)]
    print(json.dumps({"files": paths}) if as_json else "\n".join(paths))
