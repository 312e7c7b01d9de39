"""Comparing models by the forecasts that they would have made."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs

from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches, Source, read_matches
from dtm_pymc.models import names
from dtm_pymc.models.base import PROBABILITIES, Model
from dtm_pymc.models.schedule import results_of
from dtm_pymc.progress import track
from dtm_pymc.studies.scoring import FLOOR, Backtest, score
from dtm_pymc.studies.walking import Array, Forecaster, Mask, Timeline, walk_forward

type Entrant = str | Model | Forecaster

BOOKMAKERS = "bookmakers"
_ODDS = ["odds_home", "odds_draw", "odds_away"]
_LEAST_COVERAGE = 0.9


def backtest(
    models: Entrant | Sequence[Entrant] | Mapping[str, Entrant],
    matches: Source,
    *,
    start: Any = None,
    end: Any = None,
    refit: str | float | None = "season",
    odds: bool | None = None,
    jobs: int | None = None,
    seed: int = 0,
) -> Backtest:
    """Walk forward through a history, forecasting each match from what was known before it.

    Parameters
    ----------
    models
        Names, models, or objects of your own that follow `Forecaster`. A dict gives them labels.
    start, end
        The first and last date, or round, to forecast. The default start is the first season to
        open between a fifth and two thirds of the way through the results, or else halfway.
    refit
        When to estimate the parameters again: "season", "never", or after this many weeks (rounds,
        on that clock). Abilities are updated after every date in any case.
    odds
        Whether the bookmakers compete. By default they do if they price 90% of the matches.
    jobs
        The number of joblib workers, each of which takes whole models. It changes no result.

    Examples
    --------
    >>> backtest(["dynamic", "elo"], matches, start="2015-07-01").scores
    """
    entrants, results = _entrants(models), results_of(read_matches(matches))
    if jobs == 0:
        raise InputError("jobs must be a number of workers, or -1 for every core.")
    wanted = _window(results, start, end)
    periods = _periods(results, wanted, refit)
    forecasts, notes = _bookmakers(results, wanted, odds)
    if forecasts.keys() & entrants.keys():
        raise InputError(f"The label {BOOKMAKERS!r} is taken by the odds: choose another.")

    # In one process the bar follows each model's refits. Workers cannot share it, so there it
    # follows the models.
    alone = effective_n_jobs(jobs) == 1
    runs: Iterable[Any] = Parallel(jobs, return_as="generator")(
        delayed(walk_forward)(
            name, model, results, track(periods, name) if alone else periods, seed
        )
        for name, model in entrants.items()
    )
    runs = list(runs if alone else track(runs, "Backtest", len(entrants)))
    forecasts = {name: p for name, (p, _) in zip(entrants, runs, strict=True)} | forecasts
    return _compare(results, wanted, forecasts, notes + [n for _, some in runs for n in some])


def _entrants(models: Any) -> dict[str, Any]:
    """Each model under a label of its own."""
    if isinstance(models, str) or not isinstance(models, Iterable):
        models = [models]
    if not isinstance(models, Mapping):
        labelled: dict[str, Any] = {}
        for count, model in enumerate(models, 1):
            label = (
                model if isinstance(model, str) else getattr(model, "name", type(model).__name__)
            )
            labelled[f"{label} ({count})" if label in labelled else label] = model
        models = labelled
    if not models:
        raise InputError("Give at least one model to test.")
    found = {str(k): names.model(m) if isinstance(m, str) else m for k, m in models.items()}
    for label, model in found.items():
        if isinstance(model, type) or not hasattr(model, "fit"):
            raise InputError(
                f"{label} is not a model: give a name, or an object with fit(matches)."
            )
    return found


def _window(results: Matches, start: Any, end: Any) -> Mask:
    """The results to forecast."""
    time = results.frame["time"].to_numpy()
    if time[0] == time[-1]:
        raise InputError("A backtest needs results from more than one date or round.")
    wanted = np.ones(len(time), dtype=bool) if end is None else _since(results, end) <= 0
    if start is not None:
        wanted &= _since(results, start) >= 0
    elif wanted.any():
        wanted &= time >= _default_start(results.frame[wanted])
    if not wanted.any():
        first, last = pd.Index(results.labels(time[[0, -1]])).astype(str)
        raise InputError(f"No result is between start and end: they run from {first} to {last}.")
    if not Timeline.of(results).known(wanted).any():
        raise InputError("No result is before start, so there is nothing to learn from.")
    return wanted


def _since(results: Matches, when: Any) -> Array:
    """How long after ``when`` each result came. A round clock that has dates takes either."""
    time, dates = results.frame["time"], results.frame["date"]
    is_round = isinstance(when, Real) or str(when).isdigit()
    if results.clock == "date" or is_round or dates.isna().all():
        return time.to_numpy() - results.time_of(when)
    calendar = replace(results, clock="date")
    days = (dates - calendar.labels([calendar.time_of(when)])[0]).dt.days
    # A round is dated by its middle match, so that a postponed one does not drag it along.
    return days.groupby(time).transform("median").to_numpy(float)


def _default_start(frame: pd.DataFrame) -> float:
    time = frame["time"].to_numpy()
    openings = np.unique(frame["season"], return_index=True)[1]
    suitable = openings[(openings >= len(time) / 5) & (openings <= 2 * len(time) / 3)]
    start = time[suitable[0] if len(suitable) else len(time) // 2]
    return max(start, np.nextafter(time[0], np.inf))


def _periods(results: Matches, wanted: Mask, refit: str | float | None) -> list[Mask]:
    """The results to forecast, cut wherever the parameters are estimated again."""
    time = results.frame["time"].to_numpy()
    if refit == "season":
        period = results.frame["season"].to_numpy()
    elif refit in ("never", None):
        period = np.zeros(len(time))
    elif isinstance(refit, Real) and float(refit) > 0:
        # Days are sevenths of a week, so a whole number of weeks may fall short by a rounding.
        period = np.floor((time - time[wanted][0]) / refit + 1e-9)
    else:
        raise InputError(f"refit must be 'season', 'never' or a number of weeks, not {refit!r}.")
    return [wanted & (period == each) for each in np.unique(period[wanted])]


def _bookmakers(
    results: Matches, wanted: Mask, odds: bool | None
) -> tuple[dict[str, Array], list[str]]:
    """The probabilities that the odds imply, scaled to sum to one, if they are to compete."""
    prices = results.frame.reindex(columns=_ODDS).to_numpy(float)
    implied = 1 / np.where(prices > 1, prices, np.nan)
    if np.isnan(implied[:, 1]).all() and not (results.frame["outcome"] == "draw").any():
        implied[:, 1] = 0
    implied /= implied.sum(axis=1, keepdims=True)
    priced = np.isfinite(implied[wanted, 0])
    if odds and not priced.any():
        raise InputError(f"odds=True, but no match to be forecast has {', '.join(_ODDS)}.")
    if odds is False or not priced.any():
        return {}, []
    if odds or priced.mean() >= _LEAST_COVERAGE:
        return {BOOKMAKERS: implied}, []
    return {}, [
        f"The bookmakers price only {priced.sum():,} of the {priced.size:,} matches, so they do "
        "not compete. To compare on those alone, set odds=True."
    ]


def _compare(
    results: Matches, wanted: Mask, forecasts: dict[str, Array], notes: list[str]
) -> Backtest:
    """Score every competitor on the matches that all of them forecast."""
    missing = {name: wanted & np.isnan(p).any(axis=1) for name, p in forecasts.items()}
    common = wanted & ~np.any(list(missing.values()), axis=0)
    gaps = ", ".join(f"{name} ({rows.sum():,})" for name, rows in missing.items() if rows.any())
    if not common.any():
        raise InputError(
            f"No match was forecast by every model. Forecasts are missing from {gaps}."
        )
    if left_out := int(wanted.sum() - common.sum()):
        notes.append(
            f"{left_out:,} of {wanted.sum():,} matches are left out of every score, for want of "
            f"forecasts from {gaps}."
        )

    shared = ["date", "round", "season", "time", "home", "away", "outcome"]
    frame = results.select(common).frame[shared].reset_index(names="match")
    tables = {}
    for name, p in forecasts.items():
        scores = score(p[common], frame["outcome"])
        tables[name] = frame.join([pd.DataFrame(p[common], columns=PROBABILITIES), scores])
        if shocks := np.isclose(scores["log_loss"], -np.log(FLOOR)).sum():
            notes.append(f"{name} gave no chance to {shocks:,} results; log loss takes {FLOOR}.")
    table = pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)
    return Backtest(table, results.clock, left_out, tuple(notes))
