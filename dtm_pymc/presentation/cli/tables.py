"""Tables for a terminal, for a program, and for a spreadsheet. Names stay text in all of them."""

import json
import re
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from dtm_pymc.writing import write_file

MAX_SHOWN = 60  # rows on a screen; files and JSON have them all
FINE = re.compile("estimates|scores|.*differences|pairs|confidence_set|decomposition")
IN_UNITS = ("round", "points", "lower", "upper", "played", "home_score", "away_score")


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """One level of text for headings, and any meaningful index as columns."""
    plain = table.index.names == [None] and pd.api.types.is_integer_dtype(table.index)
    table = table.set_axis([" ".join(map(str, np.ravel(c))).strip() for c in table], axis=1)
    return table.reset_index(drop=plain)


def _printable(text: str) -> Text:
    """Without Rich's markup, or control characters that a terminal would obey."""
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text))


def show_text(*lines: str, aside: bool = False, wrap: bool = True) -> None:
    console = Console(stderr=aside)
    for line in lines:
        console.print(_printable(line), soft_wrap=not (wrap and console.is_terminal))


def _cells(column: pd.Series, digits: int) -> list[str]:
    if pd.api.types.is_datetime64_any_dtype(column):
        return column.dt.strftime("%Y-%m-%d").fillna("").tolist()
    if not pd.api.types.is_float_dtype(column):
        return [
            "" if pd.isna(x) else f"{x:.3f}" if isinstance(x, float) else str(x) for x in column
        ]
    if column.name == "line":
        return ["" if np.isnan(x) else f"{x:zg}" for x in column]
    whole = digits < 4 and column.name in IN_UNITS and (column.dropna() % 1 == 0).all()
    return ["" if np.isnan(x) else f"{x:z.{0 if whole else digits}f}" for x in column]


def show(name: str, table: pd.DataFrame) -> None:
    """Print a table for a person."""
    digits = 4 if FINE.fullmatch(name) else 3
    if name == "positions":
        name, digits, table = "chance of each position, %", 0, 100 * table.where(table >= 0.005)
    flat, title = _flat(table).head(MAX_SHOWN), name.replace("rps_", "RPS ").replace("_", " ")
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, min(digits, 1)))
    for heading, column in flat.items():
        numeric = pd.api.types.is_numeric_dtype(column)
        drawn.add_column(_printable(str(heading)), justify="right" if numeric else "left")
    for row in zip(*(_cells(column, digits) for _, column in flat.items()), strict=True):
        drawn.add_row(*map(_printable, row))
    console = Console(width=10_000)  # a narrow window may wrap lines, but must not cut numbers
    console.print(Text(f"\n{title[0].upper()}{title[1:]}", style="bold"), drawn)
    if len(table) > MAX_SHOWN:
        console.print(f"and {len(table) - MAX_SHOWN:,} more; --json or -o gives them all")


def _strict(value: Any) -> Any:
    """JSON has no NaN or infinity: they become null."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    if isinstance(value, list):
        return [_strict(item) for item in value]
    return None if pd.isna(value) or value in (np.inf, -np.inf) else value


def as_json(tables: Mapping[str, pd.DataFrame], record: Mapping[str, Any]) -> str:
    rows = {name: _flat(table).to_dict("records") for name, table in tables.items()}
    return json.dumps(_strict({**record, **rows}), indent=1)


def _defused(cell: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell


def write(tables: Mapping[str, pd.DataFrame], record: Mapping[str, Any], path: Path) -> None:
    """All the tables as JSON or as a workbook's sheets, or the last of them as CSV."""
    content, suffix = BytesIO(), path.suffix.lower()
    if suffix == ".json":
        content.write(as_json(tables, record).encode())
    elif suffix == ".csv":
        last = _flat([*tables.values()][-1]).map(_defused)
        last.to_csv(content, index=False, encoding="utf-8-sig")  # the mark tells Excel
    else:
        options = {"options": {"in_memory": True}}  # or its drafts could fail on a full disk
        with pd.ExcelWriter(content, engine="xlsxwriter", engine_kwargs=options) as workbook:
            for name, table in tables.items():
                sheet = workbook.book.add_worksheet(re.sub(r"[][:*?/\\]", "", name)[:31])
                sheet.add_write_handler(str, lambda s, *cell: s.write_string(*cell))  # no formulas
                _flat(table).to_excel(workbook, sheet_name=sheet.name, index=False)
    write_file(path, content.getbuffer())
