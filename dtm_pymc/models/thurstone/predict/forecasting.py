"""Forecasts: probes for fixtures, and the probabilities and draws that they imply."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.matches import Matches
from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.models.thurstone.declaration.goals import Goals
from dtm_pymc.models.thurstone.declaration.outcomes import Normal, Outcome, Real, reweighted
from dtm_pymc.models.thurstone.design.design import Design
from dtm_pymc.models.thurstone.design.rows import fixture_rows, observed_rows, standard_rows
from dtm_pymc.models.thurstone.predict.adjustment import Adjustment
from dtm_pymc.models.thurstone.predict.beliefs import Beliefs, cut_points, noise_covariance
from dtm_pymc.models.thurstone.predict.strength import Mixture

DRAWN = np.array([False, True, False])
AT_ONCE = 20_000  # components times fixtures
MAX_SIMULATED = 100_000_000  # draws times fixtures


class Forecaster:
    """Fixtures placed after a history.

    With ``learn``, the fixtures' own results inform the forecasts of later times.
    """

    def __init__(
        self, mixture: Mixture, fixtures: Matches, adjustment: Adjustment, learn: bool = False
    ) -> None:
        history, self.adjustment, self.ties = mixture.history, adjustment, adjustment.ties
        self.components, self.weights = mixture.components, mixture.weights
        m = history.declare(history.table.followed_by(fixtures), history.facts)
        self.matches = np.arange(m.table.past, len(m.table))
        self.asked = [o for o in m.observations if o.name in ("result", "total")]
        self.outcome, self.probes = m.result.outcome, fixture_rows(m, self.matches, self.asked)
        later = [observed_rows(m, 1)] if learn and fixtures.frame["outcome"].notna().any() else []
        standards = [standard_rows(m, self.matches)] if adjustment.stretch else []
        design = Design(m, [observed_rows(m), self.probes, *standards, *later])
        self.engine, self.rows = mixture.engine(design), design.places[1]
        self.standards = design.places[2] if standards else self.rows[:0]
        if m.mapping.jacobian is None:
            _check_past(history.design, design, self.components[0].theta)

    def _filtered(self, beliefs: Beliefs) -> tuple[Floats, Floats]:
        """The probes' means and variances; and for a stretch, the expected lead and standard."""
        found = beliefs.filtered(np.r_[self.rows, self.standards])
        probes, standards = np.split(found, [len(self.rows)], axis=1)
        probes = probes.reshape(2, len(self.matches), -1)
        return probes, np.c_[probes[0, :, :1], standards[0].reshape(len(self.matches), -1)]

    @cached_property
    def leads(self) -> Floats:
        """What `gain` takes, shaped (components, fixtures, 2)."""
        return np.array([self._filtered(Beliefs(self.engine, c))[1] for c in self.components])

    def gain(self, leads: Floats) -> Floats:
        """What the stretch adds to ``z``."""
        lead = leads[..., :1]
        return self.adjustment.stretched(lead, leads[..., 1:]) - lead

    def _normals(self, beliefs: Beliefs) -> list[Normal]:
        (found, leads), normals = self._filtered(beliefs), []
        if self.adjustment.stretch:
            found[0, :, :1] += self.gain(leads)
        for observation in self.asked:
            count, width = len(observation.predictors), observation.outcome.width
            (mean, var), found = found[..., :count], found[..., count:]
            signal = var[:, :width, None] * np.eye(width)
            if width == 2:  # the third probe is their sum
                signal[:, 0, 1] = signal[:, 1, 0] = var @ [-0.5, -0.5, 0.5]
            noise = noise_covariance(beliefs, observation, self.matches)
            noise = self.adjustment.sharpened(noise, beliefs.design.declaration.kinds[self.matches])
            cuts = cut_points(observation, beliefs.values, self.matches)
            normals.append(Normal(mean[:, :width], signal, noise, cuts))
        return normals

    @cached_property
    def normals(self) -> list[Normal]:
        """For the result and any total, with the components along the first axis."""
        each = [self._normals(Beliefs(self.engine, component)) for component in self.components]
        return [Normal(*map(np.array, zip(*kind, strict=True))) for kind in zip(*each, strict=True)]

    def _pieces(self, z: Normal) -> Iterator[Normal]:
        size = max(AT_ONCE // len(z.mean), 1)
        return (Normal(*(x[:, i : i + size] for x in z)) for i in range(0, len(self.matches), size))

    def columns(self, plug_in: bool = False) -> dict[str, Floats]:
        """The columns of a forecast."""
        columns: dict[str, Floats] = {}
        for observation, z in zip(self.asked, self.normals, strict=True):
            weights, outcome, parts = self.weights, observation.outcome, []
            if plug_in:
                z = Normal(*(np.tensordot(weights, x, 1)[None] for x in z))
                z, weights = z._replace(signal=0 * z.signal), np.ones(1)
            for piece in self._pieces(z):
                part = outcome.columns(piece, weights, self.ties)
                if not columns:
                    chances = np.tensordot(weights, outcome.results(piece), 1)
                    chances = reweighted(chances, DRAWN, self.ties)
                    part = dict(zip(PROBABILITIES, chances.T, strict=True)) | part
                parts.append(part)
            columns |= {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return columns

    def scorelines(self) -> Floats:
        """Shaped (fixtures, home goals, away goals)."""
        assert isinstance(self.outcome, Goals)
        pieces = map(self.outcome.scorelines, self._pieces(self.normals[0]))
        chances = np.concatenate([np.tensordot(self.weights, piece, 1) for piece in pieces])
        return reweighted(chances, np.eye(chances.shape[-1], dtype=bool), self.ties)

    def whole_numbers(self, which: int) -> tuple[Ints, Floats]:
        """The values of the margin (0) or the total (1), and their chances by fixture."""
        outcome = self.asked[which].outcome
        assert isinstance(outcome, Real)
        values, chances = outcome.whole_numbers(self.normals[which], self.weights)
        return values.astype(int), reweighted(chances, values == 0, self.ties * outcome.is_result)

    def intervals(self, level: float, thetas: Floats | None) -> dict[str, Floats]:
        """Equal-tailed intervals for the chances that known abilities and parameters would give.

        ``thetas`` are draws of the parameters, if a single component stands for them all.
        """
        if not (isinstance(level, float) and 0 < level < 1):
            raise InputError(f"interval is a probability, such as 0.9, not {level!r}.")
        rng, count = np.random.default_rng(0), int(np.clip(1e6 / len(self.matches), 200, 4000))
        mixture = self.normals[0] if thetas is None else self._moved(thetas)
        which = rng.choice(len(mixture.mean), count, p=self.weights if thetas is None else None)
        normals, ends = rng.standard_normal((count, 1, self.outcome.width, 1)), []
        for z in self._pieces(Normal(*(x[which] for x in mixture))):
            mean = z.mean + (_root(z.signal) @ normals)[..., 0]
            chances = self.outcome.results(z._replace(mean=mean, signal=0 * z.signal))
            chances = reweighted(chances, DRAWN, self.ties)
            ends.append(np.quantile(chances, [(1 - level) / 2, (1 + level) / 2], axis=0))
        return {
            f"{name}_{side}": np.concatenate([end[i, :, j] for end in ends])
            for j, name in enumerate(PROBABILITIES)
            for i, side in enumerate(("lower", "upper"))
        }

    def _moved(self, thetas: Floats) -> Normal:
        """The one component's result, with the effects and cut points of each of ``thetas``."""
        component, result = self.components[0]._replace(covariance=None, nudged=()), self.asked[0]
        z = self._normals(Beliefs(self.engine, component))[0]
        alone = Design(self.engine.design.declaration, [self.probes])
        rows = alone.places[0].reshape(len(self.matches), -1)[:, : self.outcome.width]
        here, moved = alone.shift(alone.values(component.theta))[rows], []
        for values in map(alone.values, thetas):
            mean = z.mean + alone.shift(values)[rows] - here
            moved.append(z._replace(mean=mean, cuts=cut_points(result, values, self.matches)))
        return Normal(*map(np.array, zip(*moved, strict=True)))

    def futures(self, draws: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """Joint draws of the result's expected ``z`` before any stretch, and their components."""
        if draws * len(self.matches) > MAX_SIMULATED:
            raise InputError(f"Draws times fixtures must be at most {MAX_SIMULATED:,}.")
        rows = self.rows.reshape(len(self.matches), -1)[:, : self.outcome.width]
        which = rng.choice(len(self.weights), draws, p=self.weights)
        expected = np.empty((draws, *rows.shape))
        for i in np.unique(which):
            beliefs = Beliefs(self.engine, self.components[i])
            drawn = beliefs.futures(rows.ravel(), int(np.sum(which == i)), rng)
            expected[which == i] = drawn.reshape(-1, *rows.shape)
        return expected, which

    def play(
        self, expected: Floats, which: Ints, fixture: Ints, rng: np.random.Generator
    ) -> Floats:
        """Scores, shaped (draws, matches, 2), with the noise and cut points of ``fixture``."""
        z, scores = self.normals[0], np.empty((*expected.shape[:2], 2))
        root, fixture = _root(z.noise), np.broadcast_to(fixture, expected.shape[:2])
        size = max(200_000 // expected.shape[1], 1)
        for part in (slice(i, i + size) for i in range(0, len(expected), size)):
            cell = np.repeat(which[part], expected.shape[1]), fixture[part].ravel()
            flat = expected[part].reshape(-1, expected.shape[2])
            found = _scores(self.outcome, flat, root[cell], z.cuts[cell], self.ties, rng)
            scores[part] = found.reshape(-1, *scores.shape[1:])
        return scores

    def simulate(self, draws: int, rng: np.random.Generator) -> Floats:
        expected, which = self.futures(draws, rng)
        if self.adjustment.stretch:
            expected += self.gain(self.leads)[which]
        return self.play(expected, which, np.arange(len(self.matches)), rng)


def _root(covariance: Floats) -> Floats:
    return np.linalg.cholesky(covariance + 1e-12 * np.eye(covariance.shape[-1]))


def _scores(
    outcome: Outcome, expected: Floats, root: Floats, cuts: Floats, ties: float,
    rng: np.random.Generator,
) -> Floats:  # fmt: skip
    """A score for each row. Playing some again is what multiplies the odds of a tie."""
    errors = outcome.errors(rng, expected.shape)
    scores = outcome.scores(expected + np.einsum("mij,mj->mi", root, errors), cuts)
    if ties:
        is_tie = scores[:, 0] == scores[:, 1]
        again = (is_tie == (ties < 0)) & (rng.exponential(size=len(scores)) < abs(ties))
        if again.any():
            scores[again] = _scores(outcome, expected[again], root[again], cuts[again], ties, rng)
    return scores


def _check_past(before: Design, now: Design, theta: Floats) -> None:
    """Refuse a declaration under which the results change their meaning when rows are added."""
    seen = []
    for design in before, now:
        problem, rows = design.problem(design.values(theta)), design.places[0]
        terms = design.terms_of(rows)
        seen.append(np.r_[*(x[rows] for x in problem[2:5]), *(x[terms] for x in problem[5:])])
    if seen[0].shape != seen[1].shape or not np.allclose(*seen):
        raise InputError(
            "The declaration changes its account of the results when fixtures are added, as "
            "x - x.mean() would. Centre and scale a column by fixed numbers instead."
        )
