"""What results earn in a league, and how level teams are separated."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats

TIE_BREAKS = {
    "difference": "score difference",
    "scored": "total scored",
    "ratio": "the ratio of scored to conceded",
    "wins": "number of wins",
    "head-to-head": "points and score difference among the level teams",
}


@dataclass(frozen=True)
class Points:
    """What each result earns, and how teams level on points are separated.

    Parameters
    ----------
    win, draw, loss
        The points for each.
    close
        The winner's and the loser's points when the margin is one, as in volleyball's 3-2.
    tie_breaks
        In order, any of "difference", "scored", "ratio", "wins" and "head-to-head".

    Examples
    --------
    >>> Points(win=2, tie_breaks=("head-to-head", "difference"))
    """

    win: float = 3
    draw: float = 1
    loss: float = 0
    close: tuple[float, float] | None = None
    tie_breaks: tuple[str, ...] = ("difference", "scored")

    def __post_init__(self) -> None:
        object.__setattr__(self, "tie_breaks", tuple(np.atleast_1d(self.tie_breaks).tolist()))
        if unknown := [name for name in self.tie_breaks if name not in TIE_BREAKS]:
            raise InputError(
                f"No tie-break is {unknown[0]!r}; choose from {', '.join(TIE_BREAKS)}."
            )
        if self.close is not None:
            if np.shape(self.close) != (2,):
                raise InputError("close must be two numbers: the winner's and the loser's points.")
            object.__setattr__(self, "close", tuple(self.close))
        amounts = np.array([self.win, self.draw, self.loss, *(self.close or ())])
        if amounts.dtype.kind not in "iuf" or not np.isfinite(amounts).all():
            raise InputError("Points must be numbers.")

    @classmethod
    def football(cls) -> Self:
        """Three for a win and one for a draw; then goal difference and goals scored."""
        return cls()

    @classmethod
    def volleyball(cls) -> Self:
        """Three for 3-0 or 3-1, and two to one for 3-2; then wins and set ratio."""
        return cls(draw=0, close=(2, 1), tie_breaks=("wins", "ratio"))

    @classmethod
    def of(cls, rules: Points | str | Sequence[float]) -> Points:
        """The rules, given them, a sport's name, or the points for a win, a draw and a loss."""
        if isinstance(rules, Points):
            return rules
        if isinstance(rules, list | tuple) and len(rules) == 3:
            return cls(*rules)
        if not isinstance(rules, str) or rules not in ("football", "volleyball"):
            raise InputError(
                "points must be 'football', 'volleyball', three numbers for a win, a draw and a "
                f"loss, or Points, not {rules!r}."
            )
        return getattr(cls, rules)()

    def earned(self, margins: Floats) -> Floats:
        """The points of the side whose score, less its opponent's, is ``margins``."""
        narrow_win, narrow_loss = self.close or (self.win, self.loss)
        cases = [margins == 1, margins == -1, margins > 0, margins < 0]
        return np.select(cases, [narrow_win, narrow_loss, self.win, self.loss], float(self.draw))

    def __str__(self) -> str:
        text = f"Points: {self.win:g} for a win, {self.draw:g} for a draw, {self.loss:g} for a loss"
        if self.close:
            text += f"; a match decided by one gives {self.close[0]:g} and {self.close[1]:g}"
        breaks = ", then ".join(TIE_BREAKS[name] for name in self.tie_breaks)
        return f"{text}. Tie-breaks: {breaks or 'none'}."
