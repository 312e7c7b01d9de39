"""``dtm fetch``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import dtm_pymc as dtm
from dtm_pymc.presentation.cli import options as o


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
