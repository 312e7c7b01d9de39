"""The section on how the competitors stand: by ability, and by points."""

from dataclasses import replace
from typing import Any

import pandas as pd

from dtm_pymc.matches import Matches
from dtm_pymc.presentation import plots
from dtm_pymc.presentation.report import paths
from dtm_pymc.presentation.report.evidence import TOP, Evidence
from dtm_pymc.presentation.report.page import Chart, Section, Table, Tabs
from dtm_pymc.studies.competitions import EVERYTHING
from dtm_pymc.studies.table import league_table

DIFFERENCE = "+/\N{MINUS SIGN}"
LEAGUE = {"rank": "#", "played": "P", "won": "W", "drawn": "D", "lost": "L"}
LEAGUE |= {"difference": DIFFERENCE, "points": "Pts"}
RATINGS = {
    "league": "League",
    "rank": "Rank",
    "ranks": "95% range",
    "ability": "Ability",
    "qse": "Error",
}
RATINGS |= {"attack": "Attack", "defence": "Defence", "matches": "Played", "last_played": "Last"}


def ranking(evidence: Evidence) -> Section:
    several = len(evidence.leagues) > 1
    tables = [
        _league(evidence, league, name if several else "League table")
        for name, league in evidence.leagues.items()
    ]
    tables += [_ratings(evidence), *filter(None, [_by_context(evidence)])]
    tables = [replace(table, chooser=paths.label(evidence)) for table in tables]
    charts, size = _charts(evidence), len(evidence.ranking)
    title = f"The strongest {TOP} of {size:,}" if size > TOP and not several else "Abilities"
    blocks = [Tabs(title, charts, half=True), Tabs("Standings", tables, half=True)]
    return Section("Ranking", evidence.scale, blocks)


def _charts(evidence: Evidence) -> list[Chart]:
    """The strongest of all, of each league and in each context; and attack against defence."""
    fit, leagues = evidence.fit, evidence.leagues if len(evidence.leagues) > 1 else {}
    caption = evidence.bars if evidence.uncertain else "This model gives no intervals."
    views: list[tuple[str, dict[str, Any]]] = [("Overall", {})]
    views += [(name, {"teams": league.teams}) for name, league in leagues.items()]
    views += [(title, {"context": name}) for name, title in evidence.contexts.items()]
    charts = [Chart(name, plots.ranking(fit, top=TOP, **view), caption) for name, view in views]
    if evidence.parts:
        figure = plots.attack_defence(fit, top=TOP)
        charts.append(Chart("Attack and defence", figure, "The strongest are at the top right."))
    return charts


def _league(evidence: Evidence, league: Matches, title: str) -> Table:
    table = league_table(league, evidence.rules, competition=EVERYTHING)
    shown = table[list(LEAGUE)].rename(columns=LEAGUE).rename_axis(evidence.noun.capitalize())
    return Table(title, shown, table.attrs["rules"], formats={"Pts": "g", DIFFERENCE: "g"})


def _ratings(evidence: Evidence) -> Table:
    table, captions = evidence.everyone.dropna(axis=1, how="all"), []
    if "rank_lower" in table:
        ends = table[["rank_lower", "rank_upper"]].dropna().astype(str)
        table = table.assign(ranks=ends["rank_lower"] + " to " + ends["rank_upper"])
        captions.append("The range is that of the rank.")
    if len(evidence.leagues) > 1:
        leagues = {team: name for name, part in evidence.leagues.items() for team in part.teams}
        table = table.assign(league=pd.Series(leagues))
    if idle := len(table) - len(evidence.ranking):
        captions.append(f"The last {idle:,} have no rank, since they have not played this season.")
    if paths.label(evidence):
        captions.append("Click a name to see its path.")
    shown = table.filter(RATINGS).rename(columns=RATINGS).rename_axis(evidence.noun.capitalize())
    formats = dict.fromkeys(["Ability", "Error", "Attack", "Defence"], "z.2f")
    return Table("Ratings", shown, " ".join(captions), formats=formats)


def _by_context(evidence: Evidence) -> Table | None:
    if not evidence.contexts:
        return None
    columns = {
        title: evidence.fit.ranking(context=name)["ability"]
        for name, title in evidence.contexts.items()
    }
    table = pd.DataFrame(columns, evidence.ranking.index).rename_axis(evidence.noun.capitalize())
    caption = "Abilities in each context. Click a heading to rank by it."
    return Table("By context", table, caption, formats=dict.fromkeys(table, "z.2f"))
