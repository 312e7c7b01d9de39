"""The parametric bootstrap likelihood-ratio test."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from dtm_pymc.display import Displayed
from dtm_pymc.errors import InputError
from dtm_pymc.matches import Source, read_matches
from dtm_pymc.models.base import Model
from dtm_pymc.models.names import model as named
from dtm_pymc.progress import track
from dtm_pymc.workers import repeatable

BATCH = 25  # replicates sent to a worker together


@dataclass(frozen=True, eq=False, repr=False)
class BootstrapTest(Displayed):
    """The outcome of `bootstrap_test`.

    Attributes
    ----------
    statistic
        Twice the gain in the maximum log-likelihood.
    replicates
        The same on each league simulated from the null model.
    """

    null: str
    alternative: str
    statistic: float
    replicates: np.ndarray

    @property
    def p_value(self) -> float:
        """The share of statistics at least as large, counting the observed one."""
        return float((1 + (self.replicates >= self.statistic).sum()) / (1 + len(self.replicates)))

    @property
    def se(self) -> float:
        """The Monte Carlo standard error of the p-value."""
        return float(np.sqrt(self.p_value * (1 - self.p_value) / len(self.replicates)))

    def _display(self) -> tuple[str, pd.DataFrame]:
        row = {"statistic": self.statistic, "p_value": self.p_value, "se": self.se}
        text = f"{self.alternative} against {self.null}, from {len(self.replicates):,} replicates."
        return text, pd.DataFrame(row, index=["likelihood ratio"]).round(3)


def bootstrap_test(
    null: Model | str,
    alternative: Model | str,
    matches: Source,
    *,
    replicates: int = 500,
    seed: int = 0,
    jobs: int | None = -1,
) -> BootstrapTest:
    """Test a Thurstone model against a larger one, by refitting both to leagues simulated from it.

    The null value usually lies on a boundary (``gamma = 1``, or a variance of 0), where the
    chi-squared distribution does not apply. Both maxima are unpenalised.

    Parameters
    ----------
    jobs
        joblib workers; by default one for each core. The result does not depend on them.

    Examples
    --------
    >>> bootstrap_test("constant", "dynamic", matches).p_value
    """
    if not (isinstance(replicates, int | np.integer) and replicates > 0):
        raise InputError(f"replicates must be a positive whole number, not {replicates!r}.")
    matches = read_matches(matches)
    models = [named(m) if isinstance(m, str) else m for m in (null, alternative)]
    if not all(isinstance(model, Model) for model in models):
        raise InputError("bootstrap_test takes two models or their names, and fits them itself.")
    small, large = (model.fit(matches, seed=seed) for model in models)
    if not (hasattr(small, "nested_in") and small.nested_in(large)):
        raise InputError(
            f"{models[0]!r} is not nested in {models[1]!r} on these matches: both must be "
            "Thurstone models of the same observations, the second with more parameters."
        )
    batches = [range(i, min(i + BATCH, replicates)) for i in range(0, replicates, BATCH)]
    work = (delayed(_replicates)(small, large.model, seed, batch) for batch in batches)
    done = Parallel(jobs if len(batches) > 1 else 1, return_as="generator")(work)
    statistics = np.concatenate(list(track(done, "Bootstrapping", len(batches))))
    return BootstrapTest(str(null), str(alternative), _statistic(small, large), statistics)


def _statistic(small: Any, large: Any) -> float:
    """Exactly 0 when the larger fit is on the boundary, whatever the rounding."""
    gain = 2 * (large.maximum - small.maximum)
    return gain if gain > 1e-4 + 2 * np.nan_to_num(large.log_likelihood.se) else 0.0


@repeatable
def _replicates(fit: Any, alternative: Model, seed: int, numbers: range) -> list[float]:
    leagues = (fit.replicate(np.random.default_rng([seed, number])) for number in numbers)
    return [
        _statistic(*(m.fit(league, seed=seed) for m in (fit.model, alternative)))
        for league in leagues
    ]
