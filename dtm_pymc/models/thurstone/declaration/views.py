"""What a result's predictor implies about the meaning of its processes and effects."""

from collections.abc import Sequence

import numpy as np

from dtm_pymc.models.thurstone.declaration.linear import AWAY, HOME, Linear
from dtm_pymc.models.thurstone.declaration.parts import Effect, Process, View


def _weight(z: Linear, source: int, side: int) -> float:
    return z.weights[source, side].nominal if (source, side) in z.weights else 0.0


def ability_and_venue(lead: Linear, sources: Sequence[Process | Effect]) -> tuple[View, View]:
    """An ability is whatever helps a team on either side; the rest of a lead is the venue's."""
    ability, venue = {}, {}
    for source, part in enumerate(sources):
        home, away = _weight(lead, source, HOME), _weight(lead, source, AWAY)
        if home * away < 0:
            ability[source] = np.sign(home) * min(abs(home), abs(away))
        elif home and isinstance(part, Process) and part.scope in ("team", "league", "division"):
            venue[source] = home
    return View(ability), View(venue)


def attack_and_defence(scored: Linear, conceded: Linear) -> tuple[View, View]:
    """What a team adds to its own goals, and takes from its opponent's."""
    both = sorted(
        {source for z in (scored, conceded) for source, side in z.weights if side == AWAY}
    )
    return (
        View({source: _weight(scored, source, HOME) for source in both}),
        View({source: -_weight(conceded, source, HOME) for source in both}),
    )
