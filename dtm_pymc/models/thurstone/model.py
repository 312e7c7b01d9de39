"""The Thurstone-Mosteller model and all its variants."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from dtm_pymc.arguments import by_name
from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.matches import Matches, Source, read_matches
from dtm_pymc.models.base import Model
from dtm_pymc.models.schedule import check_cells, grid_of, results_of
from dtm_pymc.models.thurstone import sampling
from dtm_pymc.models.thurstone.engines import choose_engine
from dtm_pymc.models.thurstone.fit import Request, ThurstoneFit
from dtm_pymc.models.thurstone.history import History
from dtm_pymc.models.thurstone.likelihood import Approximate, LogLikelihood, Simulated
from dtm_pymc.models.thurstone.options import Options
from dtm_pymc.models.thurstone.posterior import ThurstonePosterior
from dtm_pymc.models.thurstone.priors import Prior
from dtm_pymc.models.thurstone.setting import setting_of
from dtm_pymc.models.thurstone.simulation import simulate
from dtm_pymc.models.thurstone.smoothing import Run
from dtm_pymc.models.thurstone.structure import Structure

if TYPE_CHECKING:
    import pymc as pm


@dataclass(frozen=True, kw_only=True, repr=False)
class Thurstone(Options, Model):
    """A match is decided by ``home + ability[home team] - ability[away team] + N(0, 1)``.

    By default this is the model of Cattelan, Varin and Firth: abilities are stationary Gaussian
    processes with covariance ``sigma^2 gamma^|t - t'|``, and a match is drawn when that sum is
    within ``draw`` of zero.

    Parameters
    ----------
    abilities
        ``"dynamic"``; ``"constant"``, random but unchanging; or ``"static"``, fixed effects.
    link
        ``"probit"``, or for static abilities ``"logit"``, which is the Bradley-Terry model.
    outcome
        ``"result"``; ``"sets"``, volleyball's four classes; ``"margin"``, the score difference up
        to ``cap``; the winning margins at which further classes begin, such as ``(3, 10)``; or
        ``"difference"``, the score difference as a real number.
    draws
        Whether a match can be drawn. By default it can if one was.
    team_home
        Give each team a random home advantage of its own.
    covariates
        Columns known before a match: ``"x"`` is the column ``x``, or else ``home_x - away_x``.
        `Lagged` builds one from earlier matches.
    home_drift, eras
        Let the home advantage drift, and the draw margin change about every five seasons. By
        default both do so over several seasons.
    time_scales
        How many processes, from slow to fast, add up to an ability.
    season_break
        Let abilities change more between seasons than the time alone explains.
    newcomers
        Learn a prior for teams that arrive after the first season, or return after a season away.
    measurements
        Noisy measurements of a match's ability difference, such as ``"shots"`` or ``"odds"``,
        named like covariates. They may be missing, and inform later matches only.
    measurement_bias
        Let each measurement flatter some teams, by an amount that drifts. With ``"shared"``, one
        such amount shows in all of them, as a taste for shooting does in both kinds of shots.
    match_effect
        Let a match's result and its measurements share some of their noise.

    Examples
    --------
    >>> fit = Thurstone(team_home=True).fit(example("bundesliga-2005"))
    >>> fit.summary()
    """

    def history(self, matches: Matches, draws: bool | None = None) -> History:
        """The matches as this model sees them: the way in to its internals."""
        return History(Structure(self, setting_of(self, results_of(matches).frame, draws)), matches)

    def _holding(self, matches: Source, fixed: Any) -> tuple[History, Floats]:
        """The history, and the fixed values as a vector that is NaN for the other parameters."""
        fixed = by_name("fixed", fixed)
        history = self.history(read_matches(matches), "draw" in fixed)
        return history, history.structure.space.read(fixed, complete=False)

    def log_likelihood(
        self,
        matches: Source,
        parameters: Mapping[str, float],
        *,
        seed: int = 0,
        draws: int | None = None,
        tilt: bool = True,
        method: str = "auto",
    ) -> LogLikelihood:
        """The simulated log-likelihood at ``parameters``. The other arguments are as for `fit`."""
        parameters = by_name("parameters", parameters)
        history = _last_history(self, read_matches(matches), "draw" in parameters)
        theta = history.structure.space.read(parameters, complete=True)
        approximate = Approximate(history.design, choose_engine(history.design, method))
        return Simulated(approximate, seed, draws, tilt).estimate(theta)

    def fit(
        self,
        matches: Source,
        *,
        seed: int = 0,
        fixed: Mapping[str, float] | None = None,
        draws: int | None = None,
        tilt: bool = True,
        method: str = "auto",
    ) -> ThurstoneFit:
        """Estimate the parameters by maximum simulated likelihood.

        Parameters
        ----------
        seed
            Of the common random numbers.
        fixed
            Parameters to hold, by name.
        draws
            GHK draws. By default, enough for a Monte Carlo error of 0.002 in the log-likelihood, up
            to 8,192; or 2,000 without ``tilt``.
        tilt
            ``False`` gives the paper's plain GHK, whose error is hundreds of times larger.
        method
            ``"ghk"``; ``"factorised"``, an approximation that is linear in the matches however many
            competitors there are; or ``"auto"``, which takes GHK wherever it is practical.
        """
        request = Request(seed, by_name("fixed", fixed), draws, tilt, method)
        return ThurstoneFit.estimated(self, read_matches(matches), request)

    def sample(
        self,
        matches: Source,
        *,
        draws: int = 1000,
        chains: int = 2,
        seed: int = 0,
        priors: Mapping[str, Any] | None = None,
        fixed: Mapping[str, float] | None = None,
        teams: Sequence[str] | None = None,
        times: Any = None,
        method: str = "auto",
        cores: int = 1,
        mp_ctx: str | None = None,
    ) -> ThurstonePosterior:
        """Draw from the joint posterior of the parameters and the abilities.

        Parameters
        ----------
        priors
            PyMC distributions by parameter name, such as ``{"sigma": pm.HalfNormal.dist(0.5)}``.
        teams, times, cores, mp_ctx
            As for `ThurstoneFit.smooth`.
        """
        run, (history, held) = (
            Run(draws, chains, seed, cores, mp_ctx),
            self._holding(matches, fixed),
        )
        check_cells(len(history.frame), 1, run.size, "fewer draws")
        engine = choose_engine(history.design, method)
        grid = history.grid(*grid_of(history.matches, teams, times, run.size))
        prior = Prior(history.structure.space, by_name("priors", priors), np.isnan(held))
        idata, thetas = sampling.sample(history, engine, prior, held, grid, run)
        notes = tuple(history.notes(engine))
        return ThurstonePosterior(self, history, engine, notes, idata, thetas)

    def to_pymc(
        self,
        matches: Source,
        *,
        marginal: bool = False,
        priors: Mapping[str, Any] | None = None,
        fixed: Mapping[str, float] | None = None,
        **ghk: Any,
    ) -> "pm.Model":
        """The model for ``pm.sample``, with the priors of `sample`.

        The abilities are latent, in the non-centred form that NUTS needs. With ``marginal=True``
        the `GHK` Op integrates them out, and takes any further arguments. The draw margin is called
        ``draw_margin``, since ArviZ keeps "draw" for a dimension.
        """
        from dtm_pymc.blocks.ghk import GHK
        from dtm_pymc.models.thurstone.graph import to_pymc

        if ghk and not (marginal and set(ghk) <= set(GHK.__props__)):
            raise InputError("Only draws, error, tilt and seed go to the Op, with marginal=True.")
        history, held = self._holding(matches, fixed)
        if marginal:
            choose_engine(history.design, "ghk")
        grid = history.grid(*grid_of(history.matches, None, None, draws=4000))
        # A sampler visits extreme values, where the Op's usual precision would be slow and wasted.
        ghk.setdefault("error", 0.05)
        op = GHK(**ghk) if marginal else None
        return to_pymc(history, grid, by_name("priors", priors), held, op)

    def simulate(
        self, schedule: Source, parameters: Mapping[str, float], *, seed: int = 0
    ) -> Matches:
        """Results for every row of ``schedule``, in time order, from newly drawn abilities.

        Examples
        --------
        >>> Thurstone().simulate(round_robin(18), {"home": 0.3, "sigma": 0.5, "gamma": 0.98})
        """
        schedule, parameters = read_matches(schedule), by_name("parameters", parameters)
        schedule = schedule.select(schedule.frame["time"].argsort(kind="stable"))
        bare = schedule.frame.assign(outcome=None)
        structure = Structure(self, setting_of(self, bare, "draw" in parameters))
        return simulate(structure, schedule, structure.space.read(parameters, complete=True), seed)


# A likelihood is usually wanted at many values for the same matches.
_last_history = lru_cache(maxsize=1)(Thurstone.history)
