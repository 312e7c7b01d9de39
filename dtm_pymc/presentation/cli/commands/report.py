"""``dtm report``."""

from pathlib import Path
from typing import Annotated

from typer import Option

import dtm_pymc as dtm
from dtm_pymc.presentation.cli import options as o
from dtm_pymc.presentation.cli.start import start_job


def report(
    files: o.Files,
    output: Annotated[Path, Option("--output", "-o", help="The page.")] = Path("report.html"),
    model: o.ModelName = None, option: o.ModelOptions = None, bayes: o.Bayes = False,
    method: o.Method = None, seed: o.Seed = 0, time: o.Time = None, column: o.Columns = None,
    dayfirst: o.DayFirst = None, encoding: o.Encoding = None, sheet: o.Sheet = None,
    alias: o.Aliases = None,
    until: o.Until = None, as_json: o.Json = False,
) -> None:  # fmt: skip
    """Write an interactive page that works offline."""
    job = start_job(locals(), ".html", ".htm")
    job.finish({}, job.fit() if job.saved is None or isinstance(job.saved, dtm.Fit) else job.saved)
