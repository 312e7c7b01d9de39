"""The built-in models: the options of `Thurstone`, spelled out as a declaration."""

from functools import partial
from typing import Any

import numpy as np

from dtm_pymc.models.thurstone.declaration.abilities import abilities, covariates
from dtm_pymc.models.thurstone.declaration.affine import Affine, Derived
from dtm_pymc.models.thurstone.declaration.builtin import NOTHING, Builtin
from dtm_pymc.models.thurstone.declaration.declaration import symmetric
from dtm_pymc.models.thurstone.declaration.facts import Facts
from dtm_pymc.models.thurstone.declaration.goals import W
from dtm_pymc.models.thurstone.declaration.linear import Linear
from dtm_pymc.models.thurstone.declaration.measurements import match_effects, measurements
from dtm_pymc.models.thurstone.declaration.options import Options
from dtm_pymc.models.thurstone.declaration.outcomes import Ordered
from dtm_pymc.models.thurstone.declaration.parts import View
from dtm_pymc.models.thurstone.declaration.table import Table


class Variant(Builtin):
    """A built-in model, put together from its parts.

    The *lead* is what decides the result. With goals or points there is also a *tempo*, which
    decides how much both sides score.
    """

    def __init__(self, options: Options, table: Table, facts: Facts) -> None:
        super().__init__(options, table, facts)
        home = self.parameter("home", "real", 0.3, self.unit) if facts.venues else 0.0
        draw, widths = self._cut_points()
        noise = self._noise()
        latent = abilities(self) + self._home_effects(home)
        tempo, scoring = self._tempo()
        measured = measurements(self, latent, tempo)
        shared, own = match_effects(self, measured, noise)
        lead = latent + self.at_home * home + covariates(self) + self._ratings()
        lead, noise = lead + shared.get("result", NOTHING), noise * own.get("result", 1.0)

        if self.outcome == "goals":
            tempo = tempo + scoring + shared.get("total", NOTHING) * W
            self.observe_goals(tempo + W * lead, tempo - W * lead, widths=widths, noise=noise)
        elif self.outcome in ("difference", "points", "games"):
            self.observe(
                lead, value="games" if self.outcome == "games" else "difference", noise=noise
            )
        else:
            sets = 3 if self.outcome == "sets" else None
            outcome = Ordered(facts.draws, options.margins, options.link, sets)
            self.record("result", outcome, [lead], noise, symmetric(draw, widths))
        for name, (z, sd) in measured.items():
            z = z + shared.get(name, NOTHING) + (scoring if name == "total" else 0.0)
            self.observe(z, value=name, noise=sd * own.get(name, 1.0))

    def notes(self) -> list[str]:
        options, facts, notes = self.options, self.facts, []
        if unused := [name for name in options.measurements if name not in facts.measurements]:
            notes.append(f"Under 20 matches have {' or '.join(unused)}, which the fit omits.")
        if not facts.horizon and options.abilities == "dynamic":
            notes.append("All results have one time, or none, so abilities are constant.")
        few = np.sum(self.table.parts[0].frame.get("count", np.ones(len(self.table)))) < 50
        if few and not facts.draws and options.draws is None and self.outcome != "goals":
            notes.append("No result is a draw, so none is forecast. Set draws=True if they exist.")
        if facts.learned:
            notes.append(
                "Priors learned from other leagues take part; learned_priors=False stops that."
            )
        return notes

    def _cut_points(self) -> tuple[Any, list[Any]]:
        """The draw margin in each match's era, and the width of each class but the last."""
        facts, draw = self.facts, None
        if facts.draws and (self.options.is_ordered or self.outcome == "result"):
            draw = self.parameter("draw", "positive", -0.9)
            if earlier := [self.parameter(f"draw_{s}", "positive", -0.9) for s in facts.eras[:-1]]:
                era = np.maximum(np.searchsorted(facts.eras, self.season, side="right") - 1, 0)
                draw = Affine.stack([*earlier, draw])[era]
        count, start = (4, -0.25) if self.outcome == "goals" else (len(self.options.margins), -0.5)
        return draw, [self.parameter(f"width_{i + 1}", "positive", start) for i in range(count)]

    def _noise(self) -> Any:
        """An ordered outcome's noise is 1, at least in the commonest kind of match."""
        real = self.outcome in ("difference", "points", "games")
        # Ratings can fit a few real values exactly, which then say nothing about the noise.
        few = self.facts.results < 2 * len(self.facts.fixed_teams)
        belief = (-0.2, 0.5 / self.facts.results**0.5) if few else None
        noise = self.parameter("noise", "positive", -0.2, self.unit, belief=belief) if real else 1.0
        if len(levels := self.facts.levels.get("scale", [])) < 2:
            return noise
        others = [self.parameter(f"noise_{x}", "positive", 0.0, self.unit) for x in levels[1:]]
        name = str(self.options.scale)
        codes, known = self.table.codes(name, levels), self.table.column(name).notna()
        rare = len(levels) - 1 if levels[-1] == "other" else 0
        self.kinds = np.where(codes < 0, rare * known, codes)
        return Affine.stack([noise, *others])[self.kinds]

    def _ratings(self) -> Linear:
        """Fixed abilities. A team without one is drawn from the spread of the others."""
        if not (rated := self.facts.fixed_teams):
            return NOTHING
        first, table = len(self._parameters), self.table
        for name in rated:
            self.parameter(
                f"ability[{name}]", "real", 0.0, 2 * self.unit, role="rating", centred="ability"
            )
        place = np.full(len(table.teams), -1)
        place[table.teams.get_indexer(rated)] = np.arange(len(rated))
        by_team, sums, unrated = Affine((1.0 * (place >= 0), first + place.clip(0))), [], []
        for row, team, share in table.members:
            seat = np.arange(len(row)) - np.searchsorted(row, row)
            teams, shares = np.zeros((2, seat.max() + 1, len(table)))
            teams[seat, row], shares[seat, row] = team, share
            parts = [by_team[t.astype(int)] * s for t, s in zip(teams, shares, strict=True)]
            sums.append(sum(parts[1:], parts[0]))
            unrated.append(np.sqrt(np.bincount(row, place[team] < 0) / np.bincount(row)))
        fixed = self._effect("rating", self._append(by_team, place.shape), *sums)
        guess = self.process("unrated", sigma=Derived(partial(_spread, first)))
        self._guesses = len(self.sources) - 1
        return fixed.home - fixed.away + unrated[0] * guess.home - unrated[1] * guess.away

    def _rate(self, rows: list[Linear]) -> None:
        super()._rate(rows)
        if self.facts.fixed_teams:
            del self.views["ability"].weights[self._guesses]

    def _home_effects(self, home: Any) -> Linear:
        options, facts, edge = self.options, self.facts, NOTHING
        if options.team_home and facts.venues:
            absent = "a difference between the teams' home advantages"
            sigma = self.parameter("sigma_home", "sd", 0.3, self.unit / 2, absent=absent)
            edge = edge + self.process("team_home", sigma=sigma).home
        usual = self.spans_seasons and options.abilities != "static"
        drifts = facts.venues and (usual if options.home_drift is None else options.home_drift)
        if drifts:
            edge = edge + self.drift("home", home, "drift", self.unit / 2, "the home advantage")
        offset = self._place(home, "home")
        self.views["home"] = View({source: 1.0 for source, _ in edge.weights}, offset)
        return self.at_home * edge

    def _tempo(self) -> tuple[Linear, Any]:
        """The two teams' pace of scoring, and its usual level."""
        if self.outcome not in ("goals", "points"):
            return NOTHING, 0.0
        unit, centre = self.facts.units.get("total", 1.0), self.facts.centres.get("total", 0.0)
        scoring = self.parameter("scoring", "real", 0.0 if centre else 0.6, unit, origin=centre)
        sigma = self.parameter("sigma_pace", "sd", 0.2, unit / 2, absent="a difference in pace")
        moves = self.options.abilities == "dynamic"
        gamma = self.decay("gamma_pace", 0.3) if moves else 1.0
        across = self.across_break("gamma_pace", 0.4) if self.outcome == "points" else 1.0
        newcomer = (0.0, sigma) if self.facts.arrivals else None
        pace = self.process(
            "pace", sigma=sigma, gamma=gamma, across_break=across, newcomer=newcomer
        )
        tempo = pace.home + pace.away
        if self.spans_seasons or self.facts.divisions:
            tempo = tempo + self.drift("scoring", scoring, "scoring", unit / 2, "the scoring")
        if self.outcome == "goals":  # luck that both sides share, such as the weather
            sigma = self.parameter("sigma_match", "sd", 0.6, 0.5, absent="correlated goals")
            scoring = scoring + self.process("openness", sigma=sigma, scope="match")
        return tempo, scoring


def _spread(first: int, theta: np.ndarray) -> float:
    return float(theta[first:].std())
