"""How every kernel is compiled."""

import sys
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba.core import event
from numba.core.registry import CPUDispatcher
from numpy.typing import NDArray

from dtm_pymc.kernels.caching import cache_for
from dtm_pymc.kernels.interrupts import Interruptible

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Mask = NDArray[np.bool_]

# No fastmath flag is allowed. Each caller carries its own optimised copy of a kernel, and which one
# runs depends on what the process compiled or loaded first, so reordered sums would make the last
# digits differ between processes. Left unstated, the flags would be inherited from PyTensor.
_ARITHMETIC = {"fastmath": False, "error_model": "numpy"}
_OPTIONS = {"nopython": True, "nogil": True, "no_cfunc_wrapper": True, **_ARITHMETIC}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile ``function``, cached on disk. Kernels are serial, so that workers can fork."""
    return cast(F, _Kernel(function, {}, dict(_OPTIONS)))


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A step of other kernels that allocates nothing, and so need not count references."""
    options = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True}
    return cast(F, CPUDispatcher(function, {}, _OPTIONS | options))


def by_numpy[F: Callable[..., Any]](allocating: F) -> F:
    """A kernel that makes large arrays, uncompiled. NumPy's huge pages are quicker to first use."""
    return cast(F, cast(_Kernel, allocating).py_func)


class _Kernel(CPUDispatcher):
    """What `numba.njit` makes, with our cache. Only calls from Python pass through `__call__`."""

    def __init__(self, function: Callable[..., Any], *options: Any) -> None:
        super().__init__(function, *options)
        self._cache = cache_for(function)
        self._calls = Interruptible(super().__call__)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._calls.call(args, kwargs)


class _FirstRun(event.Listener):
    """Explains the wait, once, when a kernel is not in the cache."""

    def __init__(self) -> None:
        self.announced = False

    def on_start(self, started: event.Event) -> None:
        if isinstance(started.data["dispatcher"], _Kernel) and not self.announced:
            self.announced = True
            print(
                "Compiling the numerical kernels that this needs; they are kept for next time.",
                file=sys.stderr,
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _FirstRun())
