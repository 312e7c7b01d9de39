"""Arguments and options that several commands share."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from dtm_pymc.errors import InputError
from dtm_pymc.models.names import MODELS

Files = Annotated[
    list[Path], Argument(help="Results (CSV, Excel, Parquet, JSON or PGN), or a saved fit (.nc).")
]
ModelName = Annotated[
    str | None, Option("--model", "-m", help=f"One of {', '.join(MODELS)}. [default: thurstone]")
]
ModelOptions = Annotated[
    list[str] | None,
    Option("--option", metavar="NAME=VALUE", help="An option of the model, such as outcome=sets."),
]
Bayes = Annotated[bool, Option("--bayes", help="Sample the full posterior instead of maximising.")]
Method = Annotated[str | None, Option(help="ghk or factorised. [default: ghk where practical]")]
Seed = Annotated[int, Option(min=0, help="Of the random numbers.")]

Time = Annotated[str | None, Option(help="date, round or none. [default: the first there is]")]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="ROLE=HEADING", help="Name a column, such as home=Host or home=2."),
]
DayFirst = Annotated[
    bool | None, Option("--dayfirst/--monthfirst", help="How to read 01/02/03, if it is unclear.")
]
Encoding = Annotated[str | None, Option(help="Of a text file, such as cp1250. [default: detected]")]
Aliases = Annotated[
    list[str] | None,
    Option("--alias", metavar="OLD=NEW", help="Read one name of a team as another."),
]
Sheet = Annotated[str | None, Option(help="The one sheet of a workbook to read.")]
Until = Annotated[
    str | None, Option(metavar="WHEN", help="Treat matches after this date or round as unplayed.")
]
Fixtures = Annotated[Path | None, Option(help="A file of the matches to come.")]
Competition = Annotated[
    str | None, Option(help="Where there are several: its name, or one of its teams.")
]
Conditions = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=VALUE", help="What holds for every match, such as surface=Clay."),
]
Draws = Annotated[int, Option(min=1, max=1_000_000, help="How many times to simulate it.")]

Newcomers = Annotated[bool, Option("--newcomers", help="Allow fixtures of unknown teams.")]

Json = Annotated[bool, Option("--json", help="Print JSON for a program to read.")]
Out = Annotated[
    Path | None, Option("--output", "-o", help="Write a .csv, .xlsx, .json or .nc file as well.")
]
Jobs = Annotated[int, Option(help="Processes to use; -1 is one for each core.")]


def pairs(given: Iterable[str] | None, option: str) -> dict[str, str]:
    """A repeated ``NAME=VALUE`` option as a dictionary."""
    split = [text.partition("=") for text in given or ()]
    if wrong := [name for name, equals, _ in split if not equals]:
        raise InputError(f"{option} takes NAME=VALUE, not {wrong[0]!r}.")
    return {name.strip(): value.strip() for name, _, value in split}


def typed(value: str) -> Any:
    """A number, a truth value or a list, if the text is one; commas alone make a list."""
    with suppress(ValueError):
        return json.loads(value.lower() if value in ("True", "False") else value)
    return [typed(part.strip()) for part in value.split(",")] if "," in value else value
