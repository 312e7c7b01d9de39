"""The page that sets the paper's figures beside ours."""

from os import PathLike
from pathlib import Path

import pandas as pd

from dtm_pymc.presentation import plots
from dtm_pymc.presentation.plots import style
from dtm_pymc.presentation.report import Chart, Section, Table, render, write
from dtm_pymc.studies.paper import Reproduction
from dtm_pymc.studies.paper.published import CITATION, FIGURE_4_TEAMS


def write_reproduction(result: Reproduction, path: str | PathLike[str]) -> Path:
    """Write the tables and Figures 1, 2 and 4 as one page that works offline.

    Examples
    --------
    >>> write_reproduction(reproduce("serie_a_2008.csv"), "reproduction.html")
    """
    style.require(result, Reproduction, "the result of reproduce")
    tables = [_table(title, frame) for title, frame in result.tables.items()]
    sections = [
        _figure_1(result),
        _figure_2(result),
        _figure_4(result),
        Section("Tables", "", tables),
    ]
    return write(render("The paper, reproduced", CITATION, [], sections, result.notes), path)


def _table(title: str, frame: pd.DataFrame) -> Table:
    """With its labels in plain columns, and numbers no longer than they need to be."""
    frame = frame.reset_index().rename(columns=lambda name: name.replace("_", " "))
    numbers = frame.select_dtypes(float)
    formats = {name: f".{_decimals(numbers[name])}f" for name in numbers}
    return Table(title, frame.set_index(frame.columns[0]), formats=formats)


def _decimals(column: pd.Series) -> int:
    return next((n for n in range(4) if column.round(n).equals(column)), 4)


def _figure_1(result: Reproduction) -> Section:
    paths = result.growing["ability"].unstack()[result.static.sort_values("rank_ours").index]
    figure = style.blank(520, "Round" if paths.index.name == "round" else None, "Ability")
    for i, team in enumerate(paths):
        dash = ("solid", "dash", "dot")[i // len(style.PALETTE)]
        figure.add_scatter(
            x=style.times_of(paths.index), y=paths[team].to_numpy(), name=style.plain(team),
            mode="lines", line={"color": style.colour(i), "dash": dash}, yhoverformat=".2f",
        )  # fmt: skip
    figure.update_layout(legend={"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top"})
    lead = "The static model, fitted again after each round of the second half of the season."
    return Section("Figure 1", lead, [Chart("Abilities so far", figure, broad=True)])


def _figure_2(result: Reproduction) -> Section:
    printed = result.dynamic.sort_values("rank_ours")["ability_paper"]
    figure = plots.ranking(result.fit, average=True).add_scatter(
        x=printed.to_numpy(), y=list(range(len(printed))), mode="markers",
        marker={"color": style.ORANGE, "symbol": "circle-open", "size": 13},
        hovertemplate="Printed: %{x:.3f}<extra></extra>",
    )  # fmt: skip
    lead = "The dynamic model, with 95% intervals from quasi standard errors."
    caption = "Dots are ours, and rings are the paper's Table 2."
    return Section("Figure 2", lead, [Chart("Mean abilities", figure, caption)])


def _figure_4(result: Reproduction) -> Section:
    figure = plots.abilities(result.fit, FIGURE_4_TEAMS)
    figure.data = [trace for trace in figure.data if not trace.fill]  # the paper draws no bands
    lead = "The dynamic model's abilities of six teams, given the whole season."
    return Section("Figure 4", lead, [Chart("Abilities through the season", figure)])
