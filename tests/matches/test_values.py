"""What the values settle, whatever the headings say."""

import numpy as np
import pandas as pd
import pytest

import dtm_pymc as dtm


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        ("4:3 n.E.", "="), ("5:4 n.E. (0:0 1:1 1:1)", "1-1"), ("1:1 n.V. 4:3 i.E.", "1-1"),
        ("1-1 (4-3 pens)", "1-1"), ("4-3 pen. 2-2 a.e.t.", "2-2"), ("1-1 (p)", "1-1"),
        ("(4) 1-1 (3)", "1-1"), ("3-2 SO", "="), ("1-0 (2-4 pens)", "1-0"), ("2:1 n.V.", "2-1"),
        ("3-2 2OT", "3-2"),
    ],
)  # fmt: skip
def test_shoot_outs(read, told, score, expected):
    assert told(read(f"home,away,score\nA,B,{score}")) == f"A {expected} B"
    assert told(read(f"home,away,score,winner\nA,B,{score},A")) == f"A {expected} B"
    assert told(read(f"winner,loser,score\nA,B,{score}")) == f"A {expected} B *"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("home,away,score,winner\nA,B,2-1,A\nB,A,??x7,A", "A 2-1 B; B < A"),
        ("home,away,hg,ag,result\nA,B,2,1,H\nB,A,1,1,D\nB,C,two,1,H", "A 2-1 B; B 1-1 A; B > C"),
        ("model_a,model_b,winner\nA,B,model_b\nA,B,tie (inconsistent)", "B > A *; A = B *"),
        ("White,Black,Result\nA,B,1-0\nN.N.,A,0-1\nA,B,*", "A 1-0 B; A v B"),
        ('home,away,score,say\nA,B,1-0,"a,b,c,d\ne,f,g,h\n""i"",j,k,l"\nB,A,0-0,',
         "A 1-0 B; B 0-0 A"),
        ("team1,team2,result\nAnsa,Corr,Corr won by 5 wickets\nAnsa,Corr,Match tied",
         "Ansa < Corr; Ansa = Corr"),
        ("home,away,score\nA,B,1-0\nA,TBD,\nTBD,TBD,0-0", "A 1-0 B"),
        ("home,away,home_pts,away_pts,winner\nA,B,0.31,0.62,A", "A > B"),
        ("p1,p2,winner,score\nA,B,B,6-1 6-1\nA,C,A,6-1 6-2", "B 2-0 A *; A 2-0 C *"),
        ("away,home,score,winner\nA,B,2-1,A\nA,C,0-3,C\nB,C,0-1,C", "B 1-2 A; C 3-0 A; C 1-0 B"),
        ("team1,team2,host,score\nA,B,B,2-1\nA,C,A,0-3\nB,C,X,1-0", "B 1-2 A; A 0-3 C; B 1-0 C *"),
        ("team,opponent,home,gf,ga\nA,B,Y,3,2\nA,C,N,3,4", "A 3-2 B; C 4-3 A"),
        ("team,opponent,result\nA,@ B,W 3-2\nA,vs C,L 4-3", "B 2-3 A; A 3-4 C"),
        ("team1,team2,home,score\nA,B,2,2-1\nA,C,0,1-0\nB,C,1,1-0", "B 1-2 A; A 1-0 C *; B 1-0 C"),
        ("red_front,red_back,blue_front,blue_back,score\nA,B,C,D,9-4\nB,C,A,D,9-3",
         "A / B 9-4 C / D *; B / C 9-3 A / D *"),
        ("a1,a2,b1,b2,score_a,score_b\nA,B,C,D,9,4", "A / B 9-4 C / D *"),
        ("p1,p2,set1_p1,set1_p2,set2_p1,set2_p2\nA,B,6,1,6,2", "A 2-0 B *"),
        ("home,away,hg,ag,note,forfeit\nA,B,5,4,n.E.,no\nA,C,3,0,,yes", "A = B"),
        ("white,black,result\nA,B,+/-\nB,C,1-0\nA,B,1F-0F", "B 1-0 C"),
        ("date,home,away,home_wins,away_wins\n2030-01-01,A,B,10,4", "A v B"),
        ("horse_a,horse_b,winner\nAx,Bo,Ax\nBo,Cy,Cy", "Ax > Bo *; Cy > Bo *"),
        ("game_id,team,ha,pts\n1,A,A,3\n1,B,H,5\n2,C,H,1\n2,A,A,2", "B 5-3 A; C 1-2 A"),
        ("match,score\nAjax v PSV,2-1\nPSV v AZ,", "Ajax 2-1 PSV; PSV v AZ"),
        ("n,match\n1,Ajax 2-1 PSV\n2,PSV 0:0 AZ", "Ajax 2-1 PSV; PSV 0-0 AZ"),
        (",Ax,Bo,Cy\nAx,x,1,½\nBo,0,x,1\nCy,½,0,x", "Ax > Bo *; Ax = Cy *; Bo > Cy *"),
        (",AX,B.,C.\nAxe,,2-1,\nBow,1-2,,0-0\nCyn,,0-0,",
         "Axe 2-1 Bow *; Axe v Cyn *; Bow 0-0 Cyn *"),
    ],
)  # fmt: skip
def test_tables(read, told, content, expected):
    assert told(read(content)) == expected


