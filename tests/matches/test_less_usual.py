"""Fixed positions, results in a margin or a loser, hosts that always win, and Markdown."""

import numpy as np
import pandas as pd
import pytest

import dtm_pymc as dtm

NAMES = np.array(["Al", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"])


def fours(headings, fixed):
    rng = np.random.default_rng(0)
    rows = [
        rng.permuted(NAMES.reshape(2, 4), axis=1).T.ravel() if fixed else rng.permutation(NAMES)
        for _ in range(40)
    ]
    table = pd.DataFrame(np.array(rows)[:, :4], columns=headings.split())
    return table.assign(score=rng.choice(["10-5", "5-10"], 40))


@pytest.mark.parametrize(
    ("headings", "fixed"),
    [
        ("red_attack red_defence blue_attack blue_defence", True),
        ("home_front home_back away_front away_back", True),
        ("red red_keeper blue blue_keeper", False),
    ],
)
def test_every_position_is_in_the_side(headings, fixed):
    table = fours(headings, fixed)
    matches = dtm.read_matches(table)
    assert sorted(matches.teams) == list(NAMES)
    assert {*matches.frame["home"][0].split(" / ")} == {*table.iloc[0, :2]}


@pytest.mark.parametrize(
    ("headings", "fixed"),
    [
        ("home home_goalie away away_goalie", True),
        ("home home_last_opponent away away_last_opponent", False),
    ],
)
def test_a_fact_about_a_side_is_no_player(headings, fixed):
    assert not dtm.read_matches(fours(headings, fixed)).lineups


@pytest.mark.parametrize(
    "cells", ["margin 3 -1 0", "goal_diff +2 -2 0", "loser Bo Bo draw", "Loser away home tie"]
)
def test_a_result_in_a_margin_or_a_loser(read, told, cells):
    text = "home,away,{}\nAl,Bo,{}\nBo,Cy,{}\nCy,Al,{}\nBo,Al,\n".format(*cells.split())
    assert told(read(text)) == "Al > Bo; Bo < Cy; Cy = Al; Bo v Al"


def test_a_margin_is_kept_and_needs_its_sign():
    table = fours("home x away y", False)[["home", "away"]]
    signed = dtm.read_matches(table.assign(margin=[3, -2] * 20))
    assert signed.frame["away_margin"].tolist() == [-3, 2] * 20
    with pytest.raises(dtm.InputError, match="never negative"):
        dtm.read_matches(table.assign(margin=3))


def test_a_neutral_flag_keeps_only_hosts_that_are_named():
    table = fours("home x away y", False)[["home", "away"]].assign(score="2-0", neutral=False)
    hosts = dtm.read_matches(table)
    assert (hosts.frame["outcome"] == "home").all()
    assert not hosts.unordered
    winners = dtm.read_matches(table.rename(columns={"home": "team1", "away": "team2"}))
    assert winners.unordered
    assert 0.2 < (winners.frame["outcome"] == "home").mean() < 0.8


@pytest.mark.parametrize("edge", ["|", ""])
def test_a_markdown_table(read, told, edge):
    rows = ["Home | Away | Score", ":--- | --- | --:", "**Al** | Bo | 2-1", "Bo | Cy | 0-0"]
    text = "# Results\n\n" + "".join(f"{edge} {row} {edge}\n" for row in rows)
    assert told(read(text, "results.md")) == "Al 2-1 Bo; Bo 0-0 Cy"
