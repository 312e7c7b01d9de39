"""``dtm forecast``."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Option

import dtm_pymc as dtm
from dtm_pymc.arguments import require_flag
from dtm_pymc.errors import InputError
from dtm_pymc.presentation.cli import options as o
from dtm_pymc.presentation.cli.start import start_job

if TYPE_CHECKING:
    from dtm_pymc.matches import Matches
    from dtm_pymc.presentation.cli.job import Job


def forecast(
    files: o.Files, fixtures: o.Fixtures = None,
    match: Annotated[
        list[str] | None, Option(metavar='"HOME v AWAY"', help="A match to forecast.")
    ] = None,
    competition: o.Competition = None, newcomers: o.Newcomers = False,
    condition: o.Conditions = None,
    total: Annotated[
        list[float] | None, Option(metavar="LINE", help="Over or under, such as 2.5. Repeat it.")
    ] = None,
    handicap: Annotated[
        list[float] | None, Option(metavar="LINE", help="Of the home side, such as -0.75.")
    ] = None,
    model: o.ModelName = None, option: o.ModelOptions = None, bayes: o.Bayes = False,
    method: o.Method = None, seed: o.Seed = 0, time: o.Time = None, column: o.Columns = None,
    dayfirst: o.DayFirst = None, encoding: o.Encoding = None, sheet: o.Sheet = None,
    alias: o.Aliases = None,
    until: o.Until = None, as_json: o.Json = False, output: o.Out = None,
) -> None:  # fmt: skip
    """Forecast the rest of the season, or --fixtures, or each --match."""
    job = start_job(locals(), ".csv", ".xlsx", ".json")
    from dtm_pymc.models.leaderboard import context_column
    from dtm_pymc.models.markets import checked_lines
    from dtm_pymc.presentation.cli import bets

    totals = checked_lines("--total", total or None)
    handicaps = checked_lines("--handicap", handicap or None)
    wanted, fit = _under(_wanted(job, competition), job), job.fit()
    if (name := context_column(fit)) and name not in wanted.frame:
        job.say(f"No {name} is assumed. Give one with --condition {name}={fit.contexts[0]}.")
    forecasts, more = job.dated(fit.forecast(wanted, newcomers=newcomers), wanted), {}
    if fit.gives_scores:
        more["likeliest_scores"] = bets.likeliest(fit.forecast_scores(wanted, newcomers=newcomers))
    if fit.gives_markets or total or handicap:
        offered = fit.markets(wanted, totals=totals, handicaps=handicaps, newcomers=newcomers)
        more |= bets.by_market(offered)
    one_table = output is not None and output.suffix.lower() == ".csv"
    whole = {"everything": bets.in_one_row(forecasts, more)} if one_table else None
    job.finish({"forecasts": forecasts, **more}, unprinted=whole)


def _under(fixtures: Matches, job: Job) -> Matches:
    """The fixtures with the values of --condition."""
    conditions = job.conditions()
    if "neutral" in conditions:
        require_flag("neutral", conditions["neutral"])
    return replace(fixtures, frame=fixtures.frame.assign(**conditions))


def _wanted(job: Job, competition: str | None) -> Matches:
    """The fixtures named, or else the unplayed rows, or else those that the season implies."""
    from dtm_pymc.models.known import foreign
    from dtm_pymc.studies.competitions import rows_of

    if (named := job.fixtures()) is not None:
        strange, words = foreign(job.matches, named)
        # Asking for newcomers keeps unknown pairs, unless they are of another named league.
        leave_out = "competition" in named.frame or not job.given("newcomers")
        if words and leave_out and not job.given("match"):
            job.say(f"Left out {words}.")
            named = named.select(~strange)
        return named.select(rows_of(named, competition))
    listed = job.matches.select(rows_of(job.matches, competition)).fixtures
    if len(listed):
        return listed
    left = dtm.remaining_fixtures(job.matches, competition=competition)
    if not len(left):
        raise InputError(
            'Every match has a result. Give --fixtures FILE, --match "HOME v AWAY" or --until WHEN.'
        )
    job.say(*left.notes, "The order and times of inferred fixtures are guesses.")
    return left
