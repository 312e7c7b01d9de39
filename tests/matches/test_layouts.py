"""Each site's way of writing the same three matches."""

import json

import numpy as np
import pandas as pd
import pytest

import dtm_pymc as dtm
from dtm_pymc.matches import is_match_statistic
from dtm_pymc.matches.sides import swapped

GAMES = [("Ajax", "PSV", 2, 1), ("PSV", "AZ", 0, 0), ("AZ", "Ajax", 1, 3)]
OUTCOMES = ["home", "draw", "away"]


def winner_first(matches):
    return swapped(matches.frame, (matches.frame["outcome"] == "away").to_numpy())


def table(header, row, results=("H", "D", "A")):
    lines = [
        row.format(h=h, a=a, x=x, y=y, r=result, d=f"2024-08-{day + 20}", n=day + 1)
        for day, ((h, a, x, y), result) in enumerate(zip(GAMES, results, strict=True))
    ]
    return "\n".join([header, *lines])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Date,Home,Away,HG,AG,Res", "{d},{h},{a},{x},{y},{r}"),
        ("DATE,HOMETEAM,AWAYTEAM,FTHG,FTAG", "{d},{h},{a},{x},{y}"),
        ("Date,HT,AT,FTHG,FTAG", "{d},{h},{a},{x},{y}"),
        ("Date,Visitor/Neutral,PTS,Home/Neutral,PTS", "{d},{a},{y},{h},{x}"),
        ("Date,Visitor,G,Home,G,", "{d},{a},{y},{h},{x},OT"),
        ("Date,Home,Score,Score,Away", "{d},{h},{x},{y},{a}"),
        ("gameday,away_team,away_score,home_team,home_score,result", "{d},{a},{y},{h},{x},7"),
        ("schedule_date,team_home,score_home,score_away,team_away", "{d},{h},{x},{y},{a}"),
        ("date,team1,team2,proj_score1,proj_score2,score1,score2", "{d},{h},{a},1.5,1.1,{x},{y}"),
        ("kickoff_time,team_a,team_a_score,team_h,team_h_score", "{d}T19:00:00Z,{a},{y},{h},{x}"),
        ("date,home_club_name,away_club_name,home_club_goals,away_club_goals",
         "{d},{h},{a},{x},{y}"),
        ("date,home_team_name,away_team_name,home_team_goal_count,away_team_goal_count",
         "{d},{h},{a},{x},{y}"),
        ("GAME_DATE_EST,HOME_TEAM_ID,VISITOR_TEAM_ID,PTS_home,PTS_away", "{d},{h},{a},{x},{y}"),
        ("fixture.date,teams.home.name,teams.away.name,goals.home,goals.away",
         "{d},{h},{a},{x},{y}"),
        ("Date,Home,Away,Full Time Home Goals,Full Time Away Goals", "{d},{h},{a},{x},{y}"),
        ("Datum;Heim;Gast;Ergebnis", "{d};{h};{a};{x}:{y} (0:0)"),
        ("Datum;Heimmannschaft;Gastmannschaft;Tore Heim;Tore Gast", "{d};{h};{a};{x};{y}"),
        ("Fecha,Local,Visitante,Goles Local,Goles Visitante", "{d},{h},{a},{x},{y}"),
        ("data,mandante,visitante,mandante_Placar,visitante_Placar", "{d},{h},{a},{x},{y}"),
        ("Date,Home,Away,Result", "{d},{h},{a},{x} - {y}"),
        ("Date,Home,Score,Away", "{d},{h},(4) {x}\u2013{y} (3),{a}"),
        ("played on the,home,away,it ended", "{d},{h},{a},{x}-{y}"),
        ("year,month,day,home,away,score", "2024,8,2{n},{h},{a},{x}-{y}"),
    ],
)  # fmt: skip
def test_scores_under_usual_names(read, header, row):
    matches = read(table(header, row))
    frame = matches.frame
    assert list(frame[["home", "away", "home_score", "away_score"]].itertuples(False)) == GAMES
    assert frame["outcome"].tolist() == OUTCOMES
    assert matches.clock == "date"
    assert not frame["neutral"].any()


@pytest.mark.parametrize(
    ("header", "results", "neutral"),
    [
        ("home,away,FTR", "HDA", False),
        ("home,away,result", "1X2", False),
        ("home,away,result", "WDL", False),
        ("home,away,result", ["1", "0.5", "0"], False),
        ("home,away,outcome", ["1", "0", "-1"], False),
        ("home,away,winner", ["ajax", "Draw", "Ajax"], False),
        ("home,away,winner", ["HOME_TEAM", "DRAW", "AWAY_TEAM"], False),
        ("White,Black,Result", ["1-0", "1/2-1/2", "0-1"], False),
        ("White,Black,Result", ["1-0", "½-½", "0-1"], False),
        ("model_a,model_b,winner", ["model_a", "tie (bothbad)", "model_b"], True),
        ("White,Black,Score", ["1", "0.5", "0"], False),
        ("left,right,winner", ["left", "tie", "right"], True),
        ("R_fighter,B_fighter,Winner", ["Red", "Draw", "Blue"], True),
        ("player1,player2,winner", ["player1", "tie", "player2"], True),
    ],
)
def test_results_without_scores(read, header, results, neutral):
    matches = read(table(header, "{h},{a},{r}", results))
    assert matches.frame["outcome"].tolist() == OUTCOMES
    assert matches.frame["neutral"].tolist() == [neutral] * 3
    assert matches.clock == "none"


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("home,away,home_win,draw", ["1,0", "0,1", "0,0"]),
        ("home,away,home_win,away_win", ["1,0", "0,0", "0,1"]),
        ("model_a,model_b,winner_model_a,winner_model_b,winner_tie", ["1,0,0", "0,0,1", "0,1,0"]),
    ],
)
def test_a_flag_for_each_outcome(read, header, rows):
    assert read(table(header, "{h},{a},{r}", rows)).frame["outcome"].tolist() == OUTCOMES


