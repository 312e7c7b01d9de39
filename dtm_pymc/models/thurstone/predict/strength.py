"""How strong teams are: ability paths, and the joint distribution behind a ranking."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.models.thurstone.declaration.parts import View
from dtm_pymc.models.thurstone.design.history import History
from dtm_pymc.models.thurstone.engines import Engine
from dtm_pymc.models.thurstone.engines.base import normal_draws
from dtm_pymc.models.thurstone.engines.joint import CHUNK
from dtm_pymc.models.thurstone.predict.beliefs import Beliefs, Component
from dtm_pymc.models.thurstone.predict.quasi import nested_variances
from dtm_pymc.progress import track


class Mixture(NamedTuple):
    """All that a result knows: its matches, how they are solved, and its components."""

    history: History
    engine: type[Engine]
    components: Sequence[Component]

    @property
    def weights(self) -> Floats:
        weights = np.array([component.weight for component in self.components])
        return weights / weights.sum()

    def moments(
        self, view: str | View, team: Ints, time: Floats, context: str | None = None,
        *, filtered: bool = False,
    ) -> tuple[Floats, Floats]:  # fmt: skip
        """The mean and sd of a view of each team at its time."""
        history, (mean, square) = self.history, np.zeros((2, len(team)))
        width = 4 if self.engine.separates else max(history.design.size, 4)
        size = max(history.design.length, CHUNK // width)
        for part in track(np.array_split(np.arange(len(team)), 1 + len(team) // size), "Smoothing"):
            design = history.probed(history.team_rows(view, team[part], time[part], context))
            engine, rows = self.engine(design), design.places[1]
            for component, weight in zip(self.components, self.weights, strict=True):
                beliefs = Beliefs(engine, component)
                m, v = beliefs.filtered(rows, afresh=True) if filtered else beliefs.smoothed(rows)
                mean[part] += weight * m
                square[part] += weight * (v + m**2)
        return mean, np.sqrt(np.maximum(square - mean**2, 0))

    def strengths(
        self, teams: Ints, times: Floats, context: str | None, views: Sequence[str] = ()
    ) -> tuple[Strengths, dict[str, Floats]]:
        """Each team's mean ability over ``times``; and just the means of further views."""
        history, count = self.history, len(teams) * len(times)
        cells = np.repeat(teams, len(times)), np.tile(times, len(teams))
        design = history.probed(
            *(history.team_rows(v, *cells, context) for v in ("ability", *views))
        )
        entries = (
            np.full(count, 1 / len(times)),
            np.arange(count),
            np.arange(0, count + 1, len(times)),
        )
        engine, sums, means, spreads = self.engine(design), csr_array(entries), [], []
        for component in self.components:
            beliefs = Beliefs(engine, component)
            means.append([sums @ beliefs.means(rows) for rows in design.places[1:]])
            spreads.append(beliefs.spread(design.places[1], sums))
        ability, *others = np.swapaxes(means, 0, 1)
        further = {view: self.weights @ x for view, x in zip(views, others, strict=True)}
        divisions = np.zeros_like(teams)
        if history.facts.divisions:
            seats = design.batches[1].match[len(times) - 1 :: len(times)]
            away = history.table.sides[0, seats] != teams
            divisions = history.table.divisions[0][away.astype(int), seats]
        return Strengths(self.weights, ability, np.array(spreads), divisions), further


class Strengths(NamedTuple):
    """A mixture of normal distributions for some teams' abilities."""

    weights: Floats
    means: Floats  # (components, teams)
    spreads: Floats  # covariances; or, if the teams are independent, variances shaped like means
    divisions: Ints  # whose teams share the error of a level

    @property
    def mean(self) -> Floats:
        return self.weights @ self.means

    @property
    def covariances(self) -> Floats:
        independent = self.spreads.ndim == 2
        return self.spreads[..., None] * np.eye(len(self.mean)) if independent else self.spreads

    @property
    def covariance(self) -> Floats:
        gaps = self.means - self.mean
        return np.tensordot(self.weights, self.covariances, 1) + gaps.T * self.weights @ gaps

    def qse(self) -> Floats:
        if self.spreads.ndim == 2:
            return np.sqrt(self.weights @ (self.spreads + (self.means - self.mean) ** 2))
        return np.sqrt(nested_variances(self.covariance, self.divisions))

    def stronger(self) -> Floats:
        """The probability that the row's team is stronger than the column's."""
        total = np.zeros((len(self.mean),) * 2)
        for weight, mean, covariance in zip(
            self.weights, self.means, self.covariances, strict=True
        ):
            variance = np.diag(covariance)[:, None] + np.diag(covariance) - 2 * covariance
            total += weight * ndtr((mean[:, None] - mean) / np.sqrt(np.maximum(variance, 1e-300)))
        return np.where(np.eye(len(total)), np.nan, total)

    def rank_probabilities(self, draws: int, rng: np.random.Generator) -> Floats:
        """Shaped (teams, ranks). Exact ties fall at random."""
        n, counts = len(self.mean), np.zeros((len(self.mean),) * 2)
        shares = rng.multinomial(draws, self.weights)
        for count, mean, covariance in zip(shares, self.means, self.covariances, strict=True):
            sample = normal_draws(mean, covariance + 1e-18 * np.eye(n), count, rng)
            np.add.at(counts, (np.argsort(-sample), np.arange(n)), 1)
        return counts / draws
