"""Arrays of a DataTree that are computed when they are first read, as those of a file are."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
from xarray.backends import BackendArray
from xarray.core import indexing


class _Deferred(BackendArray):
    def __init__(self, make: Callable[[], np.ndarray], shape: tuple[int, ...], dtype: Any) -> None:
        self.make, self.shape, self.dtype = make, shape, np.dtype(dtype)

    @cached_property
    def values(self) -> np.ndarray:
        return self.make().reshape(self.shape)

    def __getitem__(self, key: Any) -> np.ndarray:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, support, self.values.__getitem__)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the numbers, and not the model behind them."""
        return {"values": self.values, "shape": self.shape, "dtype": self.dtype}

    def __deepcopy__(self, _: Any) -> Self:
        return self


def deferred(make: Callable[[], np.ndarray], shape: tuple[int, ...], dtype: Any) -> Any:
    """What ``make`` will return, in this shape."""
    lazy: Any = indexing.LazilyIndexedArray(_Deferred(make, shape, dtype))
    return indexing.MemoryCachedArray(indexing.CopyOnWriteArray(lazy))
