"""Full Bayes. With the abilities integrated out, few dimensions remain.

So parameters are proposed independently, from a Student-t fitted to their posterior. They are
accepted by Metropolis-Hastings in two stages: on EP's likelihood, and then on the ratio of GHK's
unbiased estimate to it. Fresh uniforms make the chain exact (it is pseudo-marginal), and the GHK
draw then gives the abilities.
"""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from dtm_pymc.errors import InputError
from dtm_pymc.kernels import ghk
from dtm_pymc.kernels.jit import Floats, Ints, Mask
from dtm_pymc.kernels.problem import Problem, Sites
from dtm_pymc.models.thurstone.beliefs import Beliefs, Component
from dtm_pymc.models.thurstone.design import Design
from dtm_pymc.models.thurstone.engines import Joint, Solution
from dtm_pymc.models.thurstone.history import Grid, History
from dtm_pymc.models.thurstone.likelihood import Approximate
from dtm_pymc.models.thurstone.priors import Chart, Prior
from dtm_pymc.models.thurstone.proposals import Sieved, laplace, tuned
from dtm_pymc.models.thurstone.smoothing import Run, exactly, tree
from dtm_pymc.progress import track

MAX_PARAMETERS = 60
BURN = 20  # draws; a chain of independent proposals forgets its start at the first acceptance
TOLERANCE = 0.1  # of EP's sites: GHK is unbiased for any, and the pointwise terms need no more


class Chain(NamedTuple):
    """The draws of one chain; or of all, stacked."""

    u: Floats
    theta: Floats
    accepted: Floats
    log_w: Floats  # of every proposal
    means: Floats  # of the probes, then of the results' z
    pointwise: Floats


class Surrogate:
    """EP's likelihood, from sites extrapolated from the mode's: quick, and deterministic."""

    def __init__(self, objective: Approximate, mode: Floats, free: Mask) -> None:
        self.design, self.engine, self.mode = objective.design, objective.engine, mode
        sites = []
        for u in mode + 0.01 * np.vstack([0 * mode, np.eye(len(mode))[free]]):
            objective(u)
            sites.append(np.concatenate(objective.sites))
        self.free, self.sites, self.slopes = free, sites[0], (np.array(sites[1:]) - sites[0]) / 0.01

    def __call__(self, u: Floats, theta: Floats) -> tuple[Problem, Solution]:
        problem = self.design.problem(theta)
        tau, nu = (self.sites + (u - self.mode)[self.free] @ self.slopes).reshape(2, -1)
        # An extrapolation can leave the range that EP's own sites keep to.
        most = 1 / problem.noise if self.engine.simulates else np.inf
        start = Sites(np.minimum(np.maximum(tau, 0), most), nu)
        solution = self.engine.solve(problem, start, TOLERANCE if self.engine.simulates else 3e-4)
        return problem, solution if np.isfinite(solution.value) else solution._replace(
            value=-np.inf
        )


def _latent(
    problem: Problem, solution: Solution, particles: int, rng: np.random.Generator
) -> tuple[Floats, Sites]:
    """GHK's log weights less EP's value, and sites that fix a draw picked by its weight."""
    value, _, sites, _, passes = solution
    if passes is None:
        return np.zeros(1), Sites(sites.tau, sites.nu[None])
    z, seed = np.empty((len(sites.tau), particles)), int(rng.integers(2**62))
    log_w = ghk.simulate(problem, sites, passes, seed, np.arange(particles), z) - value
    return log_w, exactly(problem, z[:, [np.argmax(log_w + rng.gumbel(size=particles))]])


class Sampler(NamedTuple):
    """What every chain needs."""

    surrogate: Surrogate
    chart: Chart
    proposal: Sieved
    held: Floats
    design: Design  # with probes
    wanted: Ints  # its rows whose draws are kept
    particles: int
    thin: int

    def chain(self, draws: int, rng: np.random.Generator) -> Chain:
        """Each draw takes ``thin`` steps on EP's likelihood, and GHK accepts or undoes them."""
        prior, surrogate = self.chart.prior, self.surrogate
        results = surrogate.design.rows.channel == 0
        u, log_w = self.proposal.draw(self.chart, (BURN + draws) * self.thin, rng)
        thetas = np.where(prior.free, prior.space.natural(u), self.held)
        current, excess, kept = -1, -np.inf, []
        for first in track(range(0, len(u), self.thin), "Sampling"):
            candidate = current
            for i in range(first, first + self.thin):
                if log_w[i] > -np.inf:
                    solved = surrogate(u[i], thetas[i])
                    log_w[i] += solved[1].value
                    if candidate < 0 or log_w[i] + rng.exponential() > log_w[candidate]:
                        candidate, (problem, solution) = i, solved
            if candidate != current:
                weights, given = _latent(problem, solution, self.particles, rng)
                if (new := np.logaddexp.reduce(weights)) + rng.exponential() > excess:
                    current, excess, pointwise = candidate, new, solution.pointwise[results]
                    component = Component(thetas[current], given)
                    beliefs = Beliefs(self.design, surrogate.engine, component)
            if first >= BURN * self.thin:  # the abilities are drawn afresh even after a rejection
                kept.append((current, beliefs.draws(rng)[0, self.wanted], pointwise))
        index, *drawn = map(np.array, zip(*kept, strict=True))
        return Chain(u[index], thetas[index], np.diff(index, prepend=-1) != 0, log_w, *drawn)


