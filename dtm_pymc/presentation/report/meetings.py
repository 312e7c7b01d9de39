"""The section in which the reader picks any two sides and a venue."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches
from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.presentation import plots
from dtm_pymc.presentation.plots.forecasts import pooled
from dtm_pymc.presentation.report.evidence import Evidence
from dtm_pymc.presentation.report.page import Picker, Section, rounded
from dtm_pymc.presentation.report.words import heading, listed, signed
from dtm_pymc.studies.pairings import Pairings

VENUES = ["First at home", "Neutral", "Second at home"]
MOST_FORECASTS = 24_000  # of the model's own, over every venue and setting
MOST_DETAILED = 3000  # of those, with scorelines and bets


def head_to_head(evidence: Evidence) -> Section:
    try:
        picker = _picker(evidence)
    except InputError as error:  # The model needs something that only a real fixture has.
        return Section("Head to head", f"This model cannot forecast any pair at will. {error}", [])
    when = " in a match soon after the last result" * evidence.timed
    return Section("Head to head", f"Pick two sides, and see their chances{when}.", [picker])


def _picker(evidence: Evidence) -> Picker:
    fit, ranking = evidence.fit, evidence.everyone
    pairings = Pairings(fit, list(ranking.index))
    hosted = not fit.matches.frame["neutral"].all()
    venues = {"hosted": False, "neutral": True} if hosted else {"neutral": True}
    options = pairings.options
    settings = [dict(zip(options, values, strict=True)) for values in product(*options.values())]
    share = len(settings) * len(venues)
    known = 0 if pairings.size > 1 else min(len(ranking), int((MOST_FORECASTS / share) ** 0.5))

    tables: list[dict[str, Any]] = [{} for _ in settings]
    errors = [0.0]
    for (table, setting), venue in product(zip(tables, settings, strict=True), venues):
        here = pairings.under(venues[venue], setting)
        table[venue] = {"known": _known(here, known), "details": {}}
        if known < len(ranking):
            formula = here.formula(evidence.seed)
            table[venue]["formula"] = {k: rounded(v, 5000) for k, v in formula._asdict().items()}
            errors.append(formula.error)
        if fit.gives_markets and known:
            table[venue]["details"] = _details(here, known, MOST_DETAILED // share)

    choices = {"Venue": VENUES} if hosted else {}
    choices |= {heading(name): [_text(v) for v in values] for name, values in options.items()}
    example = here.fixtures(*here.sample(1, 0))
    drawn = fit.forecast(example)["p_draw"].any()
    forecasts = {"hosted": hosted, "drawn": bool(drawn), "settings": tables}
    scores = plots.scorelines(fit.forecast_scores(example)) if fit.gives_scores else None
    caption = _caption(evidence, pairings, known, max(errors))
    return Picker(pairings.teams, pairings.size, choices, forecasts, caption, scores)


def _known(pairings: Pairings, count: int) -> list[Any]:
    """The model's forecasts among the first ``count``, shaped (home, away, result)."""
    chances = np.zeros((count, count, 3))
    if count:
        home, away = np.nonzero(~np.eye(count, dtype=bool))
        chances[home, away] = pairings.fit.forecast(pairings.fixtures(home, away))[PROBABILITIES]
    return chances.round(5).tolist()


def _details(pairings: Pairings, count: int, most: int) -> dict[str, Any]:
    """Bets and scorelines by "home,away": first within a competition, and among the strongest."""
    home, away = np.nonzero(~np.eye(count, dtype=bool))
    where = _competitions(pairings.fit.matches).reindex(pairings.teams).to_numpy()
    order = np.lexsort([np.maximum(home, away), where[home] != where[away]])[:most]
    fit, fixtures = pairings.fit, pairings.fixtures(home[order], away[order])
    details: list[dict[str, Any]] = [{"bets": []} for _ in order]
    for bet in fit.markets(fixtures).itertuples():
        side = bet.bet if bet.market == "handicap" else None
        details[bet.Index]["bets"].append(
            [side, _bet(bet), round(bet.p_win, 4), round(bet.odds, 2)]
        )
    if fit.gives_scores:
        for detail, scores in zip(details, pooled(fit.forecast_scores(fixtures)), strict=True):
            detail["scores"] = scores.round(4).tolist()
    return {f"{h},{a}": d for h, a, d in zip(home[order], away[order], details, strict=True)}


def _competitions(matches: Matches) -> pd.Series:
    """That of each team's last match at home."""
    frame = matches.counted.frame
    return frame.assign(name=frame.get("competition", "")).groupby("home")["name"].last().fillna("")


def _bet(bet: Any) -> str:
    if bet.market == "handicap":
        return signed(f"with a handicap of {bet.line:+zg}")
    if bet.market == "total":
        return f"Total {bet.bet} {bet.line:g}"
    return f"{bet.market.capitalize()}: {bet.bet}"


def _caption(evidence: Evidence, pairings: Pairings, known: int, error: float) -> str:
    text = "These are the model's own forecasts."
    if known < len(pairings.teams):
        text = f"Among the first {known} names, these are the model's own forecasts. Others come"
        text = text if known else "These chances come"
        text += (
            " from the abilities, by a formula that was within "
            f"{max(100 * error, 0.1):.1f} points of the model on every pairing tried."
        )
    if evidence.fit.gives_markets:
        text += " A handicap's odds allow for stakes that are returned."
    if assumed := [name for name in pairings.needed if name not in pairings.options]:
        text += (
            f" The model also needs {listed(assumed)}: each {evidence.noun} keeps the latest value "
            "of its own, and the match takes the usual one."
        )
    return text


def _text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
