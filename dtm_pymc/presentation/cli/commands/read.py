"""``dtm read``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from dtm_pymc.presentation.cli import options as o
from dtm_pymc.presentation.cli.start import start_job


def read(
    files: o.Files,
    time: o.Time = None, column: o.Columns = None,
    dayfirst: o.DayFirst = None, encoding: o.Encoding = None, sheet: o.Sheet = None,
    alias: o.Aliases = None,
    rows: Annotated[int, Option(min=0, help="How many of the first rows to show.")] = 10,
    as_json: o.Json = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write the tidy table: .csv, .xlsx or .json.")
    ] = None,
) -> None:  # fmt: skip
    """Show how results are understood, without fitting anything."""
    job = start_job(locals(), ".csv", ".xlsx", ".json")
    import pandas as pd

    from dtm_pymc.presentation.cli import tables

    matches = job.matches
    sides = ["home", "home_score", "away_score", "away", "outcome", "neutral", "count"]
    known = matches.frame.filter(["date", "round", "season", "competition", *sides])
    shown = {
        "roles": pd.DataFrame(matches.columns.items(), columns=["role", "column"]),
        "first_rows": known.dropna(axis=1, how="all").head(rows),
    }
    if matches.left_out:
        shown["set_aside"] = pd.DataFrame({"row": matches.left_out})
    job.output = None  # the file holds the tidy table alone, so that it reads back
    if output is not None:
        tables.write({"matches": matches.frame}, {}, output)
        job.record["output"] = str(output)
    job.finish(shown)
    if output is not None and not as_json:
        tables.show_text(f"Wrote {output}.", wrap=False)
