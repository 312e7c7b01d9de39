"""The stationary Gaussian ability process as a PyMC distribution."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.dist_math import check_parameters
from pymc.distributions.distribution import Continuous, SymbolicRandomVariable
from pymc.distributions.shape_utils import implicit_size_from_params, rv_size_is_none
from pymc.logprob.transforms import Transform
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


def moves(sigma: Any, gamma: Any, times: Any) -> tuple[Any, Any, Any]:
    """``a``, ``b`` and ``q`` in ``x[t] = a x[t - 1] + b + N(0, q)``, along the last axis."""
    sigma, gamma, times = (pt.as_tensor(x).astype("float64") for x in (sigma, gamma, times))
    elapsed = times - pt.concatenate([times[..., :1], times[..., :-1]], axis=-1)
    a = gamma[..., None] ** elapsed * (pt.arange(times.shape[-1]) > 0)
    q = check_parameters(
        sigma[..., None] ** 2 * (1 - a**2),
        sigma >= 0,
        (gamma >= 0) & (gamma <= 1),
        elapsed >= 0,
        msg="sigma >= 0, 0 <= gamma <= 1, and times increase",
    )
    return a, pt.zeros_like(a), q


def _sd(q: Any) -> Any:
    """The root of ``q``, or 1 where that is 0, so that it can divide and has a gradient."""
    return pt.sqrt(pt.switch(q > 0, q, 1.0))


def _paths(innovations: Any, a: Any, b: Any, q: Any) -> Any:
    steps = b + (q > 0) * _sd(q) * innovations
    a = pt.broadcast_to(a, steps.shape).ravel()
    return Accumulate()(pt.arange(a.shape[0]) - 1, a, steps.ravel()).reshape(steps.shape)


def _surprise(paths: Any, a: Any, b: Any) -> Any:
    return paths - a * pt.roll(paths, 1, axis=-1) - b


class Innovations(Transform):
    """The non-centred form as a transform: a sampler sees each move's standard normal."""

    name = "innovations"
    ndim_supp = 1

    def forward(self, value: Any, *inputs: Any) -> Any:
        a, b, q = inputs[-3:]
        return _surprise(value, a, b) / _sd(q)

    def backward(self, value: Any, *inputs: Any) -> Any:
        return _paths(value, *inputs[-3:])

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        """An innovation that moves nothing gets its density here, as the path gives it none."""
        q = inputs[-1]
        return pt.switch(q > 0, pt.log(_sd(q)), -0.5 * (value**2 + np.log(2 * np.pi))).sum(axis=-1)


class AbilityProcessRV(SymbolicRandomVariable):
    name = "ability_process"
    extended_signature = "[rng],[size],(t),(t),(t)->[rng],(t)"
    _print_name = ("AbilityProcess", "\\operatorname{AbilityProcess}")

    @classmethod
    def rv_op(cls, a: Any, b: Any, q: Any, *, size: Any = None, rng: Any = None) -> Any:
        a, b, q = (pt.as_tensor(x).astype("float64") for x in (a, b, q))
        rng, size = normalize_rng_param(rng), normalize_size_param(size)
        if rv_size_is_none(size):
            size = implicit_size_from_params(a, b, q, ndims_params=cls.ndims_params)
        next_rng, normals = pt.random.normal(
            size=(*size, a.shape[-1]), rng=rng, return_next_rng=True
        )
        inputs = [rng, size, a, b, q]
        return cls(inputs=inputs, outputs=[next_rng, _paths(normals, a, b, q)])(*inputs)


class AbilityProcess(Continuous):
    """Paths with mean 0 and covariance ``sigma^2 gamma^|t - t'|``, at any increasing ``times``.

    The last dimension is time. The density and forward draws take linear time. At ``gamma = 1``
    the density is that of the first value, on constant paths. For NUTS, pass
    ``default_transform=AbilityProcess.non_centred``; `AbilityMetropolis` takes either form.

    Any other Gaussian Markov path is given by ``steps=(a, b, q)``, for
    ``x[t] = a[t] x[t - 1] + b[t] + N(0, q[t])`` with ``a[0] = 0``.

    Examples
    --------
    >>> ability = AbilityProcess("ability", sigma=0.4, gamma=0.98, times=rounds, shape=(20, 38))
    """

    rv_type = AbilityProcessRV
    rv_op = AbilityProcessRV.rv_op
    non_centred = Innovations()

    @classmethod
    def dist(
        cls,
        sigma: Any = None,
        gamma: Any = None,
        times: Any = None,
        steps: Any = None,
        **kwargs: Any,
    ) -> Any:
        return super().dist([*(steps or moves(sigma, gamma, times))], **kwargs)

    @staticmethod
    def from_innovations(innovations: Any, sigma: Any, gamma: Any, times: Any) -> Any:
        """The non-centred form: paths as a function of standard normals of the same shape."""
        return _paths(innovations, *moves(sigma, gamma, times))

    def support_point(rv: Any, *inputs: Any) -> Any:
        return _paths(pt.zeros_like(rv), *inputs[-3:])

    def logp(value: Any, a: Any, b: Any, q: Any) -> Any:
        surprise = _surprise(value, a, b)
        return pt.switch(
            q > 0,
            -0.5 * ((surprise / _sd(q)) ** 2 + np.log(2 * np.pi)) - pt.log(_sd(q)),
            pt.switch(pt.abs(surprise) < 1e-12, 0.0, -np.inf),
        ).sum(axis=-1)
