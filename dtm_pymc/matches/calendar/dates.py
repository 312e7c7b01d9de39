"""Dates in any usual spelling. The day is kept as written, and the time of day is dropped."""

import re
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.matches.cells import attempt, cell_error, is_missing, is_rare, key, sample

type Order = Literal["dmy", "mdy", "ymd"]
type Days = NDArray[np.datetime64]

# How each month's name starts in English, German, French, Italian, Spanish, Portuguese and Dutch.
_MONTHS = (
    "jan|gen|ene", "feb|fev", "mar|mrz|maa|mrt|maer", "apr|avr|abr", "may|mai|mag|mei",
    "jun|juin|giu", "jul|juil|lug", "aug|aou|ago", "sep|set", "oct|okt|ott|out", "nov",
    "dec|dez|dic",
)  # fmt: skip
_MONTH = re.compile("|".join(f"({names})" for names in _MONTHS))
_TIME = r"(?i)(?:T|\b)\d{1,2}[:h]\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:Z|[+-]\d\d:?\d\d))?"
_PLAIN = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{2,4})")
_NO_DATE = re.compile(r"(?i)postponed|ppd|cancell?ed|[?./-]+")
_PARTIAL = re.compile(r"(\d{4})\.(\d\d|\?\?)\.\?\?")  # as in PGN
# The end of "Jul 15-16, 1974", "Jul 30 - Aug 2, 1974", "15-16 Jul 1974" or of two whole dates.
_LAST_DAY = re.compile(
    r"(?<=[A-Za-z.] )(\d\d?) ?[-\u2013] ?(?:[A-Za-z]{3,9}\.? )?\d\d?(?=,? \d{4})"
    r"|^(\d\d?)[-\u2013]\d\d?(?= [A-Za-z]{3})|(?<= )(\d{4}) ?[-\u2013] ?\w+ \w+,? \d{4}$"
)
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30")
DAY = np.timedelta64(1, "D")
_NAT = np.datetime64("NaT", "D")
_NANOSECONDS = 86_400 * 10**9
_YEARS = range(1700, 2200)
_LIMITS = np.array([str(_YEARS.start), str(_YEARS.stop)], dtype="datetime64[D]")
_NO_SUCH_DAY = f"is not a day of the years {_YEARS[0]} to {_YEARS[-1]}"


def read_dates(
    column: pd.Series, dayfirst: bool | None = None, convention: bool | None = None
) -> tuple[Days, bool | None]:
    """The days in a column, and whether the day came first, if that was in question.

    A rare cell that is no date gives NaT, and a match of several days its first.

    ``dayfirst`` is the user's word. ``convention`` applies only when no date settles the order.
    """
    if isinstance(column.array, pd.arrays.DatetimeArray):
        days = column.array.tz_localize(None).to_numpy().astype("datetime64[D]")
        if (wrong := (days < _LIMITS[0]) | (days >= _LIMITS[1])).any():
            raise cell_error(column, wrong, _NO_SUCH_DAY)
        return days, None
    found, odd = attempt(_without_times(column), parse_date, _NAT)
    odd.refuse(not is_rare(odd.rows))
    codes = odd.codes
    days = np.array([_NAT if isinstance(day, tuple) else day for day in found])
    unsettled = {code: day for code, day in enumerate(found) if isinstance(day, tuple)}
    if not unsettled:
        return days[codes], None

    where, parts = np.array(list(unsettled)), np.array(list(unsettled.values()))
    if convention is None and all("." in cell for cell in sample(column[np.isin(codes, where)])):
        convention = True  # nobody puts the month first between dots
    try:
        order = _order(parts, dayfirst, convention)
        _check_not_half_converted(days, parts)
    except ValueError as cause:
        raise cell_error(column, codes == where[0], str(cause)) from None
    days[where] = _days(parts, order)
    wrong = where[np.isnat(days[where])]
    if wrong.size and not is_rare(np.isin(codes, wrong)):
        spelled = {"dmy": "day/month/year", "mdy": "month/day/year", "ymd": "year/month/day"}
        raise cell_error(column, codes == wrong[0], f"is not a date written {spelled[order]}")
    return days[codes], {"dmy": True, "mdy": False}.get(order)


def as_timestamps(days: Days) -> NDArray[np.datetime64]:
    """Days in the unit that pandas keeps. NumPy's own cast is five times slower."""
    nanoseconds = days.view(np.int64) * _NANOSECONDS
    return np.where(np.isnat(days), _NAT.view(np.int64), nanoseconds).view("datetime64[ns]")