@pytest.mark.parametrize("header", ["home,away,result", "left,right,winner"])
def test_codes_that_could_mean_anything_are_refused(read, header):
    with pytest.raises(dtm.InputError, match="do not say who won"):
        read(table(header, "{h},{a},{r}", "102"))


def test_a_winners_name_is_not_taken_for_a_code(read):
    frame = read("home,away,winner\nA,D,A\nA,D,D\nH,A,A\nA,H,H\nA,H,draw").frame
    assert frame["outcome"].tolist() == ["home", "away", "away", "away", "draw"]
    assert read("home,away,result\nA,B,A").frame["outcome"].tolist() == ["away"]
    assert read("player1,player2,winner\n2,1,1\n1,3,1").frame["outcome"].tolist() == [
        "away",
        "home",
    ]


def test_one_score_with_the_visitor_first_needs_a_word(read):
    content = table("away,home,score", "{a},{h},{y}-{x}")
    with pytest.raises(dtm.InputError, match="away_home_score"):
        read(content)
    assert read(content, columns={"away_home_score": "score"}).frame["outcome"].tolist() == OUTCOMES


def test_winners_and_losers(read):
    matches = read(
        "loser_name,winner_name,score,loser_rank,winner_rank,round\n"
        "B,A,6-4 3-6 7-6(5),20,3,R32\nC,A,2-6 1-0 RET,9,3,QF\nD,A,W/O,1,3,F\n"
    )
    frame = winner_first(matches)
    assert frame["home"].tolist() == ["A", "A"]
    assert frame["outcome"].tolist() == ["home", "home"]
    assert frame["neutral"].all()
    np.testing.assert_array_equal(frame[["home_score", "away_score"]], [[2, 1], [np.nan] * 2])
    assert frame[["home_rank", "away_rank"]].to_numpy().tolist() == [[3, 20], [3, 9]]
    assert frame["round"].isna().all()
    assert "set aside 1 walkover" in matches.describe()


def test_a_venue_puts_the_host_first(read):
    frame = read(
        "Winner/tie,,Loser/tie,PtsW,PtsL,YdsW,YdsL\nA,@,B,20,10,300,200\nA,,C,7,7,1,2"
    ).frame
    assert frame["home"].tolist() == ["B", "A"]
    assert frame["outcome"].tolist() == ["away", "draw"]
    assert frame["home_yds"].tolist() == [200, 1]


def test_a_match_in_both_teams_logs_counts_once(read):
    matches = read(
        "date,team,opponent,venue,gf,ga\n2024-08-20,PSV,Ajax,Away,1,2\n"
        "2024-08-20,Ajax,PSV,Home,2,1\n2024-08-27,PSV,AZ,Away,3,0\n"
    )
    rows = matches.frame[["home", "away", "home_score", "away_score"]].itertuples(False)
    assert list(rows) == [("Ajax", "PSV", 2, 1), ("AZ", "PSV", 0, 3)]
    assert matches.set_aside == {"listed for both teams": 1}


def test_unplayed_rows_are_fixtures_and_never_draws(read):
    matches = read(
        "home,away,score,status\nA,B,0-0,Finished\nA,C,0-0,Scheduled\nA,D,,\nB,C,P-P,\nB,D,v,\n"
        "C,D,,Cancelled\nD,A,1-0,Abandoned\nD,B,1-0,rescheduled after being postponed\n"
    )
    assert matches.frame["outcome"].fillna("").tolist() == ["draw", "", "", "", "", "home"]
    assert matches.set_aside == {"cancelled": 1, "abandoned": 1}


def test_a_kick_off_time_is_no_score_except_in_handball(read):
    assert len(read("home,away,score\nA,B,2:1\nB,A,15:30").fixtures) == 1
    assert read("home,away,score\nA,B,31:28\nB,A,15:30").frame["away_score"].tolist() == [28, 30]


def test_a_loss_written_with_the_winners_score_first(read):
    frame = read('team,opponent,result\nA,B,"L 5-3"\nA,C,W 2-1\nA,D,L 0-1').frame
    assert frame["home_score"].tolist() == [3, 2, 0]


