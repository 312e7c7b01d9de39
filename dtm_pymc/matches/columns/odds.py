"""Choosing one bookmaker's odds among the many that a table may have."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.matches import cells
from dtm_pymc.matches.cells import key
from dtm_pymc.matches.columns import vocabulary as usual

type Book = dict[str, str]  # the heading of the odds on each outcome

_FAVOURITES = re.compile("365|^avgc")


def read_odds(
    extras: Mapping[str, Any], sides: usual.Sides
) -> tuple[dict[str, NDArray[np.float64]], dict[str, str], set[str]]:
    """The standard columns of odds, the headings of the main ones, and all headings of odds."""
    markets = {
        "odds_": _result_books(extras, sides, usual.BOOKMAKERS),
        "closing_odds_": _result_books(extras, sides, usual.CLOSING_BOOKS),
    }
    totals = {
        "odds_": _total_books(extras, usual.BOOKMAKERS),
        "closing_odds_": _total_books(extras, usual.CLOSING_BOOKS),
    }
    odds: dict[str, NDArray[np.float64]] = {}
    used = {}
    for prefix, books in (*markets.items(), *totals.items()):
        if books and prefix + next(iter(books[0])) not in extras:
            book, prices = _preferred(extras, books)
            odds |= {prefix + outcome: price for outcome, price in zip(book, prices, strict=True)}
            if books is markets["odds_"]:
                used = {prefix + outcome: heading for outcome, heading in book.items()}
    best = _result_books(extras, sides, usual.BEST_PRICES)
    quoted = {h for books in (*markets.values(), best) for book in books for h in book.values()}
    return odds, used, quoted


def _result_books(headings: Iterable[str], sides: usual.Sides, names: Iterable[str]) -> list[Book]:
    by_key = {key(heading): heading for heading in headings}
    marks = {"home": (*sides.first, "1"), "draw": usual.DRAWS[:4], "away": (*sides.second, "2")}
    books = []
    for name in names:
        if not any(name in spelled for spelled in by_key):
            continue
        book = {}
        for outcome, own in marks.items():
            if found := [by_key[form] for form in _spellings(name, own) if form in by_key]:
                book[outcome] = found[0]
        if "home" in book and "away" in book:
            books.append(book)
    return books


def _spellings(name: str, marks: tuple[str, ...]) -> list[str]:
    marks = tuple(mark + end for mark in marks for end in ("", "win", "team", "teamwin"))
    return [name + mark for mark in marks] + [mark + name for mark in marks if len(mark) > 1]


def _total_books(headings: Iterable[str], names: Iterable[str]) -> list[Book]:
    """Odds on over and under 2.5 goals, as in ``B365>2.5`` or ``odds_over_2.5``."""
    by_key = {key(h.replace(">", "over").replace("<", "under")): h for h in headings}
    return [
        {"over": by_key[f"{name}over25"], "under": by_key[f"{name}under25"]}
        for name in names
        if f"{name}over25" in by_key and f"{name}under25" in by_key
    ]


def _preferred(extras: Mapping[str, Any], books: list[Book]) -> tuple[Book, NDArray[np.float64]]:
    """The favourite book unless it lacks most matches, or else the fullest, or none."""
    prices = [_whole_books(np.array([_prices(extras[h]) for h in b.values()])) for b in books]
    covered = np.array([np.count_nonzero(odds[0] > 0) for odds in prices])
    favourite = bool(_FAVOURITES.search(key(next(iter(books[0].values())))))
    chosen = 0 if favourite and 2 * covered[0] >= covered.max() else int(np.argmax(covered))
    return (books[chosen], prices[chosen]) if covered.any() else ({}, np.zeros(0))


def _prices(values: Any) -> NDArray[np.float64]:
    column = pd.Series(values)
    if (numbers := cells.plain_numbers(column)) is not None:
        return numbers
    return cells.convert(column, _price)


def _price(cell: str) -> float:
    try:
        return cells.number(cell)
    except ValueError:
        return np.nan


def _whole_books(odds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Blank the matches whose prices are no whole book of decimal odds, and all if most are not."""
    odds[:, ~(odds >= 1).all(axis=0)] = np.nan
    total = (1 / odds).sum(axis=0)
    whole = (total > 0.85) & (total < 1.5)
    return np.where(whole & (whole.sum() > np.count_nonzero(total > 0) / 2), odds, np.nan)
