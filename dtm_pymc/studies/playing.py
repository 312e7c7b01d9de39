"""Simulated results as tables need them: margins of a real size, and scores where there are any."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtm_pymc.matches import Matches
from dtm_pymc.studies.points import Points

BORROWED = "The model says only who wins, so each winning margin is drawn from those of past wins."


class Results(NamedTuple):
    """``margins`` shaped (draw, match), and ``scores`` shaped (draw, match, 2) if they are real."""

    margins: NDArray[Any]
    scores: NDArray[Any] | None
    borrowed: bool = False

    @classmethod
    def of_scores(cls, scores: NDArray[Any]) -> Results:
        return cls(scores[..., 0] - scores[..., 1], scores)

    @classmethod
    def of_margins(
        cls, margins: NDArray[Any], history: Matches, rng: np.random.Generator
    ) -> Results:
        """Where the model gives only the winner, past wins supply the size of the margin."""
        past = history.counted.frame
        sizes = (past["home_score"] - past["away_score"]).abs().round()
        sizes = sizes[sizes > 0].clip(upper=np.iinfo(np.int16).max).to_numpy(np.int16)
        if not margins.size or np.abs(margins).max() > 1 or not (sizes > 1).any():
            return cls(margins, None)
        return cls(margins * rng.choice(sizes, margins.shape), None, True)

    def take(self, index: Any) -> Results:
        """The draws, or the draws and matches, at ``index``."""
        scores = None if self.scores is None else self.scores[index]
        return Results(self.margins[index], scores, self.borrowed)

    def notes(self, rules: Points) -> list[str]:
        """What a table made from these results assumes."""
        notes = [BORROWED] * self.borrowed
        if self.scores is None and {"scored", "ratio"} & set(rules.tie_breaks):
            notes.append("Totals scored and conceded count only the matches already played.")
        return notes


def joined(parts: list[Results], axis: int) -> Results:
    """More draws along axis 0, or more matches along axis 1."""
    scores = [part.scores for part in parts if part.scores is not None]
    return Results(
        np.concatenate([part.margins for part in parts], axis),
        np.concatenate(scores, axis) if scores else None,
        any(part.borrowed for part in parts),
    )
