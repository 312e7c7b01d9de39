"""What is believed about probes, given the matches, at one value of the parameters."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array, sparray

from dtm_pymc.kernels import paths
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.kernels.problem import Sites
from dtm_pymc.models.thurstone.declaration.outcomes import Normal
from dtm_pymc.models.thurstone.declaration.parts import Observation, at
from dtm_pymc.models.thurstone.engines import Engine
from dtm_pymc.models.thurstone.engines.base import Gaussian, normal_draws

MAX_COMPARED = 2000  # teams in a table of all pairs

type Question = Callable[["Beliefs", Ints], tuple[Floats, Floats]]


class Component(NamedTuple):
    """Parameter values with EP's sites for the matches. Every result is a mixture of these.

    Abilities are linear in some parameters, whose uncertainty one component can therefore carry:
    by their ``covariance`` if nothing is latent, or else by a component ``nudged`` one standard
    deviation along each of their independent directions.
    """

    theta: Floats
    sites: Sites
    weight: float = 1.0
    covariance: Floats | None = None
    nudged: tuple[Component, ...] = ()


class Beliefs:
    """The distribution of every row's expected ``z``: its signal plus its fixed effects."""

    def __init__(self, engine: Engine, component: Component) -> None:
        self.engine, self.design, self.component = engine, engine.design, component
        self.values = self.design.values(component.theta)
        self.problem, self.shift = self.design.problem(self.values), self.design.shift(self.values)
        self.sites = engine.placed(component.sites)

    @cached_property
    def gaussian(self) -> Gaussian:
        return self.engine.gaussian(self.problem, self.sites)

    def _filtered(self, rows: Ints, afresh: bool) -> tuple[Floats, Floats]:
        mean, var = self.engine.filter(self.problem, self.engine.blank() if afresh else self.sites)
        return mean[rows] + self.shift[rows], var[rows]

    def _smoothed(self, rows: Ints) -> tuple[Floats, Floats]:
        mean, var = self.gaussian.moments(rows)
        return mean + self.shift[rows], var

    def _through_parameters(
        self, rows: Ints, mean: Floats, ask: Question
    ) -> tuple[csr_array, Floats]:
        """``J`` and ``C`` such that the parameters add ``J C J'`` to the rows' covariance."""
        if (covariance := self.component.covariance) is not None:
            return self.design.offsets()[
                rows
            ] @ self.design.declaration.mapping.jacobian, covariance
        moves = [ask(Beliefs(self.engine, c), rows)[0] - mean for c in self.component.nudged]
        return csr_array(np.reshape(moves, (len(moves), len(rows))).T), np.eye(len(moves))

    @property
    def _is_exact(self) -> bool:
        return self.component.covariance is None and not self.component.nudged

    def _moments(self, rows: Ints, ask: Question) -> Floats:
        mean, var = ask(self, rows)
        if not self._is_exact:
            J, C = self._through_parameters(rows, mean, ask)
            indices = J.indptr.astype(np.int64), J.indices.astype(np.int64)
            var = var + paths.quadratic_forms(*indices, J.data, np.ascontiguousarray(C))
        return np.array([mean, var])

    def filtered(self, rows: Ints, *, afresh: bool = False) -> Floats:
        """Means and variances given the earlier rows.

        Sites have seen the later matches too; ``afresh`` makes new ones that have not.
        """
        return self._moments(rows, partial(Beliefs._filtered, afresh=afresh))

    def smoothed(self, rows: Ints) -> Floats:
        """Means and variances given all the matches."""
        return self._moments(rows, Beliefs._smoothed)

    def means(self, rows: Ints) -> Floats:
        return self._smoothed(rows)[0]

    def spread(self, rows: Ints, sums: sparray) -> Floats:
        """The covariance of ``sums`` of ``rows``; or the variances, if they are independent."""
        picked = sums @ eye_array(self.design.length, format="csr")[rows]
        spread = self.gaussian.spread(picked) if self.design.size else np.zeros(sums.shape[0])
        if self._is_exact:
            return spread
        J, C = self._through_parameters(rows, self.means(rows), Beliefs._smoothed)
        J = sums @ J
        if spread.ndim == 1 and len(spread) > MAX_COMPARED:
            return spread + (J * (J @ C)).sum(axis=1)
        return (np.diag(spread) if spread.ndim == 1 else spread) + J @ (J @ C).T

    def parameter_noise(self, rows: Ints, count: int, rng: np.random.Generator) -> Floats | float:
        """Draws of what the parameters' uncertainty adds to some rows."""
        if self._is_exact:
            return 0.0
        J, C = self._through_parameters(rows, self.means(rows), Beliefs._smoothed)
        return (J @ normal_draws(np.zeros(len(C)), C, count, rng).T).T

    def futures(self, rows: Ints, count: int, rng: np.random.Generator) -> Floats:
        """Joint draws of probes that come after all results, shaped (count, rows).

        Only where the paths stand at their first such reading depends on the results. From there
        they move as the prior says.
        """
        design, problem, order = self.design, self.problem, np.argsort(rows)
        terms = design.terms_of(rows[order])
        _, first, begun = np.unique(design.path[terms], return_index=True, return_inverse=True)
        x = np.zeros((0, count))
        if len(terms):
            x = np.ascontiguousarray(self.gaussian.states(terms, terms[first], count, rng))
        numbered = np.zeros(len(design.path), dtype=np.int64)
        numbered[terms] = begun
        moves = np.count_nonzero(np.delete(problem.q[terms], first))
        signal = paths.continued(
            problem, rows[order], numbered, x, rng.standard_normal((moves, count))
        )
        return (
            signal[np.argsort(order)].T + self.shift[rows] + self.parameter_noise(rows, count, rng)
        )


