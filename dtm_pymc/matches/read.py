"""Reading results from files and DataFrames."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from dtm_pymc.arguments import require_one_of
from dtm_pymc.errors import InputError
from dtm_pymc.matches.calendar.clock import set_clock
from dtm_pymc.matches.columns.options import Options, read_aliases, read_choices
from dtm_pymc.matches.competitions import calendars
from dtm_pymc.matches.gather import assemble, gather
from dtm_pymc.matches.history import Matches, Source
from dtm_pymc.matches.log import Log
from dtm_pymc.matches.look_alikes import note_look_alikes
from dtm_pymc.matches.record import CLOCKS, Clock
from dtm_pymc.matches.repeats import check_given_once
from dtm_pymc.matches.teams import identify


def read_matches(
    source: Source,
    *,
    time: str | None = None,
    columns: Mapping[str, Any] | None = None,
    aliases: Mapping[str, str] | None = None,
    dayfirst: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Matches:
    """Read results and fixtures. Columns are recognised by their headings and their values.

    Parameters
    ----------
    source
        A file (CSV or another delimited text, Excel, Parquet, JSON, PGN), a DataFrame, or several
        of these as one history; or a list of dictionaries, or of pairs (winner, loser). A `Matches`
        is returned as it is, unless ``time`` differs or there are ``aliases``.
    time
        ``"date"`` (counted in weeks), ``"round"`` or ``"none"``. By default, the first of these
        that the table has.
    columns
        The column for any role that is not recognised, as in ``{"home": "Host", "score": "FT"}``:
        a heading, a position counted from 1, or a list of these for a side of several players.
        ``None`` leaves a role unfilled. The roles are ``home`` and ``away`` or ``winner`` and
        ``loser``, their ``_score``, ``score``, ``outcome``, ``draw``, ``date``, ``round``,
        ``season``, ``neutral``, ``venue``, ``status``, ``count``, ``competition``, ``home_wins``,
        ``away_wins``, the ``odds_``, and any other ``home_x`` or ``away_x``.
    aliases
        The name to use for a team that has several, as in ``{"Wimbledon": "MK Dons"}``.
    dayfirst
        Whether 01/02/2024 is in February. Needed only when no date settles it.
    encoding
        Of a text file, such as ``"cp1250"``. By default it is detected.
    sheet
        The one sheet of a workbook to read. By default, every sheet that holds matches.

    Returns
    -------
    Matches
        The rows in the order given. `Matches.describe` and ``notes`` say what was done with them.

    Raises
    ------
    InputError
        With the file, the row and the cause.

    Examples
    --------
    >>> table = pd.DataFrame({"Home": ["Ajax", "PSV"], "Away": ["PSV", "Ajax"], "FT": ["2-1", ""]})
    >>> read_matches(table).played.frame["outcome"].tolist()
    ['home']
    """
    require_one_of("dayfirst", dayfirst, (True, False, None))
    if time not in (None, *CLOCKS):
        raise InputError(f"time must be 'date', 'round' or 'none', not {time!r}.")
    if isinstance(source, Matches):
        if time in (None, source.clock) and not aliases:
            return source
        time = time or source.clock
    log, aliases = Log(), read_aliases(aliases)
    rows = gather(source, Options(read_choices(columns), dayfirst, encoding, sheet), log)
    if not len(rows):
        names = ", ".join(rows.index.levels[0])
        raise InputError(f"{names}: there are no matches. {' '.join(log.notes[:1])}".strip())
    roster, players = identify(rows, aliases, log)
    groups = calendars(rows, roster.codes)
    clock, when = set_clock(rows, roster.codes, groups, cast(Clock | None, time), log)
    check_given_once(rows, roster, when)
    note_look_alikes(players, when.time, log)
    matches = assemble(Matches, rows, roster, when, clock, log)
    if isinstance(source, Matches):  # the facts of the first reading still hold
        aliases = read_aliases(source.aliases | aliases)
        matches = replace(source, frame=matches.frame, clock=clock, lineage=matches.lineage)
    return replace(matches, aliases=aliases)
