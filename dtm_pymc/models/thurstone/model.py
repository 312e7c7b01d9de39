"""The Thurstone-Mosteller model and its built-in variants."""

from dataclasses import dataclass

import pandas as pd

from dtm_pymc.models.thurstone.base import ThurstoneModel
from dtm_pymc.models.thurstone.declaration.columns import unlogged
from dtm_pymc.models.thurstone.declaration.facts import Facts, facts_of
from dtm_pymc.models.thurstone.declaration.options import Options
from dtm_pymc.models.thurstone.declaration.table import Table
from dtm_pymc.models.thurstone.declaration.variants import Variant

_SEEN = {
    "result": "who won", "sets": "set scores", "difference": "score differences",
    "points": "score differences and totals", "goals": "both sides' goals",
    "games": "the share of games won",
}  # fmt: skip


@dataclass(frozen=True, kw_only=True, repr=False)
class Thurstone(Options, ThurstoneModel):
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
        to ``cap``; the winning margins at which further classes begin, such as ``(3, 10)``;
        ``"difference"``, the score difference as a real number; ``"points"``, that and the total;
        ``"goals"``, both sides' counts; or ``"games"``, the share of games won in a racket sport.
    draws
        Whether a match can be drawn. By default it can if one was.
    team_home
        Give each team a random home advantage of its own.
    covariates
        Numbers or categories known before a match: ``"x"`` is the column ``x``, or else the teams'
        own ``home_x`` and ``away_x``, which count in their abilities. ``"log(x)"`` is its
        logarithm, and `Lagged` builds one from earlier matches.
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
    context
        A column, such as the surface. Each team has a further ability for each of its values.
    scale
        A column, such as the number of sets. Each of its values has a noise of its own.
    divisions
        Give each division a level, to which its teams revert. By default there is one whenever the
        matches name several competitions.
    learned_priors
        For goals, use informative priors that were learned from other football leagues.
    where_present
        Do without a context, scale, covariate or count of games that the matches lack.

    Examples
    --------
    >>> fit = Thurstone(team_home=True).fit(example("bundesliga-2005"))
    >>> fit.summary()
    """

    def facts(self, table: Table, draws: bool) -> Facts:
        return facts_of(self, table, draws)

    def declare(self, table: Table, facts: Facts) -> Variant:
        return Variant(self, table, facts)

    def _reads(self, frame: pd.DataFrame) -> list[str]:
        names = [*self.covariates, *self.measurements, self.context, self.scale, "competition"]
        names += [] if self.outcome == "result" else ["score", "games", "retired"]
        stems = [unlogged(getattr(name, "quantity", str(name))) for name in names if name]
        return [column for column in frame if any(stem in column for stem in stems)]

    def describe(self) -> str:
        kind = "Bradley-Terry" if self.link == "logit" else "Thurstone-Mosteller"
        abilities = {"dynamic": "abilities that drift", "constant": "random, unchanging abilities"}
        parts = {
            abilities.get(self.abilities, "fixed abilities"): True,
            f"{self.time_scales} time scales": self.time_scales > 1,
            "a break between seasons": self.season_break,
            "a prior for newcomers": self.newcomers,
            "priors learned from other leagues": self.learned_priors and self.outcome == "goals",
            "a home advantage for each team": self.team_home,
            f"abilities by {self.context}": self.context,
            f"a noise for each value of {self.scale}": self.scale,
            f"effects of {', '.join(map(str, self.covariates))}": self.covariates,
            f"{' and '.join(self.measurements)} as further evidence": self.measurements,
        }
        *first, last = (text.replace("_", " ") for text, used in parts.items() if used)
        seen = _SEEN.get(str(self.outcome), "winning margins")
        return f"A {kind} model of {seen}, with {', '.join(first)}{' and ' * bool(first)}{last}."
