"""``dtm reproduce``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import dtm_pymc as dtm
from dtm_pymc.presentation.cli import options as o
from dtm_pymc.presentation.cli.start import start_job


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
    job = start_job(locals(), ".html", ".xlsx", ".json", ".nc")
    result = dtm.reproduce(job.matches, replicates=replicates, draws=draws, seed=seed, jobs=jobs)
    job.say(*result.notes)
    job.finish(result.tables, result, page=dtm.write_reproduction)
