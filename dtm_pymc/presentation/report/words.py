"""Numbers, names and notes as a sentence would have them."""

import re
from collections.abc import Sequence

import numpy as np

from dtm_pymc.matches import Matches

# The folders of a file that a note opens with, and of a path from the root anywhere in it.
_LEADING = re.compile(r"(?:^|(?<=: ))(?:(?!: ).)*[/\\](?=[^/\\:]*\.\w{1,8}(?: [\[(][^:]*)?: )")
_ROOTED = re.compile(r"(?<![^\s'\"(])(?:~|[A-Za-z]:)?[/\\](?=\S)(?:[^/\\:]*[/\\])*")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def signed(number: str) -> str:
    """A formatted number, with a true minus sign."""
    return number.replace("-", "\N{MINUS SIGN}")


def small(number: float) -> str:
    """Two significant digits, without an exponent."""
    return np.format_float_positional(number, 2, fractional=False, trim="-")


def chance(p: float) -> str:
    """A percentage that never rounds to certainty."""
    return "over 99%" if p > 0.99 else "under 1%" if p < 0.01 else f"{p:.0%}"


def duration(time: float, clock: str) -> str:
    """A span of the clock's units, which on a clock of dates are weeks."""
    if clock == "date" and time > 104:
        return f"{time * 7 / 365.25:,.1f} years"
    unit = "week" if clock == "date" else "round"
    return f"{time:.1f} {unit}s" if time < 2 else count(round(time), unit)


def heading(column: str) -> str:
    return column.replace("_", " ").capitalize()


def listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def without_folders(note: str) -> str:
    """A note whose files go by their names alone, since a page is shared and a disk is not."""
    return _ROOTED.sub("", _LEADING.sub("", note))


def extent(matches: Matches, noun: str) -> str:
    """How many results there are, of how many competitors, and from when."""
    results = matches.counted
    total = int(np.sum(results.frame.get("count", len(results))))
    text = f"{count(total, 'result')} of {count(len(results.teams), noun)}"
    first, last = results.frame["date"].agg(["min", "max"])
    if results.frame["date"].count():
        return f"{text}, {first.day} {first:%B %Y} to {last.day} {last:%B %Y}"
    return text
