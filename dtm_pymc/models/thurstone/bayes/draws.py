"""From a value of the parameters to its weight, and to a draw of everything else."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels import ghk, paths
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.kernels.joint import tilted
from dtm_pymc.kernels.problem import Problem, Sites
from dtm_pymc.models.thurstone.design.history import Grid, History
from dtm_pymc.models.thurstone.engines import Engine
from dtm_pymc.models.thurstone.engines.joint import Smoother
from dtm_pymc.models.thurstone.predict.beliefs import LeftOut
from dtm_pymc.models.thurstone.predict.smoothing import exactly

MOST_PARTICLES = 256
RECOIL = 0.2  # successive paths' negative correlation: it helps means, and hardly harms variances

type Weigh = Callable[[Floats, Sites, np.random.Generator], Weighed]


class Weighed(NamedTuple):
    """An unbiased estimate of the likelihood, and what goes with it."""

    log_likelihood: float
    signals: Callable[[], Floats]  # draws them
    onward: Weigh | None = None  # how to weigh a proposal from here, if that depends on this draw


class Draws(NamedTuple):
    """The draws of one chain; or of all, stacked."""

    scores: Floats
    coordinates: Floats  # the sampler's own
    accepted: Floats
    probes: Floats
    expected: Floats  # each result's expected z, from the same abilities


class Completer:
    """Weighs the ``values`` that parameters give, and completes them with abilities.

    A simulation is unbiased for any ``sites``, so those need only be a guess.
    """

    def __init__(self, history: History, engine: type[Engine], grid: Grid) -> None:
        m = history.declaration
        self.history, self.grid, self.engine = history, grid, engine(history.design)
        by_team = any(m.sources[s].scope == "team" for s in m.views["home"].weights)  # type: ignore[union-attr]
        hosts = history.teams.get_indexer(grid.teams if by_team else [])
        self.probed = engine(history.probed(
            history.team_rows("ability", grid.team, grid.time),
            history.team_rows("home", hosts, history.now),
        ))  # fmt: skip
        places = self.probed.design.places
        self._probes = np.concatenate(places[1:])
        self._results = places[0][np.argsort(history.design.places[0])][LeftOut(self.engine).rows]

    def kept(self, values: Floats, signals: Floats) -> tuple[Floats, np.ndarray]:
        """The last two fields of `Draws`."""
        expected = signals + self.probed.design.shift(values)
        return expected[self._probes], expected[self._results].astype(np.float32)

    def _probed(self, values: Floats, sites: Sites) -> tuple[Problem, Sites]:
        return self.probed.design.problem(values), self.probed.placed(self.engine.kept(sites))

    def _given(
        self, values: Floats, sites: Sites, rng: np.random.Generator
    ) -> Callable[[], Floats]:
        """Each call draws afresh. Most proposals are never drawn from."""
        gaussian = cache(lambda: self.probed.gaussian(*self._probed(values, sites)))
        return lambda: gaussian().draws(1, rng)[0]

    def approximately(self, values: Floats, sites: Sites, rng: np.random.Generator) -> Weighed:
        """EP's likelihood, for the engines that do not simulate."""
        value, _, sites, _ = self.engine.solve(
            self.engine.design.problem(values), sites, 0.01, False
        )
        return Weighed(value, self._given(values, sites, rng))

    def by_ghk(
        self, values: Floats, sites: Sites, rng: np.random.Generator, particles: int = 1
    ) -> Weighed:
        problem, seed = self.engine.design.problem(values), int(rng.random() * 2**53)
        z = np.empty((len(sites.tau), particles))
        log_w = ghk.simulate(problem, *tilted(problem, sites), seed, np.arange(particles), z)
        log_w = np.fmax(log_w, -np.inf)
        chosen = exactly(problem, z[:, (log_w + rng.gumbel(size=particles)).argmax()])
        return Weighed(np.logaddexp.reduce(log_w), self._given(values, chosen, rng))

    def by_paths(
        self, values: Floats, sites: Sites, rng: np.random.Generator, last: Floats | None = None
    ) -> Weighed:
        """Durbin and Koopman's estimate: one draw given the sites, weighed by the true rows.

        It is noisier than GHK's, but takes one Kalman pass where that takes three. The draw
        leans away from the ``last`` one's normals, which keeps their distribution (Adler, 1981).
        """
        problem, sites = self._probed(values, sites)
        sites, passes = tilted(problem, sites)
        smoother = Smoother(problem, sites, passes)
        normals = rng.standard_normal((1, smoother.randomness))
        if last is not None and last.shape == normals.shape:
            normals = (1 - RECOIL**2) ** 0.5 * normals - RECOIL * last
        signals = smoother.drawn_from(normals)[0]
        log_weight = paths.log_weight(problem, sites, passes, signals)
        return Weighed(log_weight, lambda: signals, partial(self.by_paths, last=normals))

    def weigher(
        self, tried: Sequence[tuple[Floats, Sites]], sd: float, rng: np.random.Generator
    ) -> Weigh:
        """The quickest way to weigh with about this ``sd``, at some typical values and sites."""
        if not self.engine.simulates:
            return self.approximately

        def excess(weigh: Weigh) -> float:
            found = np.array([[weigh(*one, rng).log_likelihood for _ in range(6)] for one in tried])
            return np.mean(found.clip(-1e100).var(axis=1, ddof=1)) / sd**2

        if excess(self.by_paths) < 1:
            return self.by_paths
        return partial(self.by_ghk, particles=1 + int(np.fmin(excess(self.by_ghk), MOST_PARTICLES)))
