"""Named ranges of places in a league table, such as the top four."""

import re
from collections.abc import Mapping, Sequence
from math import comb

import numpy as np

from dtm_pymc.errors import InputError

type Zones = Mapping[str, int | Sequence[int]]

USUAL = {"title": 1, "top four": 4, "relegation": -3}


def places_of(zones: Zones | None, size: int, matches: int) -> dict[str, tuple[int, int]]:
    """Each zone's first and last place, in a season of ``size`` teams and so many ``matches``.

    The usual zones are for a round robin that has room for them.
    """
    if zones is None:
        room = size > USUAL["top four"] - USUAL["relegation"]
        zones = USUAL if room and matches % comb(size, 2) == 0 else {}
    if not hasattr(zones, "items"):
        raise InputError("Write zones as a dictionary, such as {'top four': 4, 'relegation': -3}.")
    found = {}
    for name, zone in zones.items():
        ends = np.atleast_1d(np.array(zone, dtype=object)).tolist()
        whole = all(hasattr(end, "__index__") and 1 <= abs(end) <= size for end in ends)
        if not whole or len(ends) not in (1, 2):
            raise InputError(
                f"The zone {name!r} must be a number of places from the top (4) or the bottom "
                f"(-3), or its first and last place (5, 6), among {size} teams; not {zone!r}."
            )
        if len(ends) == 1:
            ends.append(1 if ends[0] > 0 else -1)
        first, last = sorted(int(end) % (size + 1) for end in ends)
        found[str(name)] = first, last
    if len({column_of(name) for name in found}) < len(found):
        raise InputError("Two zones have the same name.")
    return found


def column_of(name: str) -> str:
    """The heading of the chance of a zone, or of a round."""
    return "p_" + re.sub(r"\W+", "_", name.lower()).strip("_")


def in_words(zones: Mapping[str, Sequence[int]]) -> str:
    parts = (
        f"{name} is place {first}" if first == last else f"{name} is places {first} to {last}"
        for name, (first, last) in zones.items()
    )
    return f"Zones: {'; '.join(parts)}."
