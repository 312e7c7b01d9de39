"""The result of full Bayesian inference."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import xarray as xr

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.kernels.problem import Sites
from dtm_pymc.matches import Matches, Source, read_matches
from dtm_pymc.models.intervals import Z
from dtm_pymc.models.schedule import check_cells, grid_of
from dtm_pymc.models.thurstone.bayes import sampling
from dtm_pymc.models.thurstone.bayes.draws import Completer, Draws
from dtm_pymc.models.thurstone.bayes.groups import groups
from dtm_pymc.models.thurstone.declaration.parameters import Space
from dtm_pymc.models.thurstone.design.history import History
from dtm_pymc.models.thurstone.engines import Engine, choose
from dtm_pymc.models.thurstone.estimate.likelihood import Approximate, LogLikelihood, Simulated
from dtm_pymc.models.thurstone.estimate.uncertainty import solved
from dtm_pymc.models.thurstone.predict.adjustment import Adjustment, adjustment
from dtm_pymc.models.thurstone.predict.beliefs import Component
from dtm_pymc.models.thurstone.predict.result import ThurstoneResult
from dtm_pymc.models.thurstone.predict.runs import Run
from dtm_pymc.models.thurstone.predict.strength import Mixture
from dtm_pymc.models.thurstone.saved import recorded, restored
from dtm_pymc.progress import track, working


class Recipe(NamedTuple):
    """The arguments of `sample`, kept for updates. A user's priors are held as quantiles."""

    run: Run
    fixed: Mapping[str, Any]
    priors: Mapping[str, Any]
    teams: Sequence[str] | None = None
    times: Any = None
    method: str = "auto"


