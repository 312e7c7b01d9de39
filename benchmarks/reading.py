"""Time `read_matches` on a million rows, beside `pandas.read_csv`."""

import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import dtm_pymc as dtm


def layouts(rows: int, teams: int = 20_000) -> dict[str, pd.DataFrame]:
    """The same random matches, as three kinds of site would publish them."""
    rng = np.random.default_rng(0)
    names = np.array([f"Team {number}" for number in range(teams)])
    first = rng.integers(teams, size=rows)
    home, away = names[first], names[(first + rng.integers(1, teams, size=rows)) % teams]
    day = np.sort(rng.integers(7300, size=rows))
    days = pd.date_range("2000-01-01", periods=7300)
    goals = rng.poisson([[1.5], [1.1]], size=(2, rows))
    tidy = {"date": days.strftime("%Y-%m-%d")[day], "home": home, "away": away}
    tidy |= {"home_score": goals[0], "away_score": goals[1]}
    site = {"Date": days.strftime("%d/%m/%Y")[day], "HomeTeam": home, "AwayTeam": away}
    site |= {"FTHG": goals[0], "FTAG": goals[1]}
    site |= dict(zip(["HS", "AS"], rng.poisson(12, size=(2, rows)), strict=True))
    odds = (0.95 / rng.dirichlet([9, 5, 6], size=rows).T).round(2)
    site |= dict(zip(["B365H", "B365D", "B365A"], odds, strict=True))
    arena = {
        "model_a": home,
        "model_b": away,
        "winner": rng.choice(["model_a", "model_b", "tie"], rows),
    }
    tables = {"tidy": tidy, "with shots and odds": site, "arena": arena}
    return {name: pd.DataFrame(columns) for name, columns in tables.items()}


def seconds(read: Callable[[Path], object], path: Path) -> float:
    """The best of three runs."""
    return min(timeit.repeat(lambda: read(path), number=1, repeat=3))


def main(rows: int = 1_000_000) -> None:
    """Print both times for each layout."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matches.csv"
        for name, table in layouts(rows).items():
            table.to_csv(path, index=False)
            ours, theirs = seconds(dtm.read_matches, path), seconds(pd.read_csv, path)
            print(
                f"{rows:,} rows, {name}: read_matches {ours:.2f} s, pandas.read_csv {theirs:.2f} s"
            )


if __name__ == "__main__":
    main()
