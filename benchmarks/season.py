"""Calibration of season simulations on past seasons of England, Italy and Germany.

    DTM_DATA=folder python benchmarks/season.py [MODEL] [--first 2010] [--last 2024]

The folder holds football-data/E0/2005.csv and so on. Each season is simulated from a quarter, a
half and three quarters of the way through, by a model fitted to the results since 2005.
"""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import dtm_pymc as dtm
from dtm_pymc.progress import track

LEAGUES = ["E0", "I1", "D1"]
STAGES = [0.25, 0.5, 0.75]
EVENTS = {"title": slice(0, 1), "top four": slice(0, 4), "bottom three": slice(-3, None)}
BINS = [0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1]


def judge(season, final: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """A row for each team: where its real points fell among the simulated, and each event."""
    final, points = final.loc[season.table.index], season.final_points
    below, level = (points < final["points"]).mean(), (points == final["points"]).mean()
    columns = {
        "error": final["points"] - season.table["expected_points"],
        "sd": points.std(),
        # Points are whole numbers, so ties are split at random to make this uniform.
        "quantile": below + rng.random(len(final)) * level,
    }
    for event, places in EVENTS.items():
        chances = season.positions.iloc[:, places]
        columns[f"p {event}"] = chances.sum(axis=1).clip(upper=1)
        columns[event] = final["rank"].isin(chances.columns)
    return pd.DataFrame(columns)


def replay(name: str, folder: Path, first: int, last: int) -> Iterator[pd.DataFrame]:
    """Simulate each stage of each season of one league."""
    history = dtm.read_matches([folder / f"{year}.csv" for year in range(2005, last + 1)]).played
    frame, fit, rng = history.frame, None, np.random.default_rng(0)
    for number in track(frame["season"].unique()[first - 2005 :], folder.name):
        final = dtm.league_table(history, season=number)
        for stage in STAGES:
            now = frame.loc[frame["season"] == number, "time"].quantile(stage)
            known = history.select(frame["time"] <= now)
            fit = fit.refit(known) if fit else dtm.model(name).fit(known)
            yield judge(dtm.simulate_season(fit, draws=4000), final, rng).assign(stage=stage)


def points_table(teams: pd.DataFrame) -> pd.DataFrame:
    """By stage: the error of expected points, the spread claimed, and how often ranges held."""
    distance = (teams["quantile"] - 0.5).abs()
    columns = {
        "rmse": teams["error"] ** 2,
        "claimed sd": teams["sd"] ** 2,
        "within 50%": distance < 0.25,
        "within 90%": distance < 0.45,
    }
    by_stage = pd.DataFrame(columns).groupby(teams["stage"])
    table = by_stage.mean()
    table[["rmse", "claimed sd"]] **= 0.5
    return table.assign(teams=by_stage.size())


def events_table(teams: pd.DataFrame) -> pd.DataFrame:
    """By stated chance of the title, the top four or the bottom three: how often it happened."""
    events = pd.concat(
        pd.DataFrame({"stated": teams[f"p {event}"], "happened": teams[event]}) for event in EVENTS
    )
    by_chance = events.groupby(pd.cut(events["stated"].to_numpy(), BINS, include_lowest=True))
    return by_chance.mean().assign(n=by_chance.size())


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", nargs="?", default="football")
    parser.add_argument("--first", type=int, default=2010, help="the first season's opening year")
    parser.add_argument("--last", type=int, default=2024, help="the last season's opening year")
    options = parser.parse_args(arguments)
    if not os.environ.get("DTM_DATA"):
        print("Skipped: DTM_DATA is not set. It names the folder of real results.")
        return
    data = Path(os.environ["DTM_DATA"], "football-data")
    runs = (replay(options.model, data / code, options.first, options.last) for code in LEAGUES)
    teams = pd.concat([stage for run in runs for stage in run], ignore_index=True)
    print(f"{options.model}, seasons {options.first} to {options.last} of {', '.join(LEAGUES)}")
    print("\nFinal points", points_table(teams).round(3), sep="\n")
    print("\nTitle, top four and bottom three", events_table(teams).round(3), sep="\n")


if __name__ == "__main__":
    main()
