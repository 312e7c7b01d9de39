"""The built-in models: the options of `Thurstone`, spelled out as a declaration."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from dtm_pymc.models.thurstone.declaration import columns
from dtm_pymc.models.thurstone.declaration.affine import Affine, AffineMap, Derived
from dtm_pymc.models.thurstone.declaration.declaration import Declaration, symmetric
from dtm_pymc.models.thurstone.declaration.facts import Facts
from dtm_pymc.models.thurstone.declaration.goals import W
from dtm_pymc.models.thurstone.declaration.linear import Linear
from dtm_pymc.models.thurstone.declaration.options import Lagged, Options
from dtm_pymc.models.thurstone.declaration.outcomes import Ordered
from dtm_pymc.models.thurstone.declaration.parameters import Kind, Parameter, Space
from dtm_pymc.models.thurstone.declaration.parts import View
from dtm_pymc.models.thurstone.declaration.table import Table

SHARED = 0.8  # of a row's noise variance, open to the later rows of the same match
NOTHING = Linear({})


class Variant(Declaration):
    """Uses the parts that a user's declaration has, with `Affine` expressions for tensors.

    The *lead* is what decides the result. With goals or points there is also a *tempo*, which
    decides how much both sides score.
    """

    def __init__(self, options: Options, table: Table, facts: Facts) -> None:
        super().__init__(table, facts)
        self.options, self.unit = options, facts.units.get("outcome", 1.0)
        self.outcome = "result" if "games" in facts.absent else options.outcome
        self._parameters: list[Parameter] = []
        # What changes from season to season can be known from several, or from learned priors.
        self._spans_seasons = facts.seasons > 1 or bool(facts.learned)

        home = self.parameter("home", "real", 0.3, self.unit) if facts.venues else 0.0
        draw, widths = self._cut_points()
        noise = self._noise()
        latent = self._abilities() + self._home_effects(home)
        tempo, scoring = self._tempo()
        measured = self._measurements(latent, tempo)
        shared = self._match_effects(measured, noise)
        lead = latent + self.at_home * home + self._covariates() + self._ratings()
        lead, noise = lead + shared.get("result", NOTHING), noise * self._own("result")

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
            self.observe(z, value=name, noise=sd * self._own(name))

    @cached_property
    def mapping(self) -> AffineMap:  # type: ignore[override]
        return AffineMap(self.expressions, self.size, len(self._parameters))

    @cached_property
    def space(self) -> Space:
        return Space(self._parameters)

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

    def parameter(self, name: str, kind: Kind, start: float, unit: float = 1.0, **more: Any) -> Any:
        if belief := self.facts.learned.get(name):
            start, more = belief[0], more | {"belief": belief}
            start = np.exp(start) if kind in ("sd", "correlation") else start
        self._parameters.append(Parameter(name, kind, start, unit, **more))
        return Affine((1.0, len(self._parameters) - 1))

    def _decay(self, name: str, start: float, speed: float = 1.0, absent: str = "") -> Any:
        """A correlation across a unit of time, whose prior is uniform across half a season."""
        span = self.facts.horizon / 2 / speed
        return self.parameter(name, "correlation", start, span, absent=absent) if span else 1.0

    def _break(self, name: str, start: float) -> Any:
        if not (self.options.season_break and (self._spans_seasons or self.outcome == "points")):
            return 1.0
        belief = None if self._spans_seasons else (np.log(start), 0.5)  # one season cannot say
        return self.parameter(f"{name}_break", "correlation", start, belief=belief)

    def _drift(self, name: str, mean: Any, suffix: str, unit: float, words: str = "") -> Linear:
        """How each division strays from the parameter ``name``, which is then its long-run mean."""
        absent = words and f"a change in {words}"
        sigma = self.parameter(f"sigma_{suffix}", "sd", 0.2, unit, absent=absent)
        gamma = self._decay(f"gamma_{suffix}", 0.3)
        drift = self.process(f"{name}_drift", sigma=sigma, gamma=gamma, scope="division")
        if name not in self.facts.learned:  # else its prior pins that mean down
            self.present[name] = View({len(self.sources) - 1: 1.0}, self._place(mean, name))
        return drift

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

    def _abilities(self) -> Linear:
        options, facts, lead = self.options, self.facts, NOTHING
        moves = options.abilities == "dynamic"
        for scale in range(options.time_scales * (options.abilities != "static")):
            suffix, first = (f"_{scale + 1}", False) if scale else ("", True)
            sigma = self.parameter(
                f"sigma{suffix}", "sd", 0.4 if first else 0.15, self.unit,
                absent="a difference between the teams" * first,
            )  # fmt: skip
            start = 0.2 if facts.seasons > 1 else 0.5
            gamma = (
                self._decay(f"gamma{suffix}", start, 16**scale, "drift" * first) if moves else 1.0
            )
            across, newcomer = self._break(f"gamma{suffix}", 0.4 * 1.5**scale), None
            if facts.arrivals:
                newcomer = (0.0, sigma) if scale else (
                    self.parameter("newcomer", "real", -0.3, self.unit),
                    self.parameter("sigma_newcomer", "sd", 0.2, self.unit),
                )  # fmt: skip
            ability = self.process(
                f"ability{suffix}", sigma=sigma, gamma=gamma, mean=self._levels() if first else 0.0,
                across_break=across, newcomer=newcomer,
            )  # fmt: skip
            lead = lead + ability.home - ability.away
        if (name := options.context) and "context" not in facts.absent:
            sigma = self.parameter(
                f"sigma_{name}", "sd", 0.2, self.unit, absent=f"a difference by {name}"
            )
            gamma = self._decay(f"gamma_{name}", 0.2) if moves else 1.0
            part = self.process(f"ability_by_{name}", sigma=sigma, gamma=gamma, context=name)
            lead = lead + part.home - part.away
        return lead

    def _levels(self) -> Any:
        """The level of each side's division, measured from the first division's."""
        if not (names := self.facts.divisions):
            return 0.0
        levels = [
            self.parameter(
                f"level_{x}", "real", 0.0, 1.5 * self.unit, role="level", belief=(0, 1), default=0.0
            )
            for x in names[1:]
        ]
        codes, labels = self.table.divisions
        place = np.array([names.index(x) if x in names else 0 for x in (*labels, None)])
        return Affine.stack([0.0, *levels])[place[codes]]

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
        usual = self._spans_seasons and options.abilities != "static"
        drifts = facts.venues and (usual if options.home_drift is None else options.home_drift)
        if drifts:
            edge = edge + self._drift("home", home, "drift", self.unit / 2, "the home advantage")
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
        gamma = self._decay("gamma_pace", 0.3) if moves else 1.0
        across = self._break("gamma_pace", 0.4) if self.outcome == "points" else 1.0
        newcomer = (0.0, sigma) if self.facts.arrivals else None
        pace = self.process(
            "pace", sigma=sigma, gamma=gamma, across_break=across, newcomer=newcomer
        )
        tempo = pace.home + pace.away
        if self._spans_seasons or self.facts.divisions:
            tempo = tempo + self._drift("scoring", scoring, "scoring", unit / 2, "the scoring")
        if self.outcome == "goals":  # luck that both sides share, such as the weather
            sigma = self.parameter("sigma_match", "sd", 0.6, 0.5, absent="correlated goals")
            scoring = scoring + self.process("openness", sigma=sigma, scope="match")
        return tempo, scoring

    def _measurements(self, lead: Linear, tempo: Linear) -> dict[str, tuple[Linear, Any]]:
        """The predictor and noise of each further observation. A total measures the tempo."""
        facts, measured = self.facts, {}
        if self.outcome == "points":
            noise = self.parameter("total_noise", "positive", -0.2, facts.units.get("total", 1.0))
            measured["total"] = tempo, noise
        # A factor on a process that may be tiny could be anything, unless it is known to be modest.
        rises = (0.5, 0.25) if facts.learned and self.options.measurement_bias else None
        biases: dict[bool, tuple[Linear, float]] = {}
        for name in facts.measurements:
            unit, is_total = facts.units.get(name, 1.0), name.endswith("_total")
            if is_total:
                centre = facts.centres.get(name, 0.0)
                usual = self.parameter(f"{name}_mean", "real", 0.0, unit, origin=centre)
                if self.options.measurement_bias and facts.seasons > 1:
                    # A league's way of counting changes, which says nothing about its goals.
                    usual = usual + self._drift(f"{name}_mean", usual, f"{name}_mean", unit)
                if name == "odds_total":  # prices expect more goals of a mismatch, at any pace
                    gap = np.nan_to_num(self.table.each(partial(columns.measurement, name="odds")))
                    usual = usual + self.parameter(f"{name}_mismatch", "real", 0.2) * gap**2
            else:
                usual = self.parameter(f"{name}_home", "real", 0.3, unit) if facts.venues else 0.0
                usual = self.at_home * usual
            base = facts.units.get("total", 0.5) if is_total else self.unit
            loading = self.parameter(f"{name}_loading", "real", 0.5, 2 * unit / base, belief=rises)
            start = -1.5 if name.startswith("odds") else -0.3
            noise = self.parameter(f"{name}_noise", "positive", start, unit)
            z = (tempo if is_total else lead) * loading + usual
            if self.options.measurement_bias == "shared" and is_total in biases:
                bias, first = biases[is_total]
                z = z + bias * self.parameter(
                    f"{name}_bias", "real", 0.5, unit / first, belief=rises
                )
            elif self.options.measurement_bias:
                sigma = self.parameter(f"sigma_{name}", "sd", 0.15, unit)
                part = self.process(
                    f"bias_{name}", sigma=sigma, gamma=self._decay(f"gamma_{name}", 0.5),
                    newcomer=(0.0, sigma) if facts.arrivals else None,
                )  # fmt: skip
                bias = part.home + part.away if is_total else part.home - part.away
                z, biases[is_total] = z + bias, (bias, unit)
            measured[name] = z, noise
        return measured

    def _match_effects(self, measured: dict[str, tuple[Linear, Any]], noise: Any) -> dict[str, Any]:
        """Correlate a match's noises: as in a Cholesky factor, each loads on the earlier ones."""
        shared: dict[str, Linear] = {}
        self._sharing: set[str] = set()
        if not (self.options.match_effect and self.facts.measurements):
            return shared
        units = self.facts.units | {"result": self.unit}
        noises = {"result": noise, "total": noise} | {k: sd for k, (_, sd) in measured.items()}
        for first in "result", "total":
            of_totals = first == "total"
            names = [x for x in self.facts.measurements if x.endswith("_total") == of_totals]
            if of_totals and self.outcome == "goals":
                names = names or [""]  # the two rows' noise is split alike, measured or not
            for i, earlier in enumerate([first, *names[:-1]] if names else []):
                luck = self.process(f"luck_{earlier}", sigma=noises[earlier], scope="match")
                luck = luck * SHARED**0.5
                shared[earlier] = shared.get(earlier, NOTHING) + luck
                self._sharing.add(earlier)
                for name in filter(None, names[i:]):
                    ratio = units.get(name, 1.0) / units.get(earlier, 1.0)
                    loading = self.parameter(f"{name}_on_{earlier}", "real", 0.0, ratio)
                    shared[name] = shared.get(name, NOTHING) + luck * loading
        return shared

    def _own(self, name: str) -> float:
        """The share of a noise's sd that no match effect carries."""
        return (1 - SHARED) ** 0.5 if name in self._sharing else 1.0

    def _covariates(self) -> Linear:
        """A team's covariate is part of its ability. A missing value counts as the usual one."""
        facts, table, lead = self.facts, self.table, NOTHING
        for spec in (spec for spec in self.options.covariates if spec not in facts.absent):
            if isinstance(spec, Lagged):
                found = {str(spec): self.lagged(spec)}
            else:
                if not self.options.where_present:
                    table.require(f"Covariate {spec!r}", *columns.known_before(table, spec))
                found = columns.covariate(table, spec, facts.levels.get(f"covariate {spec}"))
            for name, x in found.items():
                centre, by_side = facts.centres.get(name, 0.0), x.ndim == 2
                unknown = np.isnan(x)
                if not (by_side or self.options.where_present):
                    table.require_some(f"Covariate {spec!r}", columns.unlogged(str(spec)))
                beta = self.parameter(
                    name, "real", 0.0, self.unit / facts.units.get(name, 1.0),
                    role="level" if by_side else "",
                )  # fmt: skip
                x = np.where(unknown, centre, x)
                if by_side:
                    effect = self.effect(f"effect of {name}", beta * (x - centre))
                    lead = lead + effect.home - effect.away
                else:
                    lead = lead + beta * x
        return lead


def _spread(first: int, theta: np.ndarray) -> float:
    return float(theta[first:].std())
