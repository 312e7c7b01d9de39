"""Ops that run a Numba kernel, in Python mode and inside compiled graphs alike."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType, grad_not_implemented
from pytensor.graph.op import Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from dtm_pymc import kernels
from dtm_pymc.kernels.caching import fingerprint

# PyTensor's cache never looks at a kernel's source, so the key must.
VERSION = int.from_bytes(fingerprint(Path(kernels.__file__).parent, Path(__file__).parent)[:7])


class KernelOp(Op):
    """An Op whose work is one function of arrays that Numba can compile."""

    __props__: tuple[str, ...] = ()

    def function(self) -> Callable[..., Any]:
        raise NotImplementedError

    def perform(self, node: Any, inputs: Sequence[Any], storage: list[list[Any]]) -> None:
        results = self.function()(*(np.array(x) for x in inputs))
        for cell, result in zip(storage, results if len(storage) > 1 else [results], strict=True):
            cell[0] = result


@register_funcify_default_op_cache_key(KernelOp)
def _funcify(op: KernelOp, **_: Any) -> tuple[Callable[..., Any], int]:
    return numba_njit(op.function(), fastmath=False), VERSION


def vector(value: Any, dtype: str = "float64") -> Any:
    """``value`` as a tensor of one dimension."""
    tensor = pt.as_tensor(value).astype(dtype)
    if tensor.ndim != 1:
        raise TypeError(f"Expected a vector, not a tensor of {tensor.ndim} dimensions.")
    return tensor


def higher_order(op: Op, inputs: Sequence[Any], cotangents: Sequence[Any]) -> list[Any] | None:
    """The pullback's answer if any output but the first is differentiated: not implemented."""
    if all(isinstance(cotangent.type, DisconnectedType) for cotangent in cotangents[1:]):
        return None
    return [grad_not_implemented(op, i, x) for i, x in enumerate(inputs)]
