"""Comparing models by the forecasts that they would have made."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dtm_pymc.arguments import require_count, require_jobs, require_one_of
from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.matches import Matches, Source, read_matches
from dtm_pymc.models import names
from dtm_pymc.models.base import PROBABILITIES, Model
from dtm_pymc.models.markets import USUAL_TOTAL
from dtm_pymc.models.schedule import results_of
from dtm_pymc.studies.comparison import splits
from dtm_pymc.studies.comparison.bookmakers import BOOKMAKERS, LEAST_COVERAGE, Odds, bookmakers
from dtm_pymc.studies.comparison.dixon_coles import DixonColes
from dtm_pymc.studies.comparison.entrants import Forecaster, is_ours, unanswered
from dtm_pymc.studies.comparison.sharing import complete
from dtm_pymc.studies.scoring import FLOOR, GOAL_SCORES, Backtest, log_loss, score
from dtm_pymc.studies.walking import Run

type Entrant = str | Model | Forecaster

LANES = 2  # chains of refits, which different processes can take


def backtest(
    models: Entrant | Sequence[Entrant] | Mapping[str, Entrant],
    matches: Source,
    *,
    start: Any = None,
    end: Any = None,
    refit: str | float | None = "season",
    odds: Odds = None,
    folds: int | None = None,
    group: str | None = None,
    jobs: int | None = None,
    seed: int = 0,
) -> Backtest:
    """Walk forward through a history, forecasting each match from what was known before it.

    Results without dates or rounds are cross-validated instead.

    Parameters
    ----------
    models
        Names, models, or objects of your own that follow `Forecaster`. A dict gives them labels.
        Beside the names of `model` there is "dixon-coles".
    start, end
        The first and last date, or round, to forecast. The default start is the first season to
        open between a fifth and two thirds of the way through the results, or else halfway.
    refit
        When to estimate the parameters again: "season", "never", or after this many weeks (rounds,
        on that clock). Abilities are updated after every date in any case.
    odds
        Whether the bookmakers compete, or at which odds: "early" or "closing". By default they do
        if they price 90% of the matches, at their early odds where the table has those.
    folds, group
        For cross-validation: the number of folds, by default 5, and a column whose equal values
        stay in one fold.
    jobs
        The number of joblib workers. By default a second process joins in if the work is long.
        It changes no result.

    Examples
    --------
    >>> backtest(["dynamic", "elo"], matches, start="2015-07-01").scores
    """
    require_jobs(jobs)
    require_count("seed", seed, 0)
    require_one_of("odds", odds, (True, False, "early", "closing", None))
    entrants, results = _entrants(models), results_of(read_matches(matches))
    frame = results.frame[["date", "round", "season", "time", "home", "away", "outcome"]]
    if results.clock == "none":
        if start is not None or end is not None or refit not in ("season", "never", None):
            raise InputError("start, end and refit need dates or rounds; these results have none.")
        frame, parts, notes = _folded(results, frame, folds, group, seed)
    elif folds is not None or group is not None:
        raise InputError(
            "folds and group are for results without a time, since a fold would be forecast from "
            'its future. To ignore the time, read them with time="none" (--time none).'
        )
    else:
        parts, notes = splits.periods(results, splits.window(results, start, end), refit), []
    wanted = np.logical_or.reduce(parts)
    priced, remarks = bookmakers(results, wanted, odds)
    if priced.keys() & entrants.keys():
        raise InputError(f"The label {BOOKMAKERS!r} is taken by the odds: choose another.")

    runs = [
        Run(name, model, results, lane, seed)
        for name, model in entrants.items()
        for lane in _lanes(model, parts, results)
    ]
    forecasts = {name: unanswered(len(results)) for name in entrants} | priced
    for run, (answers, said) in zip(runs, complete(runs, jobs), strict=True):
        remarks += said
        for part, chances in zip(run.parts, answers, strict=True):
            forecasts[run.name][part] = chances
    return _compare(results, frame, wanted, forecasts, notes + remarks)


def _folded(
    results: Matches, frame: pd.DataFrame, folds: int | None, group: str | None, seed: int
) -> tuple[pd.DataFrame, list[Mask], list[str]]:
    """``frame`` with its folds and groups, each fold's rows, and a note that says so."""
    groups = np.arange(len(results)) if group is None else splits.groups_of(results, group)
    fold = splits.folds_of(groups, folds, seed)
    parts = [fold == each for each in range(fold.max() + 1)]
    note = f"The results have no time, so each of {len(parts)} folds is forecast from the others."
    if group is None:
        return frame.assign(fold=fold), parts, [note]
    return frame.assign(fold=fold, group=groups), parts, [f"{note} No {group} is in two folds."]


