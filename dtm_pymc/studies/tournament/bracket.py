"""The knockout rounds."""

import numpy as np
from numpy.typing import NDArray

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.studies.tournament.format import Format
from dtm_pymc.studies.tournament.groups import BYE
from dtm_pymc.studies.tournament.progress import Progress
from dtm_pymc.studies.tournament.stage import Stage

EXTRA_TIME = 1 / 3  # of a match
MOST_REPLAYS = 30  # and then a coin, for a model in which nearly every match is drawn


def play_bracket(
    rules: Format, entrants: Ints, progress: Progress, stage: Stage, step: int
) -> NDArray[np.int8]:
    """How many rounds each team reaches, shaped (draw, team). Winning counts as one more."""
    reached = np.zeros((stage.draws, len(rules.teams)), np.int8)
    draws, alive = np.arange(stage.draws)[:, None], entrants
    for legs in rules.legs:
        reached[draws, alive[:, alive[0] != BYE]] += 1
        first, second = alive[:, ::2], alive[:, 1::2]
        alive, real = np.maximum(first, second), np.minimum(first, second)[0] != BYE
        if real.any():
            first, second = first[:, real], second[:, real]
            alive[:, real] = _winners(rules, first, second, legs, progress, stage, step)
        step += legs
    reached[draws, alive] += 1
    return reached


def _winners(
    rules: Format, first: Ints, second: Ints, legs: int, progress: Progress, stage: Stage, step: int
) -> Ints:
    """Who goes through. The side named first is at home first, unless the other really was."""
    first, second = np.where(progress.hosted[second, first], [second, first], [first, second])
    verdict = progress.beat[first, second] * 1 - progress.beat[second, first]
    played, lead = progress.legs[first, second], progress.lead[first, second]

    def match(leg: int) -> tuple[Floats, NDArray | None]:
        """The margin of ``first``, and the scores. An odd leg is at the other ground."""
        sides = (second, first) if leg % 2 else (first, second)
        results = stage.play(step + min(leg, legs - 1), *sides, rules.neutral and legs == 1)
        return (-1.0) ** leg * results.margins, results.scores

    for leg in range(legs):
        if (waiting := (played <= leg) & (verdict == 0)).any():
            lead = lead + waiting * match(leg)[0]
    lead = np.where(verdict, verdict, lead)

    # A level score in the results includes any extra time.
    if rules.ties == "extra time" and (level := (lead == 0) & (played < legs)).any():
        margins, scores = match(legs - 1)
        if scores is None:
            extra = np.sign(margins) * stage.rng.binomial(np.abs(margins).astype(int), EXTRA_TIME)
        else:
            extra = (-1) ** legs * np.diff(stage.rng.binomial(scores, EXTRA_TIME))[..., 0]
        lead = lead + level * extra
    for leg in range(legs, legs + MOST_REPLAYS * (rules.ties == "replay")):
        if not lead.all():
            lead = np.where(lead, lead, match(leg)[0])
    return np.where(np.where(lead, lead > 0, stage.rng.random(lead.shape) < 0.5), first, second)
