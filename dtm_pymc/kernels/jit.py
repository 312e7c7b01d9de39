"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]

# Sums may be reordered, so that they vectorise. Full fastmath would break infinite bounds, and
# leaving the flags unstated would let a kernel inherit it from PyTensor.
_OPTIONS = {"cache": True, "fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile ``function``, cached on disk. Kernels are serial, so that workers can fork."""
    return numba.njit(function, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)