def parse_date(cell: str) -> np.datetime64 | tuple[int, int, int]:
    """A day, or the three numbers of a date whose order the rest of its column must settle."""
    if is_missing(cell) or _NO_DATE.fullmatch(cell):
        return _NAT
    if re.fullmatch(r"\d{4}-\d\d-\d\d", cell):
        return _checked(int(cell[:4]), int(cell[5:7]), int(cell[8:]))
    if plain := _PLAIN.fullmatch(cell):
        return int(plain[1]), int(plain[2]), int(plain[3])
    if re.fullmatch(r"\d{1,20}([.,]\d+)?([eE]\+?\d\d?)?", cell):
        return _from_number(int(float(cell.replace(",", "."))))
    if partial := _PARTIAL.fullmatch(cell):  # its last day, so that it is never known too soon
        month = _checked(int(partial[1]), int(partial[2].replace("??", "12")), 1)
        return (month.astype("datetime64[M]") + np.timedelta64(1, "M")) - DAY
    cell = _LAST_DAY.sub(r"\1\2\3", re.sub(_TIME, " ", cell))
    digits = re.findall(r"\d+", re.sub(r"\(\w+\)$", "", cell))
    numbers = [int(part) for part in digits if len(part) <= 4]
    # The last such word, since a weekday can look like a month: "mar. 3 sept. 2024".
    months = [m.lastindex for w in re.findall(r"[^\W\d]+", cell) if (m := _MONTH.match(key(w)))]
    if len(digits) == len(numbers) == 2 and months:
        year, day = numbers if len(digits[0]) == 4 else numbers[::-1]
        return _checked(year, months[-1] or 0, day)
    if len(digits) == len(numbers) == 3:
        first, second, third = numbers
        return _checked(first, second, third) if len(digits[0]) == 4 else (first, second, third)
    raise ValueError("is not a date with a day, a month and a year")


def _without_times(column: pd.Series) -> pd.Series:
    """With a time of day in each, every row would have to be read on its own."""
    if isinstance(column.dtype, pd.StringDtype) and column.iloc[:100].str.contains(":").any():
        column = column.str.replace(r"(?P<day>\d[-/.]\d+[-/.]\d+)[T ]\d+:.*", r"\1", regex=True)
    elif pd.api.types.is_any_real_numeric_dtype(column.dtype):
        column = column.where(~column.between(1e9, 5e9), column // 86_400 * 86_400)
    return column


def _from_number(value: int) -> np.datetime64:
    if value // 10_000 in _YEARS:
        return _checked(value // 10_000, value // 100 % 100, value % 100)
    if 10_000 <= value < 80_000:
        return _SPREADSHEET_EPOCH + value * DAY
    for per_second in (1, 1000):  # Unix time, in seconds or milliseconds
        if 1e8 <= value / per_second < 5e9:
            return np.datetime64(value // per_second // 86_400, "D")
    raise ValueError("is not a date; give it another role, or none, with columns= or --column")


def _day(year: int, month: int, day: int) -> np.datetime64:
    if year < 100:  # fixtures lie a few years ahead at most
        year += 2000 if 2000 + year <= date.today().year + 5 else 1900
    try:
        return np.datetime64(f"{year}-{month:02}-{day:02}") if year in _YEARS else _NAT
    except ValueError:
        return _NAT


def _checked(year: int, month: int, day: int) -> np.datetime64:
    if (found := _day(year, month, day)) is _NAT:
        raise ValueError(_NO_SUCH_DAY)
    return found


def _days(parts: NDArray[np.int_], order: Order) -> Days:
    return np.array([_day(*row) for row in parts[:, [order.index(p) for p in "ymd"]].tolist()])


def _order(parts: NDArray[np.int_], dayfirst: bool | None, convention: bool | None) -> Order:
    if dayfirst is None and _year_is_first(parts):
        return "ymd"
    if dayfirst is None:
        must_be_first, must_be_second = (parts[:, :2] > 12).sum(axis=0)
        settled = must_be_first or must_be_second
        dayfirst = bool(must_be_first >= must_be_second) if settled else convention
    if dayfirst is None and (parts[:, 0] != parts[:, 1]).any():
        raise ValueError(
            "could have the day or the month first; set dayfirst=True or False "
            "(--dayfirst or --monthfirst)"
        )
    return "dmy" if dayfirst else "mdy"


def _year_is_first(parts: NDArray[np.int_]) -> bool:
    """In 24/08/31, 24/09/01, ... the last number changes too often to be the year."""
    firsts, lasts = (len(set(parts[:, i])) for i in (0, 2))
    if (parts[:, 2] > 31).any() or np.isnat(_days(parts, "ymd")).any():
        return False
    return bool((parts[:, 0] > 31).any() or lasts >= max(10, 2 * firsts))


def _check_not_half_converted(days: Days, parts: NDArray[np.int_]) -> None:
    """A spreadsheet in another locale swaps the dates that it can, and leaves the rest as text."""
    converted = pd.DatetimeIndex(days[~np.isnat(days)])
    if len(converted) > 3 and converted.day.max() <= 12 and (parts[:, :2].max(axis=1) > 12).all():
        raise ValueError(
            "is text among dates whose day and month a spreadsheet seems to have swapped; "
            "use the original file"
        )
