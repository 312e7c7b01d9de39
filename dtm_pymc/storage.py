"""Saving any result as one netCDF file, and opening it again.

Each object is a group whose attribute ``dtm_kind`` says what it holds. A fit is its model, matches,
notes and `Fit.state`. Any other result is a dataclass listed in `KINDS`: its fields may be tables,
arrays, matches, DataTrees, other listed kinds, or anything that JSON can hold.
"""

import hashlib
import io
import json
import os
from dataclasses import asdict, fields
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
import xarray as xr

from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches
from dtm_pymc.matches.state import matches_from_state, matches_state
from dtm_pymc.writing import write_file

FORMAT_VERSION = 2

# A file names only a key of this table, so it cannot choose what is imported. Keys never change.
KINDS = {
    "thurstone": ("models.thurstone", "Thurstone"),
    "thurstone-fit": ("models.thurstone", "ThurstoneFit"),
    "thurstone-posterior": ("models.thurstone", "ThurstonePosterior"),
    "custom": ("models.thurstone", "Custom"),
    "mrf": ("models.mrf", "MarkovField"),
    "mrf-fit": ("models.mrf", "FieldFit"),
    "elo": ("models.elo", "Elo"),
    "elo-fit": ("models.elo", "EloFit"),
    "rates": ("models.rates", "Rates"),
    "rates-fit": ("models.rates", "RatesFit"),
    "backtest": ("studies.scoring", "Backtest"),
    "bootstrap-test": ("studies.bootstrap", "BootstrapTest"),
    "diagnosis": ("studies.diagnostics", "Diagnosis"),
    "points": ("studies.points", "Points"),
    "reproduction": ("studies.paper", "Reproduction"),
    "season": ("studies.season", "Season"),
    "tournament": ("studies.tournament", "Tournament"),
}

# netCDF readers ignore what follows the data, which leaves room for a checksum of every byte.
_SEAL = b"dtm_pymc sha256:"
_SEAL_SIZE = len(_SEAL) + hashlib.sha256().digest_size


@runtime_checkable
class _Model(Protocol):
    """What a file needs of a model."""

    holds_code: bool


@runtime_checkable
class _Fit(Protocol):
    """What a file needs of a fit, beside its model, matches and notes."""

    def state(self) -> xr.DataTree: ...

    @classmethod
    def from_state(cls, model: Any, matches: Matches, notes: Any, state: xr.DataTree) -> Any: ...


class _ModelNeededError(Exception):
    """The file names a model that holds code, and the caller did not supply it."""


def save(result: Any, path: str | os.PathLike[str]) -> None:
    """Write a fit, a posterior, a DataTree of draws or a study's result as one netCDF file.

    The name must end in ``.nc``. An earlier file is replaced only once the new one is complete.

    Examples
    --------
    >>> save(fit.smooth(), "abilities.nc")
    """
    try:
        tree = _encode(result)
        tree.attrs["dtm_format_version"] = FORMAT_VERSION
        content = bytes(tree.to_netcdf(engine="h5netcdf"))  # HDF5 crashes when a disk fills
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"Cannot write {path}: {_reason(error)}.") from error
    write_file(path, content + _seal(content), ".nc")


def load(path: str | os.PathLike[str], model: Any = None) -> Any:
    """Open a file that `save` wrote. Nothing in it is executed.

    A file holds no code, so a fit of a model made by `custom` needs that ``model`` again.
    Other files hold their own model, and ignore it.

    Examples
    --------
    >>> load("fit.nc").ranking()
    """
    tree = _read(path)
    version = tree.attrs.pop("dtm_format_version", None)
    if not isinstance(version, int | np.integer):
        raise InputError(f"{path} is a netCDF file, but not one that dtm_pymc saved.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this dtm_pymc reads up to "
            f"{FORMAT_VERSION}: upgrade it."
        )
    try:
        return _decode(tree, model)
    except _ModelNeededError as error:
        given = "" if model is None else f", not {model!r}"
        raise InputError(
            f"{path} was saved from {error}, and a file holds no code. Open it in Python with "
            f"load(path, model=...), giving that model{given}."
        ) from None
    except (AttributeError, LookupError, OSError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is damaged, or from a later version of dtm_pymc: {_reason(error)}."
        ) from error