class ThurstonePosterior(ThurstoneResult):
    """The joint posterior of a Thurstone model's parameters and abilities.

    Rankings and forecasts average the abilities' distribution over up to 256 of the parameter
    draws, which is more precise than counting draws of the abilities.

    Attributes
    ----------
    idata
        The draws, as an ArviZ DataTree.
    """

    def __init__(
        self, model: Any, history: History, engine: type[Engine], remarks: Sequence[str],
        recipe: Recipe, idata: xr.DataTree, thetas: Floats,
    ) -> None:  # fmt: skip
        super().__init__(model, history, engine, remarks)
        self.idata, self._recipe = idata, recipe
        self._thetas = thetas.reshape(-1, thetas.shape[-1])
        self._theta = self._thetas.mean(axis=0)

    @classmethod
    def sampled(cls, model: Any, matches: Matches, recipe: Recipe, given: Any = None) -> Self:
        """By our sampler; or, with draws ``given`` by another, by completing those."""
        history, run = model.history(matches, recipe.fixed), recipe.run
        check_cells(history.size, 1, run.size, "fewer draws")
        engine, space = choose(history.design, recipe.method), history.space
        grid = history.grid(*grid_of(matches, recipe.teams, recipe.times, run.size))
        prior, priors = history.declaration.prior_with(
            space.read(recipe.fixed, complete=False), recipe.priors
        )
        completer, rng = Completer(history, engine, grid), np.random.default_rng([run.seed, 2])
        if given is None:
            with working("Sampling"):
                draws, remarks = sampling.sample(completer, prior, run)
            thetas = prior.natural(draws.scores)
        else:
            thetas, remarks = _parameters_in(given, history, prior.held), []
            function, found = history.declaration.functions(), posterior_group(given)
            read = {*space.variables, *(function.variables if function else ())}
            if others := [str(k) for k, x in found.items() if x.ndim == 2 and k not in read]:
                remarks.append(f"The draws also have {', '.join(others)}, which this model lacks.")
            draws = _completed(completer, thetas, rng)
        idata = groups(completer, prior, draws, thetas, rng)
        if given is not None:  # the other sampler's priors and statistics are its own
            idata = idata.drop_nodes(["log_prior", "sample_stats"], errors="ignore")
            if "sample_stats" in getattr(given, "children", ()):
                idata["sample_stats"] = (
                    given["sample_stats"]
                    .to_dataset()
                    .assign_coords(chain=idata["posterior/chain"], draw=idata["posterior/draw"])
                )
        return cls(model, history, engine, remarks, recipe._replace(priors=priors), idata, thetas)

    @cached_property
    def log_likelihood(self) -> LogLikelihood:
        """At the posterior mean."""
        likelihood = Approximate(self._engine(self._history.design), self._space)
        return Simulated(likelihood, 0, None, True).estimate(self._theta)

    @cached_property
    def _centre(self) -> Component:
        return solved(self._engine(self._history.design), self._theta, None)[1]

    @cached_property
    def _mixture(self) -> Mixture:  # type: ignore[override]
        design, thetas = self._history.design, self._thetas
        if self._space.rating.any():
            components = [self._centre._replace(covariance=np.cov(thetas.T))]
        else:  # long histories pin their parameters down, so fewer components do
            count = min(len(thetas), int(np.clip(400_000 // design.length, 16, 256)))
            chosen = _representatives(self._space, thetas, count)
            engine = self._engine(design)
            components = [
                solved(engine, one, self._centre, 1e-3)[1] for one in track(chosen, "Averaging")
            ]
        return Mixture(self._history, self._engine, components)

    @property
    def _plain(self) -> Mixture:  # type: ignore[override]
        return self._mixture

    @cached_property
    def _adjustment(self) -> Adjustment:  # type: ignore[override]
        return adjustment(self._history, self._engine, self._centre)

    def _parameter_draws(self, count: int) -> Floats:
        return self._thetas[:: max(len(self._thetas) // count, 1)]

    def summary(self) -> pd.DataFrame:
        """Each parameter's posterior mean, sd and equal-tailed 95% interval, headed as a fit's.

        If the home advantage drifts, its row gives the present one.
        """
        shown, m = ~self._space.rating, self._history.declaration
        names = np.array(self._space.names, dtype=str)[shown].tolist()
        draws = self._thetas[:, shown]
        if function := m.functions():
            found = np.apply_along_axis(function.evaluate, 1, self._thetas)
            names, draws = names + function.names, np.hstack([draws, found])
        lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
        columns = {
            "estimate": draws.mean(axis=0),
            "se": draws.std(axis=0),
            "lower": lower,
            "upper": upper,
        }
        table = pd.DataFrame(columns, pd.Index(names, name="parameter"))
        for name in m.present:
            mean, sd = self._present(self._mixture, name)
            table.loc[name] = mean, sd, mean - Z * sd, mean + Z * sd
        return table

    def update(self, results: Source) -> Self:
        """The posterior of all the results, sampled as this one was."""
        return self.refit(self.matches.extend(results))

    def refit(self, matches: Source) -> Self:
        return self.sampled(self.model, read_matches(matches), self._recipe)

    def state(self) -> xr.DataTree:
        run, fixed, priors, teams, times, method = self._recipe
        recipe = {
            "run": asdict(run),
            "fixed": {name: np.asarray(x).tolist() for name, x in fixed.items()},
            "priors": {name: np.asarray(x).tolist() for name, x in priors.items()},
            "teams": teams if teams is None or isinstance(teams, str) else [*teams],
            "times": None if times is None else [str(when) for when in np.atleast_1d(times)],
            "method": method,
        }
        more = {"recipe": recipe, "remarks": self._remarks, "adjustment": self._adjustment}
        data = {"parameters": (("sample", "parameter"), self._thetas)}
        draws = xr.DataTree(recorded(self._history, self._engine, data, more))
        return xr.DataTree(children={"draws": draws, "idata": self.idata})

    @classmethod
    def from_state(
        cls, model: Any, matches: Matches, notes: tuple[str, ...], state: xr.DataTree
    ) -> Self:
        history, engine, more = restored(model, matches, notes, state.children["draws"])
        idata, thetas = state.children["idata"].copy(), state["draws/parameters"].to_numpy()
        idata.name = None
        if more.get("format") == 1:  # which kept no recipe, and so is updated under default priors
            sizes, held = idata["posterior"].sizes, np.ptp(thetas, axis=0) == 0
            fixed = {history.space.names[i]: thetas[0, i] for i in np.flatnonzero(held)}
            recipe = Recipe(Run(sizes["draw"], sizes["chain"], 0, 1, None), fixed, {})
        else:
            recipe = Recipe(**more["recipe"] | {"run": Run(**more["recipe"]["run"])})
        posterior = cls(model, history, engine, more["remarks"], recipe, idata, thetas)
        posterior._adjustment, posterior.notes = more["adjustment"], notes
        return posterior


def _representatives(space: Space, thetas: Floats, count: int) -> Floats:
    """Evenly spaced draws, moved to have the mean and sd of them all in unbounded coordinates."""
    chosen, u = np.linspace(0, len(thetas) - 1, count).astype(int), space.working(thetas)
    moves = np.ptp(u[chosen], axis=0) > 0
    x = np.where(space.folded, np.log(np.abs(u) + 1e-100), u)
    scores = (x[chosen] - x[chosen].mean(axis=0)) / np.where(moves, x[chosen].std(axis=0), 1)
    x = x.mean(axis=0) + x.std(axis=0) * scores
    return np.where(moves, space.natural(np.where(space.folded, np.exp(x), x)), thetas[chosen])


def posterior_group(given: Any) -> xr.Dataset:
    """The draws in a DataTree's group ``posterior``, or a Dataset of them."""
    found = (
        given["posterior"].to_dataset() if "posterior" in getattr(given, "children", ()) else given
    )
    if not (isinstance(found, xr.Dataset) and {"chain", "draw"} <= set(found.dims)):
        raise InputError("Give the DataTree that pm.sample returns, with its group 'posterior'.")
    return found


def _parameters_in(given: Any, history: History, held: Floats) -> Floats:
    """Shaped (chains, draws, parameters)."""
    space, found = history.space, posterior_group(given).transpose("chain", "draw", ...)
    thetas = np.tile(held, (found.sizes["chain"], found.sizes["draw"], 1))
    wanted = {name: variable.positions for name, variable in space.variables.items()}
    for name, positions in (wanted | {"fixed_ability": np.flatnonzero(space.rating)}).items():
        if np.isnan(held[positions]).any():
            if name not in found or found[name].shape[2:] != positions.shape:
                raise InputError(
                    f"The draws lack {name!r}, or it has another shape there. They must come "
                    "from this model on these matches; if it was held, pass fixed= again."
                )
            thetas[..., positions] = found[name]
    for i in range(len(space)):
        space.valid(i, thetas[..., i])
    return thetas


def _completed(completer: Completer, thetas: Floats, rng: np.random.Generator) -> Draws:
    flat = thetas.reshape(-1, thetas.shape[-1])
    engine = completer.engine
    start = engine.placed(solved(engine, flat.mean(axis=0), None, 1e-3)[1].sites)

    def point(theta: Floats) -> tuple[Floats, Sites]:
        values = engine.design.values(theta)
        return values, engine.solve(engine.design.problem(values), start, 0.2, False).sites

    # No acceptance corrects a draw here, so its weight must hardly vary.
    weigh = completer.weigher([*map(point, flat[:: len(flat) // 4 + 1])], 0.05, rng)
    rest = [
        completer.kept(values, weigh(values, sites, rng).signals())
        for values, sites in map(point, track(flat, "Completing"))
    ]
    found = (
        np.reshape(x, (*thetas.shape[:2], *np.shape(x)[1:]))
        for x in map(np.array, zip(*rest, strict=True))
    )
    return Draws(0 * thetas, 0 * thetas, np.ones(thetas.shape[:2]), *found)
