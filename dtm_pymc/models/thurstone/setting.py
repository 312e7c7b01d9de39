"""What a model takes from its training matches before any estimation, and then keeps."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.models.thurstone import columns
from dtm_pymc.models.thurstone.options import Options

ERA_SEASONS, ERA_MATCHES = 5, 1500  # at least; so many matches give a draw margin to within 5%
MAX_ERAS = 20
MAX_STATIC_TEAMS = 2000


@dataclass(frozen=True)
class Setting:
    """The facts that decide which parameters a model has, and their scales. JSON can hold it."""

    draws: bool  # can a match be drawn?
    venues: bool  # does anyone play at home?
    horizon: float  # the length of a season; 0 if there is no time
    seasons: int
    times: float  # distinct ones, in an average season
    eras: list[int]  # the first season of each era of the draw margin
    arrivals: bool  # does any team join after the first season?
    measurements: list[str]  # those that enough matches have
    units: dict[str, float]  # typical sizes: of the outcome, covariates and measurements
    fixed_teams: list[str]  # the teams whose abilities are parameters


def setting_of(options: Options, frame: pd.DataFrame, draws: bool | None = None) -> Setting:
    """The setting of matches in time order. ``draws`` stands in when the options leave it open.

    A bare schedule, as for a simulation, gets units of 1.
    """
    time, season = frame["time"].to_numpy(), frame["season"].to_numpy()
    outcome = frame["outcome"].array
    drawn, played = bool((outcome == "draw").any()), not outcome.isna().any()
    if drawn and options.draws is False:
        raise InputError("The model was told that there are no draws, but the results have some.")
    draws = bool(drawn or draws) if options.draws is None else options.draws

    first = np.flatnonzero(np.r_[True, season[1:] != season[:-1]])
    spans = time[np.r_[first[1:], len(time)] - 1] - time[first]
    by_era = draws and options.outcome != "difference" and options.eras is not False
    starts = _eras(first, len(time)) if by_era else [0]
    if options.eras and by_era and len(starts) == 1:
        starts = sorted({0, len(first) // 2})
    eras = season[first[starts]].tolist()

    fixed_teams = sorted({*frame["home"], *frame["away"]}) if options.abilities == "static" else []
    if len(fixed_teams) > MAX_STATIC_TEAMS:
        raise InputError(
            f"The static model takes at most {MAX_STATIC_TEAMS:,} teams, not "
            f'{len(fixed_teams):,}; use abilities="constant".'
        )
    measurements = _measured(options, frame) if played else list(options.measurements)
    return Setting(
        draws=draws,
        venues=not frame["neutral"].to_numpy().all(),
        horizon=float(np.median(spans) or (time[-1] - time[0]) / len(first)),
        seasons=len(first),
        times=(1 + np.count_nonzero(np.diff(time))) / len(first),
        eras=eras,
        arrivals=options.newcomers and _has_arrivals(frame),
        measurements=measurements,
        units=_units(options, frame, measurements) if played else {},
        fixed_teams=fixed_teams,
    )


def _eras(first: np.ndarray, matches: int) -> list[int]:
    """The seasons that open eras, given each one's first match, counting back from the present."""
    least, ends, starts = max(ERA_MATCHES, matches / MAX_ERAS), np.r_[first, matches], [len(first)]
    for i in range(len(first) - 1, 0, -1):
        long_enough = starts[0] - i >= ERA_SEASONS and ends[starts[0]] - ends[i] >= least
        if long_enough and ends[i] >= least / 2:
            starts.insert(0, i)
    return [0, *starts[:-1]]


def _has_arrivals(frame: pd.DataFrame) -> bool:
    teams = [{*rows["home"], *rows["away"]} for _, rows in frame.groupby("season")]
    return any(now - before for before, now in pairwise(teams))


def _measured(options: Options, frame: pd.DataFrame) -> list[str]:
    names = options.measurements
    if names and not any(columns.has_measurement(frame, name) for name in names):
        pair = "'odds_home' and 'odds_away'" if "odds" in names else "'home_{0}' and 'away_{0}'"
        raise InputError(
            f"Side measurement {names[0]!r} is missing: it needs a column of that name, or the "
            f"columns {pair.format(names[0])}."
        )
    return [name for name in names if np.isfinite(columns.measurement(frame, name)).sum() >= 20]


def _units(options: Options, frame: pd.DataFrame, measurements: list[str]) -> dict[str, float]:
    values = {str(spec): columns.covariate(frame, frame, spec) for spec in options.covariates}
    values |= {name: columns.measurement(frame, name) for name in measurements}
    if options.outcome == "difference":
        values["outcome"] = columns.margins(frame, options)
    for name, x in values.items():
        if not np.nanmax(np.abs(x)) > 0:
            raise InputError(f"{name!r} is zero in every match, so nothing can be learned from it.")
    return {name: float(np.sqrt(np.nanmean(x * x))) for name, x in values.items()}
