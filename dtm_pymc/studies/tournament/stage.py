"""Where a tournament's matches are played: in a fit's worlds, at the right venues."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtm_pymc.kernels.jit import Ints
from dtm_pymc.models.base import Fit
from dtm_pymc.models.worlds import Worlds
from dtm_pymc.studies.playing import Results


@dataclass(frozen=True)
class Stage:
    """Teams are positions in the tournament's list, of which ``hosts`` is a mask."""

    fit: Fit
    worlds: Worlds
    hosts: NDArray[np.bool_]
    draws: int
    rng: np.random.Generator

    def play(self, step: int, first: Ints, second: Ints, neutral: bool) -> Results:
        """Results from the side of ``first``, who is at home unless the venues are ``neutral``.

        Among neutral venues, a host is at home to anyone but another host.
        """
        first, second = (np.broadcast_to(t, (self.draws, t.shape[-1])) for t in (first, second))
        at_home = (self.hosts[first] != self.hosts[second]) | (not neutral)
        turn = neutral & at_home & self.hosts[second]
        home, away = np.where(turn, [second, first], [first, second])
        scores: Any = np.stack(self.worlds.play(step, home, away, at_home), axis=-1)
        results = Results.of_scores(np.where(turn[..., None], scores[..., ::-1], scores))
        if self.fit.gives_scores:
            return results
        return Results.of_margins(results.margins, self.fit.matches, self.rng)
