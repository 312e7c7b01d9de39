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
    closing_odds: Annotated[
        bool, Option("--closing-odds", help="Let them compete at their closing odds.")
    ] = False,
    score: Annotated[
        str, Option(help="To test: rps, log_loss, brier, score_log_loss or over_log_loss.")
    ] = "rps",
    folds: Annotated[
        int | None, Option(help="Of cross-validation, for results without a time. [default: 5]")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Its equal values stay in one fold.")
    ] = None,
    jobs: Annotated[
        int | None, Option(help="Processes; -1 is one a core. [default: two if the work is long]")
    ] = None,
    seed: o.Seed = 0, time: o.Time = None, column: o.Columns = None,
    dayfirst: o.DayFirst = None, encoding: o.Encoding = None, sheet: o.Sheet = None,
    alias: o.Aliases = None,
    as_json: o.Json = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write a .html, .csv, .xlsx, .json or .nc file.")
    ] = None,
) -> None:  # fmt: skip
    """Backtest models: each match is forecast from what was known before it."""
    from dtm_pymc.arguments import require_one_of
    from dtm_pymc.studies.scoring import GOAL_SCORES, SCORES

    require_one_of("--score", score, (*SCORES, *GOAL_SCORES))
    if closing_odds and odds is False:
        raise dtm.InputError("Give --closing-odds or --no-odds, not both.")
    job = start_job(locals(), ".html", ".csv", ".xlsx", ".json", ".nc")
    names = [name.strip() for text in model or ["thurstone,elo,rates"] for name in text.split(",")]
    result = dtm.backtest(
        names, job.matches, start=start, end=end, refit=o.typed(refit), folds=folds, group=group,
        odds="closing" if closing_odds else odds, jobs=jobs, seed=seed,
    )  # fmt: skip
    job.say(*result.notes, *job.advice(names))
    tables = {"scores": result.scores, f"{score}_differences": result.differences(score=score)}
    if len(pairs := result.pairwise(score)):
        tables |= {"pairs": pairs, "confidence_set": result.confidence_set(score)}
    tables["calibration_slope"] = result.calibration_slope()
    tables["decomposition"] = result.decomposition(score if score in SCORES else "rps")
    job.finish(tables, result, unprinted={"forecasts": result.forecasts})
