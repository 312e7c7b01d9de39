"""From a draw of the parameters to one of everything else, and all of them in ArviZ's layout."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from dtm_pymc.kernels import ghk
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.kernels.problem import Problem, Sites
from dtm_pymc.models.thurstone.declaration.outcomes import Normal, Outcome, reweighted, signs
from dtm_pymc.models.thurstone.declaration.parameters import Variable
from dtm_pymc.models.thurstone.declaration.priors import Prior
from dtm_pymc.models.thurstone.design.history import Grid, History
from dtm_pymc.models.thurstone.engines import Engine
from dtm_pymc.models.thurstone.engines.base import Gaussian, Solution
from dtm_pymc.models.thurstone.engines.joint import Smoother
from dtm_pymc.models.thurstone.predict.adjustment import adjustment
from dtm_pymc.models.thurstone.predict.beliefs import Component, LeftOut
from dtm_pymc.models.thurstone.predict.forecasting import DRAWN
from dtm_pymc.models.thurstone.predict.runs import tree
from dtm_pymc.models.thurstone.predict.smoothing import exactly

TOLERANCE = 0.2  # of EP's sites: GHK is unbiased for any, and the pointwise terms need no more


class Draws(NamedTuple):
    """The draws of one chain; or of all, stacked."""

    scores: Floats
    coordinates: Floats  # the sampler's own
    accepted: Floats
    probes: Floats
    replayed: Floats  # each result again, as a class or a value, with the same abilities
    sign: Ints  # and as a win, draw or loss
    pointwise: Floats


class Latent(NamedTuple):
    """The rows' distribution given the parameters and one draw of every ``z``."""

    gaussian: Gaussian
    shift: Floats
    probes: Ints
    results: Ints
    outcome: Outcome
    left_out: Normal
    pointwise: Floats

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        expected, (_, _, noise, cuts) = self.gaussian.draws(1, rng)[0] + self.shift, self.left_out
        z = expected[self.results] + np.sqrt(noise[:, 0, :1]) * self.outcome.errors(
            rng, self.results.shape
        )
        sign = np.sign(self.outcome.margins(z, cuts)).astype(np.int8)
        return expected[self.probes], self.outcome.seen(z, cuts), sign, self.pointwise


