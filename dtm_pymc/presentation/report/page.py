"""The parts of a page, and how they become one file. It knows nothing of models."""

import base64
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from dtm_pymc.presentation.plots.style import PALETTE, faded
from dtm_pymc.presentation.report.words import signed, without_folders
from dtm_pymc.writing import write_file

MOST_ROWS = 20_000

type Block = Chart | Table | Tabs | Picker
type Choices = Mapping[str, Sequence[str]]  # the options of each control, by its label


class Answer(NamedTuple):
    """A question at the top of the page, its answer in a few words, and the reason."""

    question: str
    headline: str
    detail: str
    tone: Literal["plain", "good", "warning"] = "plain"


@dataclass(frozen=True)
class Chart:
    """A figure. A ``half`` shares its row on a wide screen, and a ``broad`` scrolls on a phone.

    ``series`` has the lines of each name in the section's `Chooser`. The page adds those of the
    chosen names to the figure.
    """

    title: str
    figure: go.Figure
    caption: str = ""
    half: bool = False
    broad: bool = False
    series: Mapping[str, Any] | None = None
    kind: ClassVar[str] = "chart"

    def data(self) -> dict[str, Any]:
        return {**self.figure.to_plotly_json(), "series": self.series}


@dataclass(frozen=True)
class Table:
    """A table to sort, filter and export, whose index is its first column.

    ``formats`` has specs such as ".1%". ``chooser`` is the label of a `Chooser`, in which a click
    on a row's name then chooses it.
    """

    title: str
    frame: pd.DataFrame
    caption: str = ""
    half: bool = False
    formats: Mapping[str, str] = field(default_factory=dict)
    chooser: str = ""
    kind: ClassVar[str] = "table"

    def rows(self) -> list[list[str]]:
        """Each cell as it is shown."""
        specs = ["", *(self.formats.get(name, "") for name in self.frame)]
        return [list(map(_shown, row, specs, strict=True)) for row in self._cells()]

    def numeric(self) -> list[bool]:
        """Which columns are set to the right."""
        return [False, *(dtype.kind in "iufM" for dtype in self.frame.dtypes)]

    def data(self) -> list[list[Any]]:
        """Each cell as it is sorted and exported."""
        return [list(map(_value, row)) for row in self._cells()]

    def _cells(self) -> Any:
        return self.frame.head(MOST_ROWS).itertuples(name=None)


@dataclass(frozen=True)
class Tabs:
    """Blocks that take turns in one place, each under its own title.

    With ``choices`` there is a block for each combination of options, the last changing fastest.
    """

    title: str
    blocks: Sequence[Chart | Table]
    half: bool = False
    choices: Choices = field(default_factory=dict)
    kind: ClassVar[str] = "tabs"

    @property
    def controls(self) -> Choices:
        return self.choices or {"": [block.title for block in self.blocks]}


@dataclass(frozen=True)
class Picker:
    """Two sides of ``size`` names each, and the forecast of their meeting under ``choices``."""

    names: Sequence[str]
    size: int
    choices: Choices
    forecasts: Mapping[str, Any]
    caption: str = ""
    scorelines: go.Figure | None = None
    title: ClassVar[str] = ""
    half: ClassVar[bool] = False
    kind: ClassVar[str] = "picker"

    def data(self) -> dict[str, Any]:
        return {"names": list(self.names), **self.forecasts}


class Chooser(NamedTuple):
    """Names to find and choose among, which decide the lines in a section's charts."""

    label: str
    names: Sequence[str]
    chosen: Sequence[int]
    several: bool = True


@dataclass(frozen=True)
class Section:
    """A heading, a paragraph, and what they introduce."""

    title: str
    lead: str
    blocks: Sequence[Block]
    chooser: Chooser | None = None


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
    store = _Store()
    return environment.get_template("page.html").render(
        title=title, subtitle=subtitle, answers=answers, sections=sections, store=store,
        notes=list(dict.fromkeys(map(without_folders, notes))), plotly=get_plotlyjs(),
        palette=[(shade, faded(shade)) for shade in PALETTE], most_rows=MOST_ROWS,
        version=version("dtm-pymc"),
    )  # fmt: skip


def write(html: str, path: str | PathLike[str]) -> Path:
    """Save a page, and return where."""
    return write_file(path, html.encode(), ".html", ".htm")


def rounded(values: Any, steps: int = 500) -> list[Any]:
    """Numbers as lists, with just the decimals to tell ``steps`` sizes apart."""
    values = np.asarray(values, dtype=float)
    largest = np.abs(values[np.isfinite(values)]).max(initial=0) or 1
    return values.round(int(np.ceil(np.log10(steps / largest)))).tolist()


class _Store(list[Any]):
    """What the page's scripts need. An element names its own item by position."""

    def put(self, item: Any) -> int:
        self.append(item)
        return len(self) - 1

    def packed(self) -> str:
        return base64.b64encode(zlib.compress(to_json_plotly(list(self)).encode())).decode()


def _shown(value: Any, spec: str) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    if not isinstance(value, Real):
        return str(value)
    text = format(value, spec or ("," if isinstance(value, Integral) else "z,.3f"))
    return signed(text).replace("inf", "∞")


def _value(value: Any) -> Any:
    """JSON has no infinity, so it travels as a number that no cell could otherwise hold."""
    if pd.isna(value):
        return None
    if isinstance(value, bool | np.bool_) or not isinstance(value, Real):
        return _shown(value, "")
    if isinstance(value, Integral):
        return int(value)
    return max(-1e308, min(float(f"{value:.6g}"), 1e308))
