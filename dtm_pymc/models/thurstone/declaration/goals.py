"""Goals as an outcome: each side's count is an ordered probit, and the two are correlated."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.models.thurstone.declaration.outcomes import (
    Normal,
    Outcome,
    masses,
    reweighted,
    scores,
)

MOST_GOALS = 12  # the last class, which pools all higher scores
W = 0.5**0.5  # a lead in z is shared between the two sides' goals, and so keeps its scale


@dataclass(frozen=True)
class Goals(Outcome):
    """Two rows a match, for the home and the away goals, with the same cut points."""

    width: ClassVar[int] = 2
    ties: tuple[float, float] = (0.0, 0.1)

    def read(self, frame: pd.DataFrame) -> tuple[Floats, Mask]:
        goals = scores(frame).T
        if (goals % 1).any() or (len(goals) > 1 and goals.mean() > MOST_GOALS / 2):
            raise InputError(
                'These scores are not counts of goals. Use model("points") or outcome="margin".'
            )
        return np.minimum(goals, MOST_GOALS), np.zeros(goals.shape, dtype=bool)

    def _series(self, z: Normal) -> tuple[Floats, Floats]:
        """Mehler's expansion of the bivariate normal: a scoreline's chance is ``sum_n h_n a_n``.

        Both are shaped (..., matches, terms, goals). Term 0 has each side's own chances, and term n
        the integrals of the nth Hermite function, times ``rho^n / n``.
        """
        sd = z.sd
        rho = (z.signal + z.noise)[..., 0, 1] / sd.prod(axis=-1)
        x = (z.cuts[..., None, :] - z.mean[..., None]) / sd[..., None]
        largest = np.clip(np.abs(rho).max(), 1e-3, 0.95)
        count = int(np.log(1e-8) / np.log(largest)) + 1
        terms = np.zeros((count, *x.shape[:-1], x.shape[-1] + 1))
        terms[0], before, now = masses(x), 0.0, np.exp(-x * x / 2) / np.sqrt(2 * np.pi)
        for n in range(1, count):
            terms[n, ..., :-1] = now
            terms[n, ..., 1:] -= now
            terms[n, ..., 0, :] *= (rho**n / n)[..., None]
            before, now = now, (x * now - np.sqrt(n - 1) * before) / np.sqrt(n)
        home, away = np.moveaxis(terms, (-2, 0), (0, -2))
        return home, away

    def scorelines(self, z: Normal) -> Floats:
        """The chance of each score, shaped (..., matches, home goals, away goals)."""
        home, away = self._series(z)
        return np.maximum(home.swapaxes(-1, -2) @ away, 1e-15)

    def results(self, z: Normal) -> Floats:
        return results_of(self.scorelines(z))

    def columns(self, z: Normal, weights: Floats, ties: float) -> dict[str, Floats]:
        chances = np.tensordot(weights, self.scorelines(z), 1)
        goals = np.arange(chances.shape[-1])
        chances = reweighted(chances, goals[:, None] == goals, ties)
        return {"home_goals": chances.sum(2) @ goals, "away_goals": chances.sum(1) @ goals}

    def scores(self, z: Floats, cuts: Floats) -> Floats:
        return sum((z > cut[..., None] for cut in np.moveaxis(cuts, -1, 0)), np.zeros(z.shape))

    def margins(self, z: Floats, cuts: Floats) -> Floats:
        return self.scores(z, cuts) @ [1.0, -1.0]


def results_of(scorelines: Floats) -> Floats:
    """Home win, draw and away win along the last axis, from tables of scores along the last two."""
    lead = np.sign(np.subtract(*np.indices(scorelines.shape[-2:])))
    return np.tensordot(scorelines, 1.0 * (lead[..., None] == [1, 0, -1]), 2)
