"""From parameters to the engine's problem, and from its score back to parameters."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.kernels.problem import Problem, Score, assign_slots
from dtm_pymc.models.thurstone.rows import Rows
from dtm_pymc.models.thurstone.structure import CONSTANTS, ONE, ZERO, Process, Structure


class Terms(NamedTuple):
    """Readings of latent paths. The last five fields are positions in the vector of values."""

    row: Ints
    path: Ints
    sign: Floats
    elapsed: Floats  # since the path was last read
    breaks: Floats  # changes of season since then
    goes_on: Floats  # 0 where the path starts, else 1
    loading: Ints
    sigma: Ints
    gamma: Ints
    across_break: Ints
    mean: Ints


def _readings(process: Process, rows: Rows) -> tuple[Ints, Ints, Floats]:
    """Each reading's row, member and sign, ordered by member and then by time."""
    members = {
        "team": (rows.home, rows.away),
        "host": (rows.host,),
        "league": (np.minimum(rows.host, 0),),
        "match": (rows.match,),
    }[process.scope]
    member = np.column_stack(members)
    loaded = np.isin(rows.channel, list(process.loadings), kind="table")
    row, side = np.nonzero((member >= 0) & loaded[:, None])
    member = member[row, side]
    order = np.argsort(member.astype(np.min_scalar_type(member.max(initial=0))), kind="stable")
    return row[order], member[order], 1.0 - 2.0 * side[order]


def _terms(process: Process, rows: Rows) -> Terms:
    row, member, sign = _readings(process, rows)
    time, season = rows.time[row], rows.season[row]
    starts = np.diff(member, prepend=-1) != 0
    sigma, mean = np.full(len(row), process.sigma), np.full(len(row), ZERO)
    if process.entry:
        seasons = np.unique(rows.season[~np.isnan(rows.value)])
        earlier, so_far = (np.searchsorted(seasons, season, side) for side in ("left", "right"))
        starts |= earlier > np.roll(so_far, 1)  # it sat out a season
        arrives = starts & (earlier > 0)
        mean[arrives], sigma[arrives] = process.entry
        # A newcomer's path starts at its first match, whatever is asked about earlier times.
        spell = np.cumsum(starts) - 1
        first = np.where(rows.away[row] >= 0, time, np.inf)
        first = np.minimum.reduceat(first, np.flatnonzero(starts))
        time = np.maximum(time, np.where(arrives[starts] & (first < np.inf), first, -np.inf)[spell])
    loadings = [process.loadings.get(c, ZERO) for c in range(rows.channel.max() + 1)]
    return Terms(
        row=row,
        path=np.cumsum(starts) - 1,
        sign=sign * process.gain,
        elapsed=np.where(starts, 0.0, time - np.roll(time, 1)),
        breaks=np.where(starts, 0.0, np.maximum(season - np.roll(season, 1), 0)),
        goes_on=1.0 - starts,
        loading=np.array(loadings)[rows.channel[row]],
        sigma=sigma,
        gamma=np.full(len(row), process.gamma),
        across_break=np.full(len(row), process.across_break),
        mean=mean,
    )


def _all_terms(structure: Structure, rows: Rows) -> Terms:
    """The terms of every process, in the order of their rows."""
    parts, paths = [], 0
    for process in structure.processes:
        terms = _terms(process, rows)
        parts.append(terms._replace(path=terms.path + paths))
        paths += int(terms.path.max(initial=-1)) + 1
    if not parts:
        whole, real = np.zeros(0, dtype=np.int64), np.zeros(0)
        return Terms(whole, whole, real, real, real, real, whole, whole, whole, whole, whole)
    order = np.argsort(np.concatenate([part.row for part in parts]), kind="stable")
    return Terms(*(np.concatenate(field)[order] for field in zip(*parts, strict=True)))


