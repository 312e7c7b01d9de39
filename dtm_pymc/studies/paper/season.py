"""Recognising Serie A 2008-09, however a file spells it."""

import re
from dataclasses import replace

from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches, Source, read_matches
from dtm_pymc.studies.paper.published import LEAGUE
from dtm_pymc.studies.table import league_table

_STEMS = {team[:4].lower(): team for team in LEAGUE.index}


def serie_a(source: Source) -> Matches:
    """The season under the paper's names, timed in rounds if it has them."""
    matches = read_matches(source).played
    if matches.clock == "date" and matches.frame["round"].notna().all():
        matches = read_matches(matches, time="round").played
    names = {team: _printed_name(team) for team in matches.teams}
    sides = {side: matches.frame[side].map(names) for side in ("home", "away")}
    matches = replace(matches, frame=matches.frame.assign(**sides)).played
    if fault := _fault(matches):
        raise InputError(f"The paper's figures need the whole of Serie A 2008-09, but {fault}.")
    return matches


def _printed_name(team: str) -> str:
    """The first word that begins like a club decides, so "Inter Milan" is not Milan."""
    stems = (word[:4] for word in re.findall(r"\w+", team.lower()))
    return next((_STEMS[stem] for stem in stems if stem in _STEMS), team)


def _fault(matches: Matches) -> str | None:
    if strangers := [team for team in matches.teams if team not in LEAGUE.index]:
        return f"{strangers[0]!r} did not play in it"
    size = len(LEAGUE) * (len(LEAGUE) - 1)
    if len(matches) != size or matches.frame.duplicated(["home", "away"]).any():
        return f"these {len(matches):,} results are not one for each of its {size} matches"
    points = league_table(matches)["points"]
    for team, printed in LEAGUE["points"].items():
        if points.get(team) != printed:
            return f"these results give {team} {points.get(team, 0)} points, not {printed}"
    return "these results have neither rounds nor dates" if matches.clock == "none" else None
