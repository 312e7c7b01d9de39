"""Files as people save them, and files that cannot be right."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest

import dtm_pymc as dtm
from dtm_pymc.matches import limits

CLEAN = (
    "date,home,away,home_score,away_score,rain\n"
    "2024-08-31,Köln,Málaga,2,1,0.5\n"
    "2024-09-01,Málaga,Nîmes,0,0,12.25\n"
    "2024-09-14,Nîmes,Köln,,,\n"
)
HEADER, BODY = CLEAN.split("\n", 1)
SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "title rows": "Results, 2024\n\nsep=,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n"),
    "stray spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": CLEAN.replace(",Köln", ', "Köln"'),
    "ragged": CLEAN.replace("0.5", "0.5,,,").replace("Köln,,,", "Köln"),
    "decomposed accents": CLEAN.replace("Köln,M", "Ko\u0308ln,M"),
    "repeated header": CLEAN + HEADER,
    "totals": CLEAN + ",Total,,2,1,12.75\nSource: the league\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_as_saved(read, content):
    pd.testing.assert_frame_equal(read(content).frame, read(CLEAN).frame)


def test_other_formats(read, tmp_path):
    expected = read(CLEAN).frame
    table = pd.read_csv(io.StringIO(CLEAN), parse_dates=["date"])
    table.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    table.to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    frames = [table, table.astype({"home": "category", "away": "category"}), table.astype(object)]
    frames += [table.set_index("date"), [table[:1], table[1:]]]
    for source in [*tmp_path.glob("a.*"), *frames]:
        pd.testing.assert_frame_equal(dtm.read_matches(source).frame, expected, check_dtype=False)


def test_the_callers_table_and_ours_are_independent():
    table = pd.read_csv(io.StringIO(CLEAN))
    matches = dtm.read_matches(table)
    table.loc[0, ["home_score", "rain"]] = 9.0
    assert matches.frame.loc[0, ["home_score", "rain"]].tolist() == [2, 0.5]
    matches.frame.loc[1, ["away_score", "rain", "time"]] = 7.0
    assert table.loc[1, ["away_score", "rain"]].tolist() == [0, 12.25]


def test_every_sheet_of_matches_is_read(tmp_path):
    table = pd.read_csv(io.StringIO(CLEAN))
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"about": ["results"]}).to_excel(book, sheet_name="cover", index=False)
        table[:1].to_excel(book, sheet_name="August", index=False)
        table[1:].to_excel(book, sheet_name="September", index=False)
    assert len(dtm.read_matches(tmp_path / "a.xlsx")) == 3
    assert len(dtm.read_matches(tmp_path / "a.xlsx", sheet="August")) == 1


def test_names_in_other_scripts(read):
    assert "鹃函浆归" * 9 in read(CLEAN.replace("Köln", "鹃函浆归" * 9)).teams
    assert read("home,away\nŁódź,Śląsk".encode("cp1250"), encoding="cp1250").teams == [
        "Łódź",
        "Śląsk",
    ]


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%a %b %d %Y", "%d-%b-%y",
        "%A, %B %d, %Y", "%Y-%m-%dT23:30:00-05:00", "%m/%d/%y 7:30 PM", "%d %b %Y 20:00",
    ],
)  # fmt: skip
def test_spellings_of_dates(spelling):
    days = pd.to_datetime(["2024-08-31", "2024-09-01"])
    table = pd.DataFrame({"date": days.strftime(spelling), "home": "A", "away": "B"})
    assert dtm.read_matches(table).frame["date"].tolist() == days.tolist()


@pytest.mark.parametrize("cell", [20240831, 45535, 1725100000, "31 août 2024", "Sa. 31.08.2024"])
def test_dates_as_numbers_or_in_other_languages(cell):
    frame = dtm.read_matches(pd.DataFrame({"date": [cell], "home": "A", "away": "B"})).frame
    assert frame.loc[0, "date"] == pd.Timestamp("2024-08-31")


def test_two_digit_years_first():
    days = pd.date_range("2024-08-01", periods=20)
    table = pd.DataFrame({"date": days.strftime("%y/%m/%d"), "home": "A", "away": "B"})
    assert dtm.read_matches(table).frame["date"].tolist() == days.tolist()


def test_the_order_of_day_and_month_is_never_guessed(read):
    content = "Date,Home,Away,Score\n01/02/03,A,B,1-0\n"
    with pytest.raises(dtm.InputError, match=r"row 2: '01/02/03'.*dayfirst"):
        read(content)
    assert read(content, dayfirst=False).frame.loc[0, "date"] == pd.Timestamp("2003-01-02")
    known = read("Div,Date,HomeTeam,AwayTeam,FTHG,FTAG\nE0,01/02/03,A,B,1,0\n")
    assert known.frame.loc[0, "date"] == pd.Timestamp("2003-02-01")


def test_thousands_follow_the_table(read):
    english = read('home,away,crowd,odds\nA,B,"12,500",1.250').frame
    german = read("home;away;crowd;odds;rain\nA;B;12.500;1,250;0,5").frame
    for frame in (english, german):
        assert frame.loc[0, ["crowd", "odds"]].tolist() == [12_500, 1.25]


def test_a_result_without_a_date_takes_its_rounds(read):
    matches = read(
        "round,date,home,away,score\n1,2024-08-30,A,B,1-0\n1,2024-08-31,C,D,1-0\n1,,E,F,1-0"
    )
    assert matches.frame.loc[2, "date"] == pd.Timestamp("2024-08-31")
    assert "row 4: no date" in matches.notes[0]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2024-09-02,Ajax,ajax ,1-0", "row 3 has 'Ajax' playing against itself"),
        ("2024-09-02,A,B,-1-0", "row 3: '-1-0' .* negative"),
        ("2024-09-02,A,B,02-Jan", "row 3: .* spreadsheet turned into a date"),
        ("2024-09-02,A,B,2024-02-01 00:00:00", "row 3: .* spreadsheet turned into a date"),
        ("2024-09-02,A,B,45323", "row 3: .* spreadsheet turned into a date"),
        ("2024-09-02,A,B,two-one", "row 3: 'two-one' in column 'score' is not a score"),
        ("2024-09-02,A,,1-0", "row 3 has a result but only one team"),
        ("2024-02-30,A,B,1-0", "row 3: '2024-02-30' in column 'date' is not a day"),
        (",A,B,1-0", "row 3 has a result but no date"),
        ("2024-09-02,A, United,B,1-0", "row 3 has more cells than the header"),
        ('2024-09-02,A,B,"1-0\n2024-09-03,B,A,1-0', "row 3 opens a quote"),
    ],
)
def test_errors_name_the_file_the_row_and_the_cause(read, row, message):
    with pytest.raises(dtm.InputError, match=f"results.csv: {message}"):
        read(f"date,home,away,score\n2024-09-01,Ajax,PSV,2-1\n{row}\n")


@pytest.mark.parametrize(("cells", "message"), [("-1,0", "negative"), ("2,", "one side only")])
def test_bad_pairs_of_scores(read, cells, message):
    with pytest.raises(dtm.InputError, match=f"row 2.*{message}"):
        read(f"home,away,hg,ag\nA,B,{cells}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (HEADER, "no matches"),
        ("{", "not valid JSON"),
        (bytes(range(256)), "not text"),
    ],
)
def test_files_without_matches(read, content, message):
    with pytest.raises(dtm.InputError, match=message):
        read(content)


def test_sources_that_are_not_files(tmp_path):
    for source, message in [(tmp_path / "x", "no such file"), (tmp_path, "folder"), (3, "paths")]:
        with pytest.raises(dtm.InputError, match=message):
            dtm.read_matches(source)


def test_the_same_results_twice(tmp_path, bundesliga):
    table = bundesliga.frame
    first, second, undated = (tmp_path / name for name in ("a.csv", "b.csv", "c.csv"))
    table[:200].to_csv(first, index=False)
    table[199:].to_csv(second, index=False)
    table[["home", "away", "outcome"]].to_csv(undated, index=False)
    for source, message in [
        ([first, first], "a.csv: row 2 .* given twice"),
        ([undated, undated], "c.csv: row 2 .* given twice"),
        ([first, second], "b.csv: row 2 repeats the match at .*a.csv: row 201"),
    ]:
        with pytest.raises(dtm.InputError, match=message):
            dtm.read_matches(source)


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("MAX_BYTES", 100, "MB"), ("MAX_MATCHES", 2, "rows"), ("MAX_COLUMNS", 5, "columns")],
)
def test_limits(read, monkeypatch, limit, value, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(dtm.InputError, match=rf"more than .* {message}; "):
        read(CLEAN)


def test_the_size_limit_applies_once_unpacked(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    with pytest.raises(dtm.InputError, match="MB"):
        read(gzip.compress((CLEAN + BODY * 100).encode()), "results.csv.gz")


HEADINGS = "home away date round season score result hg ag winner loser neutral status home_id"
HEADINGS += " away_id B365H B365A team opponent venue year month day time xG xG draw HS AS"
HEADINGS += " count competition player1 player2 home_wins away_wins game_id"
CELLS = ["", " ", "A", "B", "a", "NA", "0", "1", "2", "-1", "1.5", "1,5", "1e400", "inf", "2-1"]
CELLS += ["W/O", "2024-08-31", "01/02/03", "13/13/13", "99999999999999999999", "H", "TRUE", '"']
CELLS += ["é", "\n", "½", "²", "Matchday 3", "2005-06", "6-4 RET", "@", "Away", "0001-01-01"]
OBJECTS = [None, np.nan, np.inf, 3, -2.5, 10**30, True, [1], pd.Timestamp("2024-01-01"), pd.NA]


def damaged(rng, cells):
    """A small sound table with some of its headings and cells replaced at random."""
    columns = {"home": list("ABCA"), "away": list("BCAC"), "score": ["2-1", "0-0", "1-3", ""]}
    columns |= {"date": [f"2024-0{m}-20" for m in (1, 2, 8, 9)], "round": list("1212")}
    table = pd.DataFrame(columns, dtype=object).sample(rng.integers(3, 6), axis=1, random_state=rng)
    for name in ["home", "away", *rng.choice(HEADINGS.split(), rng.integers(4))]:
        if name not in table:
            table[name] = pd.Series(columns.get(name, rng.choice(CELLS[6:9], 4)), dtype=object)
    for _ in range(rng.integers(4)):
        table.iat[rng.integers(4), rng.integers(table.shape[1])] = cells[rng.integers(len(cells))]
    return table


@pytest.mark.parametrize("seed", range(2))
def test_any_table_is_read_soundly_or_refused(read, seed):
    rng, accepted = np.random.default_rng(seed), 0
    for trial in range(100):
        clock = rng.choice([None, None, "date", "round", "none"])
        try:
            if trial % 2:
                matches = dtm.read_matches(damaged(rng, CELLS + OBJECTS), time=clock)
            else:
                content = bytearray(damaged(rng, CELLS).to_csv(index=False).encode())
                content[rng.integers(len(content))] = rng.integers(256) if trial % 4 else 32
                matches = read(bytes(content), time=clock)
            accepted += 1
            assert len(matches.counted) + len(matches.fixtures) == len(matches)
            assert "\n" not in matches.describe()
            assert np.isfinite(matches.extend(matches.frame[:2]).frame["time"]).all()
            assert np.isfinite(matches.align(damaged(rng, CELLS)).frame["time"]).all()
        except dtm.InputError as error:
            assert "\n" not in str(error)
    assert accepted > 15
