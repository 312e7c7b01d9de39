"""Write the simulated example files: ``python data/simulate.py [FOLDER]``.

Each sport is played by its own mechanism (shots, games of tennis, votes), and not by the library's
models, so those are as wrong about these files as about real ones. All names are invented.
"""

import sys
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import poisson, skellam

TOWNS = """Alder Birch Cedar Dogwood Elm Fir Gorse Hazel Ivy Juniper Kapok Larch Maple Nutmeg Oak
Pine Quince Rowan Spruce Teak""".split()  # noqa: SIM905
PLAYERS = """Avocet Bittern Crane Dunlin Egret Finch Gannet Heron Ibis Jay Kestrel Linnet Merlin
Nightjar Osprey Petrel Quail Raven Siskin Tern Veery Wren Auk Bunting Curlew Dipper Eider Fulmar
Grebe Harrier Kite Lark Martin Oriole Plover Robin Swift Teal Vireo Wagtail""".split()  # noqa: SIM905


def drifted(rng, x, sd, correlation):
    """One step of a stationary autoregression."""
    return correlation * x + rng.normal(0, sd * np.sqrt(1 - correlation**2), x.shape)


def rounds(teams):
    """A double round robin of an even number of teams, as a list of pairs for each round."""
    n, first = len(teams) - 1, []
    for turn in range(n):
        pairs = [(turn, n), *(((turn + k) % n, (turn - k) % n) for k in range(1, (n + 1) // 2))]
        first.append(
            [(teams[a], teams[b])[:: (-1) ** (turn + k)] for k, (a, b) in enumerate(pairs)]
        )
    return first + [[pair[::-1] for pair in pairs] for pairs in first]


def day(year, days):
    return (pd.Timestamp(year, 9, 1) + pd.Timedelta(days=days)).date()


def goal_rates(skill, home, away):
    """``skill`` has a row for attack and one for defence."""
    return 1.2 * np.exp(skill[0, [home, away]] - skill[1, [away, home]] + [0.25, 0])


def prices(rng, rates):
    """A bookmaker who knows the rates to within 8%, and takes a margin of 5%."""
    a, b = rates * rng.lognormal(0, 0.08, 2)
    chances = {
        "home": skellam.sf(0, a, b),
        "draw": skellam.pmf(0, a, b),
        "away": skellam.cdf(-1, a, b),
        "over": poisson.sf(2, a + b),
        "under": poisson.cdf(2, a + b),
    }
    return {f"odds_{bet}": max(round(0.95 / p, 2), 1.01) for bet, p in chances.items()}


def football(rng):
    """A third of the shots are on target, and three in ten of those go in."""
    skill = rng.normal(0, 0.2, 12) + rng.normal(0, 0.12, (2, 12))
    for year in 2021, 2022, 2023:
        for week, pairs in enumerate(rounds(range(12))):
            skill = drifted(rng, skill, 0.23, 0.995)
            for home, away in pairs:
                rates = goal_rates(skill, home, away)
                shots = rng.poisson(10 * rates)
                on_target = rng.binomial(shots, 1 / 3)
                counts = {"score": rng.binomial(on_target, 0.3), "shots": shots}
                row = {"date": day(year, 10 * week), "home": TOWNS[home], "away": TOWNS[away]}
                for name, both in (counts | {"shots_on_target": on_target}).items():
                    row |= {f"home_{name}": both[0], f"away_{name}": both[1]}
                yield row | prices(rng, rates)


def divisions(rng):
    """Two tiers of ten, with two up and two down, and one round of a cup between them."""
    skill = np.repeat([0.2, -0.2], 10) + rng.normal(0, 0.15, (2, 20))
    order = np.arange(20)
    for year in 2020, 2021, 2022, 2023:
        points, tiers = np.zeros(20), {"First": order[:10], "Second": order[10:]}
        ties = zip(rng.permutation(order[10:]), order[:10], strict=True)
        games = [(122, "Cup", *pair[:: rng.choice([1, -1])]) for pair in ties]
        for name, teams in tiers.items():
            games += [(14 * i, name, *pair) for i, r in enumerate(rounds(teams)) for pair in r]
        for days, name, home, away in sorted(games):
            a, b = rng.poisson(goal_rates(skill, home, away))
            points[[home, away]] += (name != "Cup") * (3 * np.array([a > b, b > a]) + (a == b))
            yield {
                "date": day(year, days), "competition": name,
                "home": TOWNS[home], "away": TOWNS[away], "home_score": a, "away_score": b,
            }  # fmt: skip
        top, low = (teams[np.argsort(-points[teams], kind="stable")] for teams in tiers.values())
        order, skill = np.r_[top[:8], low[:2], top[8:], low[2:]], drifted(rng, skill, 0.25, 0.95)


def basketball(rng):
    """Level games go to overtime."""
    skill, pace = rng.normal(0, 5, 12), rng.normal(0, 4, 12)
    for year in 2022, 2023:
        skill = drifted(rng, skill, 5, 0.8)
        for i, pairs in enumerate(2 * rounds(range(12))):
            skill, pace = drifted(rng, skill, 5, 0.995), drifted(rng, pace, 4, 0.99)
            for home, away in pairs:
                margin = rng.normal(3 + skill[home] - skill[away], 12)
                total = rng.normal(220 + pace[home] + pace[away], 17)
                score = np.rint([total + margin, total - margin]).astype(int) // 2
                while score[0] == score[1]:
                    score += rng.poisson(11, 2)
                yield {
                    "date": day(year, 45 + 4 * i), "home": TOWNS[home], "away": TOWNS[away],
                    "home_score": score[0], "away_score": score[1],
                }  # fmt: skip


def sets(rng, lead, best_of):
    """Whether the first side wins, and the score as the winner would tell it."""
    chance, played = expit(lead + rng.normal(0, 0.2)), []
    while max(won := sum(a > b for a, b in played), len(played) - won) <= best_of // 2:
        games = [0, 0]
        while max(games) < 6 or (max(games) == 6 and min(games) >= 5):
            games[int(rng.random() > chance)] += 1
        played.append(games)
    first = won > best_of // 2
    return first, " ".join("{}-{}".format(*games[:: 1 if first else -1]) for games in played)


def tennis(rng):
    """Knockouts of 16, of which one in four is over five sets."""
    surfaces = ["Hard", "Clay", "Grass"]
    skill, extra = rng.normal(0, 0.3, 40), rng.normal(0, 0.15, (3, 40))
    for year in 2022, 2023:
        for event in range(24):
            skill, surface = drifted(rng, skill, 0.3, 0.99), [0, 1, 1, 2, 0, 0][event // 4]
            field, best_of = rng.choice(40, 16, replace=False), 5 if event % 4 == 3 else 3
            for stage in range(4):
                form, winners = skill + extra[surface], []
                for a, b in field.reshape(-1, 2):
                    first, score = sets(rng, form[a] - form[b], best_of)
                    winners.append(a if first else b)
                    yield {
                        "date": day(year, 13 * event + stage - 230),
                        "winner": PLAYERS[winners[-1]], "loser": PLAYERS[b if first else a],
                        "score": score, "surface": surfaces[surface], "best_of": best_of,
                    }  # fmt: skip
                field = np.array(winners)


def doubles(rng):
    """A club night each week, with partners drawn by lot."""
    skill = rng.normal(0, 0.25, 16)
    for week in range(50):
        skill = drifted(rng, skill, 0.25, 0.995)
        for four in rng.permutation(16).reshape(-1, 2, 2):
            first, score = sets(rng, np.subtract(*skill[four].sum(axis=1)), 3)
            sides = [" / ".join(PLAYERS[i] for i in pair) for pair in four][:: 1 if first else -1]
            when = day(2023, 7 * week - 235)
            yield {"date": when, "winner": sides[0], "loser": sides[1], "score": score}


def arena(rng):
    """Votes on one prompt are about the same two answers, so they are not independent."""
    names = ["alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta"]
    skill, pairs = rng.normal(0, 0.7, 8), list(permutations(range(8), 2))
    for category in "code", "maths", "writing":
        talent = skill + rng.normal(0, 0.4, 8)
        for prompt in range(1, 9):
            answer = talent + rng.normal(0, 0.5, 8)
            for a, b in rng.choice(pairs, 50):
                z = answer[a] - answer[b] + rng.logistic()
                yield {
                    "model_a": names[a], "model_b": names[b],
                    "winner": "tie" if abs(z) < 0.4 else "model_a" if z > 0 else "model_b",
                    "category": category, "prompt": f"{category}-{prompt}",
                }  # fmt: skip


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    for sport in football, divisions, basketball, tennis, doubles, arena:
        table = pd.DataFrame(sport(np.random.default_rng(1)))
        table.to_csv(folder / f"simulated-{sport.__name__}.csv", index=False)