def test_lists(told):
    assert told(dtm.read_matches([("A", "B"), (["C", "A"], ["B", "D"])])).startswith("A > B *")
    assert told(dtm.read_matches([(0, 1), (1, 0)])) == "0 > 1 *; 1 > 0 *"
    assert told(dtm.read_matches([("A", "B", 2, 1)])) == "A 2-1 B"
    assert told(dtm.read_matches([{"home": "A", "away": "B", "score": "0-3"}])) == "A 0-3 B"
    assert told(dtm.read_matches({"home": ["A"], "away": ["B"]})) == "A v B"
    wins = pd.DataFrame([[0, 2], [1, 0]], ["Ax", "Bo"], ["Ax", "Bo"])
    assert told(dtm.read_matches(wins).played).count("Ax > Bo") == 2
    with pytest.raises(dtm.InputError, match="give each match as a dictionary"):
        dtm.read_matches([("A", "B"), ("A",)])


@pytest.fixture
def table(bundesliga):
    return bundesliga.frame[["date", "home", "away", "home_score", "away_score"]].copy()


def test_a_dated_row_repeated_is_one_match(table):
    matches = dtm.read_matches(table.loc[[*table.index, *[5] * 30]])
    assert (len(matches), matches.set_aside) == (306, {"repeated": 30})
    assert matches.left_out[0].startswith("DataFrame: row 306 (repeated): 2005-08-06")
    assert len(dtm.read_matches(table.drop(columns="date").loc[[5] * 3])) == 3
    kick_offs = table.loc[[5, 5]].assign(date=["2005-08-06 13:00", "2005-08-06 19:00"])
    assert len(dtm.read_matches(kick_offs)) == 2


def test_votes_of_one_day_do_repeat():
    votes = np.random.default_rng(0).choice(["left", "right", "tie"], 300)
    pairs = {"left": list("ABC") * 100, "right": list("BCA") * 100, "winner": votes}
    assert len(dtm.read_matches(pd.DataFrame(pairs).assign(date="2024-05-01"))) == 300


def test_votes_repeat_by_chance_in_a_sparse_arena():
    rng = np.random.default_rng(0)
    left, step, day = rng.integers([40, 39, 200], size=(5000, 3)).T
    votes = pd.DataFrame(
        {
            "left": [f"M{i}" for i in left],
            "right": [f"M{i}" for i in (left + 1 + step) % 40],
            "winner": rng.choice(["left", "right", "tie"], 5000),
            "date": np.datetime64("2024-01-01") + day.astype("m8[D]"),
        }
    )
    assert votes.duplicated().sum() > 5
    assert len(dtm.read_matches(votes)) == 5000


def test_copies_of_results_without_scores_are_one_match(table):
    won = np.sign(table.pop("home_score") - table.pop("away_score"))
    table["result"] = won.map({1: "H", 0: "D", -1: "A"})
    assert dtm.read_matches(pd.concat([table, table[:30]])).set_aside == {"repeated": 30}