def _seal(content: bytes | memoryview) -> bytes:
    return _SEAL + hashlib.sha256(content).digest()


def _read(path: str | os.PathLike[str]) -> xr.DataTree:
    try:
        content = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {_reason(error)}.") from error
    body, seal = memoryview(content)[:-_SEAL_SIZE], content[-_SEAL_SIZE:]
    if seal.startswith(_SEAL) and seal != _seal(body):
        raise InputError(f"{path} is damaged: its checksum does not match.")
    try:
        tree = xr.load_datatree(io.BytesIO(content), engine="h5netcdf")
    except (LookupError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not a file that dtm_pymc saved.") from error
    return tree.map_over_datasets(xr.Dataset.drop_encoding)


def _encode(value: Any) -> xr.DataTree:
    match value:
        case xr.DataTree():
            kind, tree = "tree", value.copy()
        case Matches():
            kind, tree = "matches", xr.DataTree(matches_state(value))
        case np.ndarray():
            kind, tree = "array", xr.DataTree(xr.DataArray(value).to_dataset(name="array"))
        case pd.DataFrame():  # As Arrow bytes, since netCDF has no missing text or nested labels.
            value.to_feather(table := io.BytesIO(), compression="zstd")
            kind, tree = "table", _encode(np.frombuffer(table.getvalue(), dtype=np.uint8))
        case _Model(holds_code=True):
            kind, tree = _kind(value), _group({"repr": repr(value)})
        case _Model():
            kind, tree = _kind(value), _group(asdict(value))  # type: ignore[call-overload]
        case _Fit():
            parts = {name: getattr(value, name) for name in ("model", "matches", "notes")}
            kind, tree = _kind(value), _group(parts | {"state": value.state()})
        case _:
            kind = _kind(value)
            tree = _group({field.name: getattr(value, field.name) for field in fields(value)})
    tree.attrs = tree.attrs | {"dtm_kind": kind}
    return tree


def _group(parts: dict[str, Any]) -> xr.DataTree:
    """Plain values in one JSON attribute, and each of the others in a group of its own."""
    plain = str | int | float | tuple | list | dict | np.generic | None
    settings = {name: part for name, part in parts.items() if isinstance(part, plain)}
    return xr.DataTree(
        xr.Dataset(attrs={"settings": json.dumps(settings, default=np.generic.item)}),
        {name: _encode(part) for name, part in parts.items() if name not in settings},
    )


def _decode(node: xr.DataTree, model: Any) -> Any:
    tree = node.copy()
    match kind := tree.attrs.pop("dtm_kind"):
        case "tree":
            tree.name = None
            return tree
        case "matches":
            return matches_from_state(tree.to_dataset())
        case "array":
            return tree["array"].to_numpy()
        case "table":
            return pd.read_feather(io.BytesIO(tree["array"].to_numpy().tobytes()))
    if kind not in KINDS:
        raise ValueError(f"it holds an unknown kind of result, {kind!r}")
    cls = _class(kind)
    parts = {name: _tuples(part) for name, part in json.loads(tree.attrs["settings"]).items()}
    parts |= {name: _decode(child, model) for name, child in tree.children.items()}
    if getattr(cls, "holds_code", False):
        if not isinstance(model, cls):
            raise _ModelNeededError(parts["repr"])
        return model
    if issubclass(cls, _Fit):
        return cls.from_state(parts["model"], parts["matches"], parts["notes"], parts["state"])
    return cls(**parts)


def _tuples(value: Any) -> Any:
    """Results are immutable, but JSON turned their tuples into lists."""
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _class(kind: str) -> type:
    module, name = KINDS[kind]
    return getattr(import_module(f"dtm_pymc.{module}"), name)


def _kind(value: Any) -> str:
    for kind, (_, name) in KINDS.items():
        if name == type(value).__name__ and _class(kind) is type(value):
            return kind
    raise TypeError(f"a {type(value).__name__} is not a result of dtm_pymc")


def _reason(error: Exception) -> str:
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return text.splitlines()[0].rstrip(".")
