"""Forecasts: probes for fixtures, and the probabilities of the classes that they imply."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import eye_array

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.matches import Matches
from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.models.thurstone.beliefs import Beliefs, Component
from dtm_pymc.models.thurstone.design import Design
from dtm_pymc.models.thurstone.engines import Joint
from dtm_pymc.models.thurstone.history import History
from dtm_pymc.models.thurstone.rows import fixture_rows, observed_rows
from dtm_pymc.models.thurstone.strength import normal_draws

MAX_SIMULATED = 5000  # fixtures drawn jointly


class Outlook(NamedTuple):
    """Fixtures placed after a history."""

    design: Design
    engine: Joint
    places: Ints

    @classmethod
    def of(cls, history: History, engine: Joint, fixtures: Matches, learn: bool) -> "Outlook":
        """With ``learn``, the fixtures' own results inform the forecasts of later times."""
        structure, past = history.structure, history.frame
        teams = history.teams.append(pd.Index(fixtures.teams).difference(history.teams))
        past = pd.concat([past, fixtures.played.frame]) if learn else past
        parts = [fixture_rows(structure, teams, fixtures.frame, past)]
        if learn:
            parts.append(observed_rows(structure, teams, fixtures.played.frame, past))
        # A postponed match is still played with today's abilities.
        now, season = history.now, history.rows.season[-1]
        parts = [
            rows._replace(time=np.maximum(rows.time, now), season=np.maximum(rows.season, season))
            for rows in parts
        ]
        design, places = history.probed(*parts, teams=teams)
        return cls(design, engine, places[0])

    def moments(self, component: Component) -> tuple[Floats, Floats]:
        """The mean and variance of each fixture's expected ``z``."""
        mean, var = Beliefs(self.design, self.engine, component).filtered()
        return mean[self.places], var[self.places] + (self.unrated(component.theta) ** 2).sum(1)

    def unrated(self, theta: Floats) -> Floats:
        """What teams without a fixed ability add, as loadings shaped (fixtures, such teams).

        Each is taken to be drawn from the spread of the others' abilities.
        """
        structure, rows = self.design.structure, self.design.rows
        if not structure.fixed_abilities:
            return np.zeros((len(self.places), 0))
        teams = np.flatnonzero(~self.design.teams.isin(structure.setting.fixed_teams))
        home, away = (side[self.places, None] == teams for side in (rows.home, rows.away))
        return (1.0 * home - away) * theta[structure.space.ability].std()

    def noise(self, theta: Floats) -> Floats:
        structure = self.design.structure
        if structure.real_valued:
            return theta[..., structure.channels[0].noise, None, None] ** 2
        return np.ones((1, 1))

    def cuts(self, theta: Floats) -> Floats:
        return self.design.structure.cut_points(theta, self.design.rows.season[self.places])

    def classes(self, theta: Floats, mean: Floats, var: Floats) -> Floats:
        """The probability of each class, shaped (..., fixtures, classes)."""
        x = self.cuts(theta) - mean[..., None]
        x = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(1, 1)], constant_values=(-np.inf, np.inf))
        below, above = (self.engine.cdf(s * x, self.noise(theta), var[..., None]) for s in (1, -1))
        # Each is a difference of the two smaller tails, so that long odds keep their digits.
        return np.where(x[..., 1:] + x[..., :-1] < 0, np.diff(below), 0.0 - np.diff(above))

    def results(self, classes: Floats) -> Floats:
        """Home win, draw and away win, along the last axis."""
        return classes @ (np.sign(self.design.structure.classes)[:, None] == [1, 0, -1])


def forecast(outlook: Outlook, components: Sequence[Component], plug_in: bool) -> dict[str, Floats]:
    """The columns of a forecast, averaged over the components."""
    structure = outlook.design.structure
    theta = np.array([component.theta for component in components])
    mean, var = np.array([outlook.moments(component) for component in components]).swapaxes(0, 1)
    if plug_in:
        theta, mean, var = theta.mean(axis=0)[None], mean.mean(axis=0)[None], 0 * var[:1]
    classes = outlook.classes(theta, mean, var).mean(axis=0)
    columns = dict(zip(PROBABILITIES, outlook.results(classes).T, strict=True))
    if structure.options.margins:
        for margin, p in zip(structure.classes[::-1], classes.T[::-1], strict=True):
            if margin:
                columns[f"p_{'home' if margin > 0 else 'away'}_by_{abs(margin):g}"] = p
    if structure.real_valued:
        spread = (var + outlook.noise(theta)[..., 0]).mean(axis=0) + mean.var(axis=0)
        columns |= {"mean": mean.mean(axis=0), "sd": np.sqrt(spread)}
    return columns


def intervals(
    outlook: Outlook, components: Sequence[Component], thetas: Floats, level: float
) -> dict[str, Floats]:
    """Equal-tailed intervals for the probabilities that known abilities and parameters would give.

    ``thetas`` are draws of the parameters, shaped (components, draws, parameters).
    """
    if not (isinstance(level, float) and 0 < level < 1):
        raise InputError(f"interval is a probability, such as 0.9, not {level!r}.")
    rng, design, parts = np.random.default_rng(0), outlook.design, []
    fixtures = Design(design.structure, design.teams, design.rows.take(outlook.places))
    for component, theta in zip(components, thetas, strict=True):
        mean, var = outlook.moments(component._replace(covariance=None))
        moved = np.array([fixtures.shift(one) for one in theta]) - fixtures.shift(component.theta)
        gap = mean + moved + np.sqrt(var) * rng.standard_normal((len(theta), 1))
        parts.append(outlook.results(outlook.classes(theta, gap, np.zeros(1))))
    ends = np.quantile(np.concatenate(parts), [(1 - level) / 2, (1 + level) / 2], axis=0)
    return {
        f"{name}_{side}": ends[i, :, j]
        for j, name in enumerate(PROBABILITIES)
        for i, side in enumerate(("lower", "upper"))
    }


def margins(
    outlook: Outlook, components: Sequence[Component], draws: int, rng: np.random.Generator
) -> Floats:
    """Joint draws of the fixtures' margins, whose abilities lie on common paths."""
    design, places, structure = outlook.design, outlook.places, outlook.design.structure
    if len(places) > MAX_SIMULATED:
        raise InputError(f"At most {MAX_SIMULATED:,} fixtures can be simulated together.")
    pick, parts = eye_array(len(design.rows.time), format="csr")[places], []
    for component in components:
        beliefs, each = Beliefs(design, outlook.engine, component), -(-draws // len(components))
        unrated = outlook.unrated(component.theta)
        covariance = beliefs.covariance(pick, pick) + unrated @ unrated.T
        z = normal_draws(outlook.moments(component)[0], covariance, each, rng)
        z += np.sqrt(outlook.noise(component.theta)) * outlook.engine.errors(rng, z.shape)
        margin = structure.classes[(z[..., None] > outlook.cuts(component.theta)).sum(axis=-1)]
        parts.append(
            margin * np.maximum(np.rint(np.abs(z)), 1) if structure.real_valued else margin
        )
    return rng.permutation(np.concatenate(parts))[:draws]
