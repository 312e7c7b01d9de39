"""The sections on what is to come: the fixtures, and how a season may end."""

from collections.abc import Mapping

import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.presentation import plots
from dtm_pymc.presentation.report.evidence import Evidence
from dtm_pymc.presentation.report.page import Answer, Chart, Section, Table, Tabs
from dtm_pymc.presentation.report.words import chance, count, listed
from dtm_pymc.studies.season import Season
from dtm_pymc.studies.zones import column_of

NEXT = 10  # fixtures in the chart
CHANCES = dict(zip(PROBABILITIES, ["Win", "Draw", "Loss"], strict=True))
NOW = ("played", "points")
FINAL = {
    "played": ("Played", ""),
    "points": ("Points", "g"),
    "expected_points": ("Expected points", ".1f"),
    "lower": ("5%", "g"),
    "upper": ("95%", "g"),
    "expected_position": ("Expected place", ".1f"),
    "p_first": ("First", ".1%"),
    "p_last": ("Last", ".1%"),
}


def forecasts(evidence: Evidence) -> Section | None:
    fixtures = evidence.fixtures
    if not len(fixtures):
        return None
    fixtures = fixtures.select(fixtures.frame["time"].argsort(kind="stable"))
    lead = f"{count(len(fixtures), 'fixture')} to play."
    if len(fixtures) > len(evidence.fit.matches.fixtures):
        lead += f" {' '.join(fixtures.notes)} Their order and times are guesses."
    try:
        table = evidence.fit.forecast(fixtures, newcomers=True)
    except InputError as error:  # The fixtures lack a column that the model needs.
        return Section("Forecasts", f"{lead} They cannot be forecast. {error}", [])
    sides = ["First", "Second"] if fixtures.frame["neutral"].all() else ["Home", "Away"]
    shown = table[["home", "away", *CHANCES]].set_axis([*sides, *CHANCES.values()], axis=1)
    shown = shown if shown["Draw"].any() else shown.drop(columns="Draw")
    if (clock := fixtures.clock) != "none":
        shown[clock.capitalize()] = fixtures.labels(fixtures.frame["time"])
    if fixtures.frame.get("competition", pd.Series()).nunique() > 1:
        shown["Competition"] = fixtures.frame["competition"]
    figure = plots.forecasts(table, top=NEXT)
    for old, new in zip(["Home", "Away"], sides, strict=True):
        figure.update_traces({"name": new}, {"name": old})
    formats = dict.fromkeys(CHANCES.values(), ".0%")
    caption = f"Chances are the {sides[0].lower()} side's."
    blocks: list[Chart | Table] = [
        Chart("The next fixtures", figure, half=True),
        Table("All fixtures", shown.set_index(sides[0]), caption, half=True, formats=formats),
    ]
    return Section("Forecasts", lead, blocks)


def endings(evidence: Evidence) -> Section | None:
    return final_tables(evidence.seasons, evidence.noun) if evidence.seasons else None


def final_tables(seasons: Mapping[str, Season], noun: str) -> Section:
    """How each competition may end, by its name."""
    tables = [_final_table(name, season, noun) for name, season in seasons.items()]
    charts = [Chart(name, plots.positions(season), broad=True) for name, season in seasons.items()]
    choices = {"": list(seasons) if len(seasons) > 1 else [""]}
    blocks = [
        Tabs("The final table", tables, choices=choices),
        Tabs("Chance of each final position, in percent", charts, choices=choices),
    ]
    draws = len(next(iter(seasons.values())).final_points)
    return Section("Final table", f"The rest of the season was played out {draws:,} times.", blocks)


def _final_table(title: str, season: Season, noun: str) -> Table:
    columns = FINAL | {column_of(zone): (zone.capitalize(), ".1%") for zone in season.zones}
    table = season.brief
    table = table[sorted(table, key=lambda name: (name not in NOW, not name.startswith("p_")))]
    table = table.rename(columns=lambda name: columns[name][0])
    caption = f"The final points lie between 5% and 95% nine times in ten. {' '.join(season.notes)}"
    return Table(
        title, table.rename_axis(noun.capitalize()), caption, formats=dict(columns.values())
    )


def likeliest(question: str, chances: pd.Series) -> Answer:
    """The favourite for something, and the next two."""
    odds = chances.nlargest(3)
    rivals = [f"{team} ({chance(p)})" for team, p in odds.iloc[1:].items() if p]
    detail = "That happens in every simulation."
    if rivals:
        detail = f"The chance is {chance(odds.iloc[0])}, ahead of {listed(rivals)}."
    return Answer(question, odds.index[0], detail)
