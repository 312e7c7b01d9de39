"""An ordered probit whose density and gradient stay finite far into the tails."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.distribution import Discrete, SymbolicRandomVariable
from pymc.distributions.shape_utils import implicit_size_from_params, rv_size_is_none
from pymc.pytensorf import normalize_rng_param
from pytensor.graph.basic import Apply
from pytensor.tensor.random.utils import normalize_size_param

from dtm_pymc.blocks.compiled import KernelOp, higher_order, vector
from dtm_pymc.kernels.normal import log_masses


class LogMass(KernelOp):
    """The standard normal's log probability of each interval, and its slopes in the bounds."""

    def make_node(self, lower: Any, upper: Any) -> Apply:
        return Apply(self, [vector(lower), vector(upper)], [pt.dvector() for _ in range(3)])

    def infer_shape(self, node: Apply, shapes: Sequence[Any]) -> list[Any]:
        return [shapes[0]] * 3

    def pullback(self, inputs: Sequence[Any], outputs: Sequence[Any], cotangents: Any) -> list[Any]:
        return higher_order(self, inputs, cotangents) or [cotangents[0] * s for s in outputs[1:]]

    def function(self) -> Callable[..., Any]:
        def masses(lower, upper):  # type: ignore[no-untyped-def]
            return log_masses(lower.copy(), upper.copy())

        return masses


class OutcomeRV(SymbolicRandomVariable):
    name = "outcome"
    extended_signature = "[rng],[size],(),(c)->[rng],()"
    _print_name = ("Outcome", "\\operatorname{Outcome}")

    @classmethod
    def rv_op(cls, mean: Any, cuts: Any, *, size: Any = None, rng: Any = None) -> Any:
        mean, cuts = pt.as_tensor(mean), pt.as_tensor(cuts)
        rng, size = normalize_rng_param(rng), normalize_size_param(size)
        if rv_size_is_none(size):
            size = implicit_size_from_params(mean, cuts, ndims_params=cls.ndims_params)
        next_rng, z = pt.random.normal(mean, size=size, rng=rng, return_next_rng=True)
        inputs = [rng, size, mean, cuts]
        return cls(inputs=inputs, outputs=[next_rng, (z[..., None] > cuts).sum(axis=-1)])(*inputs)


class Outcome(Discrete):
    """The number of ``cuts`` that ``mean + N(0, 1)`` exceeds.

    With ``cuts = [-margin, margin]``, 0 is an away win, 1 a draw and 2 a home win. With
    ``cuts = [0]`` there are no draws.

    Examples
    --------
    >>> Outcome("result", mean=edge + gap, cuts=[-margin, margin], observed=result)
    """

    rv_type = OutcomeRV
    rv_op = OutcomeRV.rv_op

    @classmethod
    def dist(cls, mean: Any, cuts: Any, **kwargs: Any) -> Any:
        return super().dist([mean, cuts], **kwargs)

    @staticmethod
    def bounds(value: Any, cuts: Any) -> tuple[Any, Any]:
        """The interval between the cuts that each outcome in ``value`` stands for."""
        value, cuts = pt.as_tensor(value), pt.as_tensor(cuts)
        position = pt.arange(cuts.shape[-1])
        lower = (cuts * pt.eq(position, value[..., None] - 1)).sum(axis=-1)
        upper = (cuts * pt.eq(position, value[..., None])).sum(axis=-1)
        return (
            pt.switch(value > 0, lower, -np.inf),
            pt.switch(value < cuts.shape[-1], upper, np.inf),
        )

    def support_point(rv: Any, *_: Any) -> Any:
        return pt.zeros_like(rv)

    def logp(value: Any, mean: Any, cuts: Any) -> Any:
        lower, upper = (bound - mean for bound in Outcome.bounds(value, cuts))
        mass = LogMass()(lower.ravel(), upper.ravel())[0].reshape(lower.shape, ndim=lower.ndim)
        return pt.switch((value >= 0) & (value <= cuts.shape[-1]) & (lower < upper), mass, -np.inf)