class Design:
    """Some rows under a structure: index arrays that turn parameter values into a `Problem`."""

    def __init__(self, structure: Structure, teams: pd.Index, rows: Rows) -> None:
        self.structure, self.teams, self.rows = structure, teams, rows
        self.terms = terms = _all_terms(structure, rows)
        self.start = np.r_[0, np.cumsum(np.bincount(terms.row, minlength=len(rows.time)))]
        last = np.zeros(terms.path.max(initial=-1) + 1, dtype=np.int64)
        np.maximum.at(last, terms.path, self.start[terms.row + 1])
        self.slot = assign_slots(terms.path, last)
        self.size = int(self.slot.max(initial=-1)) + 1
        home, self.noise, self.own = (
            np.array(field)[rows.channel] for field in zip(*structure.channels, strict=True)
        )
        self.effect, self.exposure = self._linear_part(home)
        self._cut_matrix = structure.cut_matrix.reshape(-1, len(structure.space.names))
        self._has_breaks = any(process.across_break != ONE for process in structure.processes)

        # A bound is a base plus a cut point. The base is 0, a value, or infinite.
        cuts = structure.cut_matrix.shape[1]
        self.observed = ~np.isnan(rows.value)
        self.ordinal = self.observed & (rows.channel == 0) & (not structure.real_valued)
        self.category = structure.classify(rows.value)
        self.bounds = []
        for cut, end in (self.category - 1, -np.inf), (self.category, np.inf):
            cuts_here = self.ordinal & (cut >= 0) & (cut < cuts)
            base = np.where(
                self.observed & ~self.ordinal, rows.value, np.where(cuts_here, 0.0, end)
            )
            self.bounds.append(
                (base, cuts_here * (structure.era(rows.season) * cuts + cut), cuts_here * 1.0)
            )

    def _linear_part(self, home: Ints) -> tuple[Ints, Floats]:
        """The positions of the fixed effects in each row, and what multiplies them."""
        structure, rows = self.structure, self.rows
        pairs: list[tuple[Any, Any]] = [(home, rows.host >= 0)]
        pairs += zip(structure.coefficients, rows.covariates.T * (rows.channel == 0), strict=True)
        if structure.fixed_abilities:
            ability = np.array(
                [*(structure.fixed_abilities.get(t, ZERO) for t in self.teams), ZERO]
            )
            pairs += [(ability[rows.home], 1.0), (ability[rows.away], -1.0)]
        effect, exposure = (
            np.array([np.broadcast_to(x, len(home)) for x in side])
            for side in zip(*pairs, strict=True)
        )
        return effect, exposure.astype(float)

    def values(self, theta: Any, xp: Any = np) -> Any:
        """The parameters and the constants. ``xp`` is NumPy, or ``pytensor.tensor``."""
        return xp.concatenate([theta, CONSTANTS])

    def shift(self, theta: Any, xp: Any = np) -> Any:
        """What the fixed effects add to each row."""
        return (self.values(theta, xp)[self.effect] * self.exposure).sum(axis=0)

    def problem(self, theta: Any, xp: Any = np) -> Problem:
        """The model's equations, for arrays and for symbolic tensors alike."""
        values, terms = self.values(theta, xp), self.terms
        cuts, shift = self._cut_matrix @ theta, self.shift(theta, xp)
        lower, upper = (base + cuts[cut] * used - shift for base, cut, used in self.bounds)
        a = terms.goes_on * values[terms.gamma] ** terms.elapsed
        if self._has_breaks:
            a = a * values[terms.across_break] ** terms.breaks
        return Problem(
            start=self.start,
            slot=self.slot,
            lower=lower,
            upper=upper,
            noise=self.own * values[self.noise] ** 2,
            weight=terms.sign * values[terms.loading],
            a=a,
            b=values[terms.mean],
            q=values[terms.sigma] ** 2 * (1 - a * a),
        )

    def gradient(self, theta: Floats, problem: Problem, score: Score) -> Floats:
        """The chain rule through `problem`."""
        values, terms = self.values(theta), self.terms
        sigma, a = values[terms.sigma], problem.a
        by_log_a = a * (score.a - 2 * a * sigma**2 * score.q)

        def total(position: Ints, weights: Floats) -> Floats:
            bins = np.bincount(position.ravel() + len(CONSTANTS), weights.ravel(), len(values))
            return bins[len(CONSTANTS) :]

        by_log = total(terms.gamma, by_log_a * terms.elapsed)
        if self._has_breaks:
            by_log += total(terms.across_break, by_log_a * terms.breaks)
        by_cut = sum(
            np.bincount(cut, by_bound * used, len(self._cut_matrix))
            for (_, cut, used), by_bound in zip(self.bounds, score[:2], strict=True)
        )
        return (
            by_cut @ self._cut_matrix
            - total(self.effect, self.exposure * (score.lower + score.upper))
            + total(self.noise, score.noise * self.own) * 2 * theta
            + total(terms.loading, score.weight * terms.sign)
            + total(terms.mean, score.b)
            + total(terms.sigma, score.q * (1 - a * a)) * 2 * theta
            + by_log / np.where(theta == 0, 1, theta)
        )

    @cached_property
    def previous(self) -> Ints:
        """The term before each on its path, or -1."""
        order = np.argsort(self.terms.path, kind="stable")
        previous = np.empty_like(order)
        previous[order] = np.roll(order, 1)
        return np.where(self.terms.goes_on > 0, previous, -1)