def sample(
    history: History, engine: Joint, prior: Prior, held: Floats, grid: Grid, run: Run
) -> tuple[xr.DataTree, Floats]:
    """The joint posterior in ArviZ's layout, and its parameters as one array.

    ``held`` has the values of the parameters that are not free.
    """
    space, free = prior.space, prior.free
    if not 0 < free.sum() <= MAX_PARAMETERS:
        raise InputError(
            f"sample takes from 1 to {MAX_PARAMETERS} free parameters, not {free.sum()}; use "
            "fit and smooth, or pm.sample on to_pymc."
        )
    objective, rng = Approximate(history.design, engine), np.random.default_rng([run.seed, 1])
    first, mode = laplace(objective, prior, np.where(free, space.start, space.working(held)))
    surrogate, chart = Surrogate(objective, mode, free), Chart(prior, mode, history.rows)
    proposal, thin = tuned(first, chart, lambda u: surrogate(u, space.natural(u))[1].value, rng)
    # Enough GHK draws that the likelihood's log has an sd of about 0.2, which undoes few steps.
    spread = _latent(*surrogate(mode, space.natural(mode)), 64, rng)[0].var()
    particles = int(np.clip(np.ceil(spread / 0.2**2), 1, 128))

    hosts = history.teams.get_indexer(grid.teams if "sigma_home" in space.names else [])
    design, places = history.probed(grid.rows, history.team_rows(hosts, history.now, at_home=True))
    wanted = np.r_[*places, np.flatnonzero(design.observed)[history.rows.channel == 0]]
    sampler = Sampler(surrogate, chart, proposal, held, design, wanted, particles, thin)
    chains = run.each(sampler.chain, run.draws)
    draws = Chain(*map(np.array, zip(*chains, strict=True)))
    return _as_tree(history, engine, prior, grid, draws, rng), draws.theta


def _as_tree(
    history: History,
    engine: Joint,
    prior: Prior,
    grid: Grid,
    draws: Chain,
    rng: np.random.Generator,
) -> xr.DataTree:
    space, by_match = prior.space, ("chain", "draw", "match")
    cuts = [len(grid.rows.time), -len(history.frame)]
    ability, home_effect, expected = np.split(draws.means, cuts, axis=-1)
    observed, predicted = _predictive(history, engine, draws.theta, expected, rng)
    named = {space.parameters[i].label: i for i in np.flatnonzero(prior.free & ~space.ability)}
    posterior: dict[str, Any] = {label: draws.theta[..., i] for label, i in named.items()}
    if home_effect.size:
        posterior["home_effect"] = ("chain", "draw", "team"), home_effect
    log_prior = prior.terms(draws.u.reshape(-1, len(space.names))).reshape(draws.u.shape)
    sides = {f"{s}_team": ("match", history.frame[s].to_numpy(str)) for s in ("home", "away")}
    return tree(
        history,
        grid,
        grid.fill(ability),
        log_w=draws.log_w.ravel() - draws.log_w.max(),
        posterior=posterior,
        sample_stats={"accepted": draws.accepted},
        log_prior={label: log_prior[..., i] for label, i in named.items()},
        log_likelihood={"result": (by_match, draws.pointwise)},
        posterior_predictive={"result": (by_match, predicted)},
        observed_data={"result": ("match", observed)},
        constant_data=sides,
    )


def _predictive(
    history: History, engine: Joint, thetas: Floats, expected: Floats, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The results as observed, and played again with the same abilities."""
    design, structure, results = history.design, history.structure, history.rows.channel == 0
    _, scale, own = structure.channels[0]
    sd = own**0.5 * (thetas[..., [scale]] if structure.real_valued else 1.0)
    z = expected + sd * engine.errors(rng, expected.shape)
    if structure.real_valued:
        return history.rows.value[results], z
    cuts = structure.cut_points(thetas, np.array(structure.setting.eras))
    era = structure.era(history.rows.season[results])
    return design.category[results], np.sum([z > c[..., era] for c in np.moveaxis(cuts, -1, 0)], 0)
