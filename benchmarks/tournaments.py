"""Calibration of tournament simulations, by round, on past World Cups and Grand Slams.

    DTM_DATA=folder python benchmarks/tournaments.py [--cups MODEL] [--slams MODEL]

Each event is simulated from the results before its first day. Its groups and its draw are
recovered from the matches, since they were known by then. A model of "none" skips that half.
"""

import argparse
from itertools import pairwise

import numpy as np
import pandas as pd
from common import data, show
from scipy.optimize import minimize
from scipy.special import log_expit, logit

import dtm_pymc as dtm
from dtm_pymc.progress import track
from dtm_pymc.studies.competitions import groups

DRAWS = 4000
BINS = [0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 1]
SHOOT_OUTS = {2006: "Italy", 2022: "Argentina"}  # finals that ended level
TENNIS_ROUNDS = ["R128", "R64", "R32", "R16", "QF", "SF", "F"]


def draw_order(rounds):
    """The first round's teams in the order of the draw, from each round's pairs."""
    order = list(rounds[-1][0])
    for pairs in rounds[-2::-1]:
        order = [side for team in order for pair in pairs if team in pair for side in sorted(pair)]
    return order


def judged(event, result, rounds, champion):
    """A row for each team and round: the chance stated, and whether the team got there."""
    reached = [*({team for pair in pairs for team in pair} for pairs in rounds), {champion}]
    return pd.concat(
        pd.DataFrame({"event": event, "round": name, "stated": p, "happened": p.index.isin(there)})
        for (name, p), there in zip(
            result.table.items(), reached[-result.table.shape[1] :], strict=True
        )
    )


def world_cups(name):
    """1998 to 2026, each from the twelve years before it."""
    results = pd.read_csv(data("international_results.csv"), parse_dates=["date"])
    for year in track(range(1998, 2027, 4), "World Cups"):
        cup = results[
            (results["tournament"] == "FIFA World Cup") & (results["date"].dt.year == year)
        ]
        start, end = cup["date"].iloc[[0, -1]]
        sizes = [16, 8, 4, 2] if year == 2026 else [8, 4, 2]
        opening, pairs = (
            len(cup) - sum(sizes) - 2,
            cup[["home_team", "away_team"]].to_numpy().tolist(),
        )
        edges = opening + np.cumsum([0, *sizes])
        rounds = [*(pairs[a:b] for a, b in pairwise(edges)), pairs[-1:]]
        final = cup.iloc[-1]
        champion = SHOOT_OUTS.get(year, pairs[-1][int(final["away_score"] > final["home_score"])])

        rules = {"format": "world-cup-2026"}
        if year < 2026:
            through, slots, members = draw_order(rounds), {}, {}
            for letter, group in zip(
                "ABCDEFGH", groups(dtm.read_matches(cup[:opening])), strict=True
            ):
                members[letter] = group.teams
                order = [team for team in dtm.league_table(group).index if team in through]
                slots |= {team: f"{place + 1}{letter}" for place, team in enumerate(order)}
            rules = {
                "format": "world-cup-2022",
                "groups": members,
                "bracket": [slots[team] for team in through],
                "hosts": cup.loc[~cup["neutral"], "home_team"].unique().tolist(),
            }
        before = results[results["date"].between(start - pd.DateOffset(years=12), start, "left")]
        fit = dtm.model(name).fit(before)
        result = dtm.simulate_tournament(fit, **rules, start=start, end=end, draws=DRAWS)
        yield judged(year, result, rounds, champion)


def grand_slams(name, first=2015, last=2024):
    """Each from the results since 2010. Parameters are estimated again each year."""
    files = sorted(data("tennis").glob("*.csv"))
    history, table = dtm.read_matches(files), pd.concat(map(pd.read_csv, files))
    slams = table[
        (table["tourney_level"] == "G") & (table["tourney_date"] // 10_000).between(first, last)
    ]
    dates, fit, seen = history.frame["date"], None, None
    for day, slam in track(list(slams.groupby("tourney_date")), "Grand Slams"):
        start = pd.Timestamp(str(day))
        if fit is None or start.year > seen.year:
            known = history.select(dates < start)
            fit = fit.refit(known) if fit else dtm.model(name).fit(known)
        else:
            fit = fit.update(history.select(dates.between(seen, start, "left")))
        seen, sides = start, slam.set_index("round")[["winner_name", "loser_name"]]
        rounds = [sides.loc[[label]].to_numpy().tolist() for label in TENNIS_ROUNDS]
        result = dtm.simulate_tournament(
            fit,
            bracket=draw_order(rounds),
            start=start,
            end=start + pd.Timedelta(days=13),
            conditions={"surface": slam["surface"].iloc[0], "best_of": 5},
            newcomers=True,
            draws=DRAWS,
        )
        yield judged(day, result, rounds, rounds[-1][0][0])


def slope(rows):
    """Of a logistic regression of what happened on the stated log odds. Calibrated is 1."""
    x, sign = logit(rows["stated"].clip(0.5 / DRAWS, 1 - 0.5 / DRAWS)), 2 * rows["happened"] - 1
    x, sign = x.to_numpy(), sign.to_numpy()
    return minimize(lambda b: -log_expit(sign * (b[0] + b[1] * x)).mean(), [0, 1]).x[1]


def by_round(rows):
    """The slope with its jackknife error over events, and the Brier score met and claimed."""
    slopes = [slope(rows[rows["event"] != event]) for event in rows["event"].unique()]
    return {
        "forecasts": len(rows),
        "slope": slope(rows),
        "se": np.sqrt((len(slopes) - 1) * np.var(slopes)),
        "brier": ((rows["stated"] - rows["happened"]) ** 2).mean(),
        "claimed": (rows["stated"] * (1 - rows["stated"])).mean(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cups", default="football")
    parser.add_argument("--slams", default="tennis")
    options = parser.parse_args()
    studies = {
        "World Cups": (world_cups, options.cups),
        "Grand Slams": (grand_slams, options.slams),
    }
    for title, (study, name) in studies.items():
        if name == "none":
            continue
        rows = pd.concat(study(name), ignore_index=True)
        rounds = {
            r: by_round(g) for r, g in rows.groupby("round", sort=False) if g["event"].nunique() > 1
        }
        show(f"{rows['event'].nunique()} {title} with {name}, by round", rounds)
        bins = rows.groupby(pd.cut(rows["stated"], BINS, include_lowest=True).rename("chance"))
        show("By stated chance", bins[["stated", "happened"]].mean().assign(forecasts=bins.size()))


if __name__ == "__main__":
    main()
