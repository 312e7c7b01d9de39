"""From a value of the parameters to its weight, and to a draw of everything else."""

from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels import ghk
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.kernels.problem import Problem, Sites
from dtm_pymc.models.thurstone.design.history import Grid, History
from dtm_pymc.models.thurstone.engines import Engine, Joint
from dtm_pymc.models.thurstone.engines.base import Gaussian
from dtm_pymc.models.thurstone.predict.beliefs import LeftOut
from dtm_pymc.models.thurstone.predict.smoothing import NO_DRAWS, exactly

MOST_PARTICLES = 256


class Draws(NamedTuple):
    """The draws of one chain; or of all, stacked."""

    scores: Floats
    coordinates: Floats  # the sampler's own
    accepted: Floats
    probes: Floats
    expected: Floats  # each result's expected z, from the same abilities


class Completer:
    """Weighs values of the parameters, and completes them with abilities."""

    def __init__(self, history: History, engine: type[Engine], grid: Grid) -> None:
        m = history.declaration
        self.history, self.grid, self.engine = history, grid, engine(history.design)
        by_team = any(m.sources[s].scope == "team" for s in m.views["home"].weights)  # type: ignore[union-attr]
        hosts = history.teams.get_indexer(grid.teams if by_team else [])
        self.probed = engine(history.probed(
            history.team_rows("ability", grid.team, grid.time),
            history.team_rows("home", hosts, history.now),
        ))  # fmt: skip
        places, self.particles = self.probed.design.places, np.arange(1)
        self.probes = np.concatenate(places[1:])
        self.results = places[0][np.argsort(history.design.places[0])][LeftOut(self.engine).rows]

    def _simulate(
        self, problem: Problem, sites: Sites, index: np.ndarray, z: Floats, rng: np.random.Generator
    ) -> tuple[Sites, Floats]:
        assert isinstance(self.engine, Joint)
        sites, passes = self.engine.filtered(problem, sites)
        return sites, ghk.simulate(problem, sites, passes, int(rng.random() * 2**53), index, z)

    def settle(
        self, tried: list[tuple[Floats, Sites]], sd: float, rng: np.random.Generator
    ) -> float:
        """Take enough GHK draws for a log-likelihood with this ``sd``, and return the one reached.

        ``tried`` holds some typical values of the parameters, each with its sites.
        """
        if not self.engine.simulates:
            return 0.0
        design, index = self.engine.design, 2 * np.arange(16)  # odd ones are mirrors
        problems = ((design.problem(design.values(theta)), sites) for theta, sites in tried)
        spreads = [self._simulate(*one, index, NO_DRAWS, rng)[1].var() for one in problems]
        spread = np.mean(np.fmin(spreads, MOST_PARTICLES))
        self.particles = np.arange(int(np.clip(np.ceil(spread / sd**2), 1, MOST_PARTICLES)))
        return float(np.sqrt(spread / len(self.particles)))

    def weigh(
        self, theta: Floats, sites: Sites, rng: np.random.Generator
    ) -> tuple[float, "Latent"]:
        """An unbiased estimate's logarithm, and the abilities that go with it.

        GHK is unbiased for any ``sites``, so it takes them as they are. Other engines start there.
        """
        values = self.engine.design.values(theta)
        problem = self.engine.design.problem(values)
        if self.engine.simulates:
            z = np.empty((len(sites.tau), len(self.particles)))
            log_w = self._simulate(problem, sites, self.particles, z, rng)[1]
            value = np.logaddexp.reduce(log_w)
            sites = exactly(problem, z[:, (log_w + rng.gumbel(size=len(log_w))).argmax()])
        else:
            value, _, sites, _ = self.engine.solve(problem, sites, 3e-4, False)
        return value if np.isfinite(value) else -np.inf, Latent(self, values, sites)


class Latent:
    """The rows' distribution given the parameters and one draw of every ``z``."""

    def __init__(self, completer: Completer, values: Floats, sites: Sites) -> None:
        self.completer, self.values, self.sites = completer, values, sites
        self._given: tuple[Gaussian, Floats] | None = None  # most are never drawn from

    def draw(self, rng: np.random.Generator) -> tuple[Floats, np.ndarray]:
        """The last two fields of `Draws`."""
        completer, probed = self.completer, self.completer.probed
        if self._given is None:
            problem, sites = probed.design.problem(self.values), completer.engine.kept(self.sites)
            gaussian = probed.gaussian(problem, probed.placed(sites))
            self._given = gaussian, probed.design.shift(self.values)
        expected = self._given[0].draws(1, rng)[0] + self._given[1]
        return expected[completer.probes], expected[completer.results].astype(np.float32)
