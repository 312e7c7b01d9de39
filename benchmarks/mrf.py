"""Zech's protocol: the Premier League, trained on 1993-94 to 2004-05 and tested to 2011-12.

    DTM_DATA=folder python benchmarks/mrf.py [--extensions]

The folder holds football-data/E0/1993.csv and so on. Abilities are updated after every date, and
parameters either every week or never. --extensions instead takes each extension away in turn, and
scores 1996-97 to 2004-05 alone.
"""

import argparse
import os
from pathlib import Path
from time import perf_counter

import pandas as pd

import dtm_pymc as dtm

NAMES = ["rates", "elo", "mrf", "mrf-extended"]
WITHOUT = {
    "four states": {"states": 4},
    "four states, free tables": {"states": 4, "tables": "free"},
    "not tied": {"tied": False},
    "no promoted start": {"promoted": False},
    "no draw weight": {"weigh_draws": False},
}


def seasons(last: int) -> dtm.Matches:
    folder = Path(os.environ["DTM_DATA"], "football-data", "E0")
    return dtm.read_matches([folder / f"{year}.csv" for year in range(1993, last + 1)])


def against_elo(models: list | dict, matches: dtm.Matches, **options) -> pd.DataFrame:
    """Each model's scores, and its paired difference in log loss from Elo."""
    study = dtm.backtest(models, matches, odds=False, **options)
    paired = study.differences("elo", "log_loss")[["difference", "lower", "upper"]]
    return study.scores[["n", "log_loss", "rps"]].join(paired).round(4)


def protocol() -> None:
    matches = seasons(2011)
    for title, refit in [("Parameters refitted every week", 1), ("Parameters held", "never")]:
        began = perf_counter()
        table = against_elo(NAMES, matches, start="2005-07-01", refit=refit)
        print(f"{title} ({perf_counter() - began:.0f} s)\n{table}\n")


def extensions() -> None:
    models = {name: dtm.model(name) for name in NAMES}
    models |= {label: dtm.model("mrf-extended", **change) for label, change in WITHOUT.items()}
    print(against_elo(models, seasons(2004), start="1996-07-01", refit="season"))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--extensions", action="store_true")
    (extensions if parser.parse_args(arguments).extensions else protocol)()


if __name__ == "__main__":
    main()
