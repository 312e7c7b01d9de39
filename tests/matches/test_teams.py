import pandas as pd
import pytest

import dtm_pymc as dtm


def test_spaces_and_letter_case_make_no_new_team(read):
    matches = read("home,away,score\nAjax ,PSV,1-0\nPSV,Ajax,1-0\nAJAX,AZ\u00a0,1-0\n")
    assert matches.teams == ["AZ", "Ajax", "PSV"]
    assert "'AJAX' as 'Ajax'" in matches.notes[0]


def test_look_alikes_are_pointed_out_and_kept_apart(read):
    matches = read(
        "round,home,away,score\n1,Middlesboro,Leeds,1-0\n2,Leeds,Middlesbrough,1-0\n"
        "3,Sheffield U,Sheffield W,1-0\n"
    )
    assert len(matches.teams) == 5
    assert matches.notes == (
        "These names look alike, and are kept apart: 'Middlesboro' and 'Middlesbrough'.",
    )


def test_any_text_is_a_name(read):
    assert read("home,away,score\nNA,None,1-0\n1860,null,1-0").teams == [
        "1860",
        "NA",
        "None",
        "null",
    ]
    assert dtm.read_matches(pd.DataFrame({"home": [1860.0], "away": [4]})).teams == ["1860", "4"]


def test_ids_part_namesakes_and_join_spellings(read):
    matches = read(
        "winner_id,winner_name,loser_id,loser_name\n"
        "1,Lee,2,Lee\n3,Ann-Marie,1,Lee\n3,Ann-Marie,2,Lee\n3,Ann Marie,2,Lee\n"
    )
    assert matches.teams == ["Ann-Marie", "Lee (1)", "Lee (2)"]
    assert dtm.read_matches(matches.frame).teams == matches.teams
    fixture = pd.DataFrame({"home": ["Lee"], "home_id": [2], "away": ["ann-marie"], "away_id": [3]})
    assert matches.align(fixture).teams == ["Ann-Marie", "Lee (2)"]


def test_ids_that_do_not_follow_the_names_are_ignored(bundesliga):
    table = bundesliga.frame.assign(home_id=range(306), away_id=range(306, 612))
    matches = dtm.read_matches(table)
    assert matches.teams == bundesliga.teams
    assert "ids do not follow" in matches.notes[0]


def test_aliases_last(read):
    aliases = {"Wimbledon": "MK", "MK": "MK Dons", "Nobody": "Leeds"}
    matches = read("home,away,score\nwimbledon,Leeds,1-0\nMK,Leeds,1-0", aliases=aliases)
    assert matches.teams == matches.align([("Leeds", "Wimbledon")]).teams == ["Leeds", "MK Dons"]
    assert "'Nobody'" in matches.notes[0]
    with pytest.raises(dtm.InputError, match="circle"):
        read("home,away\nA,B", aliases={"A": "B", "B": "A"})


@pytest.mark.parametrize(
    ("heading", "one", "other"),
    [("league", "Men", "Women"), ("sex", "M", "F"), ("Div", "D1", "Frauen")],
)
def test_a_mens_and_a_womens_team_of_one_name(read, heading, one, other):
    matches = read(f"{heading},home,away,score\n{one},A,B,1-0\n{other},A,C,1-0")
    assert matches.teams == ["A (men)", "A (women)", "B", "C"]
    fixtures = matches.align([("C", "A"), ("A", "B")]).frame
    assert fixtures["competition"].tolist() == [other, one]
    assert fixtures[["home", "away"]].to_numpy().tolist() == [["C", "A (women)"], ["A (men)", "B"]]
    assert dtm.read_matches(matches.frame).teams == matches.teams


def test_a_club_in_two_competitions_is_one(read):
    matches = read("Div,home,away,score\nE0,A,B,1-0\nCup,A,C,1-0\nE1,B,C,1-0")
    assert matches.teams == ["A", "B", "C"]
    assert matches.frame["competition"].equals(matches.frame["Div"])
    fixture = pd.DataFrame({"Div": ["I1"], "home": "X", "away": "Y"})
    assert matches.align(fixture).frame["competition"].tolist() == ["I1"]
    assert "competition" not in read("tournament,home,away\nFriendly,A,B").frame
