"""One table's rows as matches, before names are compared and a clock is set."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.matches import cells
from dtm_pymc.matches.cells import key
from dtm_pymc.matches.columns import checks
from dtm_pymc.matches.columns.extras import read_extras
from dtm_pymc.matches.columns.layout import Layout
from dtm_pymc.matches.columns.names import with_two_teams
from dtm_pymc.matches.columns.options import Options
from dtm_pymc.matches.columns.reshape import with_counts
from dtm_pymc.matches.columns.result_roles import RESULTS
from dtm_pymc.matches.columns.results import Results, read_results
from dtm_pymc.matches.columns.roles import find_layout
from dtm_pymc.matches.columns.scores import RETIRED, SET_ASIDE
from dtm_pymc.matches.columns.times import read_times
from dtm_pymc.matches.columns.venues import NEITHER, SECOND, read_hosts
from dtm_pymc.matches.columns.vocabulary import MARGINS
from dtm_pymc.matches.log import Log
from dtm_pymc.matches.record import CORE
from dtm_pymc.matches.sides import swapped

_ORDER = ("home", "away", "home_score", "away_score", "date", "round", "season", "score", "outcome")


def read_rows(table: pd.DataFrame, options: Options, log: Log) -> pd.DataFrame:
    """The table's matches, under their row numbers.

    The columns are those of `Matches.frame`, except that ``season`` is as written, ``outcome`` is a
    sign, and ``time`` is missing unless the table was such a frame.
    """
    table, layout = find_layout(table, options)
    roles, given = layout.roles, dict(layout.roles)
    if tallied := roles.keys() & RESULTS == {"home_wins"}:
        table = with_counts(table, roles)
    table, names, teams = with_two_teams(table, layout, options, log)
    results = read_results(table, layout, log)
    hosts = read_hosts(table, layout, options.all_neutral)
    columns = {
        "home": cells.categories(names, teams[0]),
        "away": cells.categories(names, teams[1]),
        "home_score": results.scores[0],
        "away_score": results.scores[1],
        "outcome": results.sign,
        "neutral": hosts == NEITHER,
    }
    # For the checks below, letter case makes no new team.
    teams = pd.factorize(pd.Index([name.casefold() for name in names]), sort=True)[0][teams]
    columns |= _groups(table, roles, ~np.isnan(results.sign)) | read_times(
        table, roles, teams, options, log
    )
    _record_columns(given if tallied else roles, layout, log)
    extras = read_extras(table, layout, log)
    if key(heading := roles.get("outcome", "")) in MARGINS and cells.holds(
        table[heading], cells.number
    ):
        # As a pair, it moves with the sides.
        margins = cells.convert(table[heading], cells.number)
        extras |= {"home_margin": margins, "away_margin": 0 - margins}
    further = extras | {k: v for k, v in _racket(results).items() if k not in extras}
    columns = dict.fromkeys(CORE) | columns | {k: v for k, v in further.items() if k not in columns}
    rows = pd.DataFrame(columns, index=table.index, copy=False)
    if extras and not (roles.keys() & RESULTS or layout.by_result or results.games is not None):
        log.note(
            "no column is recognised as a result, so every row is a fixture; "
            "if there is one, name it with columns= or --column."
        )

    keep = _sound(table, rows, results, teams, hosts, layout, log)
    if "time" not in roles:  # our own frames have been through this
        hosts[keep] = _checked_hosts(results.sign[keep], teams[:, keep], hosts[keep], layout, log)
        rows["neutral"] = hosts == NEITHER
    rows = swapped(rows, hosts == SECOND)
    return rows if keep.all() else rows[keep]


def _groups(
    table: pd.DataFrame, roles: dict[str, str], played: NDArray[np.bool_]
) -> dict[str, Any]:
    """The competition and the count, where there are such."""
    groups = {}
    if parts := [table[roles[r]] for r in ("country", "competition", "gender") if r in roles]:
        groups["competition"] = cells.joined(parts, " ").array
    if "count" in roles:
        counts, odd = cells.attempt(table[roles["count"]], _count, 1)
        odd.refuse(played)
        groups["count"] = np.array(counts, np.int64)[odd.codes]
    return groups


def _count(cell: str) -> int:
    count = cells.number(cell)
    if not (0 <= count < 2**40 and count.is_integer()):
        raise ValueError("is not a whole number of matches")
    return int(count)


def _racket(results: Results) -> dict[str, Any]:
    retired = results.state == RETIRED
    if results.games is None:
        return {"retired": retired} if retired.any() else {}
    return {"home_games": results.games[0], "away_games": results.games[1], "retired": retired}


def _record_columns(roles: dict[str, str], layout: Layout, log: Log) -> None:
    told = {"home": "winner", "away": "loser"} if layout.by_result else {}
    if layout.score_reversed is not None:
        told["score"] = "away_home_score" if layout.score_reversed else "home_away_score"
    order = [role for role in _ORDER if role in roles] + [r for r in roles if r not in _ORDER]
    log.columns |= {told.get(role, role): roles[role] for role in order}


def _sound(
    table: pd.DataFrame,
    rows: pd.DataFrame,
    results: Results,
    teams: NDArray[np.intp],
    hosts: NDArray[np.int8],
    layout: Layout,
    log: Log,
) -> NDArray[np.bool_]:
    """The rows to keep. The others are set aside, each for the first reason that applies."""
    keep = np.array(rows["count"] > 0) if "count" in rows else np.ones(len(rows), bool)
    quoted = [heading for heading in table.columns if heading in layout.roles.values()]

    def put_aside(unsound: NDArray[np.bool_], reason: str) -> None:
        if (unsound := unsound & keep).any():
            log.put_aside(table[quoted], unsound, reason)
            keep[unsound] = False

    for state, reason in SET_ASIDE.items():
        put_aside(results.state == state, reason)
    # An arena may set a model against itself. With a host, it must be a slip in a name.
    put_aside((teams[0] == teams[1]) & (hosts == NEITHER), "against itself")
    undated = (rows["outcome"].notna() & rows["date"].isna() & rows["round"].isna()).to_numpy()
    if cells.is_rare(undated) and rows["date"].notna().any():
        put_aside(undated, "without a date")
    if "time" not in layout.roles and keep.any():
        put_aside(checks.repeated(table, rows, teams), "repeated")
        again = np.zeros(len(rows), dtype=bool)
        again[keep] = checks.told_twice(rows[keep], teams[:, keep], hosts[keep], layout)
        put_aside(again, "listed for both teams")
        if again.any() and not ("venue" in layout.roles or layout.names_host):
            hosts[:] = NEITHER  # each side lists itself first
    return keep


def _checked_hosts(
    sign: NDArray[np.float64],
    teams: NDArray[np.intp],
    hosts: NDArray[np.int8],
    layout: Layout,
    log: Log,
) -> NDArray[np.int8]:
    """The hosts, once it is known whether the order of the sides tells the result instead."""
    log.unordered |= layout.by_result
    neutral = None if layout.by_result else checks.hide_winners(sign, teams, hosts, layout)
    if neutral is not None and not neutral.any() and (hosts != SECOND).all():
        log.note("one side wins nearly every match; a column says where, so the order is kept.")
    elif neutral is not None:
        log.unordered, hosts = True, np.where(neutral, NEITHER, hosts)
        log.note(
            "the order of the sides tells who won, so they are read as winners and losers, at "
            "neutral venues unless a column names the host."
        )
    checks.check_hosts(sign, hosts, layout)
    return hosts
