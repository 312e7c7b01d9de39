"""The specification of the field."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal

import numpy as np

from dtm_pymc.arguments import require_flag, require_jobs
from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches, Source, read_matches
from dtm_pymc.models.base import Model
from dtm_pymc.models.mrf.fit import FieldFit
from dtm_pymc.models.mrf.network import Network, goals_of
from dtm_pymc.models.mrf.parameters import Priors
from dtm_pymc.models.mrf.search import choose_priors, restart
from dtm_pymc.models.mrf.tables import SHAPES
from dtm_pymc.models.rated import draws_exist, require_draws
from dtm_pymc.models.schedule import results_of

MAX_CAP = 12
MAX_FREE = 400  # unknowns in a free table; the optimiser's cost is their cube
RANGES = {"states": (2, 40), "restarts": (1, 1000), "iterations": (1, 10_000), "cap": (2, MAX_CAP)}


@dataclass(frozen=True, kw_only=True, repr=False)
class MarkovField(Model):
    """Zech's Markov random field: discrete attack and defence states that move week by week.

    Starts, transitions and goal tables are learned by EM over loopy belief propagation, under
    Dirichlet priors. The defaults are Zech's model. ``tables="poisson"``, ``tied``, ``promoted``
    and ``weigh_draws`` are extensions, which ``model("mrf-extended")`` combines.

    Parameters
    ----------
    states
        How many levels attack and defence have.
    cap
        Scores of this many goals or more count alike. By default 4, or more in a sport where over
        a tenth of the scores would reach that.
    transition_prior
        Imagined transitions out of each state. Given several, forward validation chooses.
    goal_prior
        Imagined scores in each table, spread evenly over the pairs of states. Likewise.
    drift
        The imagined transitions go from state ``i`` to ``j`` in proportion to ``drift**|i - j|``.
    restarts, iterations
        How many random starts EM makes, and the most iterations from each.
    draws
        Whether a match can be drawn. By default it can if one was.
    tables
        "free" for any tables in which a higher state is better, or "poisson".
    tied
        Give a team one state for both attack and defence.
    promoted
        Learn a separate start for teams that join later, or return after a season away.
    weigh_draws
        Reweight the drawn scores of a forecast to match the share of draws.

    Examples
    --------
    >>> fit = MarkovField().fit(matches, jobs=2)
    >>> fit.forecast_scores(fixtures)
    """

    states: int = 4
    cap: int | None = None
    transition_prior: float | tuple[float, ...] = (30.0, 100.0, 300.0)
    goal_prior: float | tuple[float, ...] = (4.0, 16.0, 64.0)
    drift: float = 0.01
    restarts: int = 8
    iterations: int = 200
    draws: bool | None = None
    tables: Literal["free", "poisson"] = "free"
    tied: bool = False
    promoted: bool = False
    weigh_draws: bool = False

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            value = getattr(self, name)
            allowed = isinstance(value, Integral) and low <= int(value) <= high
            if not allowed and (name, value) != ("cap", None):
                raise InputError(f"{name} must be a whole number from {low} to {high}: {value!r}.")
        for name in "tied", "promoted", "weigh_draws":
            require_flag(name, getattr(self, name))
        require_draws(self.draws)
        for name in Priors._fields:
            weights = np.atleast_1d(getattr(self, name))
            numbers = weights.size and weights.dtype.kind in "if" and np.isfinite(weights).all()
            if not numbers or weights.min() <= 0:
                raise InputError(f"{name} must be a positive number, or several to choose from.")
            object.__setattr__(self, name, tuple(weights.astype(float).tolist()))
        if not 1e-6 <= self.drift <= 1:
            raise InputError(f"drift must be from 1e-6 to 1: {self.drift!r}.")
        if self.tables not in SHAPES:
            raise InputError(f"tables must be one of {', '.join(SHAPES)}: {self.tables!r}.")

    @property
    def chains(self) -> int:
        """How many states a team has at one time."""
        return 1 if self.tied else 2

    def fit(self, matches: Source, *, seed: int = 0, jobs: int | None = None) -> FieldFit:
        """Choose the priors, run EM from every start, and keep the highest objective.

        Parameters
        ----------
        matches
            Results with scores.
        seed
            Seeds the starts.
        jobs
            Workers, as joblib's ``n_jobs``. The default is one, or what `joblib.parallel_config`
            sets. The fit does not depend on it.
        """
        require_jobs(jobs)
        matches = read_matches(matches)
        if matches.lineups:
            raise InputError(
                "The Markov random field rates whole teams, but these sides are line-ups of "
                "players: use the Thurstone model or Elo."
            )
        results = results_of(matches)
        network = Network.of(self, matches, self._cap_for(results))
        draws_exist(self.draws, results)  # A contradiction is refused before the long part.
        priors, validation = choose_priors(network, results, seed, jobs)
        solutions = restart(network, priors, seed, jobs)
        return FieldFit.best_of(solutions, network, matches, priors, validation, len(results))

    def _cap_for(self, results: Matches) -> int:
        goals = goals_of(results)
        cap = self.cap or int(np.clip(np.quantile(goals, 0.9) + 1, 4, MAX_CAP))
        if (goals > cap).mean() > 0.25:
            raise InputError(
                f"The Markov random field suits low scores, but over a quarter of these exceed "
                f"cap={cap} (at most {MAX_CAP}): use the Thurstone model or Elo."
            )
        if self.tables == "free" and self.states**2 * cap > MAX_FREE:
            raise InputError(
                f"Free tables allow states * states * cap up to {MAX_FREE}, not "
                f'{self.states**2 * cap}: use fewer states or tables="poisson".'
            )
        return cap
