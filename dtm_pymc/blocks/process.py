"""The stationary Gaussian ability process as a PyMC distribution."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.dist_math import check_parameters
from pymc.distributions.distribution import Continuous, SymbolicRandomVariable
from pymc.distributions.shape_utils import implicit_size_from_params, rv_size_is_none
from pymc.pytensorf import normalize_rng_param
from pytensor.gradient import grad_undefined
from pytensor.graph.basic import Apply
from pytensor.tensor.random.utils import normalize_size_param

from dtm_pymc.blocks.compiled import KernelOp, vector
from dtm_pymc.kernels.paths import accumulate


class Accumulate(KernelOp):
    """``x[j] = a[j] x[previous[j]] + steps[j]`` in linear time; ``previous = -1`` starts a path.

    No two entries may share a predecessor.
    """

    def make_node(self, previous: Any, a: Any, steps: Any) -> Apply:
        inputs = [vector(previous, "int64"), vector(a), vector(steps)]
        return Apply(self, inputs, [inputs[2].type()])

    def infer_shape(self, node: Apply, shapes: Sequence[Any]) -> list[Any]:
        return [shapes[2]]

    def pullback(self, inputs: Sequence[Any], outputs: Sequence[Any], cotangents: Any) -> list[Any]:
        # The adjoint is the same recursion, run from the other end.
        previous, a, _ = inputs
        n = previous.shape[0]
        following = pt.full((n + 1,), n, dtype="int64")[previous].set(pt.arange(n))[:-1]
        onward = pt.concatenate([a, [0.0]])[following]
        by_steps = self((n - 1 - following)[::-1], onward[::-1], cotangents[0][::-1])[::-1]
        by_a = by_steps * outputs[0][previous] * (previous >= 0)
        return [grad_undefined(self, 0, previous), by_a, by_steps]

    def function(self) -> Callable[..., Any]:
        def solve(previous, a, steps):  # type: ignore[no-untyped-def]
            return accumulate(previous.copy(), a.copy(), steps.copy())

        return solve


def moves(sigma: Any, gamma: Any, times: Any) -> tuple[Any, Any]:
    """``a`` and ``q`` in ``x[t] = a x[t - 1] + N(0, q)``, along the last axis."""
    sigma, gamma, times = map(pt.as_tensor, (sigma, gamma, times))
    elapsed = times - pt.concatenate([times[..., :1], times[..., :-1]], axis=-1)
    a = gamma[..., None] ** elapsed * (pt.arange(times.shape[-1]) > 0)
    return a, sigma[..., None] ** 2 * (1 - a**2)


def _paths(innovations: Any, sigma: Any, gamma: Any, times: Any) -> Any:
    a, q = moves(sigma, gamma, times)
    steps = pt.sqrt(pt.maximum(q, 1e-300)) * innovations
    a = pt.broadcast_to(a, steps.shape).ravel()
    return Accumulate()(pt.arange(a.shape[0]) - 1, a, steps.ravel()).reshape(steps.shape)


class AbilityProcessRV(SymbolicRandomVariable):
    name = "ability_process"
    extended_signature = "[rng],[size],(),(),(t)->[rng],(t)"
    _print_name = ("AbilityProcess", "\\operatorname{AbilityProcess}")

    @classmethod
    def rv_op(cls, sigma: Any, gamma: Any, times: Any, *, size: Any = None, rng: Any = None) -> Any:
        sigma, gamma, times = (pt.as_tensor(x).astype("float64") for x in (sigma, gamma, times))
        rng, size = normalize_rng_param(rng), normalize_size_param(size)
        if rv_size_is_none(size):
            size = implicit_size_from_params(sigma, gamma, times, ndims_params=cls.ndims_params)
        next_rng, normals = pt.random.normal(
            size=(*size, times.shape[-1]), rng=rng, return_next_rng=True
        )
        inputs = [rng, size, sigma, gamma, times]
        return cls(inputs=inputs, outputs=[next_rng, _paths(normals, sigma, gamma, times)])(*inputs)


class AbilityProcess(Continuous):
    """Paths with mean 0 and covariance ``sigma^2 gamma^|t - t'|``, at any increasing ``times``.

    The last dimension is time. The density and forward draws take linear time. This centred form
    suits `AbilityMetropolis`; for NUTS, use `from_innovations`. At ``gamma = 1`` the density is
    that of the first value, on constant paths.

    Examples
    --------
    >>> ability = AbilityProcess("ability", sigma=0.4, gamma=0.98, times=rounds, shape=(20, 38))
    """

    rv_type = AbilityProcessRV
    rv_op = AbilityProcessRV.rv_op

    @classmethod
    def dist(cls, sigma: Any, gamma: Any, times: Any, **kwargs: Any) -> Any:
        return super().dist([sigma, gamma, times], **kwargs)

    @staticmethod
    def from_innovations(innovations: Any, sigma: Any, gamma: Any, times: Any) -> Any:
        """The non-centred form: paths as a function of standard normals of the same shape."""
        return _paths(innovations, sigma, gamma, times)

    def support_point(rv: Any, *_: Any) -> Any:
        return pt.zeros_like(rv)

    def logp(value: Any, sigma: Any, gamma: Any, times: Any) -> Any:
        a, q = moves(sigma, gamma, times)
        surprise = value - a * pt.roll(value, 1, axis=-1)
        safe = pt.switch(q > 0, q, 1.0)
        terms = pt.switch(
            q > 0,
            -0.5 * (surprise**2 / safe + pt.log(2 * np.pi * safe)),
            pt.switch(pt.eq(surprise, 0), 0.0, -np.inf),
        )
        return check_parameters(
            terms.sum(axis=-1),
            sigma >= 0,
            (gamma >= 0) & (gamma <= 1),
            times[..., 1:] >= times[..., :-1],
            msg="sigma >= 0, 0 <= gamma <= 1, and times increase",
        )
