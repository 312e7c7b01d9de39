"""Other libraries' models, behind the protocol of `backtest`."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import ndtr

from dtm_pymc.studies.scoring import score


class Kickscore:
    """kickscore at known parameters, named as ours are. A second process may be added."""

    def __init__(self, parameters, iterations=2):
        self.p, self.iterations = parameters, iterations

    def _kernel(self):
        from kickscore.kernel import Constant, Exponential

        kernels = [
            Constant(self.p[f"sigma{s}"] ** 2)
            if self.p[f"gamma{s}"] == 1
            else Exponential(self.p[f"sigma{s}"] ** 2, -1 / np.log(self.p[f"gamma{s}"]))
            for s in ("", "_2")
            if self.p.get(f"sigma{s}")
        ]
        return sum(kernels[1:], kernels[0])

    def _sides(self, row):
        for team in row.home, row.away:
            if team not in self.model.item:
                self.model.add_item(team, self._kernel())
        return [row.home, *["at home"] * (not row.neutral)], [row.away]

    def _observe(self, frame):
        for row in frame.itertuples():
            sides = self._sides(row)[:: -1 if row.outcome == "away" else 1]
            tie = {"tie": True} if row.outcome == "draw" else {}
            self.model.observe(*sides, t=row.time, **tie)

    def prepare(self, matches):
        import kickscore

        draw = self.p.get("draw")
        self.model = kickscore.TernaryModel(draw) if draw else kickscore.BinaryModel()
        self.model.add_item("at home", kickscore.kernel.Constant(0.2))
        self._observe(matches.played.frame[["home", "away", "time", "outcome", "neutral"]])
        return self.model

    def fit(self, matches):
        self.prepare(matches).fit()
        return self

    def walk(self, later):
        """After each date, a few more iterations from the sites so far."""
        rows = []
        for _, day in later.frame[["home", "away", "time", "outcome", "neutral"]].groupby("time"):
            for row in day.itertuples():
                p = self.model.probabilities(*self._sides(row), t=row.time)
                rows.append(p if len(p) == 3 else (p[0], 0, p[1]))
            self._observe(day)
            self.model.fit(max_iter=self.iterations)
        return np.array(rows)


class DixonColes:
    """penaltyblog's: four years of history, decaying by so much a day, refitted twice a week."""

    def __init__(self, decay=0.0018):
        self.decay = decay

    def fit(self, matches):
        self.history = matches.frame
        return self

    def walk(self, later):
        from penaltyblog.models import DixonColesGoalModel

        columns = ["date", "home_score", "away_score", "home", "away"]
        every = pd.concat([self.history[columns], later.frame[columns]])
        weekday, rows = later.frame["date"].dt.weekday, []
        since = np.minimum((weekday - 1) % 7, (weekday - 4) % 7)  # Tuesday or Friday
        for day, block in later.frame.groupby(later.frame["date"] - pd.to_timedelta(since, "D")):
            age = (day - every["date"]).dt.days.to_numpy()
            recent = (age > 0) & (age <= 4 * 365)
            goals = np.array(every.loc[recent, columns[1:3]], dtype=int).T.copy()
            teams = np.array(every.loc[recent, columns[3:]], dtype=str).T.copy()
            model = DixonColesGoalModel(*goals, *teams, np.exp(-self.decay * age[recent]))
            model.fit()
            for home, away in zip(block["home"], block["away"], strict=True):
                rows.append(self._predict(model, home, away))
        return np.array(rows)

    @staticmethod
    def _predict(model, home, away):
        try:
            return model.predict(home, away).home_draw_away
        except ValueError:  # a team that it has not seen
            return [np.nan] * 3


class PiRatings:
    """penaltyblog's, with its rates and a probit link tuned on the history."""

    def _gaps(self, frame, rates):
        from penaltyblog.ratings import PiRatingSystem

        ratings, gaps = PiRatingSystem(*rates), []
        for home, away, margin in zip(
            frame["home"], frame["away"], frame["home_score"] - frame["away_score"], strict=True
        ):
            gaps.append(ratings.expected_goal_difference(home, away))
            ratings.update_ratings(home, away, margin)
        return np.array(gaps)

    @staticmethod
    def _link(gaps, x):
        home, away = ndtr(x[0] + x[1] * gaps - abs(x[2])), ndtr(-x[0] - x[1] * gaps - abs(x[2]))
        return np.column_stack([home, 1 - home - away, away])

    def fit(self, matches):
        self.history, trials = matches.frame, []
        scored = (self.history["season"] > self.history["season"].min() + 1).to_numpy()
        outcome = self.history["outcome"].to_numpy(str)[scored]
        for alpha in 0.04, 0.06, 0.09, 0.13:
            for share in 0.5, 0.75, 1.0:
                gaps = self._gaps(self.history, (alpha, alpha * share))[scored]
                best = minimize(
                    lambda x, gaps=gaps: score(self._link(gaps, x), outcome)["log_loss"].mean(),
                    [0.2, 0.6, 0.4],
                )
                trials.append((best.fun, (alpha, alpha * share), best.x))
        _, self.rates, self.link = min(trials, key=lambda trial: trial[0])
        return self

    def walk(self, later):
        gaps = self._gaps(pd.concat([self.history, later.frame]), self.rates)
        return self._link(gaps[len(self.history) :], self.link)
