"""How strong teams are: ability paths, and the joint distribution behind a ranking."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.models.thurstone.beliefs import CHUNK, Beliefs, Component
from dtm_pymc.models.thurstone.engines import Joint
from dtm_pymc.models.thurstone.history import History
from dtm_pymc.models.thurstone.quasi import quasi_variances
from dtm_pymc.models.thurstone.rows import Rows


def moments(
    history: History, engine: Joint, components: Sequence[Component], rows: Rows, filtered: bool
) -> tuple[Floats, Floats]:
    """The mean and sd of each probe, over the mixture of components."""
    mean, square = np.zeros((2, len(rows.time)))
    size = max(len(history.rows.time), CHUNK // max(history.design.size * engine.simulates, 4))
    for part in np.array_split(np.arange(len(mean)), 1 + len(mean) // size):
        design, (places,) = history.probed(rows.take(part))
        for component in components:
            beliefs = Beliefs(design, engine, component)
            m, v = beliefs.filtered(afresh=True) if filtered else beliefs.smoothed()
            mean[part] += m[places] / len(components)
            square[part] += (v[places] + m[places] ** 2) / len(components)
    return mean, np.sqrt(np.maximum(square - mean**2, 0))


class Strengths(NamedTuple):
    """A mixture of normal distributions for some teams' abilities."""

    means: Floats  # (components, teams)
    spreads: Floats  # covariances; or, if the teams are independent, variances shaped like means

    @classmethod
    def of(
        cls,
        history: History,
        engine: Joint,
        components: Sequence[Component],
        teams: Ints,
        times: Floats,
    ) -> "Strengths":
        """Each team's mean ability over ``times``."""
        rows = history.team_rows(np.repeat(teams, len(times)), np.tile(times, len(teams)))
        design, (places,) = history.probed(rows)
        sums = csr_array(
            (np.full(len(places), 1 / len(times)), places, len(times) * np.arange(len(teams) + 1)),
            (len(teams), len(design.rows.time)),
        )
        # Independent teams do not answer to each other's probes, so one question does for all.
        together = engine.name == "factorised"
        asked = csr_array(np.ones((1, len(teams)))) @ sums if together else sums
        means, spreads = [], []
        for component in components:
            beliefs = Beliefs(design, engine, component)
            means.append(sums @ beliefs.smoothed()[0])
            covariance = beliefs.covariance(sums, asked)
            spreads.append(covariance[:, 0] if together else covariance)
        return cls(np.array(means), np.array(spreads))

    @property
    def covariances(self) -> Floats:
        independent = self.spreads.ndim == 2
        return (
            self.spreads[..., None] * np.eye(self.means.shape[1]) if independent else self.spreads
        )

    @property
    def covariance(self) -> Floats:
        return self.covariances.mean(axis=0) + np.cov(self.means.T, bias=True)

    def qse(self) -> Floats:
        if self.spreads.ndim == 2:
            return np.sqrt(self.spreads.mean(axis=0) + self.means.var(axis=0))
        return np.sqrt(quasi_variances(self.covariance))

    def stronger(self) -> Floats:
        """The probability that the row's team is stronger than the column's."""
        total = np.zeros((self.means.shape[1],) * 2)
        for mean, covariance in zip(self.means, self.covariances, strict=True):
            variance = np.diag(covariance)[:, None] + np.diag(covariance) - 2 * covariance
            total += ndtr((mean[:, None] - mean) / np.sqrt(np.maximum(variance, 1e-300)))
        return np.where(np.eye(len(total)), np.nan, total / len(self.means))

    def rank_probabilities(self, draws: int, rng: np.random.Generator) -> Floats:
        """Shaped (teams, ranks). Exact ties fall at random."""
        n, each = self.means.shape[1], -(-draws // len(self.means))
        counts = np.zeros((n, n))
        for mean, covariance in zip(self.means, self.covariances, strict=True):
            sample = normal_draws(mean, covariance + 1e-18 * np.eye(n), each, rng)
            np.add.at(counts, (np.argsort(-sample), np.arange(n)), 1)
        return counts / (each * len(self.means))


def normal_draws(mean: Floats, covariance: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Multivariate normal draws that allow for a singular covariance."""
    return rng.multivariate_normal(mean, covariance, count, method="eigh", check_valid="ignore")
