"""Profile likelihoods, and the intervals that they give."""

import numpy as np

from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.models.intervals import Z
from dtm_pymc.models.thurstone.likelihood import Approximate
from dtm_pymc.models.thurstone.newton import Summit, ascend, at, curvature
from dtm_pymc.models.thurstone.structure import ONE

FAR = 12.0  # a sigma at which a match's own noise no longer matters


class Profile:
    """The profile of parameter ``i``, in its working coordinate, measured from ``top``."""

    def __init__(self, objective: Approximate, summit: Summit, free: Mask, top: float, i: int):
        self.objective, self.summit, self.top, self.i = objective, summit, top, i
        self.space, self.structure = objective.space, objective.design.structure
        self.others = free & (np.arange(len(free)) != i)
        self.free = both = self.others | (np.arange(len(free)) == i)
        column = np.zeros(len(free))
        column[both] = np.linalg.inv(summit.information[np.ix_(both, both)])[both[:i].sum()]
        self.se, self._trend = np.sqrt(column[i]), column / column[i]
        self._visited = [summit]

    def _maximise(self, u: Floats, information: Floats) -> Summit:
        # At exactly 0 an even coordinate has no gradient, and would never leave.
        u = np.where(self.others & self.space.even & (np.abs(u) < 0.02), 0.05, u)
        found = ascend(self.objective, at(self.objective, u, information), self.others, 0.05, 12)
        if not found.converged:
            fresh = curvature(self.objective, found.u, self.objective.engine.step, self.others)
            found = ascend(self.objective, fresh, self.others, 0.05)
        return found

    def at(self, x: float) -> Summit:
        """The best fit with the coordinate held at ``x``, searched from the nearest one so far."""
        near = min(self._visited, key=lambda visited: abs(visited.u[self.i] - x))
        u = near.u + np.clip(self._trend * (x - near.u[self.i]), -0.3, 0.3)
        u[self.i] = x
        self._visited.append(self._maximise(u, near.information))
        return self._visited[-1]

    def admits(self, found: Summit) -> bool:
        """Whether a fit is within the 95% interval."""
        return 2 * (self.top - found.value) < Z**2

    def far_end(self) -> Summit | None:
        """The best fit at the far end of the ridge, if that lies within the 95% interval.

        Out there, abilities stand in for the noise: everything grows with their spread, and they
        decay fast enough to keep the correlation between successive matches.
        """
        structure, x = self.structure, self.summit.u[self.i]
        process = next((p for p in structure.processes if p.sigma == self.i), None)
        scalable = not (structure.real_valued or structure.setting.measurements)
        if x >= FAR or not (scalable and process and process.scope == "team") or x > 10 * self.se:
            return self.summit if x >= FAR else None
        theta = self.space.natural(self.summit.u)
        growth = np.sqrt((1 + 2 * FAR**2) / (1 + 2 * x**2))
        theta[self.others & ~self.space.correlation] *= growth
        theta[self.i] = FAR
        if process.gamma != ONE and self.others[process.gamma]:
            kept = np.clip((growth * x / FAR) ** 2, 0.01, 0.999)
            theta[process.gamma] *= kept ** (1 / self._gap())
        u = self.space.working(np.where(self.space.correlation, np.maximum(theta, 1e-300), theta))
        start = curvature(self.objective, u, self.objective.engine.step, self.others)
        far = ascend(self.objective, start, self.others, 0.05)
        return far if self.admits(far) else None

    def _unbounded(self) -> bool:
        """Whether this sd has no upper limit: on a ridge of its own, or by growing with sigma."""
        sigma = self.space.index["sigma"]
        if self.others[sigma]:
            abilities = Profile(self.objective, self.summit, self.free, self.top, sigma)
            return bool(abilities.far_end() or self.far_end())
        return bool(self.far_end())

    def _gap(self) -> float:
        """The usual time between two readings of a path that this parameter could govern."""
        terms = self.objective.design.terms
        gaps = terms.elapsed[terms.elapsed > 0]
        return float(np.median(gaps)) if len(gaps) and self.i not in terms.across_break else 1.0

    def end(self, limit: float) -> float:
        """Where the profile leaves the 95% level on the way to ``limit``, or ``limit`` itself."""
        centre = inside = self.summit.u[self.i]
        if centre == limit:
            return limit
        outside, (least, most) = None, sorted([centre, limit])
        x = float(np.clip(centre + np.sign(limit - centre) * Z * min(self.se, 0.5), least, most))
        for _ in range(25):
            found = self.at(x)
            root = np.sqrt(max(2 * (self.top - found.value), 1e-12))
            if root < Z and x == limit:
                return limit
            inside, outside = (x, outside) if root < Z else (inside, x)
            slope = -found.gradient[self.i] / root
            guess = x + (Z - root) / slope if slope * (limit - centre) > 0 else limit
            if abs(root - Z) < 0.03 and guess != limit:
                return float(np.clip(guess, least, most))
            if outside is None:
                reach = 2 * abs(x - centre)
                x = float(np.clip(np.clip(guess, x - reach, x + reach), least, most))
            else:
                x = guess if (guess - inside) * (guess - outside) < 0 else (inside + outside) / 2
        return x

    def interval(self) -> tuple[float, float]:
        """The 95% interval, on the parameter's own scale."""
        unit = self.space.unit[self.i]
        if self.space.real[self.i]:
            ends = np.array([self.end(-FAR), self.end(FAR)])
            return tuple(np.where(np.abs(ends) < FAR, unit * ends, np.sign(ends) * np.inf))
        if self.space.sd[self.i]:
            upper = FAR if self._unbounded() else self.end(FAR)
            return unit * self.end(0.0), unit * upper if upper < FAR else np.inf
        forgotten = max(np.sqrt(5 * unit / self._gap()), self.summit.u[self.i])
        fastest = self.end(forgotten)
        lower = np.exp(-(fastest**2) / unit) if fastest < forgotten else 0.0
        return float(lower), float(np.exp(-(self.end(0.0) ** 2) / unit))
