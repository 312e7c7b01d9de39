"""Tournaments: a knockout bracket, perhaps after groups.

`format` reads the rules, `groups` and `bracket` play the two stages on a `Stage`, `progress` finds
what has really been played, and `simulation` runs these in turn.
"""

from dtm_pymc.studies.tournament.simulation import Tournament, simulate_tournament

__all__ = ["Tournament", "simulate_tournament"]
