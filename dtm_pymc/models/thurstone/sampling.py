"""Full Bayes. With the abilities integrated out, few dimensions remain.

So parameters are proposed independently, from a Student-t fitted to their posterior, and accepted
by Metropolis-Hastings on GHK's unbiased likelihood. Each proposal has fresh uniforms, which makes
the chain exact (it is pseudo-marginal), and its GHK draw then gives the abilities.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from scipy.special import logsumexp, softmax

from dtm_pymc.errors import InputError
from dtm_pymc.kernels import ghk, joint
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.kernels.problem import Sites
from dtm_pymc.models.thurstone.beliefs import Beliefs, Component
from dtm_pymc.models.thurstone.design import Design
from dtm_pymc.models.thurstone.engines import Joint, padded
from dtm_pymc.models.thurstone.history import Grid, History
from dtm_pymc.models.thurstone.likelihood import Approximate
from dtm_pymc.models.thurstone.newton import Mask, ascend, curvature
from dtm_pymc.models.thurstone.parameters import Space
from dtm_pymc.models.thurstone.smoothing import (
    NO_DRAWS,
    Run,
    exactly,
    looked_ahead,
    proposals_per_draw,
    tree,
)
from dtm_pymc.models.weights import effective_size
from dtm_pymc.progress import track

MAX_PARAMETERS = 60
BURN = 20  # draws; a chain of independent proposals forgets its start at the first acceptance
TOLERANCE = 3e-3  # of EP's sites: GHK is unbiased for any, and the pointwise terms need no more


class Prior:
    """The default priors, with the user's PyMC distributions in place of some."""

    def __init__(self, space: Space, given: Mapping[str, Any], free: Mask) -> None:
        space.check_names(given)
        self.space, self.free = space, free
        self.own: dict[int, Callable[[Floats], Floats]] = {}
        self.guide = np.zeros((2, len(free)))  # the user's priors as normals in u: mean, precision
        for name, distribution in given.items():
            from dtm_pymc.models.thurstone.graph import as_functions

            i = space.index[name]
            self.own[i], sample = as_functions(name, distribution)
            u = Space([space.parameters[i]]).working(space.valid(name, sample)[:, None])
            self.guide[:, i] = u.mean(), 1 / u.var()

    def terms(self, u: Floats) -> Floats:
        """The log prior density of each value, shaped like ``u``."""
        terms, theta = self.space.log_prior(u), self.space.natural(u)
        for i, log_density in self.own.items():
            terms[:, i] = log_density(theta[:, i])
        return terms

    def in_working(self, u: Floats) -> Floats:
        """The log density of each row of ``u``."""
        slope = self.space.slope(u, self.space.natural(u))[:, self.free]
        with np.errstate(divide="ignore"):
            return (self.terms(u)[:, self.free] + np.log(np.abs(slope))).sum(axis=1)


