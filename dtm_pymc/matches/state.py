"""Matches as a dataset that netCDF can hold."""

import io
import json
from dataclasses import fields

import numpy as np
import pandas as pd
import xarray as xr

from dtm_pymc.matches.history import Matches


def matches_state(matches: Matches) -> xr.Dataset:
    """Everything in ``matches``, such that `matches_from_state` gives it back exactly.

    netCDF has no missing text and forbids many column names, so the table travels as the bytes of
    an Arrow file, in the variable ``table``. The rest is one JSON attribute.
    """
    table = io.BytesIO()
    matches.frame.to_feather(table, compression="zstd")
    settings = {f.name: getattr(matches, f.name) for f in fields(matches) if f.name != "frame"}
    return xr.Dataset(
        {"table": ("byte", np.frombuffer(table.getvalue(), dtype=np.uint8))},
        attrs={"settings": json.dumps(settings)},
    )


def matches_from_state(state: xr.Dataset) -> Matches:
    """The inverse of `matches_state`."""
    frame = pd.read_feather(io.BytesIO(state["table"].to_numpy().tobytes()))
    settings = json.loads(state.attrs["settings"])
    for name, value in settings.items():
        settings[name] = tuple(value) if isinstance(value, list) else value
    if "unordered" not in settings:  # saved when a column of this name was like any other
        frame = frame.rename(columns={"count": "count_given"})
    return Matches(frame, **settings)