class Completer:
    """Weighs values of the parameters, and completes them with abilities."""

    def __init__(self, history: History, engine: type[Engine], grid: Grid) -> None:
        m = history.declaration
        self.history = history
        self.grid = grid
        self.engine = engine(history.design)
        by_team = any(m.sources[s].scope == "team" for s in m.views["home"].weights)  # type: ignore[union-attr]
        hosts = history.teams.get_indexer(grid.teams if by_team else [])
        self.probed = engine(history.probed(
            history.team_rows("ability", grid.team, grid.time),
            history.team_rows("home", hosts, history.now),
        ))  # fmt: skip
        self.left_out, self.particles, self.ties = LeftOut(self.engine), 1, 0.0
        self.happened = np.arange(history.size), (1 - signs(history.frame)).astype(int)
        places = self.probed.design.places
        self._probes = np.concatenate(places[1:])
        self._moved = places[0][np.argsort(history.design.places[0])]

    def _solve(self, theta: Floats, start: Sites) -> tuple[Floats, Problem, Solution]:
        values = self.engine.design.values(theta)
        problem = self.engine.design.problem(values)
        tolerance = TOLERANCE if self.engine.simulates else 3e-4
        return values, problem, self.engine.solve(problem, start, tolerance, False)

    def settle(self, theta: Floats, start: Sites, rng: np.random.Generator) -> float:
        """Take enough GHK draws that the log-likelihood's sd, which is returned, is about 0.3."""
        _, problem, (_, _, sites, passes) = self._solve(theta, start)
        self.ties = adjustment(
            self.history, type(self.engine), Component(theta, self.engine.kept(sites))
        ).ties
        if not self.engine.simulates or passes is None:
            return 0.0
        seed = int(rng.integers(2**62))
        spread = ghk.simulate(
            problem, sites, passes, seed, 2 * np.arange(64), np.empty((0, 0))
        ).var()
        self.particles = int(np.clip(np.ceil(spread / 0.3**2), 1, 128))
        return float(np.sqrt(spread / self.particles))

    def weigh(
        self, theta: Floats, start: Sites, rng: np.random.Generator
    ) -> tuple[float, Callable[[], Latent]]:
        """An unbiased estimate's logarithm, and what to call at once if it is accepted."""
        values, problem, (value, _, sites, passes) = self._solve(theta, start)
        given = sites
        if self.engine.simulates and passes is not None and np.isfinite(value):
            z, seed = np.empty((len(sites.tau), self.particles)), int(rng.integers(2**62))
            log_w = ghk.simulate(problem, sites, passes, seed, np.arange(self.particles), z)
            value = np.logaddexp.reduce(log_w)
            given = exactly(problem, z[:, np.argmax(log_w + rng.gumbel(size=self.particles))])

        def complete() -> Latent:
            design, outcome = self.probed.design, self.left_out.result.outcome
            smoother = (
                Smoother(problem, sites, passes) if passes else self.engine.gaussian(problem, sites)
            )
            left_out = self.left_out(smoother, values)
            chances = reweighted(outcome.results(left_out), DRAWN, self.ties)
            gaussian = self.probed.gaussian(
                design.problem(values), self.probed.placed(self.engine.kept(given))
            )
            rows = self._probes, self._moved[self.left_out.rows]
            pointwise = np.log(np.maximum(chances[self.happened], 1e-300))
            return Latent(gaussian, design.shift(values), *rows, outcome, left_out, pointwise)

        return value if np.isfinite(value) else -np.inf, complete

    def tree(
        self, prior: Prior, draws: Draws, thetas: Floats, rng: np.random.Generator
    ) -> xr.DataTree:
        """The groups of an ArviZ result."""
        history, grid, space = self.history, self.grid, prior.space
        ability, home_effect = np.split(draws.probes, [len(grid.team)], axis=-1)
        variables = {
            name: v for name, v in space.variables.items() if prior.free[v.positions].all()
        }

        def named(x: Floats, variables: dict[str, Variable] = variables) -> dict[str, Any]:
            return {
                k: (("chain", "draw", *v.coords), x[..., v.positions]) for k, v in variables.items()
            }

        posterior = named(thetas)
        if function := history.declaration.functions():
            found = np.apply_along_axis(function.evaluate, -1, thetas)
            posterior |= named(found, function.variables)
        if home_effect.size:
            posterior["home_effect"] = ("chain", "draw", "team"), home_effect
        observed = history.declaration.result.outcome.read(history.frame)[0]
        by_match = ("match", "side")[: observed.shape[1]]
        shape = observed.shape[: len(by_match)]
        return tree(
            history,
            grid,
            grid.fill(ability),
            posterior=posterior,
            prior=named(history.declaration.prior_draws(prior, thetas.shape[:2], rng)),
            sample_stats={"accepted": draws.accepted},
            log_prior=named(prior.marginals(draws.scores)) if prior.joint is None else {},
            log_likelihood={"result": (("chain", "draw", "match"), draws.pointwise)},
            posterior_predictive={
                "result": (
                    ("chain", "draw", *by_match),
                    draws.replayed.reshape(*thetas.shape[:2], *shape),
                ),
                "outcome": (("chain", "draw", "match"), draws.sign),
            },
            observed_data={
                "result": (
                    by_match,
                    observed.reshape(shape).astype(np.result_type(draws.replayed)),
                ),
                "outcome": ("match", signs(history.frame).astype(np.int8)),
            },
            constant_data={
                f"{s}_team": ("match", history.frame[s].to_numpy(str)) for s in ("home", "away")
            },
        )
