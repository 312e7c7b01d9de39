"""Any built-in Thurstone model as one dense normal distribution, written from the definitions."""

import re

import numpy as np
import pandas as pd
from scipy.stats import norm

W = 0.5**0.5
SHARED = 0.8


def _players(side):
    """``"A / B (30%)"`` as ``{"A": 1, "B": 0.3}``. An empty side has nobody."""
    found = (re.fullmatch(r"(.+?)(?: \((\d+)%\))?", x) for x in side.split(" / ") if x)
    return {x[1]: float(x[2] or 100) / 100 for x in found}


class Twin:
    """The rows of every match in ``frame``, match by match: ``z ~ N(mean, covariance)``.

    ``signal`` is the covariance without each row's own ``noise``, and z lies between ``lower`` and
    ``upper``. Rows of fixtures, which come last, and of missing measurements are unbounded.
    """

    def __init__(self, model, p, frame):
        self.model, self.p, self.frame = model, p, frame.reset_index(drop=True)
        frame, self.n = self.frame, len(frame)
        self.played = frame["outcome"].notna().to_numpy()
        self.time, self.season = (frame[x].to_numpy(float) for x in ("time", "season"))
        self.venue = 1.0 - frame["neutral"].to_numpy(float)
        self.home, self.away = (
            pd.DataFrame([_players(x) for x in frame[side]], frame.index).fillna(0)
            for side in ("home", "away")
        )
        self.division = frame.get("competition", pd.Series("", frame.index)).to_numpy(str)
        self.channels, self.parts = {}, {}
        self._result()
        self._measurements()

        rows = list(self.channels.values())
        self.width = len(rows)
        offset, self.noise, self.lower, self.upper = (
            np.column_stack([np.broadcast_to(row[i], self.n) for row in rows]).ravel()
            for i in (1, 2, 3, 4)
        )
        self.mean, self.signal, self.luck = offset.astype(float), 0.0, np.zeros((len(offset),) * 2)
        for name, (mean, covariance) in self.parts.items():
            loading = np.array([row[0].get(name, 0.0) for row in rows])
            self.mean += np.kron(mean, loading)
            self.signal += (term := np.kron(covariance, np.outer(loading, loading)))
            self.luck += term * name.startswith("luck")
        self.covariance = self.signal + np.diag(self.noise**2)
        self.seen = np.isfinite(self.lower) | np.isfinite(self.upper)

    def _teams(self, away, suffix, newcomer=None, level=0.0, where=1.0):
        """Mean and covariance of ``x[home] + away * x[away]``, for a process with a path a team."""
        p, t, season = self.p, self.time, self.season
        sigma, level = p[f"sigma{suffix}"], np.broadcast_to(level, self.n)
        kept = p.get(f"gamma{suffix}", 1.0) ** np.abs(t[:, None] - t)
        kept *= p.get(f"gamma{suffix}_break", 1.0) ** np.abs(season[:, None] - season)
        mean, covariance = np.zeros(self.n), np.zeros((self.n, self.n))
        for _, x in self.home.add(away * self.away, fill_value=0).items():
            rows = np.flatnonzero(x := x.to_numpy() * where)
            absences = np.flatnonzero(np.diff(season[rows]) > 1) + 1 if newcomer else []
            for spell in filter(len, np.split(rows, absences)):
                first, own = spell[0], kept[np.ix_(spell, spell)]
                start, sd = newcomer if newcomer and season[first] > season[0] else (0.0, sigma)
                prior = sigma**2 * own + (sd**2 - sigma**2) * np.outer(own[0], own[0])
                covariance[np.ix_(spell, spell)] += np.outer(x[spell], x[spell]) * prior
                m = level[first] + start
                for before, k in zip([first, *spell], spell, strict=False):
                    m = level[k] + kept[before, k] * (m - level[k])
                    mean[k] += x[k] * m
        return np.vstack([mean, covariance])

    def _from_scratch(self, suffix):
        return (0.0, self.p[f"sigma{suffix}"]) if self.model.newcomers else None

    def _leagues(self, suffix, weight):
        """The same for a process with a path a division."""
        lag, same = np.abs(self.time[:, None] - self.time), self.division[:, None] == self.division
        prior = same * self.p[f"sigma{suffix}"] ** 2 * self.p[f"gamma{suffix}"] ** lag
        return np.vstack([np.zeros(self.n), np.outer(weight, weight) * prior])

    def _part(self, name, found):
        self.parts[name] = found[0], found[1:]

    def _luck(self, name, sd):
        self.parts[f"luck_{name}"] = np.zeros(self.n), np.eye(self.n) * sd**2

    def _lead(self):
        model, p = self.model, self.p
        level = np.array([p.get(f"level_{x}", 0.0) for x in self.division])
        new = (p["newcomer"], p["sigma_newcomer"]) if model.newcomers else None
        lead = self._teams(-1, "", new, level)
        if model.time_scales == 2:
            lead += self._teams(-1, "_2", self._from_scratch("_2"))
        if name := model.context:
            for label in self.frame[name].dropna().unique():
                lead += self._teams(-1, f"_{name}", where=(self.frame[name] == label).to_numpy())
        if model.team_home:
            lead += self._teams(0, "_home", where=self.venue)
        if "sigma_drift" in p:
            lead += self._leagues("_drift", self.venue)
        self._part("lead", lead)

    def _by_side(self, values):
        """A gap takes the team's last known value, or else the mean over the results."""
        values, last = np.array(values, dtype=float), {}
        for k in range(self.n):
            for side, team in enumerate(self.frame.loc[k, ["home", "away"]]):
                if np.isnan(values[side, k]):
                    values[side, k] = last.get(team, np.nan)
                last[team] = values[side, k]
        return np.nan_to_num(values - np.nanmean(values[:, self.played]))

    def _form(self, count):
        """Each side's mean score in its last matches, with the league's so far for any it lacks."""
        frame = self.frame
        teams = frame[["home", "away"]].to_numpy(str)
        scores, values = frame[["home_score", "away_score"]].to_numpy(float), np.zeros((2, self.n))
        for side, k in np.ndindex(2, self.n):
            if (past := self.played & (self.time < self.time[k])).any():
                own = scores[past][teams[past] == teams[k, side]][-count:]
                values[side, k] = (own.sum() + (count - len(own)) * scores[past].mean()) / count
        return values

    def _covariates(self):
        total, frame = np.zeros(self.n), self.frame
        for spec in self.model.covariates:
            name = next(x for x in self.p if x.startswith(str(spec)))
            label = name[len(str(spec)) + 1 :]

            def numbers(cells, label=label):
                return (1.0 * (cells == label)).where(cells.notna()) if label else cells

            if spec in frame:
                x = numbers(frame[spec])
                total += self.p[name] * x.fillna(x[self.played].mean()).to_numpy(float)
            else:
                x = self._by_side(
                    [numbers(frame[f"{side}_{spec}"]) for side in ("home", "away")]
                    if isinstance(spec, str)
                    else self._form(spec.matches)
                )
                total += self.p[name] * (x[0] - x[1])
        return total

    def _between(self, cuts, k):
        """The bounds of class ``k``, for cut points shaped (matches, cuts)."""
        self.cuts = np.broadcast_to(cuts, (self.n, np.shape(cuts)[-1]))
        ends = np.pad(self.cuts, [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))
        rows, k = np.arange(self.n), np.nan_to_num(k).astype(int)
        return np.where(self.played, [ends[rows, k], ends[rows, k + 1]], [[-np.inf], [np.inf]])

    def _exactly(self, values):
        known = self.played & np.isfinite(values := np.asarray(values, dtype=float))
        return np.where(known, values, [[-np.inf], [np.inf]])

    def _result(self):
        """A channel is its loadings, its offset, its own noise and its two bounds."""
        model, p, frame = self.model, self.p, self.frame
        self._lead()
        home, away = (frame[f"{side}_score"].to_numpy(float) for side in ("home", "away"))
        edge, lead = p["home"] * self.venue + self._covariates(), {"lead": 1.0}
        noise = np.full(self.n, p.get("noise", 1.0))
        if model.scale:
            noise = np.where(frame[model.scale] == 5, p["noise_5"], noise)
        if model.match_effect:
            self._luck("result", noise * SHARED**0.5)
            self._luck("total", noise * SHARED**0.5)
            noise, lead = noise * (1 - SHARED) ** 0.5, lead | {"luck_result": 1.0}
        if model.outcome in ("goals", "points"):
            tempo = self._teams(1, "_pace", self._from_scratch("_pace"))
            self._part("tempo", tempo + self._leagues("_scoring", np.ones(self.n)))
        widths = [x for name, x in sorted(p.items()) if name.startswith("width_")]

        if model.outcome == "goals":
            self._luck("open", p["sigma_match"])
            cuts = np.cumsum([0, *widths, *[widths[-1]] * (11 - len(widths))])
            for side, w, goals in ("home", W, home), ("away", -W, away):
                loadings = {name: w for name in lead} | {
                    "tempo": 1,
                    "luck_open": 1,
                    "luck_total": W,
                }
                bounds = self._between(cuts, np.minimum(goals, 12))
                self.channels[side] = loadings, p["scoring"] + w * edge, noise, *bounds
        elif model.outcome == "games":
            share = frame["games_lead"]
            by_sign = self._between([0.0], frame["outcome"].eq("home").to_numpy(float))
            bounds = np.where(share.notna(), self._exactly(share), by_sign)
            self.channels["result"] = lead, edge, noise, *bounds
        elif model.outcome in ("difference", "points"):
            self.channels["result"] = lead, edge, noise, *self._exactly(home - away)
            if model.outcome == "points":
                total = self._exactly(home + away)
                self.channels["total"] = {"tempo": 1.0}, p["scoring"], p["total_noise"], *total
        else:
            draw = np.array([p.get(f"draw_{s:.0f}", p.get("draw", 0.0)) for s in self.season])
            above, most = draw[:, None] + np.cumsum([0, *widths]), len(widths) + 1
            cuts = np.hstack([-above[:, ::-1], above])  # without draws, their class is empty
            bounds = self._between(cuts, np.clip(home - away, -most, most) + most)
            self.channels["result"] = lead, edge, noise, *bounds

    def _measurements(self):
        model, p = self.model, self.p
        for i, name in enumerate(model.measurements):
            loadings = {"lead": p[f"{name}_loading"], "luck_result": p.get(f"{name}_on_result", 0)}
            if model.measurement_bias:
                loadings["bias"] = p[f"{name}_bias"] if i else 1.0
                if not i:
                    self._part("bias", self._teams(-1, f"_{name}", self._from_scratch(f"_{name}")))
            usual, bounds = p[f"{name}_home"] * self.venue, self._exactly(self.frame[name])
            self.channels[name] = loadings, usual, p[f"{name}_noise"], *bounds
        for name in (f"{x}_total" for x in model.measurements if model.outcome == "goals"):
            loadings = {"tempo": p[f"{name}_loading"], "luck_total": p.get(f"{name}_on_total", 0)}
            bounds = self._exactly(self.frame[name])
            self.channels[name] = loadings, p[f"{name}_mean"], p[f"{name}_noise"], *bounds

    def observed(self):
        """The mean, covariance and bounds of the rows that are seen."""
        seen = self.seen
        return self.mean[seen], self.covariance[np.ix_(seen, seen)], *self.bounds(seen)

    def bounds(self, rows):
        return self.lower[rows], self.upper[rows]


