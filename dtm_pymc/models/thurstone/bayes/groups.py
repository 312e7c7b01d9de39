"""A posterior's draws in ArviZ's layout. What is said of each match waits until it is read."""

from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from dtm_pymc.kernels.jit import Floats
from dtm_pymc.models.thurstone.bayes.deferred import deferred
from dtm_pymc.models.thurstone.bayes.draws import Completer, Draws
from dtm_pymc.models.thurstone.declaration.outcomes import reweighted, signs
from dtm_pymc.models.thurstone.declaration.parameters import Variable
from dtm_pymc.models.thurstone.declaration.priors import Prior
from dtm_pymc.models.thurstone.design.history import History
from dtm_pymc.models.thurstone.engines import Engine
from dtm_pymc.models.thurstone.engines.joint import Smoother
from dtm_pymc.models.thurstone.estimate.uncertainty import solved
from dtm_pymc.models.thurstone.predict.adjustment import adjustment
from dtm_pymc.models.thurstone.predict.beliefs import LeftOut, cut_points
from dtm_pymc.models.thurstone.predict.forecasting import DRAWN
from dtm_pymc.models.thurstone.predict.runs import tree
from dtm_pymc.progress import track


class ByMatch:
    """For every draw of the parameters, each match's chance and a replay of it."""

    def __init__(
        self, history: History, engine: type[Engine], thetas: Floats, expected: Floats, seed: int
    ) -> None:
        self.history, self.engine, self.seed = history, engine, seed
        self.thetas = thetas.reshape(-1, thetas.shape[-1])
        self.expected = expected.reshape(len(self.thetas), history.size, -1)
        self.result = history.declaration.result

    def pointwise(self) -> Floats:
        """The log probability of each win, draw or loss, given all the other matches."""
        history, engine = self.history, self.engine(self.history.design)
        left_out, design = LeftOut(engine), engine.design
        centre = solved(engine, self.thetas.mean(axis=0), None, 1e-3)[1]
        ties, start = adjustment(history, self.engine, centre).ties, engine.placed(centre.sites)
        happened = np.arange(history.size), (1 - signs(history.frame)).astype(int)
        distinct, which = np.unique(self.thetas, axis=0, return_inverse=True)
        terms = np.empty((len(distinct), history.size))
        for i, theta in enumerate(track(distinct, "Leaving each match out")):
            problem = design.problem(values := design.values(theta))
            tolerance = 0.2 if engine.simulates else 1e-3  # joint sites hardly move a cavity
            _, _, sites, passes = engine.solve(problem, start, tolerance, False)
            given = Smoother(problem, sites, passes) if passes else engine.gaussian(problem, sites)
            chances = self.result.outcome.results(left_out(given, values))
            terms[i] = np.log(np.maximum(reweighted(chances, DRAWN, ties)[happened], 1e-300))
        return terms[which]

    @cached_property
    def replays(self) -> tuple[np.ndarray, np.ndarray]:
        """Each result again, with the same abilities: as the model sees it, and as a sign."""
        design, outcome = self.history.design, self.result.outcome
        noise = design.plan.noise[LeftOut(self.engine(design)).first, None]
        rng, matches, seen, sign = np.random.default_rng(self.seed), np.arange(len(noise)), [], []
        for theta, expected in zip(self.thetas, track(self.expected, "Replaying"), strict=True):
            cuts = cut_points(self.result, values := design.values(theta), matches)
            z = expected + values[noise] * outcome.errors(rng, expected.shape)
            seen.append(outcome.seen(z, cuts))
            sign.append(np.sign(outcome.margins(z, cuts)).astype(np.int8))
        return np.array(seen), np.array(sign)


def groups(
    completer: Completer, prior: Prior, draws: Draws, thetas: Floats, rng: np.random.Generator
) -> xr.DataTree:
    """The groups of an ArviZ result."""
    history, grid, space, size = completer.history, completer.grid, prior.space, thetas.shape[:2]
    ability, home_effect = np.split(draws.probes, [len(grid.team)], axis=-1)
    variables = {name: v for name, v in space.variables.items() if prior.free[v.positions].all()}

    def named(x: Floats, variables: dict[str, Variable] = variables) -> dict[str, Any]:
        return {
            k: (("chain", "draw", *v.coords), x[..., v.positions]) for k, v in variables.items()
        }

    posterior = named(thetas)
    if function := history.declaration.functions():
        posterior |= named(np.apply_along_axis(function.evaluate, -1, thetas), function.variables)
    if home_effect.size:
        posterior["home_effect"] = ("chain", "draw", "team"), home_effect

    seed, outcome = int(rng.integers(2**62)), history.declaration.result.outcome
    later = ByMatch(history, type(completer.engine), thetas, draws.expected, seed)
    observed = outcome.read(history.frame)[0].astype(outcome.seen(*np.zeros((2, 1, 1))).dtype)
    dims = ("chain", "draw", "match", "side")[: 2 + observed.shape[1]]
    shape = (*size, *observed.shape)[: len(dims)]
    return tree(
        history,
        grid,
        grid.fill(ability),
        posterior=posterior,
        prior=named(history.declaration.prior_draws(prior, size, rng)),
        sample_stats={"accepted": draws.accepted},
        log_prior=named(prior.marginals(draws.scores)) if prior.joint is None else {},
        log_likelihood={"result": (dims[:3], deferred(later.pointwise, shape[:3], float))},
        posterior_predictive={
            "result": (dims, deferred(lambda: later.replays[0], shape, observed.dtype)),
            "outcome": (dims[:3], deferred(lambda: later.replays[1], shape[:3], np.int8)),
        },
        observed_data={
            "result": (dims[2:], observed.reshape(shape[2:])),
            "outcome": ("match", signs(history.frame).astype(np.int8)),
        },
        constant_data={
            f"{s}_team": ("match", history.frame[s].to_numpy(str)) for s in ("home", "away")
        },
    )
