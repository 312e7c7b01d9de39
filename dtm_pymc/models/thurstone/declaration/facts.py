"""What a model takes from its training matches before any estimation, and then keeps."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.models.thurstone.declaration import columns, outcomes
from dtm_pymc.models.thurstone.declaration.learned import LEARNED, TIES
from dtm_pymc.models.thurstone.declaration.options import Lagged, Options
from dtm_pymc.models.thurstone.declaration.table import Table

SEASON = 38.0  # weeks or rounds: the span that the priors of drift refer to
ERA_SEASONS, ERA_MATCHES = 5, 1500  # at least; so many matches give a draw margin to within 5%
MAX_ERAS, MAX_STATIC_TEAMS, MAX_LEVELS, MAX_SCALES = 20, 2000, 50, 12
FEWEST = 20  # matches that a measurement or a scale needs
WIN_BONUS = 0.15  # anything from 0.1 to 0.3 forecasts the ATP of 2011 to 2014 about as well


@dataclass(frozen=True)
class Facts:
    """What decides which parameters a model has, and their scales. JSON can hold it."""

    draws: bool  # can a match be drawn?
    venues: bool  # does anyone play at home?
    horizon: float  # the length of a season; 0 if there is no time
    seasons: int
    results: float = np.inf  # how many
    divisions: list[str] = field(default_factory=list)  # if there are several
    eras: list[int] = field(default_factory=list)  # the first season of each era of the draw margin
    arrivals: bool = False  # does any team join after the first season?
    measurements: list[str] = field(default_factory=list)  # those that enough matches have
    roots: bool = False  # are their counts taken by square roots?
    ties: tuple[float, float] = (0.0, 0.1)  # see `Outcome.ties`
    win_bonus: float = 0.0  # see `games_lead`
    learned: dict[str, tuple[float, float]] = field(default_factory=dict)  # priors, by name
    absent: list[str] = field(default_factory=list)  # what was asked for, but these matches lack
    units: dict[str, float] = field(default_factory=dict)  # typical sizes, by name
    centres: dict[str, float] = field(default_factory=dict)  # typical values, by name
    levels: dict[str, list[str]] = field(default_factory=dict)  # of each category
    fixed_teams: list[str] = field(default_factory=list)  # whose abilities are parameters


def _counts(table: Table) -> Floats:
    return np.broadcast_to(table.parts[0].frame.get("count", 1), len(table)).astype(float)


def schedule_facts(table: Table, draws: bool = False) -> Facts:
    """The facts that any model needs, of matches in time order. ``draws`` says that some exist."""
    gaps = np.diff(table.time)
    step = 1.0 if table.parts[0].clock == "date" else np.median(gaps[gaps > 0]) if gaps.any() else 0
    divisions = []
    if table.has("competition") and table.column("competition").nunique() > 1:
        codes, labels = table.divisions
        divisions = [labels[i] for i in np.unique(codes[codes >= 0])]
    return Facts(
        draws=bool(draws or (table.column("outcome") == "draw").any()),
        venues=bool(table.at_home.any()),
        horizon=float(SEASON * step * gaps.any()),
        results=float(_counts(table).sum()),
        seasons=len(np.unique(table.season)),
        divisions=divisions if len(divisions) > 1 else [],
        win_bonus=WIN_BONUS,
    )


def facts_of(options: Options, table: Table, draws: bool = False) -> Facts:
    """The facts for a built-in model. A bare schedule, as for a simulation, gets units of 1."""
    facts, frame = schedule_facts(table, draws and options.draws is None), table.parts[0].frame
    if facts.draws and options.draws is False:
        raise InputError("The model was told that there are no draws, but the results have some.")
    played, static = not frame["outcome"].isna().any(), options.abilities == "static"
    by_era = (facts.draws or options.draws) and options.is_ordered and options.eras is not False
    fixed: Any = np.unique(np.concatenate([team for _, team, _ in table.members])) if static else []
    if len(fixed) > MAX_STATIC_TEAMS:
        raise InputError(
            f"The static model takes at most {MAX_STATIC_TEAMS:,} teams, not {len(fixed):,}; "
            'use abilities="constant".'
        )
    learned = options.learned_priors and options.outcome == "goals"
    levelled = not static and options.divisions is not False and not table.parts[0].lineups
    facts = replace(
        facts,
        draws=bool(facts.draws or options.draws),
        divisions=facts.divisions if levelled else [],
        eras=_eras(table, bool(options.eras)) if by_era else [int(table.season.min())],
        arrivals=options.newcomers and (learned or _has_arrivals(table)),
        roots=options.outcome == "goals",
        ties=TIES if learned else facts.ties,
        learned=dict(LEARNED) if learned else {},
        fixed_teams=table.teams[fixed].tolist(),
    )
    _survey_categories(options, table, facts)
    _survey_covariates(options, table, facts, played)
    _survey_observations(options, table, facts, played)
    return facts


def _eras(table: Table, wanted: bool) -> list[int]:
    """The seasons that open eras, counting back from the present."""
    seasons, sizes = np.unique(table.season, return_counts=True)
    first = np.cumsum(sizes) - sizes
    least, ends = max(ERA_MATCHES, len(table) / MAX_ERAS), np.r_[first, len(table)]
    starts = [len(first)]
    for i in range(len(first) - 1, 0, -1):
        long_enough = starts[0] - i >= ERA_SEASONS and ends[starts[0]] - ends[i] >= least
        if long_enough and ends[i] >= least / 2:
            starts.insert(0, i)
    starts = starts[:-1] or [len(first) // 2 * wanted]
    return seasons[sorted({0, *starts})].tolist()


def _has_arrivals(table: Table) -> bool:
    season = np.unique(table.season, return_inverse=True)[1]
    plays = np.zeros((len(table.teams), season.max() + 1), dtype=bool)
    for row, team, _ in table.members:
        plays[team, season[row]] = True
    return bool((plays[:, 1:] > plays[:, :-1]).any())


def _by_frequency(table: Table, *names: str) -> pd.Series:
    """How many matches have each label of these columns, commonest first."""
    found = [table.labels(name) for name in names]
    counts = pd.concat(
        pd.Series(np.bincount(codes + 1, _counts(table), len(labels) + 1)[1:], labels)
        for codes, labels in found
    )
    return counts.groupby(level=0).sum().sort_values(ascending=False, kind="stable")


def _survey_categories(options: Options, table: Table, facts: Facts) -> None:
    for role, name in ("context", options.context), ("scale", options.scale):
        if name is None:
            continue
        if options.where_present and not (table.has(name) and table.column(name).nunique() > 1):
            facts.absent.append(role)
            continue
        columns.category(table, name)
        if role == "scale":
            counts = _by_frequency(table, name)
            own = counts[counts >= FEWEST].index[:MAX_SCALES].tolist() or counts.index[:1].tolist()
            facts.levels[role] = own + ["other"] * bool(counts.drop(own).sum() >= FEWEST)


def _is_present(table: Table, name: str) -> bool:
    """Whether the teams have a covariate, with enough numbers in it to learn from."""
    home, away = columns.pair_of(name)
    if not table.has(home, away):
        return table.has(name)
    return (table.column(home) != table.column(away))[table.column(home).notna()].sum() >= FEWEST


def _survey_covariates(options: Options, table: Table, facts: Facts, played: bool) -> None:
    for spec in options.covariates:
        if not isinstance(spec, Lagged):
            stem = columns.unlogged(spec)
            if options.where_present and not _is_present(table, stem):
                facts.absent.append(spec)
                continue
            names = columns.known_before(table, spec)
            if len(names) == 1 and table.parts[0].unordered:
                raise InputError(
                    f"These matches have no first and second side, so {spec!r} cannot favour "
                    f"either. A covariate needs a column for each side, such as winner_{spec} and "
                    f"loser_{spec}; for the kind of match, use scale= or context=."
                )
            if not all(columns.is_numeric(table.column(name)) for name in names):
                facts.levels[f"covariate {spec}"] = levels = _by_frequency(
                    table, *names
                ).index.tolist()
                if len(levels) > MAX_LEVELS:
                    raise InputError(
                        f"Column {names[0]!r} must hold numbers, or up to {MAX_LEVELS} categories."
                    )
        found = columns.covariate(table, spec, facts.levels.get(f"covariate {spec}"))
        for name, x in found.items():
            if np.isnan(x).all():
                raise InputError(f"Covariate {name!r} is missing for every match.")
            facts.centres[name] = centre = _mean(x, _counts(table))
            x = np.where(np.isnan(x), centre, x)
            if played:
                facts.units[name] = _size(name, x[0] - x[1] if x.ndim == 2 else x, _counts(table))


def _survey_observations(options: Options, table: Table, facts: Facts, played: bool) -> None:
    frame, names = table.parts[0].frame, list(options.measurements)
    if played and names and not any(columns.has_measurement(frame, name) for name in names):
        pair = "'odds_home' and 'odds_away'" if "odds" in names else "'home_{0}' and 'away_{0}'"
        raise InputError(
            f"Side measurement {names[0]!r} is missing: it needs a column of that name, or the "
            f"columns {pair.format(names[0])}."
        )
    if options.outcome in ("goals", "points"):
        names += [f"{name}_total" for name in names]
    if not played:
        facts.measurements.extend(names)
        return
    values = {name: columns.measurement(frame, name, facts.roots) for name in names}
    values = {name: x for name, x in values.items() if np.isfinite(x).sum() >= FEWEST}
    facts.measurements.extend(values)
    if options.outcome == "games":
        values["outcome"] = outcomes.games_lead(frame, facts.win_bonus)
        if np.isfinite(values["outcome"]).sum() < FEWEST or facts.draws:
            if not options.where_present:
                raise InputError("This model needs the games won in matches that are never drawn.")
            facts.absent.append("games")
            del values["outcome"]
    elif options.outcome in ("difference", "points"):
        values["outcome"] = outcomes.difference(frame)
        if np.isnan(values["outcome"]).all():
            outcomes.scores(frame)
        if options.outcome == "points":
            values["total"] = outcomes.total(frame)
    for name, x in values.items():
        if name.endswith("total"):
            facts.centres[name] = _mean(x, _counts(table))
            x = x - facts.centres[name] if np.nanmax(x) > np.nanmin(x) else x / 10
        facts.units[name] = _size(name, x, _counts(table))


def _mean(x: Floats, counts: Floats) -> float:
    return float(np.nansum(x * counts) / np.sum(~np.isnan(x) * counts))


def _size(name: str, x: Floats, counts: Floats) -> float:
    if not np.nanmax(np.abs(x)) > 0:
        raise InputError(f"{name!r} is zero in every match, so nothing can be learned from it.")
    return _mean(x * x, counts) ** 0.5