class Proposal(NamedTuple):
    """A Student-t for the free coordinates, cut off where an even one is negative."""

    centre: Floats
    scale: Floats  # of the free coordinates alone

    def draw(self, prior: Prior, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """``count`` points, and their log prior density less their log density here."""
        p, root = len(self.scale), np.linalg.cholesky(self.scale)
        freedom, points, ratios = 4 + p, [], []
        for _ in range(1000):
            t = rng.standard_normal((count, p)) / np.sqrt(
                rng.chisquare(freedom, (count, 1)) / freedom
            )
            u = np.tile(self.centre, (count, 1))
            u[:, prior.free] += t @ root.T
            ratio = prior.in_working(u) + (freedom + p) / 2 * np.log1p((t * t).sum(1) / freedom)
            possible = np.isfinite(ratio) & (u[:, prior.space.even] >= 0).all(axis=1)
            points.append(u[possible])
            ratios.append(ratio[possible])
            if sum(map(len, ratios)) >= count:
                return np.concatenate(points)[:count], np.concatenate(ratios)[:count]
        raise InputError("The priors rule out nearly every value that the results support.")


def _laplace(objective: Approximate, prior: Prior, start: Floats) -> Proposal:
    """A first proposal, from a mode that the logarithms of the even coordinates keep off zero."""
    space, free, (mean, precision) = objective.space, prior.free, prior.guide
    objective.priors = free & (precision == 0)
    logged, repelled = space.positive & objective.priors, space.even & objective.priors

    def log_density(u: Floats) -> tuple[float, Floats]:
        value, gradient = objective(u)
        off = np.where(repelled, u, 1.0)
        value += u @ logged + np.log(np.abs(off)).sum() - precision @ (u - mean) ** 2 / 2
        return value, gradient + logged + repelled / off - precision * (u - mean)

    start = np.where(free & (precision > 0), mean, start)
    u = ascend(log_density, curvature(log_density, start, 1e-3, free), free, 0.05).u
    summit = curvature(log_density, np.where(space.even, np.abs(u), u), objective.engine.step, free)
    return Proposal(summit.u, np.linalg.inv(summit.information[np.ix_(free, free)]))


def _tuned(
    objective: Approximate, prior: Prior, proposal: Proposal, rng: np.random.Generator
) -> tuple[Proposal, int]:
    """The proposal moved to the posterior's moments under EP, and the proposals a draw needs."""
    design, free, p = objective.design, prior.free, len(proposal.scale)
    for _ in range(4):
        u, log_w = proposal.draw(prior, 100 + 25 * p, rng)
        log_w += [
            objective.engine.solve(design.problem(theta), objective.sites, 0.03).value
            for theta in objective.space.natural(u)
        ]
        log_w = np.nan_to_num(log_w, nan=-np.inf) - 0.5 * (u @ objective.space.ability) ** 2
        w, ess = softmax(log_w), effective_size(log_w)
        trust, centre = ess / (ess + p * (p + 3) / 2), w @ u
        spread = (u - centre)[:, free].T * w @ (u - centre)[:, free]
        centre = np.where(free, trust * centre + (1 - trust) * proposal.centre, proposal.centre)
        proposal = Proposal(centre, trust * spread + (1 - trust) * proposal.scale)
        if ess > 0.5 * len(u):
            break
    return proposal, proposals_per_draw(log_w, 0.55)


class Sampler(NamedTuple):
    """What every chain needs."""

    base: Design
    design: Design  # with probes
    places: Ints
    engine: Joint
    sites: Sites  # at the mode, as a start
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

    def chain(self, thetas: Floats, log_w: Floats, rng: np.random.Generator) -> dict[str, Any]:
        """Run through proposals whose weights so far lack the likelihood."""
        log_w, slack = log_w.copy(), rng.exponential(size=len(thetas))
        results, observed = self.base.rows.channel == 0, np.flatnonzero(self.design.observed)
        wanted = np.r_[self.places, observed[results]]
        current, drawn_at, kept = 0, -1, []
        for i in track(range(len(thetas)), "Sampling"):
            value, given, pointwise = self.weigh(thetas[i], rng)
            log_w[i] += value if np.isfinite(value) else -np.inf
            if i == 0 or log_w[i] + slack[i] > log_w[current]:
                current, state = i, (given, pointwise[results])
            if (i + 1) % self.thin == 0 and i >= BURN * self.thin:
                if drawn_at != current:
                    beliefs = Beliefs(
                        self.design, self.engine, Component(thetas[current], state[0])
                    )
                    drawn_at, means = current, beliefs.draws(state[0], rng)[wanted, 0]
                kept.append((current, means, state[1]))
        index, means, pointwise = map(np.array, zip(*kept, strict=True))
        return {"index": index, "means": means, "pointwise": pointwise, "log_w": log_w}


def sample(
    history: History, engine: Joint, priors: Mapping[str, Any], held: Floats, grid: Grid, run: Run
) -> tuple[xr.DataTree, Floats]:
    """The joint posterior in ArviZ's layout, and its parameters as one array.

    ``held`` is NaN for the free parameters.
    """
    base, space, free = history.design, history.structure.space, np.isnan(held)
    if not 0 < free.sum() <= MAX_PARAMETERS:
        raise InputError(
            f"sample takes from 1 to {MAX_PARAMETERS} free parameters, not {free.sum()}; use "
            "fit and smooth, or pm.sample on to_pymc."
        )
    prior, objective = Prior(space, priors, free), Approximate(base, engine)
    rng, generators = np.random.default_rng([run.seed, 1]), run.generators()
    proposal = _laplace(objective, prior, np.where(free, space.start, space.working(held)))
    proposal, thin = _tuned(objective, prior, proposal, rng)

    rows = [grid.rows]
    if team_home := "sigma_home" in space.names:
        teams = history.teams.get_indexer(grid.teams)
        rows.append(history.team_rows(teams, history.now, at_home=True))
    design, places = history.probed(*rows)
    particles = _particles(objective, proposal) if engine.simulates else 1
    sampler = Sampler(
        base, design, np.concatenate(places), engine, objective.sites, particles, thin
    )
    u, log_w = map(np.array, zip(*(
        proposal.draw(prior, (run.draws + BURN) * thin, generator) for generator in generators
    ), strict=True))  # fmt: skip
    log_w -= 0.5 * (u @ space.ability) ** 2
    thetas = np.where(free, space.natural(u), held)
    chains = run.each(sampler.chain, zip(thetas, log_w, generators, strict=True))
    index, means, pointwise, log_w = (np.array([c[key] for c in chains]) for key in chains[0])

    u, thetas = (np.take_along_axis(x, index[..., None], axis=1) for x in (u, thetas))
    ability, *hosts, expected = np.split(means, np.cumsum([len(p) for p in places]), axis=-1)
    log_prior = prior.terms(u.reshape(-1, len(free))).reshape(u.shape)
    named = [
        (p.label, i) for i, p in enumerate(space.parameters) if free[i] and not space.ability[i]
    ]
    posterior: dict[str, Any] = {label: thetas[..., i] for label, i in named}
    if team_home:
        posterior["home_effect"] = ("chain", "draw", "team"), hosts[0]
    by_match = "chain", "draw", "match"
    observed, predicted = _predictive(history, engine, thetas, expected, rng)
    return tree(
        history, grid, grid.fill(ability), log_w=log_w.ravel() - logsumexp(log_w),
        posterior=posterior,
        sample_stats={"accepted": np.diff(index, prepend=-1) != 0},
        log_prior={label: log_prior[..., i] for label, i in named},
        log_likelihood={"result": (by_match, pointwise)},
        posterior_predictive={"result": (by_match, predicted)},
        observed_data={"result": ("match", observed)},
        constant_data={f"{side}_team": ("match", history.frame[side].to_numpy(str)) for side in ("home", "away")},
    ), thetas  # fmt: skip


def _particles(objective: Approximate, proposal: Proposal) -> int:
    """Enough GHK draws that the log-likelihood's sd is about 0.2, which costs few acceptances."""
    problem = objective.design.problem(objective.space.natural(proposal.centre))
    sites = objective.sites = objective.engine.solve(problem, objective.sites, 1e-4).sites
    log_w = ghk.simulate(problem, sites, looked_ahead(problem, sites), 0, np.arange(64), NO_DRAWS)
    return int(np.clip(np.ceil(log_w.var() / 0.2**2), 1, 128))


def _predictive(
    history: History, engine: Joint, thetas: Floats, expected: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The results as observed, and played again with the same abilities."""
    design, structure, results = history.design, history.structure, history.rows.channel == 0
    _, scale, own = structure.channels[0]
    sd = own**0.5 * (thetas[..., [scale]] if structure.real_valued else 1.0)
    z = expected + sd * engine.errors(rng, expected.shape)
    if structure.real_valued:
        return history.rows.value[results], z
    cuts = structure.cut_points(thetas, np.array(structure.setting.eras))
    era = structure.era(history.rows.season[results])
    return design.category[results], sum(z > cut[..., era] for cut in np.moveaxis(cuts, -1, 0))
