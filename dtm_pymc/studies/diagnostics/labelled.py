"""Geweke's and Heidelberger and Welch's tests on arrays and ArviZ objects."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from math import isnan
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from dtm_pymc.errors import InputError
from dtm_pymc.studies.diagnostics import series
from dtm_pymc.studies.diagnostics.series import Array, HeidelbergerWelch

_LABELLED = (xr.DataTree, xr.Dataset, xr.DataArray, pd.DataFrame)
_BLOCK = 500_000  # Numbers handled at once: bounds the memory, and stays in the cache.


def geweke(draws: Any, *, first: float = 0.1, last: float = 0.5) -> Any:
    """Geweke's z: the mean of a chain's start less that of its end, in standard errors.

    Parameters
    ----------
    draws
        One chain, an array shaped (chain, draw, ...), a DataFrame with a column for each variable,
        or an ArviZ object.
    first, last
        The fractions of each chain to compare.

    Returns
    -------
    float, ndarray or Dataset
        A z for each chain and variable; NaN where a chain is constant, not finite, or has under
        50 draws. A lone chain of that kind also gets a warning that says which.

    Examples
    --------
    >>> geweke(fit.smooth())["ability"].sel(team="Hamburger SV")
    """
    if not (first > 0 and last > 0 and first + last <= 1):
        raise InputError("first and last must be positive fractions that sum to at most 1.")
    z, note = _each_chain(
        lambda x: (series.geweke_z(x, first, last), series.obstacles(x)), draws, outputs=2
    )
    if isinstance(note, str) and note:
        warnings.warn(f"Geweke's z is undefined: the chain is {note}.", stacklevel=2)
    return z


def heidelberger_welch(
    draws: Any, *, alpha: float = 0.05, accuracy: float = 0.1
) -> HeidelbergerWelch:
    """Heidelberger and Welch's tests: is a chain stationary, and is its mean precise enough?

    Parameters
    ----------
    draws
        As for `geweke`.
    alpha
        The level of the stationarity test.
    accuracy
        The largest acceptable half-width, as a fraction of the mean.

    Examples
    --------
    >>> heidelberger_welch(np.random.default_rng(0).normal(3, 1, 1000)).stationary
    True
    """
    if not (0 < alpha < 1 and accuracy > 0):
        raise InputError("alpha must be between 0 and 1, and accuracy must be positive.")
    fields = _each_chain(
        lambda x: series.stationarity(x, alpha, accuracy), draws, len(HeidelbergerWelch._fields)
    )
    result = HeidelbergerWelch(*fields)
    if isinstance(result.start, float) and not isnan(result.start):
        return result._replace(start=int(result.start))  # Ready to slice with.
    return result


def posterior_of(draws: Any) -> xr.Dataset:
    """The numeric variables of any accepted input, each with ``chain`` and ``draw`` first."""
    draws = getattr(draws, "idata", draws)
    if isinstance(draws, xr.DataTree):
        draws = draws.children.get("posterior", draws).to_dataset()
    elif isinstance(draws, pd.DataFrame):
        draws = xr.Dataset({name: ("draw", column.to_numpy()) for name, column in draws.items()})
    elif isinstance(draws, xr.DataArray):
        draws = draws.to_dataset(name=draws.name or "x")
    elif not isinstance(draws, xr.Dataset):
        values = np.atleast_2d(draws)
        dims = ["chain", "draw", *(f"x_dim_{i}" for i in range(values.ndim - 2))]
        draws = xr.Dataset({"x": (dims, values)})
    names = [name for name, v in draws.items() if "draw" in v.dims and v.dtype.kind in "biuf"]
    if not (names := [name for name in names if draws[name].size]):
        raise InputError("There are no draws: give an array of numbers or an ArviZ posterior.")
    found = draws[names] if "chain" in draws[names].dims else draws[names].expand_dims("chain")
    return found.transpose("chain", "draw", ...)


def blocks(x: np.ndarray | list[Array]) -> Iterator[Array]:
    """Contiguous copies of a few rows at a time."""
    step = max(1, _BLOCK // x[0].size)
    for start in range(0, len(x), step):
        yield np.ascontiguousarray(x[start : start + step], dtype=float)


def _each_chain(test: Callable[[Array], Sequence[Any]], draws: Any, outputs: int) -> list[Any]:
    """Run ``test`` on every chain of every variable, and answer in the form of the question."""

    def run(x: np.ndarray) -> tuple[np.ndarray, ...]:
        parts = zip(*map(test, blocks(x.reshape(-1, x.shape[-1]))), strict=True)
        return tuple(np.concatenate(part).reshape(x.shape[:-1]) for part in parts)

    results = xr.apply_ufunc(
        run, posterior_of(draws), input_core_dims=[["draw"]], output_core_dims=[[]] * outputs
    )
    if isinstance(getattr(draws, "idata", draws), _LABELLED):
        return list(results)
    return [r["x"].item() if np.ndim(draws) < 2 else r["x"].to_numpy() for r in results]