class LeftOut:
    """Each result's ``z`` given all the other matches, for a history's own design."""

    def __init__(self, engine: Engine) -> None:
        self.design, self.result = engine.design, engine.design.declaration.result
        rows, places = self.design.batches[0], self.design.places[0]
        assert rows.seen is not None
        self.first = places[rows.seen.channel == 0]
        self.edges = np.flatnonzero(np.diff(rows.match[np.argsort(places)], prepend=-1, append=-1))
        self.rows = self.first[:, None] + np.arange(self.result.outcome.width)

    def __call__(self, gaussian: Gaussian, values: Floats) -> Normal:
        (mean, within), width = gaussian.left_out(self.edges), self.rows.shape[1]
        noise = values[self.design.plan.noise[self.rows], None] ** 2 * np.eye(width)
        cuts = cut_points(self.result, values, np.arange(len(self.first)))
        mean = (mean + self.design.shift(values))[self.rows]
        return Normal(mean, within[self.rows, :width], noise, cuts)


def cut_points(observation: Observation, values: Floats, matches: Ints) -> Floats:
    """Shaped (matches, cuts)."""
    return values[observation.cuts.T][matches * (observation.cuts.shape[1] > 1)]


def noise_covariance(beliefs: Beliefs, observation: Observation, matches: Ints) -> Floats:
    """Of each match's rows: their own noise, and the luck that lasts for that match alone."""
    m, values, width = beliefs.design.declaration, beliefs.values, observation.outcome.width
    n, luck = len(m.table), {}  # type: ignore[var-annotated]
    for i, predictor in enumerate(observation.predictors[:width]):
        for source, _, weight, factor in predictor.readings:
            if (process := m.processes[source]).scope == "match":
                loading = values[at(weight, n, matches)] * values[at(process.law[0], n, matches)]
                loading *= np.broadcast_to(factor, n)[matches]
                luck.setdefault(source, np.zeros((len(matches), width)))[:, i] = loading
    own = values[at(observation.noise, n, matches), None, None] ** 2 * np.eye(width)
    return sum((x[:, :, None] * x[:, None] for x in luck.values()), own)