def _lanes(model: Any, parts: list[Mask], results: Matches) -> list[list[Mask]]:
    """Each refit starts from the one before in its lane, however many processes there are."""
    if is_ours(model) and results.clock == "none":
        return [[part] for part in parts]
    lanes = LANES if is_ours(model) and len(parts) >= 2 * LANES else 1
    return [parts[first::lanes] for first in range(lanes)]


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
    found = {str(k): _named(m) if isinstance(m, str) else m for k, m in models.items()}
    for label, model in found.items():
        if isinstance(model, type) or not hasattr(model, "fit"):
            raise InputError(
                f"{label} is not a model: give a name, an object with fit(matches), or a "
                "declaration wrapped in custom()."
            )
    return found


def _named(name: str) -> Entrant:
    if name.lower() == DixonColes.name:
        return DixonColes()
    if name not in names.MODELS:
        known = ", ".join([*names.MODELS, DixonColes.name])
        raise InputError(f"There is no model {name!r}; choose from {known}.")
    return names.model(name)


def _compare(
    results: Matches,
    frame: pd.DataFrame,
    wanted: Mask,
    forecasts: dict[str, Floats],
    notes: list[str],
) -> Backtest:
    """Score every competitor on the matches that all of them forecast."""
    missing = {name: wanted & np.isnan(p[:, :3]).any(axis=1) for name, p in forecasts.items()}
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

    frame = frame[common].reset_index(drop=True).reset_index(names="match")
    forecasts = {name: p[common] for name, p in forecasts.items()}
    goals, remarks = _goal_scores(results.select(common), forecasts)
    tables = {}
    for name, p in forecasts.items():
        scores = score(p[:, :3], frame["outcome"])
        chances = pd.DataFrame(p[:, :3], columns=PROBABILITIES)
        tables[name] = frame.join([chances, scores]).assign(**goals[name])
        losses = tables[name].filter(["log_loss", *GOAL_SCORES])
        if shocks := np.isclose(losses, -np.log(FLOOR)).any(axis=1).sum():
            notes.append(f"{name} gave no chance to {shocks:,} results; log loss takes {FLOOR}.")
    table = pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)
    return Backtest(table, results.clock, left_out, (*notes, *remarks))


def _goal_scores(
    results: Matches, forecasts: dict[str, Floats]
) -> tuple[dict[str, dict[str, Floats]], list[str]]:
    """By competitor, the columns on scorelines and totals; none unless a model gives scorelines.

    Each score is on the matches shared by the competitors who forecast nearly all of them.
    """
    exact, over = (pd.DataFrame({name: p[:, i] for name, p in forecasts.items()}) for i in (3, 4))
    if exact.isna().all(axis=None):
        return {name: {} for name in forecasts}, []
    total = results.frame["home_score"] + results.frame["away_score"]
    side = over.where(total > USUAL_TOTAL, 1 - over, axis=0).where(total.notna(), axis=0)
    columns, notes = {"p_over": over}, []
    for name, chances in zip(GOAL_SCORES, (exact, side), strict=True):
        given = chances.count()
        competing = given >= LEAST_COVERAGE * given.max()
        shared = chances.loc[:, competing].dropna()
        columns[name] = shared.apply(log_loss).reindex_like(chances)
        if len(shared) < len(results):
            notes.append(f"{name} is on {len(shared):,} of the {len(results):,} matches.")
        for few, count in given[~competing & (given > 0)].items():
            notes.append(f"{name} leaves out {few}, with forecasts of only {count:,} matches.")
    return {m: {c: table[m].to_numpy() for c, table in columns.items()} for m in forecasts}, notes
