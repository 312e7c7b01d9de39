"""Small files in the layouts of public ones that headings alone would misread."""

from pathlib import Path

import pytest

import dtm_pymc as dtm

FOLDER = Path(__file__).parent / "faults"


def fault(number, **options):
    return dtm.read_matches(next(FOLDER.glob(f"{number:02}_*")), **options)


@pytest.mark.parametrize(
    ("number", "expected", "set_aside"),
    [
        (1, "Herons 24-21 Otters; Voles 10-30 Herons; Otters 17-7 Voles", 3),
        (3, "TBD 5-2 QRX; QRX 3-4 ZLM; ZLM 1-6 TBD; ZLM 2-3 QRX", 0),
        (5, "Ansa / Brill 21-15 Corr / Dunn *; Ansa / Corr 21-10 Brill / Dunn *; "
            "Dunn / Ansa 21-19 Brill / Corr *; Dunn / Ansa 21-12 Brill / Corr *", 0),
        (7, "Ansa K. 2-0 Brill M. *; Corr T. > Brill M. *; Ansa K. > Corr T. *", 0),
        (8, "21 17-24 9; 11 27-23 9; 21 30-3 11", 0),
        (11, "Herons 1-1 Voles", 3),
        (14, "Otters > Herons; Herons < Voles; Otters > Voles", 1),
        (16, "Otters 110-107 Herons *; Voles 104-99 Herons *", 0),
        (17, "OTT 110-107 HER; HER 99-104 VOL", 2),
        (19, "Ansa, K 1-0 Brill, M; Brill, M 0.5-0.5 Corr, T", 0),
        (23, "Ansa 2-0 Brill *; Corr 2-1 Brill *", 0),
        (24, "Ansa / Brill 2-1 Corr / Dunn *", 1),
        (27, "Brill < Ansa; Corr > Brill", 0),
        (28, "alto > brio *; brio > coda *", 1),
        (29, "Otters 2-1 Herons; Otters 3-0 Voles; Herons 0-0 Otters; Herons 1-2 Voles; "
             "Voles 1-1 Otters; Voles 0-2 Herons", 0),
        (32, "Herons 24-21 Otters; Otters 30-10 Voles; Stoats 17-7 Otters; "
             "Otters 14-10 Herons *", 0),
    ],
)  # fmt: skip
def test_the_matches(told, number, expected, set_aside):
    matches = fault(number)
    assert told(matches) == expected
    assert sum(matches.set_aside.values()) == set_aside


@pytest.mark.parametrize(
    ("number", "wins"),
    [
        (4, {"alto": 185, "brio": 90, "coda": 25}),
        (20, {"Otters": 14, "Herons": 8, "Voles": 4}),
        (26, {"Ansa Letters": 730, "Brill Review": 33}),
    ],
)
def test_counts(number, wins):
    frame = fault(number).played.frame
    winners = frame["home"].where(frame["outcome"] == "home", frame["away"])
    assert winners.value_counts().to_dict() == wins


@pytest.mark.parametrize("columns", [None, {"winner": "name1", "loser": "name2"}])
def test_a_first_side_that_never_loses(told, columns):
    matches = fault(6, columns=columns)
    assert matches.unordered
    assert set(matches.frame["outcome"]) == {"home", "draw", "away"}
    assert told(matches).count("*") == 12
    assert [told(matches).count(f"{name} >") for name in matches.teams] == [6, 4, 1, 0]


def test_time():
    assert fault(9).frame["time"].tolist() == [1950, 1950, 1990, 2020, 2020]
    assert fault(10).frame["season"].tolist() == [2019, 2019, 2020, 2020, 2021, 2021]
    assert "2015-03-05 to 2015-05-07" in fault(13).describe()
    assert f"{fault(22).frame['date'][1]:%Y-%m-%d}" == "1974-07-15"


def test_columns_by_position(told):
    with pytest.raises(dtm.InputError, match=r"no headings.*'home': 2, 'away': 3"):
        fault(21)
    matches = fault(21, columns={"home": 2, "away": "3", "home_score": 4, "away_score": 5})
    assert told(matches) == "Otters 22-36 Herons; Herons 40-23 Voles; Voles 32-31 Otters"
    assert matches.clock == "date"


def test_hosts_that_mostly_lose():
    with pytest.raises(dtm.InputError, match="they lose 35 matches and win 13; say which side"):
        fault(30)
    matches = fault(30, columns={"home": "Team2", "away": "Team1"})
    assert matches.frame["outcome"].value_counts().to_dict() == {"home": 35, "away": 13}
    assert (matches.frame["home_score"] == 100).all()
    again = matches.align(FOLDER / "30_visitor_first_team1.csv")
    assert again.frame.equals(matches.frame)


@pytest.mark.parametrize("venue", [{}, {"venue": "home"}])
def test_naming_columns_switches_nothing_off(venue):
    columns = {"home": "team", "away": "team_opp", "home_score": "total", "away_score": "total_opp"}
    named = fault(31, columns=columns | venue)
    assert len(named) == 132
    assert named.frame.equals(fault(31).frame)
