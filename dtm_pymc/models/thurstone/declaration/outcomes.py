"""Outcomes: how a match's latent ``z`` shows in its result, and what a normal ``z`` forecasts."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.models.thurstone.declaration.columns import numbers, pair


class Normal(NamedTuple):
    """Some matches' ``z``, whose last axis has one entry, or one for each side's goals."""

    mean: Floats  # (..., matches, width)
    signal: Floats  # (..., matches, width, width): the covariance of the expected z
    noise: Floats  # like signal
    cuts: Floats  # (..., matches, cuts)

    @property
    def sd(self) -> Floats:
        return np.sqrt(np.diagonal(self.signal + self.noise, axis1=-2, axis2=-1))


def signs(frame: pd.DataFrame) -> Floats:
    """1 for a home win, 0 for a draw and -1 for an away win."""
    outcome = frame["outcome"].array
    return np.asarray(outcome == "home", float) - np.asarray(outcome == "away", float)


def scores(frame: pd.DataFrame) -> Floats:
    """The scores, shaped (2, matches), which all must have."""
    found = pair(frame, "score")
    if (unknown := np.isnan(found).any(axis=0)).any():
        first = frame.iloc[int(np.argmax(unknown))]
        raise InputError(
            f"This model needs scores, but {first['home']} v {first['away']} has only a result; "
            'use outcome="result".'
        )
    return found


def masses(x: Floats, cdf: Callable[[Floats], Floats] = ndtr) -> Floats:
    """The probabilities of the intervals between the standardised cuts ``x``."""
    end = np.full((*x.shape[:-1], 1), np.inf)
    x = np.concatenate([-end, x, end], axis=-1)
    # Each is a difference of the two smaller tails, so that long odds keep their digits.
    return np.where(x[..., 1:] < -x[..., :-1], np.diff(cdf(x)), 0.0 - np.diff(cdf(-x)))


def reweighted(chances: Floats, level: Mask, log_factor: float) -> Floats:
    """``chances`` with the odds of the ``level`` cells on their last axes multiplied."""
    if not log_factor:
        return chances
    chances = chances * np.exp(log_factor * level)
    return chances / chances.sum(axis=tuple(range(-level.ndim, 0)), keepdims=True)


class Outcome(ABC):
    """One kind of observation. Each of its ``width`` rows is seen exactly, or as a class.

    A class is the number of cut points that ``z`` exceeds.
    """

    width: ClassVar[int] = 1
    link: str = "probit"
    ties: tuple[float, float] | None = None  # the prior of a log factor on the odds of a tie

    @abstractmethod
    def read(self, frame: pd.DataFrame) -> tuple[Floats, Mask]:
        """The values or classes, shaped (matches, width) or NaN if unseen; and which are exact."""

    @abstractmethod
    def results(self, z: Normal) -> Floats:
        """The chances of a home win, a draw and an away win, along the last axis."""

    @abstractmethod
    def margins(self, z: Floats, cuts: Floats) -> Floats:
        """Home less away score, for draws of ``z``."""

    def columns(self, z: Normal, weights: Floats, ties: float) -> dict[str, Floats]:
        """Further columns of a forecast, for a mixture along the first axis."""
        return {}

    def scores(self, z: Floats, cuts: Floats) -> Floats:
        """The two scores along a new last axis: the least that give the margin."""
        margin = self.margins(z, cuts)
        return np.maximum(np.stack([margin, -margin], axis=-1), 0)

    def write(self, z: Floats, cuts: Floats) -> dict[str, Floats]:
        """The columns from which `read` would give back these draws."""
        home, away = self.scores(z, cuts).T
        return {"home_score": home, "away_score": away}

    def seen(self, z: Floats, cuts: Floats) -> np.ndarray:
        """What `read` would give for these draws."""
        return (z[..., None] > cuts[..., None, :]).sum(axis=-1, dtype=np.int8)

    def errors(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        return rng.logistic(size=shape) if self.link == "logit" else rng.standard_normal(shape)


@dataclass(frozen=True)
class Ordered(Outcome):
    """Classes of wins, symmetric about a draw. Later classes begin at the ``steps`` margins."""

    draws: bool
    steps: tuple[int, ...] = ()
    link: str = "probit"
    winning_score: int | None = None  # where it is always the same, as in sets

    @property
    def classes(self) -> Floats:
        """The smallest margin of each class, from the heaviest home defeat upwards."""
        wins = np.array([1, *self.steps], dtype=float)
        return np.concatenate([-wins[::-1], [0.0] if self.draws else [], wins])

    def read(self, frame: pd.DataFrame) -> tuple[Floats, Mask]:
        margin = np.subtract(*scores(frame)) if self.steps else signs(frame)
        if not (self.draws or margin.all()):
            raise InputError(
                "These results have a draw, but the model has no draw margin; set draws=True, or "
                "in a model of your own, pass draw= to observe."
            )
        wins, size = len(self.steps) + 1, np.searchsorted(self.steps, np.abs(margin), "right")
        upwards = np.where(margin > 0, wins + self.draws + size, wins)
        found = np.where(margin < 0, wins - 1 - size, upwards)[:, None]
        return found.astype(float), np.zeros(found.shape, dtype=bool)

    def _chances(self, z: Normal) -> Floats:
        if self.link == "probit":
            return masses((z.cuts - z.mean) / z.sd)
        nodes, weights = np.polynomial.hermite_e.hermegauss(32)
        scale, blur = np.sqrt(z.noise[..., 0]), np.sqrt(z.signal / z.noise) * nodes
        return masses(
            (z.cuts - z.mean) / scale,
            lambda x: expit(x[..., None] + blur) @ weights / weights.sum(),
        )

    def results(self, z: Normal) -> Floats:
        return self._chances(z) @ (np.sign(self.classes)[:, None] == [1, 0, -1])

    def columns(self, z: Normal, weights: Floats, ties: float) -> dict[str, Floats]:
        if not self.steps:
            return {}
        chances = np.tensordot(weights, self._chances(z), 1).T
        return {
            f"p_{'home' if margin > 0 else 'away'}_by_{abs(margin):g}": p
            for margin, p in zip(self.classes[::-1], chances[::-1], strict=True)
            if margin
        }

    def margins(self, z: Floats, cuts: Floats) -> Floats:
        return self.classes[(z > cuts).sum(axis=-1)]

    def write(self, z: Floats, cuts: Floats) -> dict[str, Floats]:
        found, margin = super().write(z, cuts), np.abs(self.margins(z, cuts))
        added = (self.winning_score - margin) * (margin != 0) if self.winning_score else 0
        return {name: score + added for name, score in found.items()}


@dataclass(frozen=True)
class Real(Outcome):
    """``z`` itself is seen. As the result, it is a difference in scores.

    Where that is missing, its sign is seen instead: the one cut point is 0.
    """

    name: str
    value: Callable[[pd.DataFrame], Floats]
    is_result: bool = False
    draws: bool = False  # if so, a draw is a difference that rounds to zero

    @property
    def ties(self) -> tuple[float, float] | None:  # type: ignore[override]
        return (0.0, 2.0) if self.draws else None

    def read(self, frame: pd.DataFrame) -> tuple[Floats, Mask]:
        values = self.value(frame)
        exact = ~np.isnan(values)
        if self.is_result and not exact.all():
            sign = signs(frame)
            values, exact = np.where(exact, values, sign > 0), exact | (sign == 0)
        return values[:, None], exact[:, None]

    def results(self, z: Normal) -> Floats:
        edge = 0.5 * self.draws
        return masses((np.array([-edge, edge]) - z.mean) / z.sd)[..., ::-1]

    def columns(self, z: Normal, weights: Floats, ties: float) -> dict[str, Floats]:
        mean = weights @ z.mean[..., 0]
        var = weights @ (z.sd[..., 0] ** 2 + (z.mean[..., 0] - mean) ** 2)
        prefix = "" if self.is_result else f"{self.name}_"
        return {f"{prefix}mean": mean, f"{prefix}sd": np.sqrt(var)}

    def seen(self, z: Floats, cuts: Floats) -> np.ndarray:
        return z

    def whole_numbers(self, z: Normal, weights: Floats) -> tuple[Floats, Floats]:
        """Whole numbers that cover ``z``, and the chance that it rounds to each, by match."""
        low, high = np.floor((z.mean - 6 * z.sd).min()), np.ceil((z.mean + 6 * z.sd).max())
        if high - low > 20_000:
            raise InputError("These scores are too large to be tabulated by whole number.")
        values = np.arange(low if self.is_result else max(low, 0), high + 1)
        cuts = values[:-1] + 0.5
        if self.is_result and not self.draws:
            cuts = np.where(np.abs(cuts) < 1, 0.0, cuts)
        each = zip(weights, z.mean, z.sd, strict=True)
        return values, np.sum([w * masses((cuts - mean) / sd) for w, mean, sd in each], axis=0)

    def margins(self, z: Floats, cuts: Floats) -> Floats:
        return np.sign(z[..., 0]) * np.maximum(np.rint(np.abs(z[..., 0])), 1 - self.draws)

    def write(self, z: Floats, cuts: Floats) -> dict[str, Floats]:
        z = z[..., 0]
        if not self.is_result:
            return {self.name: z}
        return {"home_score": np.maximum(z, 0), "away_score": np.maximum(-z, 0)}


def difference(frame: pd.DataFrame) -> Floats:
    return np.subtract(*pair(frame, "score"))


def total(frame: pd.DataFrame) -> Floats:
    return np.add(*pair(frame, "score"))


class Share(Real):
    """The lead in games, as a share of all games: from -1 to 1. Forecasts say only who wins."""

    def columns(self, z: Normal, weights: Floats, ties: float) -> dict[str, Floats]:
        return {}

    def margins(self, z: Floats, cuts: Floats) -> Floats:
        return np.sign(z[..., 0])

    def write(self, z: Floats, cuts: Floats) -> dict[str, Floats]:
        return Outcome.write(self, z, cuts) | {"games_lead": z[..., 0]}


def games_lead(frame: pd.DataFrame, bonus: float) -> Floats:
    """The value of a `Share`: unknown in an unfinished match, and always for the winner.

    The win itself counts as a further lead of ``bonus`` times the games played.
    """
    if "games_lead" in frame:
        return numbers(frame["games_lead"])
    home, away = pair(frame, "games")
    sign, games = signs(frame), np.where(frame.get("retired", False), np.nan, home + away)
    share = np.maximum(sign * (home - away), 0.5) / np.where(games > 0, games, np.nan)
    return sign * (share + bonus) / (1 + bonus)
