"""Following the teams' states through time."""

from collections.abc import Iterator

import numpy as np

from dtm_pymc.kernels.beliefs import settle
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.models.mrf.learning import TOLERANCE
from dtm_pymc.models.mrf.network import FOUNDER, PROMOTED, Games, Network
from dtm_pymc.models.mrf.parameters import Parameters, beliefs_of, factors_of, normalised

LAG = 80  # New results revise this many earlier weeks, which keeps a walk linear in its length.


class Tracker:
    """A cursor that moves forward through a network's results, taking in those that are new.

    Given every message it reads off smoothed beliefs; given none, it filters.
    """

    def __init__(self, network: Network, parameters: Parameters, known: Floats | None) -> None:
        self.network, self.parameters = network, parameters
        self.chains = network.model.chains
        self.factors = factors_of(network, parameters)
        self.beliefs = beliefs_of(network, self.factors, known)
        self.seen = 0 if known is None else len(known) // self.chains
        self.passed = 0
        # The spare entry at the end serves team -1, a newcomer.
        self.slot = np.full(len(network.teams) + 1, -1)
        self.powers = parameters.powers(len(network.weeks))

    def advance(self, results: int) -> None:
        """Move on to just after the first ``results`` results."""
        network = self.network
        if results > self.seen:
            first = max(0, network.slot_week[network.slots[self.seen, 0]] - LAG)
            edges = results * self.chains
            settle(network.graph, self.factors, self.beliefs, first, edges, TOLERANCE)
            self.seen = results
        new = slice(self.passed, results)
        np.maximum.at(self.slot, network.games.sides[new], network.slots[new])
        self.passed = results

    def marginals(self, slots: Ints) -> Floats:
        """The beliefs at ``slots``, with two more axes: chain and state."""
        nodes = slots[..., None] * self.chains + np.arange(self.chains)
        forward, backward, evidence, _ = self.beliefs
        return normalised(forward[nodes] * backward[nodes] * evidence[nodes])

    def states(self, teams: Ints, time: float, season: int) -> Floats:
        """The beliefs at the last matches of ``teams``, pushed on to ``time``."""
        network, slot = self.network, self.slot[teams]
        now = network.slot_week[self.slot.max()]
        ahead = max(0, int(np.floor(time) - network.weeks[now]))
        steps = np.where(slot < 0, 0, now - network.slot_week[slot] + ahead)
        if steps.max() >= len(self.powers):
            self.powers = self.parameters.powers(2 * steps.max())
        pushed = np.einsum("...i,...ij->...j", self.marginals(slot), self.powers[steps])
        promoted = network.model.promoted and season > network.slot_season[0]
        new = (slot < 0) | (promoted & (season - network.slot_season[slot] > 1))
        pushed[new] = self.parameters.starts[PROMOTED if promoted else FOUNDER]
        return pushed

    def before(self, games: Games) -> Iterator[tuple[Ints, Floats]]:
        """Each time's rows of ``games``, and their sides' states ahead of that time's results.

        What was known at the outset counts as earlier, so a postponed fixture is played now.
        """
        order = np.argsort(games.time, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(games.time[order])) + 1):
            time, season = games.time[rows[0]], games.season[rows[0]]
            self.advance(max(self.seen, int(np.searchsorted(self.network.games.time, time))))
            yield rows, self.states(games.sides[rows], time, season)
