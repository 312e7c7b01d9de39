import os
import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import dtm_pymc as dtm

SEASON = b"Div,Date,HomeTeam,AwayTeam,FTHG,FTAG\nI1,30/08/08,Udinese,Palermo,3,1\n"
MORE = b"I1,31/08/08,Atalanta,Siena,1,0\n"
URL = "/mmz4281/0809/I1.csv"


def season(league, year):
    return SEASON.replace(b"I1", league.encode()).replace(b"/08,", f"/{year},".encode())


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.server.files.get(self.path)
        if isinstance(body, str):
            self.send_response(301)
            self.send_header("Location", body)
            self.end_headers()
            return
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body) + self.server.withheld))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def site(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Site) as server:
        server.files, server.requests, server.withheld = {URL: SEASON}, [], 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("DTM_BASE_URL", server.url)
        monkeypatch.setenv("DTM_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def test_a_finished_season_is_downloaded_once(site, tmp_path):
    assert dtm.fetch("I1", 2008) == dtm.fetch("Serie A", "2008-09") == [tmp_path / "I1/2008.csv"]
    assert site.requests == [URL]
    site.files[URL] += MORE
    assert len(dtm.read_matches(dtm.fetch("I1", 2008, refresh=True))) == 2


def test_a_copy_taken_while_the_season_ran_is_refreshed(site):
    (path,) = dtm.fetch("I1", 2008)
    january_2009 = (date(2009, 1, 15) - date(1970, 1, 1)).total_seconds()
    os.utime(path, (january_2009, january_2009))
    site.files[URL] += MORE
    assert dtm.fetch("I1", 2008)[0].read_bytes() == SEASON + MORE


def test_arguments_overrule_the_environment(site, tmp_path):
    site.files = {
        f"/mirror/mmz4281/{years}/E0.csv": season("E0", years[:2])
        for years in ("9899", "9900", "0001")
    }
    paths = dtm.fetch("e0", "1998:2000", cache=tmp_path / "other", base_url=f"{site.url}/mirror/")
    assert paths == [tmp_path / f"other/E0/{year}.csv" for year in (1998, 1999, 2000)]


@pytest.mark.parametrize(
    ("body", "withheld", "message"),
    [
        (None, 0, "answered 404"),
        (b"<html>Down for maintenance</html>", 0, "did not send a table"),
        (b"", 0, "did not send a table of matches: it is empty"),
        (SEASON.replace(b"3,1", b"-3,1"), 0, "row 2: '-3' in column 'FTHG' is not a score"),
        (season("I1", "09"), 0, "another season than 2008-09"),
        (SEASON + MORE, 500, "connection failed"),
    ],
)
def test_a_failure_leaves_the_cache_as_it_was(site, body, withheld, message):
    (path,) = dtm.fetch("I1", 2008)
    site.files[URL], site.withheld = body, withheld
    with pytest.raises(dtm.InputError, match=message):
        dtm.fetch("I1", 2008, refresh=True)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [SEASON]


def test_a_redirect_to_another_league_is_not_kept(site, tmp_path):
    spain = "/mmz4281/9394/SP1.csv"
    site.files = {"/mmz4281/9394/P1.csv": spain, spain: season("SP1", "93")}
    with pytest.raises(dtm.InputError, match="sent the league SP1; the site has no P1 for 1993"):
        dtm.fetch("P1", 1993)
    assert list((tmp_path / "P1").iterdir()) == []


def test_another_league_in_the_cache_is_replaced(site):
    (path,) = dtm.fetch("I1", 2008)
    path.write_bytes(season("SP1", "08"))
    assert dtm.fetch("I1", 2008)[0].read_bytes() == SEASON


def test_stray_cells_past_the_header(site):
    site.files[URL] += MORE.replace(b"\n", b",,1.85,x\n")
    matches = dtm.read_matches(dtm.fetch("I1", 2008))
    assert matches.frame["home_score"].tolist() == [3, 1]
    assert "row 3: the cells past the last heading are ignored" in matches.notes[0]


def test_a_server_that_is_down(site):
    site.shutdown()
    site.server_close()
    with pytest.raises(dtm.InputError, match="Could not download"):
        dtm.fetch("I1", 2008)


@pytest.mark.parametrize(
    ("league", "seasons"), [("../I1", 2008), ("I1", 1950), ("I1", "2008-10"), ("I1", [])]
)
def test_bad_requests_are_not_sent(site, league, seasons):
    with pytest.raises(dtm.InputError):
        dtm.fetch(league, seasons)
    assert site.requests == []
