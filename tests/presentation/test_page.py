"""What a reader does with a page, step by step in a browser."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import dtm_pymc as dtm
from dtm_pymc.presentation.report import Section, Table, render

pytestmark = pytest.mark.slow

HOSTILE = ["</script><b>x", "$a$ %{x} &lt;", "2020", "=1+1"]
VALUES = {"home": 0.3, "draw": 0.4, "sigma": 0.8, "gamma": 0.95}


@pytest.fixture(scope="module")
def fit():
    """A season under way, whose file lists no fixtures."""
    return dtm.Thurstone().fit(dtm.example("bundesliga-2005").until("2006-04-10").played)


@pytest.fixture(scope="module")
def season_page(fit):
    return dtm.report(fit, title="Bundesliga 2005-06")


@pytest.fixture(scope="module")
def tour():
    """Winners and losers among 500 players, of whom 100 stop after the first year."""
    rng, size = np.random.default_rng(0), 6000
    year = np.repeat([2023, 2024], size // 2)
    pool, skill = np.where(year == 2023, 500, 400), rng.normal(size=500)
    first = rng.integers(pool)
    second = (first + rng.integers(1, pool)) % pool
    won = skill[first] - skill[second] > rng.normal(size=size)
    names = np.array([f"Player {i:03}" for i in range(500)])
    days = pd.to_timedelta(7 * rng.integers(45, size=size), "D")
    frame = {
        "date": pd.to_datetime([f"{y}-01-08" for y in year]) + days,
        "season": year,
        "winning_player": names[np.where(won, first, second)],
        "losing_player": names[np.where(won, second, first)],
    }
    columns = {"winner": "winning_player", "loser": "losing_player"}
    matches = dtm.read_matches(pd.DataFrame(frame), columns=columns)
    return dtm.Thurstone().fit(matches, method="factorised", fixed={"gamma": 0.995})


def section(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True, level=2))


def texts(root, selector):
    return root.locator(selector).all_text_contents()


def lines(root):
    """The heights of the named lines in the chart on show."""
    script = "plot => plot.data.filter(t => t.name).map(t => [t.name, t.y])"
    return dict(root.locator(".plot:visible").evaluate(script))


def chances(page):
    return [float(text[:-1]) / 100 for text in texts(page, ".bets td:nth-child(2)")]


def download(page, button):
    with page.expect_download() as saved:
        button.click()
    return saved.value.path().read_bytes()


def open_every_tab(page):
    for tab in page.locator(".turns > .tabs button:visible").all():
        tab.click()
        expect(page.locator(".plot:visible:not(:has(svg))")).to_have_count(0)


def test_parameters_lead_the_diagnostics_and_any_variable_can_be_found(visit, bundesliga):
    posterior = dtm.Thurstone().sample(bundesliga, draws=200)
    table, draws = dtm.diagnose(posterior).table, posterior.idata["posterior"]
    part = section(visit(posterior, checks=False), "Diagnostics")
    names = texts(part, "td:first-child")
    assert set(names[:4]) == {"home", "draw_margin", "sigma", "gamma"}
    assert sorted(names) == sorted(table.index)

    part.get_by_label("Filter Convergence tests").fill("sigma")
    row = texts(part, "tbody tr:visible td")
    assert float(row[1].replace("\N{MINUS SIGN}", "-")) == round(table["geweke_z"]["sigma"], 2)
    assert float(row[4]) == round(table["hw_p_value"]["sigma"], 3)
    part.get_by_role("cell", name="sigma").click()
    sigma = draws["sigma"].to_numpy()
    np.testing.assert_allclose(list(lines(part).values()), sigma, atol=np.ptp(sigma) / 150)

    part.get_by_label("Find a variable").fill("duisburg 17")
    part.get_by_role("button", name="ability[MSV Duisburg, 17]").click()
    wanted = draws["ability"].sel(team="MSV Duisburg", time=17).to_numpy()
    np.testing.assert_allclose(list(lines(part).values()), wanted, atol=np.ptp(wanted) / 150)
    open_every_tab(part.page)


def test_every_player_has_a_row_and_a_path(visit, tour):
    page, ranking = visit(tour, checks=False), tour.ranking()
    assert page.title() == "Player ratings"
    assert not re.search(r"\bteams?\b", page.locator("main").inner_text(), re.IGNORECASE)
    assert sorted(texts(page, "#section-1 td:first-child")) == tour.matches.teams
    assert page.get_by_label("First side", exact=True).locator("option").count() == 500
    assert "The last 100 have no rank" in page.locator("#section-1").inner_text()

    far, paths = ranking.index[359], section(page, "Ability over time")
    page.get_by_label("Filter Ratings").fill(far)
    page.get_by_role("cell", name=far).click()
    paths.get_by_label("Find a player").fill("player 499")
    paths.get_by_label("Find a player").press("Enter")
    drawn = lines(paths)
    assert list(drawn) == texts(paths, ".legendtext") == [*ranking.index[:3], far, "Player 499"]
    assert drawn[far][-1] == pytest.approx(ranking["ability"][far], abs=0.006)
    assert drawn["Player 499"][0] is not None
    assert drawn["Player 499"][-1] is None

    for first, second in (3, 10), (359, 2):  # the model's own forecast, and the formula's
        pair = ranking.index[[first, second]]
        page.get_by_label("Find: first side").fill(pair[0])
        page.get_by_label("Second side", exact=True).select_option(label=pair[1])
        wanted = tour.forecast(pd.DataFrame({"home": pair[:1], "away": pair[1:], "neutral": True}))
        assert chances(page) == pytest.approx(wanted[["p_home", "p_away"]].iloc[0], abs=0.002)
    expect(page.get_by_role("group", name="Venue")).to_have_count(0)


def test_any_pair_at_any_venue(visit, fit, season_page):
    page, pair = visit(season_page), ["MSV Duisburg", "Hamburger SV"]
    for side, team in zip(["First side", "Second side"], pair, strict=True):
        page.get_by_label(side, exact=True).select_option(label=team)
    fixtures = {"home": [pair[0], *pair], "away": [pair[1], *pair[::-1]], "neutral": [0, 1, 0]}
    wanted = fit.forecast(pd.DataFrame(fixtures))[["p_home", "p_draw", "p_away"]].to_numpy()
    venues = {"First at home": wanted[0], "Neutral": wanted[1], "Second at home": wanted[2, ::-1]}
    for venue, expected in venues.items():
        page.get_by_role("button", name=venue).click()
        assert chances(page) == pytest.approx(expected, abs=0.0006)
    page.get_by_label("Second side", exact=True).select_option(label=pair[0])
    expect(page.locator(".verdict")).to_contain_text("Choose different names")


def test_relegation_and_the_next_matches(visit, fit, season_page):
    page, season = visit(season_page), dtm.simulate_season(fit)
    final = section(page, "Final table")
    table = pd.read_csv(io.BytesIO(download(page, final.get_by_role("button", name="CSV"))))
    bottom = season.positions.loc[table["Team"], 16:].sum(axis=1)
    np.testing.assert_allclose(table["Relegation"], bottom, atol=1e-6)
    assert section(page, "Forecasts").locator("tbody tr").count() == 306 - len(fit.matches)


def test_a_chart_leaves_with_its_title_and_legend(visit, fit, season_page):
    page = visit(season_page)
    paths = section(page, "Ability over time")
    paths.get_by_role("button", name="Hannover 96").click()
    paths.get_by_role("button", name=(leader := fit.ranking().index[0])).click()
    paths.get_by_role("button", name="As known at the time").click()
    svg = download(page, paths.get_by_role("button", name="SVG")).decode()
    for text in "Ability over time: As known at the time", "Bundesliga 2005-06", "Hannover 96":
        assert f">{text}<" in svg
    assert leader not in svg
    assert download(page, paths.get_by_role("button", name="PNG")).startswith(b"\x89PNG")
    known = fit.abilities("Hannover 96", filtered=True)["mean"][0]
    np.testing.assert_allclose(lines(paths)["Hannover 96"], known, atol=0.001)


def test_tables_filter_sort_and_export(visit):
    names = ["Köln", "Bayern Muenchen", "Łódź", "Bodø/Glimt", "=1+1", 'A "B", C', *"DEFGHIJK"]
    frame = pd.DataFrame(
        {"x": [-1234.56789, np.nan, np.inf, *range(11)]}, pd.Index(names, name="n")
    )
    page = visit(render("", "", [], [Section("All", "", [Table("Mine", frame)])]))
    queries = {
        "koln ": 0,
        "KOELN": 0,
        " münchen  bayern": 1,
        "lodz": 2,
        "bodo glimt": 3,
        "-1,234": 0,
    }
    for query, row in queries.items():
        page.get_by_label("Filter Mine").fill(query)
        assert texts(page, "tr:visible td:first-child") == [names[row]]
    page.get_by_label("Filter Mine").fill("köln bayern")
    expect(page.get_by_role("status")).to_have_text("None of the rows match.")

    page.get_by_label("Filter Mine").fill("")
    page.get_by_role("button", name="x", exact=True).click()
    saved = pd.read_csv(io.BytesIO(download(page, page.get_by_role("button", name="CSV"))))
    wanted = frame.sort_values("x").rename({"=1+1": "'=1+1"}).reset_index()
    pd.testing.assert_frame_equal(saved, wanted, check_dtype=False)
    page.get_by_label("Filter Mine").fill("lodz")
    page.get_by_role("button", name="Copy").click()
    page.evaluate("document.body.append(document.createElement('textarea'))")
    page.locator("textarea").press("ControlOrMeta+v")
    expect(page.locator("textarea")).to_have_value("n\tx\nŁódź\tinf\n")


def test_printed_charts_and_tables_are_whole(visit, season_page):
    page = visit(season_page, width=1600)
    page.evaluate("""addEventListener("beforeprint", () => (window.printed =
        [...document.querySelectorAll(".main-svg")].map((svg) => svg.width.baseVal.value)))""")
    page.pdf(format="A4")
    inside = (210 - 2 * 12) / 25.4 * 96
    assert 600 < min(page.evaluate("printed")) <= max(page.evaluate("printed")) <= inside
    assert page.locator("#section-2 .main-svg").first.bounding_box()["width"] > 1000
    page.emulate_media(media="print")
    assert max(t.bounding_box()["width"] for t in page.locator("table:visible").all()) <= inside


def test_on_a_phone(visit, season_page):
    page = visit(season_page, width=390)
    boxes = [link.bounding_box() for link in page.locator("nav a").all()]
    assert max(box["x"] + box["width"] for box in boxes) <= 390

    section(page, "Ability over time").locator(".plot:visible").tap()
    expect(page.locator(".hoverlayer .legendtitletext")).to_have_text(re.compile(r"^\d+ \w+ 2005$"))

    table = section(page, "Diagnostics").locator(".table .scroller")
    table.scroll_into_view_if_needed()
    assert table.evaluate("box => (box.scrollTo(150, 200), box.scrollLeft)") == 150
    on_top = """box => { const { left, top } = box.getBoundingClientRect();
        const names = box.querySelector("th").offsetWidth;
        return [10, 100]
            .map((y) => document.elementFromPoint(left + names - 3, top + y))
            .map((found) => found.closest("th, td"))
            .map((cell) => [cell.tagName, cell.cellIndex]) }"""
    assert table.evaluate(on_top) == [["TH", 0], ["TD", 0]]


def test_names_stay_text(visit):
    matches = dtm.Thurstone().simulate(dtm.round_robin(HOSTILE, legs=4), VALUES).until(10)
    fit = dtm.Thurstone().fit(matches, fixed=VALUES)
    page = visit(fit, title=HOSTILE[0], noun=HOSTILE[0], draws=fit.smooth(teams=HOSTILE[:1]))
    assert page.title() == page.locator("h1").inner_text() == HOSTILE[0]
    for part in "#section-2 .names button", "#section-1 td:first-child", ".picker option":
        assert set(texts(page, part)) == set(HOSTILE)
    assert set(texts(page, "#section-1 .ytick, .textpoint")) == set(HOSTILE)
    assert texts(page, "#section-2 .legendtext") == list(fit.ranking().index[:3])
    for place, team in enumerate(fit.ranking().index):
        page.locator("#section-1 .point").nth(place).hover(force=True)
        expect(page.locator("#section-1 .hovertext")).to_contain_text(team)
    assert HOSTILE[0] in section(page, "Diagnostics").locator(".ytitle").text_content()
    open_every_tab(page)
    assert page.locator("b").count() == 0


def test_whether_the_second_model_beats_the_third(visit, bundesliga):
    study = dtm.backtest({HOSTILE[0]: "elo", "rates": "rates", "dynamic": "dynamic"}, bundesliga)
    page, (best, second, third) = visit(study), study.scores.index
    assert texts(page, ".headline")[0] == best
    test = study.pairwise().reset_index().set_index(["other", "model"]).loc[second, third]
    rows = [texts(row, "td") for row in section(page, "Every pair").locator("tr:visible").all()]
    found = next(row for row in rows if row[:2] == [second, third])
    assert (found[2], found[6]) == (f"{test['difference']:.4f}", f"{test['p_adjusted']:.4f}")

    scores = section(page, "Scores")
    scores.get_by_role("group", name="Baseline").get_by_role("button", name=third).click()
    scores.get_by_role("group", name="Score").get_by_role("button", name="Log loss").click()
    expect(scores.locator(".xtitle:visible")).to_have_text(f"Log loss less that of {third}")
    assert HOSTILE[0] in texts(page, ".legendtext")
    open_every_tab(page)


def test_scorelines_and_bets(visit, bundesliga):
    fit = dtm.MarkovField(restarts=2, transition_prior=100.0, goal_prior=16.0).fit(bundesliga)
    page, (first, second) = visit(fit), fit.ranking().index[:2]
    page.get_by_role("button", name="Second at home").click()
    fixture = pd.DataFrame({"home": [second], "away": [first]})
    shown = np.array(page.locator(".picker .plot").evaluate("plot => plot.data[0].z"))
    np.testing.assert_allclose(shown[:4, :4], fit.forecast_scores(fixture)[0, :4, :4], atol=1e-4)
    assert shown.sum() == pytest.approx(1, abs=0.002)
    assert page.locator(".picker .ytitle").text_content() == second
    assert chances(page)[3:] == pytest.approx(list(fit.markets(fixture)["p_win"]), abs=0.0006)
    assert texts(page, "#section-2 .tabs button")[-2:] == ["Attack", "Defence"]
    assert {"The path of EM", "Predictive checks"} <= set(texts(page, "h3"))
    open_every_tab(page)


def test_contexts_and_the_kind_of_match(visit):
    rng, size = np.random.default_rng(0), 600
    first, surface = rng.integers(8, size=size), rng.integers(2, size=size)
    second, long = (first + rng.integers(1, 8, size=size)) % 8, rng.random(size) < 0.3
    skill = rng.normal(size=(8, 2))
    won = skill[first, surface] - skill[second, surface] > rng.normal(size=size) * (1.5 - long)
    names = np.array(list("ABCDEFGH"))
    frame = {
        "winner": names[np.where(won, first, second)],
        "loser": names[np.where(won, second, first)],
    }
    frame |= {"surface": np.array(["Clay", "Grass"])[surface], "best_of": 3 + 2 * long}
    frame |= {"roof": rng.integers(2, size=size)}
    fit = dtm.Thurstone(context="surface", scale="best_of").fit(pd.DataFrame(frame))
    page, (home, away) = visit(fit, checks=False), fit.ranking().index[:2]
    assert texts(page, ".picker .label") == ["Surface", "Best of"]
    for context, sets in ("Clay", 3), ("Grass", 5):
        page.locator("#section-1 .tabs").get_by_role("button", name=context).click()
        assert texts(page, "#section-1 .ytick:visible") == list(fit.ranking(context=context).index)
        for option in context, str(sets):
            page.locator(".picker").get_by_role("button", name=option).click()
        match = {"home": home, "away": away, "neutral": True, "surface": context, "best_of": sets}
        wanted = fit.forecast(pd.DataFrame([match]))["p_home"].item()
        assert chances(page)[0] == pytest.approx(wanted, abs=0.0006)


def test_a_season_and_a_tournament(visit, fit):
    season = dtm.simulate_season(fit, zones={"europe": 6}, draws=500)
    page = visit(season, width=390)
    assert texts(page, ".headline") == [season.table[p].idxmax() for p in ("p_first", "p_last")]
    assert "Europe" in texts(page, "th")

    groups = {"A": fit.matches.teams[:4], "B": fit.matches.teams[4:8]}
    cup = dtm.simulate_tournament(fit, groups=groups, draws=500)
    page = visit(cup, width=390)
    assert texts(page, ".headline")[0] == cup.table["p_win"].idxmax()
    assert texts(page, "#section-1 td:last-child") == [f"{p:.1%}" for p in cup.table["p_win"]]
    page.get_by_role("button", name="Group B").click()
    assert sorted(texts(page, "#section-2 td:first-child:visible")) == groups["B"]
