"""The probabilities that odds imply, as a competitor."""

from typing import Literal

import numpy as np

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.matches import Matches

type Odds = bool | Literal["early", "closing"] | None

BOOKMAKERS = "bookmakers"
LEAST_COVERAGE = 0.9  # of the matches, for a competitor to be worth the loss of the others
_PREFIXES = {"early": "odds_", "closing": "closing_odds_"}


def bookmakers(results: Matches, wanted: Mask, odds: Odds) -> tuple[dict[str, Floats], list[str]]:
    """Their rows of `CHANCES` under their label, if they are to compete, and notes."""
    if odds is not None and not odds:
        return {}, []
    books = {k: _book(results, _PREFIXES[k]) for k in ([odds] if odds in _PREFIXES else _PREFIXES)}
    priced = {kind: np.isfinite(book[wanted, 0]).sum() for kind, book in books.items()}
    kind = next(k for k in books if priced[k] >= LEAST_COVERAGE * max(priced.values()))
    if odds and not priced[kind]:
        columns = " and ".join(_PREFIXES[kind] + side for side in ("home", "away"))
        raise InputError(f"odds={odds!r}, but no match to be forecast has {columns}.")
    if not priced[kind]:
        return {}, []
    if odds or priced[kind] >= LEAST_COVERAGE * wanted.sum():
        notes = ["The bookmakers' odds are those at the close."] if kind == "closing" else []
        return {BOOKMAKERS: books[kind]}, notes
    return {}, [
        f"The bookmakers price only {priced[kind]:,} of the {wanted.sum():,} matches, so they do "
        "not compete. To compare on those alone, set odds=True."
    ]


def _book(results: Matches, prefix: str) -> Floats:
    """Inverse odds, scaled to sum to one in each market."""
    bets = [prefix + bet for bet in ("home", "draw", "away", "over", "under")]
    prices = results.frame.reindex(columns=bets).to_numpy(float)
    implied = 1 / np.where(prices > 1, prices, np.nan)
    if np.isnan(implied[:, 1]).all() and not (results.frame["outcome"] == "draw").any():
        implied[:, 1] = 0
    outcomes, totals = (p / p.sum(axis=1, keepdims=True) for p in np.hsplit(implied, [3]))
    return np.column_stack([outcomes, np.full(len(results), np.nan), totals[:, 0]])
