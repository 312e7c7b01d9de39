"""Scoring forecasts, and comparing the models that made them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dtm_pymc.arguments import require_one_of
from dtm_pymc.display import Displayed
from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.studies.comparison import recalibration, significance

OUTCOMES = ["home", "draw", "away"]
SCORES = ["rps", "log_loss", "brier"]
GOAL_SCORES = ["score_log_loss", "over_log_loss"]
FLOOR = 1e-15  # One outcome called impossible would otherwise make a whole log loss infinite.


def log_loss(chance: Floats) -> Floats:
    """From the probability that was given to what happened."""
    return -np.log(np.maximum(chance, FLOOR))


def _happened(outcomes: ArrayLike) -> np.ndarray:
    return np.asarray(outcomes)[:, None] == np.array(OUTCOMES)


def score(probabilities: ArrayLike, outcomes: ArrayLike) -> pd.DataFrame:
    """Each forecast's ranked probability score, log loss and Brier score. Lower is better.

    ``probabilities`` is shaped (match, 3), and ``outcomes`` holds "home", "draw" or "away".
    """
    p, happened = np.asarray(probabilities, dtype=float), _happened(outcomes)
    columns = [
        np.sum(np.cumsum(p - happened, axis=1) ** 2, axis=1) / 2,
        log_loss(p[happened]),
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
        ``brier``. Every model has the same matches. If any gives scorelines, ``p_over``,
        ``score_log_loss`` and ``over_log_loss`` follow. Cross-validation adds ``fold``, and
        ``group`` if there are groups.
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
        """By model, best first: ``n``, and the mean ``rps``, ``log_loss`` and ``brier``.

        If any model gives scorelines, there are also ``score_log_loss``, of the exact score with 6
        or more goals pooled, and ``over_log_loss``, of over or under 2.5 goals.
        """
        by_model = self.forecasts.groupby("model", sort=False)
        table = by_model[self._score_names].mean()
        table.insert(0, "n", by_model.size())
        return table.sort_values("rps", kind="stable")

    def differences(self, baseline: str | None = None, score: str = "rps") -> pd.DataFrame:
        """Each model's mean score less the baseline's, which by default is the best model.

        The columns are ``difference``, ``se``, and the 95% ``lower`` and ``upper``. They allow for
        errors that persist, as when a model misjudges a team for weeks.
        """
        gaps = self._gaps(baseline, score)
        noise = self._noise(gaps.index)
        tests = pd.DataFrame([noise.test(gaps[name].to_numpy()) for name in gaps], gaps.columns)
        return tests.drop(columns="p_value")

    def pairwise(self, score: str = "rps") -> pd.DataFrame:
        """Every pair's difference: the mean score of ``model`` less that of a better ``other``.

        Beside the columns of `differences` are ``p_value``, and ``p_adjusted``, which allows for
        the number of pairs by Holm's method.
        """
        wide = self._wide(score)
        return significance.pairwise(wide, self._noise(wide.index))

    def confidence_set(self, score: str = "rps", level: float = 0.95) -> pd.DataFrame:
        """The models that cannot be ruled out as the best: ``score``, ``p_value`` and ``included``.

        Those included hold every best model with a probability of at least ``level``.
        """
        if not (isinstance(level, float) and 0 < level < 1):
            raise InputError(f"level must be between 0 and 1, not {level!r}.")
        means = self._wide(score).mean()
        p_value = significance.confidence_p_values(self.pairwise(score), means.index)
        return pd.DataFrame({score: means, "p_value": p_value, "included": p_value > 1 - level})

    def calibration_slope(self) -> pd.DataFrame:
        """By model: ``slope`` of outcomes on log probabilities, ``se``, ``lower`` and ``upper``.

        It is 1 for calibrated forecasts, below 1 for those that are too bold, and above 1 for
        timid ones. Forecasts that never vary have none.
        """
        rows = {}
        for name, (p, happened, matches) in self._by_model().items():
            (slope, influence, _), noise = recalibration.logistic(p, happened), self._noise(matches)
            se = np.nan if np.isnan(slope) else noise.se(influence)
            rows[name] = {"slope": slope, **noise.interval(slope, se)}
        return pd.DataFrame(rows).T.rename_axis("model")

    def decomposition(self, score: str = "rps") -> pd.DataFrame:
        """Each model's mean score, as ``reliability - resolution + uncertainty``.

        Reliability is what miscalibration costs, and resolution is what telling matches apart
        gains. Uncertainty is the score of the outcomes' overall shares.
        """
        require_one_of("score", score, tuple(SCORES))
        corrected, uncertainty = np.transpose(
            [recalibration.corrected_scores(p, y, score) for p, y, _ in self._by_model().values()]
        )
        table = self.scores[[score]]
        return table.assign(
            reliability=table[score] - corrected,
            resolution=uncertainty - corrected,
            uncertainty=uncertainty,
        )

    def cumulative(self, baseline: str | None = None, score: str = "rps") -> pd.DataFrame:
        """The running total of each model's score less the baseline's, by date or round.

        A model's column falls while it is beating the baseline.
        """
        gaps = self._gaps(baseline, score)
        if self.clock == "none":
            return gaps.cumsum().set_axis(pd.RangeIndex(1, len(gaps) + 1, name="matches"))
        totals = gaps.groupby("time").sum().cumsum()
        if self.clock == "date":
            dates = self.forecasts.groupby("time")["date"].first()
            return totals.set_axis(pd.Index(dates[totals.index]))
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
    def pool(cls, leagues: Mapping[str, Backtest]) -> Self:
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
        if "group" in table:
            table["group"] = table["group"].fillna(-1 - table["match"])
            table["group"] = table.groupby(["league", "group"]).ngroup()
        left_out = sum(b.left_out for b in leagues.values())
        return cls(table, next(iter(leagues.values())).clock, left_out, tuple(notes))

    @property
    def _score_names(self) -> list[str]:
        return [name for name in (*SCORES, *GOAL_SCORES) if name in self.forecasts]

    @property
    def _keys(self) -> list[str]:
        """What tells matches apart. The first that varies gives the units of `Noise`."""
        return [name for name in ("group", "time", "match") if name in self.forecasts]

    def _noise(self, matches: pd.Index) -> significance.Noise:
        varied = (name for name in self._keys if matches.get_level_values(name).nunique() > 1)
        unit = next(varied, "match")
        return significance.Noise(matches.get_level_values(unit), ordered=unit == "time")

    def _by_model(self) -> dict[str, tuple[Floats, Floats, pd.Index]]:
        """Best first: each model's probabilities, what happened, and in which matches."""
        tables = self.forecasts.set_index(self._keys).groupby("model")
        return {
            name: (t[PROBABILITIES].to_numpy(), 1.0 * _happened(t["outcome"]), t.index)
            for name in self.scores.index
            for t in [tables.get_group(name)]
        }

    def _wide(self, score: str) -> pd.DataFrame:
        """Each match's score, in a column for each model that has it, best first."""
        require_one_of("score", score, tuple(self._score_names))
        wide = self.forecasts.pivot(index=self._keys, columns="model", values=score)
        wide = wide[self.scores.index].dropna(axis=1, how="all").dropna()
        return wide[wide.mean().sort_values(kind="stable").index]

    def _gaps(self, baseline: str | None, score: str) -> pd.DataFrame:
        """Each match's score less the baseline's."""
        wide = self._wide(score)
        if baseline is not None and baseline not in wide:
            raise InputError(f"There is no model {baseline!r}; choose from {', '.join(wide)}.")
        return wide.sub(wide[baseline or wide.columns[0]], axis=0)

    def _display(self) -> tuple[str, pd.DataFrame]:
        scores, paired = self.scores, self.differences()
        table = scores.join(paired[["difference", "lower", "upper"]].iloc[1:]).round(4)
        opening = (
            f"Forecasts of {scores['n'].iloc[0]:,} matches; lower scores are better. The "
            f"difference is in RPS from {scores.index[0]}, with its 95% interval."
        )
        return "\n".join([opening, *self.notes]), table
