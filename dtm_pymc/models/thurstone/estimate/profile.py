"""Profile likelihoods, and the intervals that they give."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels.jit import Floats, Ints, Mask
from dtm_pymc.models.intervals import Z
from dtm_pymc.models.thurstone.declaration.parameters import Space
from dtm_pymc.models.thurstone.design.design import Design
from dtm_pymc.models.thurstone.estimate.likelihood import ROUGH, Approximate
from dtm_pymc.models.thurstone.estimate.newton import Chart, Point, ascend, definite, inverse
from dtm_pymc.models.thurstone.estimate.search import Believed

FAR = 12.0  # a sigma at which a match's own noise no longer matters


class Governors(NamedTuple):
    """The parameters on which one process's sd and correlations depend."""

    sigma: Ints
    gamma: Ints
    across_break: Ints
    is_ability: bool


def governors(design: Design, space: Space) -> list[Governors]:
    """For each process, found from the slopes at a point where none happens to vanish."""
    m, theta = design.declaration, space.natural(space.start + 0.1)

    def behind(positions: Ints) -> Ints:
        marked = np.zeros(m.size)
        marked[positions] = 1
        return np.flatnonzero(m.mapping.pull_back(theta, marked))

    rated = m.views["ability"].weights
    return [Governors._make([*map(behind, p.law[:3]), i in rated]) for i, p in m.processes.items()]


class Landscape:
    """A likelihood around its maximum, which ``top`` is at."""

    def __init__(
        self, likelihood: Approximate, u: Floats, information: Floats, free: Mask, is_peak: bool
    ) -> None:
        self.likelihood, self.space, self.free = likelihood, likelihood.space, free
        self.believed = Believed(likelihood, self.space)
        value, slope = self.believed(u)
        self._slope, likelihood.least = slope * (free & is_peak), ROUGH
        self.top = Point(u, value, slope - self._slope, definite(information, free), True)
        self._reach = np.clip(3 * np.sqrt(np.diag(inverse(self.top.information, free))), 1e-9, 0.5)
        self.processes = governors(likelihood.design, self.space)

    def objective(self, u: Floats) -> tuple[float, Floats]:
        """Tilted to peak at the estimate, which an approximation misses by a little."""
        value, gradient = self.believed(u)
        bent = np.tanh((u - self.top.u) / self._reach)  # only nearby, or it would run away
        return value - float(self._slope @ (self._reach * bent)), gradient - self._slope * (
            1 - bent**2
        )

    def best(
        self, u: Floats, information: Floats | None, others: Mask, enough: float = np.inf
    ) -> Point:
        """The maximum over ``others``, from ``u``; or any point that is above ``enough``."""
        # At exactly 0 a folded coordinate has no gradient, and would never leave.
        folded = self.space.folded
        u = np.where(others & folded & (np.abs(u) < 0.02), 0.05, u)
        found = Point(u, *self.objective(u), self.top.information, False)
        for steps in (12, 30)[information is None :]:
            if found.converged or found.value > enough:
                break
            if information is None:
                fresh = self.likelihood.guide(found.u, others) + self.believed.curvature(found.u)
                information = definite(fresh, others, 0.1)
            start, information = found._replace(information=information), None
            found = ascend(self.objective, start, others, 0.1, steps, folded)
        return found

    def admits(self, found: Point) -> bool:
        """Whether a fit is within a 95% interval."""
        return 2 * (self.top.value - found.value) < Z**2

    @cached_property
    def gap(self) -> float:
        """The usual time between two readings of a path."""
        elapsed = self.likelihood.design.plan.elapsed
        return float(np.median(elapsed[elapsed > 0])) if (elapsed > 0).any() else 1.0

    @cached_property
    def far_end(self) -> Point | None:
        """The best fit at the far end of the ridge, if that lies within the 95% interval.

        Out there, abilities stand in for the noise: everything grows with their spread, and they
        decay fast enough to keep the correlation between successive matches.
        """
        space, seen = self.space, self.likelihood.design.batches[0].seen
        main = next((p for p in self.processes if p.is_ability and len(p.sigma) == 1), None)
        if (
            main is None
            or not (space.sd & self.free)[i := main.sigma[0]]
            or (seen and seen.exact.any())
        ):
            return None
        x, se = self.top.u[i], np.sqrt(inverse(self.top.information, self.free)[i, i])
        if x >= FAR or x > 10 * se:
            return self.top if x >= FAR else None
        theta, others = space.natural(self.top.u), self.free & (np.arange(len(space)) != i)
        growth = np.sqrt((1 + 2 * FAR**2) / (1 + 2 * (x * space.unit[i]) ** 2))
        theta[others & ~space.correlation & ~space.bounded & (space.origin == 0)] *= growth
        kept = np.clip((growth * theta[i] / FAR) ** 2, 0.01, 0.999)
        theta[i], decays = FAR, main.gamma[(others & space.correlation)[main.gamma]]
        theta[decays] = np.maximum(theta[decays] * kept ** (1 / self.gap), 1e-300)
        far = self.best(space.working(theta), None, others)
        return far if self.admits(far) else None


