"""``dtm forecast``."""

from typing import Annotated

from typer import Option

from dtm_pymc.errors import InputError
from dtm_pymc.presentation.cli import options as o
from dtm_pymc.presentation.cli.start import start_job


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
    job = start_job(locals(), ".csv", ".xlsx", ".json")
    wanted = job.fixtures()
    if wanted is None and not len(job.matches.fixtures):
        raise InputError(
            'Every match has a result. Give --fixtures FILE, --match "HOME v AWAY" or --until WHEN.'
        )
    job.finish({"forecasts": job.dated(job.fit().forecast(wanted, newcomers=newcomers), wanted)})
