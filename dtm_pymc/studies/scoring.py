"""Scoring forecasts, and comparing the models that made them."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from dtm_pymc.display import Displayed
from dtm_pymc.errors import InputError
from dtm_pymc.models.base import PROBABILITIES

OUTCOMES = ["home", "draw", "away"]
SCORES = ["rps", "log_loss", "brier"]
FLOOR = 1e-15  # One outcome called impossible would otherwise make a whole log loss infinite.


def score(probabilities: ArrayLike, outcomes: ArrayLike) -> pd.DataFrame:
    """Each forecast's ranked probability score, log loss and Brier score. Lower is better.

    ``probabilities`` is shaped (match, 3), and ``outcomes`` holds "home", "draw" or "away".
    """
    p = np.asarray(probabilities, dtype=float)
    happened = np.asarray(outcomes)[:, None] == np.array(OUTCOMES)
    columns = [
        np.sum(np.cumsum(p - happened, axis=1) ** 2, axis=1) / 2,
        -np.log(np.maximum(p[happened], FLOOR)),
        np.sum((p - happened) ** 2, axis=1),
    ]
    return pd.DataFrame(np.column_stack(columns), columns=SCORES)


@dataclass(frozen=True, eq=False, repr=False)
class Backtest(Displayed):
    """The outcome of `backtest`.

    Attributes
    ----------
    forecasts
        A row for each model and match, in time order within each model: ``model``, ``match`` (a
        number that the models share), ``date``, ``round``, ``season``, ``time``, ``home``,
        ``away``, ``outcome``, ``p_home``, ``p_draw``, ``p_away``, ``rps``, ``log_loss`` and
        ``brier``. Every model has the same matches.
    clock
        What ``time`` counts.
    left_out
        The matches set aside because some competitor had no forecast for them.
    notes
        Sentences that a reader of the scores should see.
    """

    forecasts: pd.DataFrame
    clock: str
    left_out: int = 0
    notes: tuple[str, ...] = ()

    @property
    def scores(self) -> pd.DataFrame:
        """By model, best first: ``n``, and the mean ``rps``, ``log_loss`` and ``brier``."""
        by_model = self.forecasts.groupby("model", sort=False)
        table = by_model[SCORES].mean()
        table.insert(0, "n", by_model.size())
        return table.sort_values("rps", kind="stable")

    def differences(self, baseline: str | None = None, score: str = "rps") -> pd.DataFrame:
        """Each model's mean score less the baseline's, which by default is the best model.

        The columns are ``difference``, ``se``, and the 95% ``lower`` and ``upper``. A model that
        misjudges a team does so for weeks, so the error comes from the variation between blocks of
        consecutive times, ``2 sqrt(T)`` blocks for ``T`` times, and not between single matches.
        """
        gaps = self._gaps(baseline, score)
        times, step = np.unique(gaps.index, return_inverse=True)
        blocks = min(len(times), ceil(2 * np.sqrt(len(times))))
        mean = gaps.mean()
        sums = (gaps - mean).groupby(step * blocks // len(times)).sum()
        se = np.sqrt(blocks * sums.var()) / len(gaps)
        half = stdtrit(blocks - 1, 0.975) * se
        columns = {"difference": mean, "se": se, "lower": mean - half, "upper": mean + half}
        return pd.DataFrame(columns)

    def cumulative(self, baseline: str | None = None, score: str = "rps") -> pd.DataFrame:
        """The running total of each model's score less the baseline's, by date or round.

        A model's column falls while it is beating the baseline.
        """
        totals = self._gaps(baseline, score).groupby("time").sum().cumsum()
        if self.clock == "date":
            return totals.set_axis(pd.Index(self.forecasts.groupby("time")["date"].first()))
        return totals.rename_axis("round")

    def calibration(self, bins: int = 10) -> pd.DataFrame:
        """How often outcomes happened, against how likely they were said to be.

        A row for each ``model``, ``outcome`` and occupied ``bin`` of equal width: ``n``, the mean
        ``forecast``, the ``observed`` share, and Wilson's 95% ``lower`` and ``upper`` for it.
        """
        if not (isinstance(bins, int | np.integer) and bins >= 1):
            raise InputError("bins must be a positive whole number.")
        long = self.forecasts.rename(columns={"outcome": "result"}).melt(
            ["model", "result"], PROBABILITIES, "outcome", "forecast"
        )
        long["outcome"] = long["outcome"].str.removeprefix("p_")
        long["observed"] = long["result"] == long["outcome"]
        long["bin"] = np.minimum(bins * long["forecast"], bins - 1).astype(int)
        # A sport without draws has nothing to show for them.
        exists = (long["observed"] | (long["forecast"] > 0)).groupby(long["outcome"])
        cells = long[exists.transform("any")].groupby(["model", "outcome", "bin"])
        table = cells[["forecast", "observed"]].mean()
        table.insert(0, "n", cells.size())

        share, prior = table["observed"], 1.96**2 / table["n"]
        half = np.sqrt(prior * share * (1 - share) + prior**2 / 4)
        table["lower"] = ((share + prior / 2 - half) / (1 + prior)).clip(0, share)
        table["upper"] = ((share + prior / 2 + half) / (1 + prior)).clip(share, 1)
        return table.reset_index()

    @classmethod
    def pool(cls, leagues: Mapping[str, "Backtest"]) -> Self:
        """Several leagues' backtests as one, over the models that all of them have.

        Examples
        --------
        >>> Backtest.pool({"England": england, "Italy": italy}).scores
        """
        if not isinstance(leagues, Mapping) or len({b.clock for b in leagues.values()}) != 1:
            raise InputError("Give a dict of backtests by league, all by date or all by round.")
        names = [set(b.forecasts["model"]) for b in leagues.values()]
        if not (shared := set.intersection(*names)):
            raise InputError("The backtests have no model in common.")
        notes = [f"{league}: {note}" for league, b in leagues.items() for note in b.notes]
        if dropped := sorted(set.union(*names) - shared):
            notes.append(f"Not in every league, and so not compared: {', '.join(dropped)}.")

        table = pd.concat([b.forecasts.assign(league=league) for league, b in leagues.items()])
        table = table[table["model"].isin(shared)].sort_values(["model", "time"], kind="stable")
        table = table.reset_index(drop=True)
        table["match"] = table.groupby("model").cumcount()
        left_out = sum(b.left_out for b in leagues.values())
        return cls(table, next(iter(leagues.values())).clock, left_out, tuple(notes))

    def _gaps(self, baseline: str | None, score: str) -> pd.DataFrame:
        """Each match's score less the baseline's, indexed by time, with a column for each model."""
        if score not in SCORES:
            raise InputError(f"There is no score {score!r}; choose from {', '.join(SCORES)}.")
        models = self.scores[score].sort_values(kind="stable").index
        if baseline is not None and baseline not in models:
            raise InputError(f"There is no model {baseline!r}; choose from {', '.join(models)}.")
        wide = self.forecasts.pivot(index=["time", "match"], columns="model", values=score)[models]
        return wide.sub(wide[baseline or models[0]], axis=0).droplevel("match")

    def _display(self) -> tuple[str, pd.DataFrame]:
        scores, paired = self.scores, self.differences()
        table = scores.join(paired[["difference", "lower", "upper"]].iloc[1:]).round(4)
        opening = (
            f"Forecasts of {scores['n'].iloc[0]:,} matches; lower scores are better. The "
            f"difference is in RPS from {scores.index[0]}, with its 95% interval."
        )
        return "\n".join([opening, *self.notes]), table
