"""Other libraries' ratings of line-ups and of margins, behind the protocol of `backtest`."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from peers import Kickscore
from scipy.special import ndtr


def dates(matches):
    """For each time in order: it, and its matches as (home players, away players, home won)."""
    sides = []
    for side in "home", "away":
        row, team, _ = matches.members(side)
        sides.append(pd.Series(np.array(matches.teams)[team]).groupby(row).agg(list))
    rows = pd.Series([*zip(*sides, matches.frame["outcome"] == "home", strict=True)])
    return [(t, list(day)) for t, day in rows.groupby(matches.frame["time"].to_numpy())]


def chances(p_home):
    p = np.asarray(p_home)
    return np.column_stack([p, 0 * p, 1 - p])


class KickscoreLineups(Kickscore):
    """A side is the sum of its players. Undamped, its updates diverge with four to a match."""

    def prepare(self, matches):
        model = super().prepare(matches)
        model.fit = partial(model.fit, lr=0.4)
        return model

    def _sides(self, row):
        sides = row.home.split(" / "), row.away.split(" / ")
        for player in {*sides[0], *sides[1]} - self.model.item.keys():
            self.model.add_item(player, self._kernel())
        return sides


class KickscoreMargins(Kickscore):
    """Its model of score differences, which knows no ties."""

    def _observe(self, frame):
        for row in frame.itertuples():
            self.model.observe(*self._sides(row), diff=row.home_score - row.away_score, t=row.time)

    def prepare(self, matches):
        import kickscore

        self.model = kickscore.DifferenceModel(self.p["noise"] ** 2)
        self.model.add_item("at home", kickscore.kernel.Constant(self.p["noise"] ** 2))
        self._observe(matches.played.frame)
        return self.model

    def walk(self, later):
        p = []
        for time, day in later.frame.groupby("time"):
            p += [
                self.model.probabilities(*self._sides(row), t=time)[0] for row in day.itertuples()
            ]
            self._observe(day)
            self.model.fit(max_iter=self.iterations)
        return chances(p)


class Online:
    """Ratings that move after each match, tuned on a grid by forecasts of the later history."""

    def fit(self, matches):
        self.history = dates(matches)
        won = np.array([match[2] for _, day in self.history for match in day])

        def loss(setting):
            self.start(*setting)
            p = np.concatenate([self.step(*date) for date in self.history])
            return -np.log(np.where(won, p, 1 - p))[len(p) // 2 :].mean()

        self.setting = min(product(*self.grid), key=loss)
        return self

    def step(self, time, day):
        forecasts = [self.chance(time, home, away) for home, away, _ in day]
        for home, away, won in day:
            self.update(time, *((home, away) if won else (away, home)))
        return forecasts

    def walk(self, later):
        self.start(*self.setting)
        for date in self.history:
            self.step(*date)
        return chances(np.concatenate([self.step(*date) for date in dates(later)]))


class OpenSkill(Online):
    """Its Plackett-Luce model. A newcomer may start below the first season's players."""

    grid = (27, 40, 60), (0.03, 0.3), (0, 4, 8)  # beta, tau, and that handicap

    def start(self, beta, tau, handicap):
        from openskill.models import PlackettLuce

        self.model, self.ratings = PlackettLuce(beta=beta, tau=tau), {}
        self.handicap = handicap

    def _side(self, time, players):
        for name in set(players) - self.ratings.keys():
            late = time > self.history[0][0] + 52
            self.ratings[name] = self.model.rating(mu=25.0 - self.handicap * late)
        return [self.ratings[name] for name in players]

    def chance(self, time, home, away):
        return self.model.predict_win([self._side(time, home), self._side(time, away)])[0]

    def update(self, time, winners, losers):
        rated = self.model.rate([self._side(time, winners), self._side(time, losers)])
        self.ratings.update(zip(winners + losers, rated[0] + rated[1], strict=True))


class ThroughTime(Online):
    """TrueSkill Through Time. It smooths the whole history anew each season, and filters between,
    since smoothing after every date would take hours."""

    grid = (0.25, 0.4, 0.6), (0.01, 0.02, 0.04)  # sigma, and gamma for a week

    def start(self, sigma, gamma):
        import trueskillthroughtime

        self.ttt, self.sigma, self.gamma, self.latest = trueskillthroughtime, sigma, gamma, {}

    def _belief(self, time, name):
        then, belief = self.latest.get(name, (time, self.ttt.Gaussian(0.0, self.sigma)))
        return belief.forget(self.gamma, time - then)

    def chance(self, time, home, away):
        beliefs = [self._belief(time, name) for name in home + away]
        lead = sum(b.mu for b in beliefs[: len(home)]) - sum(b.mu for b in beliefs[len(home) :])
        return ndtr(lead / sum(b.sigma**2 + 1 for b in beliefs) ** 0.5)

    def update(self, time, winners, losers):
        sides = [[self.ttt.Player(self._belief(time, x)) for x in s] for s in (winners, losers)]
        first, second = self.ttt.Game(sides).posteriors()
        for name, belief in zip(winners + losers, first + second, strict=True):
            self.latest[name] = time, belief

    def smooth(self, history):
        self.start(*self.setting)
        games = [[h, a] if won else [a, h] for _, day in history for h, a, won in day]
        times = [time for time, day in history for _ in day]
        model = self.ttt.History(games, times=times, sigma=self.sigma, gamma=self.gamma)
        model.convergence(epsilon=0.01, iterations=10, verbose=False)
        self.latest = {name: curve[-1] for name, curve in model.learning_curves().items()}

    def walk(self, later):
        history, forecasts = list(self.history), []
        for season in later.frame["season"].unique():
            self.smooth(history)
            for date in dates(later.select(later.frame["season"] == season)):
                forecasts += self.step(*date)
                history.append(date)
        return chances(forecasts)
