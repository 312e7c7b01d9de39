"""Full Bayes. With the abilities integrated out, few dimensions remain.

So parameters are proposed independently, from a Student-t fitted to their posterior, and accepted
by Metropolis-Hastings on GHK's unbiased likelihood. Each proposal has fresh uniforms, which makes
the chain exact (it is pseudo-marginal), and its GHK draw then gives the abilities.
"""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from dtm_pymc.errors import InputError
from dtm_pymc.kernels import ghk, joint
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.kernels.problem import Sites
from dtm_pymc.models.thurstone.beliefs import Beliefs, Component
from dtm_pymc.models.thurstone.design import Design
from dtm_pymc.models.thurstone.engines import Joint, padded
from dtm_pymc.models.thurstone.history import Grid, History
from dtm_pymc.models.thurstone.likelihood import Approximate
from dtm_pymc.models.thurstone.proposals import Prior, Proposal, laplace, tuned
from dtm_pymc.models.thurstone.smoothing import (
    NO_DRAWS,
    Run,
    exactly,
    looked_ahead,
    tree,
)
from dtm_pymc.progress import track

MAX_PARAMETERS = 60
BURN = 20  # draws; a chain of independent proposals forgets its start at the first acceptance
TOLERANCE = 3e-3  # of EP's sites: GHK is unbiased for any, and the pointwise terms need no more


class Chain(NamedTuple):
    """The draws of one chain; or of all, stacked."""

    u: Floats
    theta: Floats
    accepted: Floats
    log_w: Floats  # of every proposal
    means: Floats  # of the probes, then of the results' z
    pointwise: Floats


class Sampler(NamedTuple):
    """What every chain needs."""

    base: Design
    design: Design  # with probes
    places: Ints
    engine: Joint
    sites: Sites  # at the mode, as a start
    held: Floats
    particles: int
    thin: int

    def weigh(self, theta: Floats, rng: np.random.Generator) -> tuple[float, Sites, Floats]:
        """The likelihood's estimate; sites that fix one draw; the pointwise terms."""
        problem = self.base.problem(theta)
        if not self.engine.simulates:
            value, _, sites, pointwise = self.engine.solve(problem, self.sites, TOLERANCE / 10)
            return value, Sites(sites.tau, sites.nu[:, None]), pointwise
        sites = padded(self.sites, len(problem.lower))
        _, _, passes, pointwise = joint.propagate(problem, sites, len(sites.tau), TOLERANCE)
        z, index = np.empty((len(sites.tau), self.particles)), np.arange(self.particles)
        log_w = ghk.simulate(problem, sites, passes, int(rng.integers(2**62)), index, z)
        chosen = np.argmax(log_w + rng.gumbel(size=len(log_w)))
        value = np.logaddexp.reduce(log_w) - np.log(len(log_w))
        return value, exactly(problem, z[:, chosen, None]), pointwise

    def chain(
        self, prior: Prior, proposal: Proposal, draws: int, rng: np.random.Generator
    ) -> Chain:
        """Propose, weigh and decide. Abilities are drawn only for the states that are kept."""
        u, log_w = proposal.draw(prior, (BURN + draws) * self.thin, rng)
        thetas = np.where(prior.free, prior.space.natural(u), self.held)
        slack, results = rng.exponential(size=len(u)), self.base.rows.channel == 0
        wanted = np.r_[self.places, np.flatnonzero(self.design.observed)[results]]
        current, drawn_at, kept = 0, -1, []
        for i in track(range(len(u)), "Sampling"):
            value, sites, terms = self.weigh(thetas[i], rng)
            log_w[i] += value if np.isfinite(value) else -np.inf
            if i == 0 or log_w[i] + slack[i] > log_w[current]:
                current, given, pointwise = i, sites, terms
            if (i + 1) % self.thin == 0 and i >= BURN * self.thin:
                if drawn_at != current:
                    component = Component(thetas[current], given)
                    means = Beliefs(self.design, self.engine, component).draws(given, rng)[
                        wanted, 0
                    ]
                    drawn_at = current
                kept.append((current, means, pointwise[results]))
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
    proposal = laplace(objective, prior, np.where(free, space.start, space.working(held)))
    proposal, thin = tuned(objective, prior, proposal, rng)
    particles = _particles(objective, proposal) if engine.simulates else 1

    hosts = history.teams.get_indexer(grid.teams if "sigma_home" in space.names else [])
    design, places = history.probed(grid.rows, history.team_rows(hosts, history.now, at_home=True))
    sampler = Sampler(
        history.design,
        design,
        np.concatenate(places),
        engine,
        objective.sites,
        held,
        particles,
        thin,
    )
    chains = run.each(sampler.chain, prior, proposal, run.draws)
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


def _particles(objective: Approximate, proposal: Proposal) -> int:
    """Enough GHK draws that the log-likelihood's sd is about 0.2, which costs few acceptances."""
    problem = objective.design.problem(objective.space.natural(proposal.centre))
    sites = objective.sites = objective.engine.solve(problem, objective.sites, 1e-4).sites
    log_w = ghk.simulate(problem, sites, looked_ahead(problem, sites), 0, np.arange(64), NO_DRAWS)
    return int(np.clip(np.ceil(log_w.var() / 0.2**2), 1, 128))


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
