"""Likeliest scores and markets as the command shows them, with both sides of a bet in one row."""

import numpy as np
import pandas as pd
import xarray as xr

TABLES = {"total": "totals", "handicap": "handicaps", "both to score": "both_to_score"}
SIDES = ["home", "away"]


def likeliest(scores: xr.DataArray) -> pd.DataFrame:
    """Each fixture's likeliest score, and its chance."""
    flat = scores.to_numpy().reshape(len(scores), -1)
    home, away = np.divmod(flat.argmax(axis=1), scores.shape[2])
    names = {side: scores[side].to_numpy() for side in SIDES}
    return pd.DataFrame(names | {"home_goals": home, "away_goals": away, "p_score": flat.max(1)})


def by_market(bets: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A table for each market of `Fit.markets`, indexed by fixture."""
    tables = {}
    for market, rows in bets.rename_axis(None).groupby("market", sort=False):
        first, second = rows.iloc[::2], rows.iloc[1::2]
        a, b = first["bet"].iloc[0], second["bet"].iloc[0]
        columns = {f"p_{a}": first["p_win"], "p_push": first["p_push"], f"p_{b}": first["p_lose"]}
        columns |= {f"odds_{a}": first["odds"], f"odds_{b}": second["odds"].to_numpy()}
        table = first[[*SIDES, "line"]].assign(**columns).dropna(axis=1, how="all")
        tables[TABLES[market]] = table if first["p_push"].any() else table.drop(columns="p_push")
    return tables


def in_one_row(forecasts: pd.DataFrame, tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Everything on each fixture side by side, for a file that holds one table."""
    parts = [forecasts]
    for name, table in tables.items():
        turn = table.groupby(level=0).cumcount().to_numpy()
        for number in range(turn.max() + 1):
            part = table[turn == number].drop(columns=SIDES)
            line = f"_{part['line'].iloc[0]:g}" if turn.any() else ""
            parts.append(part.add_prefix(f"{name.removesuffix('s')}{line}_"))
    return pd.concat(parts, axis=1)