def test_the_score_overrules_a_result_with_a_note(read):
    matches = read("home,away,score,result\nA,B,2-1,A\nB,A,,H\n")
    assert matches.frame["outcome"].tolist() == ["home", "home"]
    assert "row 2: 'result' disagrees" in matches.notes[0]


@pytest.mark.parametrize("label", ["{n}", "Matchday {n}", "{n}. Spieltag", "Regular Season - {n}"])
def test_rounds(read, label):
    matches = read(table("round,home,away,score", label + ",{h},{a},{x}-{y}"))
    assert matches.clock == "round"
    assert matches.frame["time"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("neutral", ["FALSE", "TRUE", ""]),
        ("home.ice", "101"),
        ("location", ["Home", "Neutral", "Home"]),
    ],
)
def test_neutral_venues(read, heading, cells):
    frame = read(table(f"home,away,score,{heading}", "{h},{a},{x}-{y},{r}", cells)).frame
    assert frame["neutral"].tolist() == [False, True, False]


def test_columns_settle_unknown_headings(read):
    content = table("when?,us,them,for,agin,r1,r2", "{n},{h},{a},{x},{y},5,6")
    with pytest.raises(dtm.InputError, match=r"results.csv: no column .* home team .*--column"):
        read(content)
    columns = {"home": "us", "away": "them", "home_score": "for", "away_score": "agin"}
    columns |= {"round": "when?", "home_rest": "r1", "away_rest": "r2"}
    frame = read(content, columns=columns).frame
    assert frame["outcome"].tolist() == OUTCOMES
    assert frame.loc[2, ["time", "home_rest", "away_rest"]].tolist() == [3, 5, 6]
    backwards = {heading: role for role, heading in columns.items()}
    pd.testing.assert_frame_equal(read(content, columns=backwards).frame, frame)


def test_columns_can_name_winners_or_refuse_a_role(read):
    matches = read(
        "up,down,date\nA,B,soon\n", columns={"winner": "up", "loser": "down", "date": None}
    )
    assert winner_first(matches).loc[0, ["home", "outcome", "neutral"]].tolist() == [
        "A",
        "home",
        True,
    ]
    assert matches.clock == "none"


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("home,host,away\nA,B,C\nA,C,B\nB,C,A", None, "could be 'home' or 'host'"),
        ("home,away\nA,B", {"date": "Day"}, "no column 'Day'"),
        ("home,away\nA,B", {"hmoe": "x"}, "Unknown role 'hmoe'"),
        ("home,away,a,b\nA,B,2024-01-01,2024-01-02", None, "date column could be 'a' or 'b'"),
    ],
)
def test_doubts_about_columns_are_errors(read, content, columns, message):
    with pytest.raises(dtm.InputError, match=message):
        read(content, columns=columns)


def test_unrecognised_results_are_pointed_out(read):
    assert "no column is recognised as a result" in read("home,away,u,v\nA,B,2,1").notes[0]
    assert read("home,away\nA,B").notes == ()


def test_pairs_and_odds_get_one_name(read):
    frame = read(
        "HomeTeam,AwayTeam,FTHG,FTAG,HS,AS,eloHome,eloAway,WHH,WHD,WHA,B365H,B365D,B365A\n"
        "A,B,1,0,12,7,1500,1400,2,3,4,2.1,3.1,3.9\nB,A,1,0,9,8,1410,1490,2,3,4,,,\n"
    ).frame
    assert frame["home_shots"].tolist() == frame["HS"].tolist() == [12, 9]
    assert frame["away_elo"].tolist() == [1400, 1490]
    np.testing.assert_array_equal(frame["odds_draw"], [3.1, np.nan])
    assert frame["WHH"].tolist() == [2, 2]


def test_without_bet365_the_fullest_decimal_odds_are_used(read):
    rows = "A,B,1.5,2.6,1.4,2.7,-200,170\nB,A,,,3,1.3,200,-250"
    frame = winner_first(read(f"Winner,Loser,PSW,PSL,EXW,EXL,oddsW,oddsL\n{rows}"))
    assert frame["odds_home"].tolist() == [1.4, 3]
    assert "odds_draw" not in frame


def test_match_statistics():
    after = "HS AST FTHG HTAG HTR home_score away_xg shots home_shots_on_target HC AY w_ace"
    after += " home_1st_won l_bpSaved minutes Wsets home_set_1 outcome home_half_time_score"
    before = "home_rank WRank odds_home B365H home_ht away_age rest_days neutral last_5_goals"
    before += " distance home_rank_points home_fitness_score temperature best_of home_value"
    assert [name for name in after.split() if not is_match_statistic(name)] == []
    assert [name for name in before.split() if is_match_statistic(name)] == []


def test_json(read):
    games = [{"team1": {"name": h}, "team2": {"name": a}, "score": [x, y]} for h, a, x, y in GAMES]
    rounds = {
        "rounds": [{"name": f"Matchday {n + 1}", "matches": [g]} for n, g in enumerate(games)]
    }
    for content in (json.dumps(games), "\n".join(map(json.dumps, games)), json.dumps(rounds)):
        frame = read(content, "results.json").frame
        assert frame["outcome"].tolist() == OUTCOMES
    assert frame["round"].tolist() == [1, 2, 3]
