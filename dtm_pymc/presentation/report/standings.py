"""The sections about teams: how they stand, how they got there, and what is to come."""

from dataclasses import replace

from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.models.mrf.fit import FieldFit
from dtm_pymc.models.thurstone import ThurstoneResult
from dtm_pymc.presentation import plots
from dtm_pymc.presentation.report.evidence import TOP, Evidence
from dtm_pymc.presentation.report.page import Chart, Section, Table, Tabs
from dtm_pymc.presentation.report.words import count
from dtm_pymc.studies.season import Season
from dtm_pymc.studies.table import league_table

RECORD = {"played": "P", "won": "W", "drawn": "D", "lost": "L"}
NEXT = 10  # fixtures in the chart
CHANCES = dict(zip(PROBABILITIES, ["Win", "Draw", "Loss"], strict=True))
FINAL = {
    "played": "Played",
    "points": "Points",
    "expected_points": "Expected points",
    "lower": "5%",
    "upper": "95%",
    "expected_position": "Expected place",
    "p_first": "First",
    "p_last": "Last",
}


def ranking(evidence: Evidence) -> Section:
    fit, teams = evidence.fit, len(evidence.ranking)
    lead = "Ability at the last result, allowing for whom each team met and where."
    if isinstance(fit, FieldFit):
        lead = "Ability is the expected goal difference against an average team on neutral ground."
    caption = "Bars are 95% intervals."
    if isinstance(fit, ThurstoneResult):
        caption = "Bars are 95% intervals from quasi standard errors, made for comparing teams."
    if isinstance(fit, FieldFit):
        caption = "Bars are 95% intervals that take the learned tables as known."
    if evidence.ranking["qse"].isna().all():
        caption = "This model gives no intervals."
    title = f"The strongest {TOP} of {teams:,}" if teams > TOP else "Ability now"
    chart = Chart(title, plots.ranking(fit, top=TOP), caption, half=True)
    table = _league(evidence) if evidence.league else _records(evidence)
    return Section("Ranking", lead, [chart, table])


def _league(evidence: Evidence) -> Table:
    table = league_table(evidence.fit.matches, evidence.rules)
    names = {"rank": "#"} | RECORD | {"difference": "+/\N{MINUS SIGN}", "points": "Pts"}
    shown = table[list(names)].rename(columns=names).rename_axis("Team")
    formats = {"Pts": "g", names["difference"]: "g"}
    return Table("League table", shown, table.attrs["rules"], half=True, formats=formats)


def _records(evidence: Evidence) -> Table:
    names = {"rank": "Rank", "ability": "Ability", "qse": "Error"}
    record = league_table(evidence.fit.matches, competition="all")[list(RECORD)].astype("Int64")
    table = evidence.ranking[list(names)].join(record.loc[:, record.any()])
    shown = table.dropna(axis=1, how="all").rename(columns=names | RECORD).rename_axis("Team")
    caption = "Played, won, drawn and lost are for the latest season."
    formats = {"Ability": "z.2f", "Error": ".2f"}
    return Table("Ratings and records", shown, caption, half=True, formats=formats)


def paths(evidence: Evidence) -> Section | None:
    fit, teams = evidence.fit, evidence.leaders
    moving = getattr(fit.model, "abilities", "dynamic") == "dynamic"
    if evidence.level or not (evidence.timed and moving):
        return None
    if evidence.ranking["qse"].isna().all():
        charts = [Chart("", plots.abilities(fit, teams), "Each rating uses earlier results only.")]
    else:
        hindsight = "Each point uses all results, earlier and later. Bands are 95% intervals."
        live = "Each point uses the results up to then, with parameters from the whole history."
        charts = [
            Chart("With hindsight", plots.abilities(fit, teams), hindsight),
            Chart("As known at the time", plots.abilities(fit, teams, filtered=True), live),
        ]
    if isinstance(fit, FieldFit):
        for part, verb in ("attack", "scored"), ("defence", "prevented"):
            caption = f"Goals {verb} in a match, beyond those of an average team."
            charts.append(Chart(part.capitalize(), plots.abilities(fit, teams, part=part), caption))
    among = f", from the strongest {TOP}" if len(evidence.ranking) > TOP else ""
    block = Tabs("", charts) if len(charts) > 1 else charts[0]
    return Section("Ability over time", f"Choose the teams to compare{among}.", [block], teams)


def forecasts(evidence: Evidence) -> Section | None:
    fixtures = evidence.fit.matches.fixtures
    final = final_table(evidence.season) if evidence.season else None
    if not len(fixtures):
        return final
    fixtures = fixtures.select(fixtures.frame["time"].argsort(kind="stable"))
    table = evidence.fit.forecast(fixtures, newcomers=True)
    shown = table[["home", "away", *CHANCES]].rename(columns=CHANCES).rename(columns=str.capitalize)
    if (clock := fixtures.clock) != "none":
        shown[clock.capitalize()] = fixtures.labels(fixtures.frame["time"])
    formats, caption = dict.fromkeys(CHANCES.values(), ".0%"), "Chances are the home side's."
    blocks: list[Chart | Table] = [
        Chart("The next fixtures", plots.forecasts(table, top=NEXT), half=True),
        Table("All fixtures", shown.set_index("Home"), caption, half=True, formats=formats),
    ]
    lead = f"{count(len(table), 'fixture')} to play."
    if final:
        return replace(final, lead=f"{lead} {final.lead}", blocks=[*blocks, *final.blocks])
    return Section("Forecasts", lead, blocks)


def final_table(season: Season) -> Section:
    table = season.table[list(FINAL)].rename(columns=FINAL).rename_axis("Team")
    formats = dict.fromkeys(["Points", "5%", "95%"], "g") | dict.fromkeys(["First", "Last"], ".1%")
    formats |= dict.fromkeys(["Expected points", "Expected place"], ".1f")
    blocks: list[Chart | Table] = [
        Chart("Chance of each final position, in percent", plots.positions(season), broad=True),
        Table("The final table", table, " ".join(season.notes), formats=formats),
    ]
    lead = f"The rest of the season was played out {len(season.final_points):,} times."
    return Section("Forecasts", lead, blocks)