class Profile:
    """The profile of parameter ``i``, in its working coordinate."""

    def __init__(self, land: Landscape, i: int) -> None:
        self.land, self.space, self.top, self.i = land, land.space, land.top, i
        self.others = land.free & (np.arange(len(land.free)) != i)
        self.se = np.sqrt(inverse(land.top.information, land.free)[i, i])
        self._chart, self._visited = (
            Chart.around(land.top.information, self.space.folded),
            [land.top],
        )

    def _shifted(self, near: Point, x: float) -> Floats:
        """``near``, with the others moved as their correlations with this one suggest."""
        chart, own = self._chart, np.arange(len(near.u)) == self.i
        slope = chart.slope(near.u)
        column = inverse(definite(near.information, self.land.free), self.land.free)[self.i] / slope
        shift = (chart.of(np.where(own, x, near.u)) - chart.of(near.u))[self.i]
        return np.where(own, x, chart.moved(near.u, column / column[self.i] * shift * ~own))

    def at(self, x: float, enough: float = np.inf) -> Point:
        """The best fit with the coordinate held at ``x``, searched from the nearest one so far."""
        near = min(self._visited, key=lambda visited: abs(visited.u[self.i] - x))
        self._visited.append(
            self.land.best(self._shifted(near, x), near.information, self.others, enough)
        )
        return self._visited[-1]

    def end(self, limit: float) -> float:
        """Where the profile leaves the 95% level on the way to ``limit``, or ``limit`` itself."""
        centre = inside = self.top.u[self.i]
        if centre == limit:
            return limit
        outside, (least, most) = None, sorted([centre, limit])
        x = float(
            np.clip(
                centre + np.sign(limit - centre) * Z * min(self.se, max(centre, 0.25), 0.5),
                least,
                most,
            )
        )
        for _ in range(15):
            found = self.at(x, self.top.value - Z**2 / 2 if x == limit else np.inf)
            root = np.sqrt(max(2 * (self.top.value - found.value), 1e-12))
            if root < Z and x == limit:
                return limit
            inside, outside = (x, outside) if root < Z else (inside, x)
            slope = -found.gradient[self.i] / root
            guess = x + (Z - root) / slope if slope * (limit - centre) > 0 else limit
            if abs(root - Z) < 0.15 and guess != limit:
                return float(np.clip(guess, least, most))
            if outside is None:
                reach = 2 * abs(x - centre)
                x = float(np.clip(np.clip(guess, x - reach, x + reach), least, most))
            else:
                x = guess if (guess - inside) * (guess - outside) < 0 else (inside + outside) / 2
        return x

    def interval(self) -> tuple[float, float]:
        """The 95% interval of an sd or a correlation, on its own scale."""
        unit, land = self.space.unit[self.i], self.land
        if self.space.sd[self.i]:
            upper = FAR if land.far_end else self.end(FAR)
            return unit * self.end(0.0), unit * upper if upper < FAR else np.inf
        gap = 1.0 if any(self.i in p.across_break for p in land.processes) else land.gap
        forgotten = max(np.sqrt(5 * unit / gap), self.top.u[self.i])
        ridge = land.far_end.u[self.i] if land.far_end else 0.0
        fastest = max(self.end(forgotten), abs(ridge))
        lower = np.exp(-(fastest**2) / unit) if fastest < forgotten else 0.0
        return float(lower), float(np.exp(-(self.end(0.0) ** 2) / unit))
