"""``dtm fit``."""

from typing import Annotated

from typer import Option

from dtm_pymc.presentation.cli import options as o
from dtm_pymc.presentation.cli.start import start_job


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
    job = start_job(locals())
    fitted = job.fit()
    tables = {"estimates": fitted.summary(), "ranking": fitted.ranking(average=average)}
    job.finish(tables, fitted)
