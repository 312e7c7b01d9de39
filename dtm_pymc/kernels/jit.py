"""How every kernel is compiled."""

import sys
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Mask = NDArray[np.bool_]

# No fastmath flag is allowed. Each caller carries its own optimised copy of a kernel, and which one
# runs depends on what the process compiled or loaded first, so reordered sums would make the last
# digits differ between processes. Left unstated, the flags would be inherited from PyTensor.
_OPTIONS = {"cache": True, "fastmath": False, "error_model": "numpy"}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile ``function``, cached on disk. Kernels are serial, so that workers can fork."""
    return numba.njit(function, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)


class _FirstRun(event.Listener):
    """Explains the wait, once, when a kernel is not in the cache."""

    def __init__(self) -> None:
        self.announced = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__
        if str(module).startswith(str(__package__)) and not self.announced:
            self.announced = True
            print("Compiling the numerical kernels; later runs will not wait.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _FirstRun())
