"""Downloading and caching seasons from football-data.co.uk."""

import os
import re
from collections.abc import Iterable
from datetime import date, datetime
from pathlib import Path

from dtm_pymc.arguments import require_flag
from dtm_pymc.errors import InputError
from dtm_pymc.matches.read import read_matches

BASE_URL = "https://www.football-data.co.uk"
FIRST_SEASON = 1993
TIMEOUT = 30  # seconds
LEAGUES = {
    "premier-league": "E0",
    "championship": "E1",
    "league-one": "E2",
    "league-two": "E3",
    "national-league": "EC",
    "scottish-premiership": "SC0",
    "scottish-championship": "SC1",
    "scottish-league-one": "SC2",
    "scottish-league-two": "SC3",
    "bundesliga": "D1",
    "bundesliga-2": "D2",
    "serie-a": "I1",
    "serie-b": "I2",
    "la-liga": "SP1",
    "la-liga-2": "SP2",
    "ligue-1": "F1",
    "ligue-2": "F2",
    "eredivisie": "N1",
    "belgian-pro-league": "B1",
    "primeira-liga": "P1",
    "super-lig": "T1",
    "greek-super-league": "G1",
}


def fetch(
    league: str,
    seasons: int | str | Iterable[int | str],
    *,
    cache: str | os.PathLike[str] | None = None,
    base_url: str | None = None,
    refresh: bool = False,
) -> list[Path]:
    """Download seasons of a league from football-data.co.uk, and keep them.

    The site offers its files for private use only.

    A copy taken after its season ended is never downloaded again. Any other is, at every call.

    Parameters
    ----------
    league
        The site's code, such as ``"I1"``, or a name, such as ``"serie-a"``.
    seasons
        One or several of: a starting year (``2008``), a season (``"2008-09"``), or a range of
        starting years with both ends included (``"2005:2024"``).
    cache
        The folder for the files. By default ``$DTM_CACHE``, else the user's cache folder.
    base_url
        The site or a mirror of it. By default ``$DTM_BASE_URL``, else the site.
    refresh
        Download finished seasons again too.

    Returns
    -------
    list of Path
        A file for each season, oldest first, ready for `read_matches`.

    Examples
    --------
    >>> read_matches(fetch("serie-a", range(2005, 2009)))  # doctest: +SKIP
    """
    require_flag("refresh", refresh)
    import pooch

    code, years = _league_code(league), _starting_years(seasons)
    folder = Path(cache or os.environ.get("DTM_CACHE") or pooch.os_cache("dtm_pymc")).expanduser()
    site = (base_url or os.environ.get("DTM_BASE_URL") or BASE_URL).rstrip("/")
    paths = [folder / code / f"{year}.csv" for year in years]
    for year, path in zip(years, paths, strict=True):
        if refresh or not _is_final(path, code, year):
            url = f"{site}/mmz4281/{year % 100:02}{(year + 1) % 100:02}/{code}.csv"
            _download(url, path, code, year)
    return paths


def _league_code(league: str) -> str:
    code = LEAGUES.get(re.sub(r"[\s_]+", "-", str(league).lower()), str(league).upper())
    if code not in LEAGUES.values():
        choices = ", ".join(f"{name} ({code})" for name, code in LEAGUES.items())
        raise InputError(f"Unknown league {league!r}; choose from {choices}.")
    return code


def _starting_years(seasons: int | str | Iterable[int | str]) -> list[int]:
    several = (
        seasons if isinstance(seasons, Iterable) and not isinstance(seasons, str) else [seasons]
    )
    years = sorted({year for season in several for year in _years_in(str(season).strip())})
    if not years or years[0] < FIRST_SEASON or years[-1] > date.today().year:
        raise InputError(f"Ask for seasons that start from {FIRST_SEASON} to {date.today().year}.")
    return years


def _years_in(season: str) -> Iterable[int]:
    if span := re.fullmatch(r"(\d{4}):(\d{4})", season):
        return range(int(span[1]), int(span[2]) + 1)
    one = re.fullmatch(r"(\d{4})(?:[-/](\d{2}|\d{4}))?", season)
    if not one or (one[2] and not str(int(one[1]) + 1).endswith(one[2])):
        raise InputError(f"{season!r} is not a season: write 2008, 2008-09 or 2005:2008.")
    return [int(one[1])]


def _is_final(path: Path, code: str, year: int) -> bool:
    """Is this the league's file, copied after the season's end? The latest ever was in August."""
    if not path.exists() or date.fromtimestamp(path.stat().st_mtime) < date(year + 1, 9, 1):
        return False
    first_cells = {line.partition(b",")[0] for line in path.read_bytes().splitlines()}
    return code.encode() in first_cells or first_cells.isdisjoint(map(str.encode, LEAGUES.values()))


def _check(path: Path, code: str, year: int) -> None:
    """The site answers for a file that it lacks with the one whose name is nearest."""
    try:
        frame = read_matches(path).frame
    except InputError as error:
        cause = str(error).removeprefix(f"{path}: ")
        raise InputError(f"did not send a table of matches: {cause}") from error
    league = frame["competition"].mode()[0] if "competition" in frame else code
    middle = frame["date"].median()
    if league != code:
        raise InputError(f"sent the league {league}; the site has no {code} for {year}.")
    if not datetime(year, 7, 1) <= middle < datetime(year + 1, 7, 1):
        raise InputError(f"sent matches of another season than {year}-{(year + 1) % 100:02}.")


def _download(url: str, path: Path, code: str, year: int) -> None:
    """Replace ``path`` only by the whole of the right file, so that a failure spoils nothing."""
    import tempfile

    import pooch

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            arrival = Path(scratch) / path.name
            pooch.HTTPDownloader(timeout=TIMEOUT)(url, str(arrival), None)
            _check(arrival, code, year)
            arrival.replace(path)
    except InputError as error:
        raise InputError(f"{url} {error}") from error
    except OSError as error:
        kept = f" An earlier copy is at {path}." if path.exists() else ""
        raise InputError(f"Could not download {url}: {_reason(error)}.{kept}") from error


def _reason(error: OSError) -> str:
    response = getattr(error, "response", None)
    if response is not None:
        return f"the server answered {response.status_code} {response.reason}"
    return error.strerror or f"the connection failed ({type(error).__name__})"
