"""The parts of a page, and how they become one file. It knows nothing of models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from dtm_pymc.presentation.plots.style import PALETTE, faded
from dtm_pymc.presentation.report.words import signed
from dtm_pymc.writing import write_file

MOST_ROWS = 500


class Answer(NamedTuple):
    """A question at the top of the page, its answer in a few words, and the reason."""

    question: str
    headline: str
    detail: str
    tone: Literal["plain", "good", "warning"] = "plain"


@dataclass(frozen=True)
class Chart:
    """A figure. A ``half`` shares its row on a wide screen, and a ``broad`` scrolls on a phone."""

    title: str
    figure: go.Figure
    caption: str = ""
    half: bool = False
    broad: bool = False


@dataclass(frozen=True)
class Table:
    """A sortable table, whose index is its first column. ``formats`` has specs such as ".1%"."""

    title: str
    frame: pd.DataFrame
    caption: str = ""
    half: bool = False
    formats: Mapping[str, str] = field(default_factory=dict)

    def rows(self) -> list[list[tuple[str, float | None]]]:
        """Each cell's text, and the number by which it sorts if it is one."""
        frame = self.frame.head(MOST_ROWS)
        specs = ["", *(self.formats.get(name, "") for name in frame)]
        return [list(map(_cell, row, specs)) for row in frame.itertuples(name=None)]


@dataclass(frozen=True)
class Tabs:
    """Charts that take turns in one place, each under its own title."""

    title: str
    charts: Sequence[Chart]
    half: bool = False


@dataclass(frozen=True)
class Section:
    """A heading, a paragraph, and what they introduce.

    If ``teams`` are given, a button for each shows or hides the traces whose legend group is its
    position, as in `plots.abilities`. The first two and the last start out shown.
    """

    title: str
    lead: str
    blocks: Sequence[Chart | Table | Tabs]
    teams: Sequence[str] = ()


def render(
    title: str,
    subtitle: str,
    answers: Sequence[Answer],
    sections: Sequence[Section],
    notes: Sequence[str] = (),
) -> str:
    """A self-contained page. All text is shown as it is written, and never read as HTML.

    Examples
    --------
    >>> render("Serie A", "", [], [Section("Ranking", "", [Chart("Now", plots.ranking(fit))])])
    """
    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined,
        trim_blocks=True, lstrip_blocks=True,
    )  # fmt: skip
    return environment.get_template("page.html").render(
        title=title, subtitle=subtitle, answers=answers, sections=sections, notes=notes,
        plotly=get_plotlyjs(), palette=[(shade, faded(shade)) for shade in PALETTE],
        most_rows=MOST_ROWS, version=version("dtm-pymc"),
    )  # fmt: skip


def write(html: str, path: str | PathLike[str]) -> Path:
    """Save a page, and return where."""
    return write_file(path, html.encode(), ".html", ".htm")


def _cell(value: Any, spec: str) -> tuple[str, float | None]:
    if pd.isna(value):
        return "", None
    if isinstance(value, bool):
        return "yes" if value else "no", None
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}", None
    if not isinstance(value, Real):
        return str(value), None
    text = format(value, spec or ("," if isinstance(value, Integral) else "z,.3f"))
    return signed(text).replace("inf", "∞"), float(value)
