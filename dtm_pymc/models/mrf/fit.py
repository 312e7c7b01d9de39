"""A fitted field."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from dtm_pymc.arguments import require_count
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.matches import Matches, Source, read_matches
from dtm_pymc.models.mrf.learning import Solution, learn
from dtm_pymc.models.mrf.network import AWAY, HOME, NEUTRAL, Games, Network
from dtm_pymc.models.mrf.parameters import Parameters, Priors
from dtm_pymc.models.mrf.scores import Scorer, fit_draw_weight, fit_overflow, outcomes
from dtm_pymc.models.mrf.tracking import Tracker
from dtm_pymc.models.rated import SUMMARY, RatedFit, draws_exist, forecast_table, rating_notes
from dtm_pymc.models.schedule import results_of, season_at
from dtm_pymc.models.scorelines import score_table
from dtm_pymc.progress import working

if TYPE_CHECKING:
    from dtm_pymc.models.mrf.model import MarkovField

DIMS = {
    "starts": ("entry", "chain", "state"),
    "transitions": ("chain", "state", "next_state"),
    "goals": ("venue", "attack", "defence", "scored"),
}
OUTGROWN = 1.5  # A history this many times longer than the last search's deserves a new one.


@dataclass(frozen=True, eq=False, repr=False)
class FieldFit(RatedFit):
    """A fitted `MarkovField`.

    Ability is the expected goal difference against an average team on neutral ground. It is the
    sum of ``attack`` (goals scored above the average) and ``defence`` (goals prevented), which
    `abilities` gives beside ``mean`` and ``sd``.

    Attributes
    ----------
    parameters
        The plain arrays that `tables` labels.
    priors
        The weights that were used.
    overflow
        The chance of one more goal for a side that has reached the cap.
    draw_weight
        Multiplies the probability of drawn scores: 1 in Zech's model, and 0 without draws.
    average
        The states of the average team, shaped (chain, state).
    messages
        From each match to its teams' states; all beliefs follow from them.
    objective
        Bethe's log evidence plus the log prior, by iteration and restart; NaN once one has ended.
    validation
        The held-out ``log_loss`` of each pair of priors; empty if there was no validation.
    searched
        How many results there were when priors and starts were last searched.
    """

    model: MarkovField
    matches: Matches
    notes: tuple[str, ...]
    parameters: Parameters
    priors: Priors
    overflow: float
    draw_weight: float
    average: Floats
    messages: Floats
    objective: pd.DataFrame
    validation: pd.DataFrame
    searched: int

    gives_scores = True

    @classmethod
    def best_of(
        cls,
        solutions: list[Solution],
        network: Network,
        matches: Matches,
        priors: Priors,
        validation: pd.DataFrame,
        searched: int,
    ) -> Self:
        """The fit of the solution with the highest objective."""
        model = network.model
        parameters, messages, _ = max(solutions, key=lambda solution: solution.objective[-1])
        draws = draws_exist(model.draws, matches.played)
        states = Tracker(network, parameters, messages).marginals(network.slots)
        weight = float(draws)
        if draws and model.weigh_draws:
            weight = fit_draw_weight(network, parameters, states)
        paths = pd.concat([pd.Series(solution.objective) for solution in solutions], axis=1)
        paths = paths.rename_axis(index="iteration", columns="restart")
        learned = (
            parameters,
            priors,
            fit_overflow(network),
            weight,
            states.mean(axis=(0, 1)),
            messages,
        )
        notes = _notes(model, matches, weight, paths)
        return cls(model, matches, notes, *learned, paths, validation, searched)

    @cached_property
    def tables(self) -> xr.Dataset:
        """``starts``, ``transitions`` and ``goals``. The last ``scored`` means that or more."""
        states = np.arange(self.model.states)
        tables = self._arrays().assign_coords(
            state=states,
            next_state=states,
            attack=states,
            defence=states,
            entry=["first", "promoted"],
            chain=["both"] if self.model.tied else ["attack", "defence"],
            venue=["home", "away"],
            scored=np.arange(self._network.cap + 1),
        )
        return tables if self.model.promoted else tables.sel(entry=["first"])

    def summary(self) -> pd.DataFrame:
        """Figures that describe the tables. EM gives them no standard errors.

        ``home`` is the home advantage in goals, ``goals`` a side's mean on neutral ground, and
        ``stay`` the chance that a state lasts another week.
        """
        means = self._mean_goals @ self.average[-1] @ self.average[0]
        stay = np.einsum("ci,cii->c", self.average, self.parameters.transitions).mean()
        figures = {"home": means[HOME] - means[AWAY], "goals": means[NEUTRAL], "stay": stay}
        if self._network.games.venues.min() == NEUTRAL:
            del figures["home"]
        figures |= {"draw_weight": self.draw_weight, **self.priors._asdict()}
        table = pd.DataFrame({"estimate": figures}).rename_axis("parameter")
        return table.reindex(columns=SUMMARY)

    def forecast_scores(
        self, fixtures: Source | None = None, *, newcomers: bool = False
    ) -> xr.DataArray:
        """The probability of every exact score, by ``fixture``, ``home_goals`` and ``away_goals``.

        The arguments are those of `forecast`, which sums these.
        """
        found = self._fixtures(fixtures, newcomers)
        games = Games.of(found, self.matches.teams)
        return score_table(found, self._scorer.forecast_scores(self._tracker(), games))

    def simulate(
        self, fixtures: Source | None = None, *, draws: int = 1000, seed: int = 0
    ) -> NDArray[np.int16]:
        scores = self.simulate_scores(fixtures, draws=draws, seed=seed)
        return scores[..., 0] - scores[..., 1]

    def simulate_scores(
        self, fixtures: Source | None = None, *, draws: int = 1000, seed: int = 0
    ) -> NDArray[np.int16]:
        """Scores shaped (draws, fixtures, 2). Within a draw, each team's states follow one path."""
        require_count("draws", draws)
        require_count("seed", seed, 0)
        games = Games.of(self._fixtures(fixtures), self.matches.teams)
        return self._scorer.simulate(self._tracker(), games, draws, np.random.default_rng(seed))

    def update(self, results: Source) -> Self:
        matches = self.matches.extend(results)
        network = Network.of(self.model, matches, self._network.cap)
        messages = learn(network, self.priors, self.parameters, self.messages, 0).messages
        notes = _notes(self.model, matches, self.draw_weight, self.objective)
        return replace(self, matches=matches, notes=notes, messages=messages)

    def refit(self, matches: Source) -> FieldFit:
        """Carry EM on from this fit, or search afresh once the history has grown by half."""
        matches = read_matches(matches)
        if len(results_of(matches)) > OUTGROWN * self.searched:
            return self.model.fit(matches)
        network = Network.of(self.model, matches, self._network.cap)
        with working("Refitting the field"):
            best = learn(
                network, self.priors, self.parameters, self.messages, self.model.iterations
            )
        return self.best_of([best], network, matches, self.priors, self.validation, self.searched)

    def walk(self, later: Source) -> pd.DataFrame:
        later = self._later(later)
        return forecast_table(later, outcomes(self.walk_scores(later).to_numpy()))

    def walk_scores(self, later: Source) -> xr.DataArray:
        later = self._later(later)
        if later.frame["time"].min() <= self._network.games.time[-1]:
            return super().walk_scores(later)  # One pass can only append to the history.
        network = Network.of(self.model, self.matches.extend(later), self._network.cap)
        tracker = Tracker(network, self.parameters, self.messages)
        games = Games.of(later, network.teams)
        return score_table(later, self._scorer.forecast_scores(tracker, games))

    def state(self) -> xr.DataTree:
        learned = self._arrays().assign(
            **self.priors._asdict(),
            overflow=self.overflow,
            draw_weight=self.draw_weight,
            searched=self.searched,
            average=(("chain", "state"), self.average),
            messages=(("edge", "end", "state"), self.messages),
            objective=self.objective,
            validation=(("candidate", "column"), self.validation.to_numpy()),
        )
        return xr.DataTree(learned.assign_coords(column=list(self.validation)))

    @classmethod
    def from_state(
        cls, model: Any, matches: Matches, notes: tuple[str, ...], state: xr.DataTree
    ) -> Self:
        saved = state.to_dataset()
        return cls(
            model,
            matches,
            notes,
            Parameters(*(saved[name].to_numpy() for name in Parameters._fields)),
            Priors(*(saved[name].item() for name in Priors._fields)),
            saved["overflow"].item(),
            saved["draw_weight"].item(),
            saved["average"].to_numpy(),
            saved["messages"].to_numpy(),
            pd.DataFrame(saved["objective"].to_pandas()),
            pd.DataFrame(saved["validation"].to_numpy(), columns=list(saved["column"].to_numpy())),
            saved["searched"].item(),
        )

    def _arrays(self) -> xr.Dataset:
        return xr.Dataset({name: (DIMS[name], getattr(self.parameters, name)) for name in DIMS})

    @cached_property
    def _network(self) -> Network:
        return Network.of(self.model, self.matches, self.parameters.goals.shape[-1] - 1)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer.of(self.parameters, self.overflow, self.draw_weight)

    @cached_property
    def _mean_goals(self) -> Floats:
        """Expected goals, shaped (venue, attack, defence)."""
        return self._scorer.tables @ np.arange(self._scorer.tables.shape[-1])

    def _tracker(self, filtered: bool = False) -> Tracker:
        return Tracker(self._network, self.parameters, None if filtered else self.messages)

    def _probabilities(self, fixtures: Matches) -> Floats:
        return self._scorer.forecast(self._tracker(), Games.of(fixtures, self.matches.teams))

    def _paths(self, teams: Ints, times: Floats, filtered: bool) -> dict[str, Floats]:
        goals, (attacks, defences) = self._mean_goals[NEUTRAL], self.average[[0, -1]]
        level = attacks @ goals @ defences
        attack, defence = goals @ defences - level, level - attacks @ goals
        worth = np.stack([attack + defence] if self.model.tied else [attack, defence])

        # A week has one state, so a smoothed path reads on to the end of it.
        ends = np.nextafter(times, np.inf) if filtered else np.floor(times) + 1
        results = np.searchsorted(self._network.games.time, ends)
        tracker, seasons = self._tracker(filtered), season_at(self.matches, times)
        paths = np.empty((4, len(teams), len(times)))
        for t in np.argsort(times):
            tracker.advance(results[t])
            states = tracker.states(teams, times[t], seasons[t])
            means = (states * worth).sum(axis=-1, keepdims=True)
            sd = np.sqrt((states * (worth - means) ** 2).sum(axis=(1, 2)))
            paths[..., t] = (
                means.sum(axis=(1, 2)),
                sd,
                states[:, 0] @ attack,
                states[:, -1] @ defence,
            )
        return dict(zip(["mean", "sd", "attack", "defence"], paths, strict=True))


def _notes(
    model: MarkovField, matches: Matches, draw_weight: float, objective: pd.DataFrame
) -> tuple[str, ...]:
    notes = rating_notes(matches, model.draws, draw_weight > 0)
    path = objective[objective.ffill().iloc[-1].idxmax()].dropna().to_numpy()
    if len(path) > model.iterations:
        notes += (f"EM stopped at its limit, still gaining {path[-1] - path[-2]:.2g} a step.",)
    return notes