def conditioned(mean, covariance, rows, values, variances):
    """A normal's moments after seeing some rows with further noise."""
    gain = np.linalg.solve(covariance[np.ix_(rows, rows)] + np.diag(variances), covariance[rows]).T
    return mean + gain @ (values - mean[rows]), covariance - gain @ covariance[rows]


def propagate(mean, covariance, lower, upper):
    """Dense expectation propagation: the values and variances that stand in for the intervals."""
    exact = lower == upper
    values, variances = np.where(exact, lower, mean), np.where(exact, 0.0, 1e6)
    for _ in range(500):
        inverse = np.linalg.inv(covariance + np.diag(variances))
        m = values - inverse @ (values - mean) / np.diag(inverse)  # each row given the others
        sd = np.sqrt(1 / np.diag(inverse) - variances)[~exact]
        a, b = (lower - m)[~exact] / sd, (upper - m)[~exact] / sd
        mass = np.where(a > 0, norm.sf(a) - norm.sf(b), norm.cdf(b) - norm.cdf(a))
        shift = (norm.pdf(a) - norm.pdf(b)) / mass
        at_a, at_b = (np.clip(x, -50, 50) * norm.pdf(x) for x in (a, b))
        shrink = np.maximum(shift**2 - (at_a - at_b) / mass, 1e-7)
        before = values.copy()
        values[~exact] = m[~exact] + sd * shift / shrink
        variances[~exact] = sd**2 * (1 / shrink - 1)
        if np.abs(values - before).max() < 1e-7:
            return values, variances
        values = (values + before) / 2
    raise AssertionError("The dense EP did not converge.")


def posterior(twin):
    """The mean and covariance of all of a twin's rows, given those that are seen."""
    sites = propagate(*twin.observed())
    return conditioned(twin.mean, twin.covariance, np.flatnonzero(twin.seen), *sites)