def test_one_game_from_both_sides(table):
    told_by = pd.concat([table.assign(told_by=table[side]) for side in ("home", "away")])
    assert len(dtm.read_matches(told_by)) == 306
    one = table.set_axis(["date", "team1", "team2", "score1", "score2"], axis=1)
    other = table.set_axis(["date", "team2", "team1", "score2", "score1"], axis=1)
    both = dtm.read_matches(pd.concat([one, other]))
    assert (len(both), both.frame["neutral"].all()) == (306, True)


@pytest.mark.parametrize("cell", ["", "2005-02-30", "sometime"])
def test_a_rare_bad_date_is_set_aside(table, cell):
    table["date"] = table["date"].astype(str).mask(table.index == 7, cell)
    assert dtm.read_matches(table).set_aside == {"without a date": 1}


def test_what_cannot_be_right_is_an_error(table):
    turned = table.rename(columns={"home_score": "away_score", "away_score": "home_score"})
    winner = table["home"].where(table["home_score"] > table["away_score"], table["away"])
    wins = table[table["home_score"] != table["away_score"]].index
    for wrong, message in [
        (turned.assign(winner=winner).loc[wins], "disagree on who won 100%"),
        (table.assign(away_score=table["away_score"] + 2), "for the hosts, they lose"),
        (table.assign(away=table["away"].str[:-1] + "!"), "no column is recognised as the home"),
    ]:
        with pytest.raises(dtm.InputError, match=message):
            dtm.read_matches(wrong)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", "Łódź,Śląsk Wrocław,Wisła Kraków,Górnik Zabrze"),
        ("cp1251", "Спартак,Зенит,Динамо,Локомотив"),
        ("cp1254", "Beşiktaş,Fenerbahçe,Kasımpaşa,Göztepe"),  # noqa: RUF001
        ("cp932", "鹿島アントラーズ,浦和レッズ,横浜,川崎"),
        ("mac-roman", "Köln,Bayern München,Nürnberg,Düsseldorf"),
    ],
)
def test_encodings(read, encoding, names):
    matches = read("home,away\n{},{}\n{},{}\n".format(*names.split(",")).encode(encoding))
    assert matches.teams == sorted(names.split(","))
    assert f"encoding {encoding}" in matches.describe()


def test_a_named_encoding(read):
    content = "home,away\nKöln,B".encode("utf-8-sig")
    for encoding in ("utf-8-sig", "utf-8"):
        assert "encoding" not in read(content, encoding=encoding).describe()
    for encoding in ("ascii", "klingon"):
        with pytest.raises(dtm.InputError, match=f"not text in the encoding '{encoding}'"):
            read(content, encoding=encoding)


def test_odds(read):
    books = "B365H,B365D,B365A,MaxH,MaxD,MaxA,PSCH,PSCD,PSCA,AvgCH,AvgCD,AvgCA"
    totals = "Max>2.5,Max<2.5,B365>2.5,B365<2.5,AvgC>2.5,AvgC<2.5"
    prices = "3,4,2.2,3.5,4.2,2.1,3.2,4.1,2.05,3.1,4,2,2,1.8,2.05,1.7,2.2"
    rows = [f"A,B,1-0,{first},{prices}" for first in ("2", "#REF!", "2")]
    frame = read("\n".join([f"home,away,score,{books},{totals}", *rows])).frame
    np.testing.assert_array_equal(frame["odds_home"], [2, np.nan, 2])
    chosen = ["closing_odds_home", "odds_over", "odds_under", "closing_odds_over"]
    assert frame.loc[0, chosen].tolist() == [2.05, 1.8, 2.05, 1.7]
    assert "odds_home" not in read("home,away,MaxH,MaxD,MaxA\nA,B,2.2,3.5,4.2").frame


def test_closing_odds_keep_their_own_names():
    prices = {f"closing_odds_{k}": x for k, x in (("home", 2.0), ("draw", 3.4), ("away", 3.8))}
    frame = pd.DataFrame({"home": ["A", "B"], "away": ["B", "A"], "score": "1-0", **prices})
    assert dtm.read_matches(frame).frame.loc[0, [*prices]].to_dict() == prices


