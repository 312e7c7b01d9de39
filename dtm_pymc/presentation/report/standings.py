"""The section on how the competitors stand: by ability, and by points."""

from dataclasses import replace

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
RATINGS = {"rank": "Rank", "ranks": "95% range", "ability": "Ability", "qse": "Error"}
RATINGS |= {"attack": "Attack", "defence": "Defence", "matches": "Played", "last_played": "Last"}


def ranking(evidence: Evidence) -> Section:
    teams = len(evidence.ranking)
    caption = evidence.bars if evidence.uncertain else "This model gives no intervals."
    title = f"The strongest {TOP} of {teams:,}" if teams > TOP else "Ability now"
    chart = Chart(title, plots.ranking(evidence.fit, top=TOP), caption, half=True)
    several = len(evidence.leagues) > 1
    tables = [
        _league(evidence, league, name if several else "League table")
        for name, league in evidence.leagues.items()
    ]
    tables.append(_ratings(evidence))
    tables = [replace(table, chooser=paths.label(evidence)) for table in tables]
    return Section("Ranking", evidence.scale, [chart, Tabs("", tables, half=True)])


def _league(evidence: Evidence, league: Matches, title: str) -> Table:
    table = league_table(league, evidence.rules, competition=EVERYTHING)
    shown = table[list(LEAGUE)].rename(columns=LEAGUE).rename_axis(evidence.noun.capitalize())
    return Table(title, shown, table.attrs["rules"], formats={"Pts": "g", DIFFERENCE: "g"})


def _ratings(evidence: Evidence) -> Table:
    table = evidence.ranking.dropna(axis=1, how="all")
    caption = ""
    if "rank_lower" in table:
        ends = table[["rank_lower", "rank_upper"]].astype(str)
        table = table.assign(ranks=ends.agg(" to ".join, axis=1))
        caption = "The range is that of the rank."
    if idle := evidence.ranking.attrs["left_out"]:
        table = pd.concat([table.astype({"rank": "Int64"}), evidence.idle])
        caption += f" The last {len(idle):,} have no rank, since they have not played this season."
    shown = table.filter(RATINGS).rename(columns=RATINGS).rename_axis(evidence.noun.capitalize())
    if paths.label(evidence):
        caption += " Click a name to see its path."
    formats = dict.fromkeys(["Ability", "Error", "Attack", "Defence"], "z.2f")
    return Table("Ratings", shown, caption, formats=formats)
