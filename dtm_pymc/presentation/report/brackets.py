"""The page of a simulated tournament."""

import pandas as pd

from dtm_pymc.presentation import plots
from dtm_pymc.presentation.plots.forecasts import by_round
from dtm_pymc.presentation.report.future import FINAL, likeliest
from dtm_pymc.presentation.report.page import Chart, Section, Table, Tabs, render
from dtm_pymc.presentation.report.words import count
from dtm_pymc.studies.tournament import Tournament

TOP = 32  # entrants in the chart


def page(tournament: Tournament, title: str | None, noun: str | None) -> str:
    noun = noun or ("entrant" if tournament.groups is None else "team")
    table = by_round(tournament).rename_axis(index=noun.capitalize(), columns=None)
    answers = [likeliest("Who will win?", table.iloc[:, -1])]
    if table.shape[1] > 1:
        answers.append(likeliest("Who will reach the final?", table.iloc[:, -2]))
    among = f"The likeliest {TOP}" if len(table) > TOP else "Each round"
    blocks: list[Chart | Table] = [
        Chart(f"{among}, in percent", plots.rounds(tournament, top=TOP), half=True),
        Table(f"Every {noun}", table, half=True, formats=dict.fromkeys(table, ".1%")),
    ]
    sections = [Section("Rounds", "The chance of reaching each round, and of winning.", blocks)]
    if tournament.groups is not None:
        groups = tournament.groups.rename_axis(noun.capitalize()).groupby("group", sort=False)
        tables = [_group(str(name), rows.drop(columns="group")) for name, rows in groups]
        lead = "The chance of each place in each group."
        sections.append(Section("Groups", lead, [Tabs("", tables)]))
    subtitle = f"{count(len(tournament.reached), 'simulation')}, among {count(len(table), noun)}."
    name = tournament.name or "how the tournament may end"
    title = title or name[0].upper() + name[1:]
    return render(title, subtitle, answers, sections, tournament.notes)


def _group(name: str, rows: pd.DataFrame) -> Table:
    columns = FINAL | {f"p_{n}": (f"Place {n}", ".1%") for n in range(1, rows.shape[1])}
    shown = rows.dropna(axis=1, how="all").rename(columns=lambda column: columns[column][0])
    return Table(f"Group {name}", shown, formats=dict(columns.values()))
