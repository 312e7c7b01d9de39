"""The GHK simulator as a PyTensor Op."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import grad_undefined
from pytensor.graph.basic import Apply

from dtm_pymc.arguments import require_flag
from dtm_pymc.blocks.compiled import KernelOp, higher_order, vector
from dtm_pymc.errors import InputError
from dtm_pymc.kernels.ghk import (
    ERROR,
    FIRST_DRAWS,
    TOLERANCE,
    average,
    precise_weights,
)
from dtm_pymc.kernels.joint import allocate, propagate, score_terms
from dtm_pymc.kernels.plain import DRAWS, plain_weights_and_score
from dtm_pymc.kernels.problem import Problem, Sites, checked


class GHK(KernelOp):
    """The log probability that a linear Gaussian state is seen in given intervals.

    Call it with the fields of a `Problem`: ``start, slot, lower, upper, noise, weight, a, b, q``.
    Its outputs are the simulated log-likelihood, its Monte Carlo standard error, and its gradient
    in each of the seven real inputs. `matches` builds those inputs for paired comparisons.

    The Op is a pure function: the same inputs meet the same uniforms. With ``tilt`` the gradient is
    the score of expectation propagation, and without it the exact derivative of the value.

    Parameters
    ----------
    draws
        How many, in antithetic pairs. By default, from 16 to 8,192, as ``error`` requires; or
        2,000 without ``tilt``.
    error
        The standard error to aim for, when ``draws`` is not given.
    tilt
        Whether draws look ahead to later rows. ``False`` is the paper's algorithm.
    seed
        Of the common random numbers.

    Examples
    --------
    >>> lower, upper = Outcome.bounds(result, [-margin, margin])
    >>> value, se = GHK().matches(home, away, time, lower - edge, upper - edge, sigma, gamma)
    >>> pm.Potential("likelihood", value)
    """

    __props__ = ("draws", "error", "tilt", "seed")

    def __init__(
        self, draws: int | None = None, *, error: float = ERROR, tilt: bool = True, seed: int = 0
    ) -> None:
        require_flag("tilt", tilt)
        if (draws is not None and draws < 4) or not error > 0 or seed < 0:
            raise InputError(
                "GHK needs at least 4 draws, an error above 0 and a seed of 0 or more."
            )
        self.error = float(error) if draws is None else np.inf
        self.draws = int(draws + draws % 2) if draws else FIRST_DRAWS if tilt else DRAWS
        self.tilt, self.seed = bool(tilt), int(seed)

    def make_node(self, *fields: Any) -> Apply:
        inputs = [vector(x, "int64") for x in fields[:2]] + [vector(x) for x in fields[2:]]
        outputs = [pt.dscalar(), pt.dscalar(), *(x.type() for x in inputs[2:])]
        return Apply(self, inputs, outputs)

    def infer_shape(self, node: Apply, shapes: Sequence[Any]) -> list[Any]:
        return [(), (), *shapes[2:]]

    def pullback(self, inputs: Sequence[Any], outputs: Sequence[Any], cotangents: Any) -> list[Any]:
        return higher_order(self, inputs, cotangents) or [
            *(grad_undefined(self, i, inputs[i]) for i in range(2)),
            *(cotangents[0] * score for score in outputs[2:]),
        ]

    def function(self) -> Callable[..., Any]:
        draws, error, tilt, seed = self.draws, self.error, self.tilt, self.seed

        def ghk(start, slot, lower, upper, noise, weight, a, b, q):  # type: ignore[no-untyped-def]
            # Copies have one layout, whatever the graph passes, so the kernels compile once.
            problem = Problem(
                start.copy(), slot.copy(), lower.copy(), upper.copy(), noise.copy(),
                weight.copy(), a.copy(), b.copy(), q.copy(),
            )  # fmt: skip
            checked(problem)
            if tilt:
                sites = Sites(np.full(len(lower), np.nan), np.zeros(len(lower)))
                passes = allocate(problem)
                s = propagate(problem, sites, passes, TOLERANCE)[1]
                score_terms(problem, sites, passes, s)
                log_w = precise_weights(
                    problem, sites, passes, np.int64(seed), np.int64(draws), np.float64(error)
                )
            else:
                log_w, s = plain_weights_and_score(problem, np.int64(seed), np.int64(draws))
            value, se, _ = average(log_w)
            value = np.array(-np.inf if np.isnan(value) else value)
            return value, np.array(se), s.lower, s.upper, s.noise, s.weight, s.a, s.b, s.q

        return ghk

    def matches(
        self, home: Any, away: Any, time: Any, lower: Any, upper: Any, sigma: Any, gamma: Any
    ) -> tuple[Any, Any]:
        """The log-likelihood of matches between teams with stationary abilities, and its error.

        Parameters
        ----------
        home, away, time
            Arrays of each match's teams, numbered from 0, and its time. Any order will do.
        lower, upper
            The bounds of ``ability[home] - ability[away] + N(0, 1)`` in each match.
        sigma, gamma
            The abilities' sd and their correlation across a unit of time: scalars, or one a team.
        """
        order = np.argsort(time, kind="stable")
        team = np.column_stack([home, away])[order].ravel()
        when = np.repeat(np.asarray(time, dtype=float)[order], 2)
        by_team = np.argsort(team, kind="stable")
        elapsed, goes_on = np.empty((2, len(team)))
        goes_on[by_team] = np.diff(team[by_team], prepend=-1) == 0
        elapsed[by_team] = np.diff(when[by_team], prepend=0) * goes_on[by_team]
        sigma, gamma = (x[team] if x.ndim else x for x in map(pt.as_tensor, (sigma, gamma)))
        a = goes_on * gamma**elapsed
        value, se, *_ = self(
            *Problem(
                start=np.arange(0, len(team) + 1, 2),
                slot=team,
                lower=pt.as_tensor(lower)[order],
                upper=pt.as_tensor(upper)[order],
                noise=np.ones(len(order)),
                weight=np.tile([1.0, -1.0], len(order)),
                a=a,
                b=np.zeros(len(team)),
                q=sigma**2 * (1 - a**2),
            )
        )
        return value, se