@pytest.mark.parametrize(
    ("content", "meant"),
    [
        ("Ajax 2-1 PSV\nAZ 0-0 NEC", "Ajax 2-1 PSV; AZ 0-0 NEC"),
        ("Ajax v PSV\nPSV v AZ", "Ajax v PSV; PSV v AZ"),
        ("Home v Away\nAjax v PSV\nPSV v AZ", "Ajax v PSV; PSV v AZ"),
        ("Home,Away,Score\nAjax,PSV,1 (4) - 1 (2)", "Ajax 1-1 PSV"),
        ("White,Result,Black\nAl,1-0,Bo\nBo,1/2,Cy", "Al 1-0 Bo; Bo 0.5-0.5 Cy"),
        ("Winners,Losers\nAl,Bo", "Al > Bo *"),
        (
            "Home,Away,Result\nAl,Bo,Bo won 3-1\nBo,Cy,2-0 to Cy\nAl,Cy,Al 1-0\nCy,Al,Away win 2-1",
            "Al 1-3 Bo; Bo 0-2 Cy; Al 1-0 Cy; Cy 1-2 Al",
        ),
        ("Home,Away,Result\nAl,Bo,Lost 3-1\nAl,Cy,won 2-0", "Al 1-3 Bo; Al 2-0 Cy"),
        ("Home,Away,Result\nAl,Bo,2-1 (Bo won on aggregate)", "Al 2-1 Bo"),
        ("Home,Score,,Score,Away\nAl,1,-,0,Bo\nBo,1,-,1,Cy", "Al 1-0 Bo; Bo 1-1 Cy"),
        ("Team,Opponent,GF,GA\nAl,Bo (H),1,0\nAl,Bo (a),0,2", "Al 1-0 Bo; Bo 2-0 Al"),
        ("Home,Away,Score\nAl,Bo,6/4 7/6(5)\nBo,Cy,4/6 6/3 2/6", "Al 2-0 Bo; Bo 1-2 Cy"),
        ("Home,Away,Score\n(3) Al,#9 Bo,1-0\nBo,Al [2],2-0", "Al 1-0 Bo; Bo 2-0 Al"),
        ("Home,Away,Score\nAl [1],Al [2],1-0", "Al [1] 1-0 Al [2]"),
        (
            "Winner/tie,,Loser/tie,Pts,Pts\nAl,@,Bo,21,20\nCy,@,Al,,",
            "Bo 20-21 Al; Al v Cy",
        ),
        (
            "Team,Opponent,H/A,Result,Score\nAl,Bo,H,W,2-1\nAl,Cy,H,L,3-0\nAl,Di,A,L,1-0",
            "Al 2-1 Bo; Al 0-3 Cy; Di 1-0 Al",
        ),
    ],
)
def test_files_as_people_type_them(read, told, content, meant):
    assert told(read(content)) == meant


@pytest.mark.parametrize(
    "content",
    [
        "winner,loser,wins\nAl,Bo,10\nBo,Al,4\nBo,Cy,7",
        "Player,Opponent,Won,Lost\nAl,Bo,10,4\nBo,Cy,7,0",
        "Player,Opponent,Won,Lost\nAl,Bo,10,4\nBo,Al,4,10\nBo,Cy,7,0",
        "Player,Opponent,Won,Lost\nAl,Bo,10,4\nBo,Al,4,10\nBo,Cy,7,0\nCy,Bo,0,7",
    ],
)
def test_numbers_of_wins_are_counts(read, content):
    table = dtm.league_table(read(content))
    assert table["won"].to_dict() == {"Al": 10, "Bo": 11, "Cy": 0}


def test_a_fixture_may_join_known_players_with_any_usual_mark(read):
    doubles = read("winner,loser\nAl & Bo,Cy & Di\nAl & Cy,Bo & Di")
    fixture = doubles.align([("Al & Di", "bo and Cy")]).frame
    assert fixture[["home", "away"]].to_numpy().tolist() == [["Al / Di", "Bo / Cy"]]
