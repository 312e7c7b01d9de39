"""What a fit and a posterior both record in a file, and how format 1 recorded it."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
import xarray as xr

from dtm_pymc.matches import Matches
from dtm_pymc.models.thurstone.declaration.facts import Facts
from dtm_pymc.models.thurstone.design.history import History
from dtm_pymc.models.thurstone.engines import ENGINES, Engine, choose
from dtm_pymc.models.thurstone.predict.adjustment import Adjustment


def recorded(
    history: History, engine: type[Engine], data: dict[str, Any], more: dict[str, Any]
) -> xr.Dataset:
    """``data``, with the attributes from which `restored` rebuilds the history."""
    more = more | {
        "model": asdict(history.facts),
        "engine": engine.__name__,
        "tallied": history.is_tallied,
    }
    attributes = {"facts": json.dumps(more, default=np.generic.item)}
    return xr.Dataset(data, {"parameter": history.space.names}, attributes)


def restored(
    model: Any, matches: Matches, notes: tuple[str, ...], saved: xr.DataTree
) -> tuple[History, type[Engine], dict[str, Any]]:
    """A saved result's history and engine, and whatever else it recorded."""
    more = json.loads(saved.attrs["facts"])
    if "setting" not in more:
        facts = Facts(**more["model"] | {"ties": tuple(more["model"]["ties"])})
        history = model.history_under(facts, matches, more["tallied"])
        engine = ENGINES[more["engine"]]
    else:  # format 1, whose notes were one list
        del more["setting"]["times"]
        history = model.history_under(Facts(**more["setting"]), matches, False)
        engine = (
            choose(history.design, "ghk")
            if more["engine"] != "factorised"
            else ENGINES["Factorised"]
        )
        renewed = *history.notes(), engine.note
        more |= {
            "format": 1,
            "adjustment": (0.0, ()),
            "remarks": [n for n in notes if n not in renewed],
        }
    ties, *others = more["adjustment"]
    more["adjustment"] = Adjustment(ties, *map(tuple, others))
    if (names := saved["parameter"].to_numpy().tolist()) != history.space.names:
        raise ValueError(f"its parameters, {', '.join(names[:12])}, are not this model's")
    return history, engine, more
