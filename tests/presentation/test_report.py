import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import dtm_pymc as dtm

HOSTILE = ["</script><b>x", "$a$ %{x} &lt;", "2020", "=1+1"]
VALUES = {"home": 0.3, "draw": 0.4, "sigma": 0.8, "gamma": 0.95}
COLUMNS = ["round", "home", "away", "home_score", "away_score"]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def unfinished(matches, last):
    frame = matches.frame[COLUMNS].copy()
    frame.loc[frame["round"] > last, COLUMNS[-2:]] = np.nan
    return frame


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a result's page, which must log no error and ask for nothing beyond itself."""
    page, trouble, path = browser.new_page(), [], tmp_path / "report.html"
    page.on("console", lambda m: m.type == "error" and trouble.append(m.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda r: r.url != path.as_uri() and trouble.append(r.url))

    def visit(result, width=1200, **options):
        assert dtm.report(result, path, **options) == path
        assert path.stat().st_size < 8_000_000
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        expect(page.locator(".plot:visible:not(:has(svg))")).to_have_count(0)
        return page

    yield visit
    page.close()
    assert not trouble


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def open_every_tab(page):
    for tab in page.locator(".tabs button").all():
        tab.click()
    expect(page.locator(".plot:not(:has(svg))")).to_have_count(0)


def test_a_season_under_way_and_its_controls(visit, bundesliga):
    fit = dtm.Thurstone().fit(unfinished(bundesliga, 26))
    page = visit(fit)
    leader, _, trust = texts(page, ".headline")
    assert (leader, trust) == (fit.ranking().index[0], "Yes")
    assert texts(page, "nav a") == [
        "Ranking", "Ability over time", "Forecasts", "Parameters", "Checks", "Diagnostics",
    ]  # fmt: skip

    lines = page.locator("#section-2 .panel:visible .scatterlayer .js-line")
    expect(lines).to_have_count(3)
    page.get_by_role("button", name="Hannover 96").click()
    expect(lines).to_have_count(4)
    page.get_by_role("button", name="As known at the time").click()
    page.get_by_role("button", name=leader).click()
    expect(lines).to_have_count(3)

    page.locator("#section-1").get_by_role("button", name="Pts").click()
    points = [int(text) for text in texts(page, "#section-1 td:last-child")]
    assert points == sorted(dtm.league_table(fit.matches)["points"])
    page.get_by_label("Filter All fixtures").fill("hannover")
    expect(page.locator(".long tbody tr:visible")).to_have_count(8)
    open_every_tab(page)


def test_names_stay_text_on_a_phone(visit):
    matches = dtm.Thurstone().simulate(dtm.round_robin(HOSTILE, legs=4), VALUES)
    posterior = dtm.Thurstone().sample(unfinished(matches, 10), draws=100, teams=HOSTILE[:1])
    page = visit(posterior, width=375, title=HOSTILE[0], draws=posterior.smooth(teams=HOSTILE[:1]))
    open_every_tab(page)
    assert page.title() == page.locator("h1").inner_text() == HOSTILE[0]
    for selector in ".teams button", "#section-1 td:first-child", "#section-1 .ytick":
        assert sorted(texts(page, selector)) == sorted(HOSTILE)
    assert set(texts(page, "#section-3 .ytick, #section-3 .textpoint")) == set(HOSTILE)
    assert any(HOSTILE[0] in text for text in texts(page, "section:last-child .annotation-text"))
    for place, team in enumerate(posterior.ranking().index):
        page.locator("#section-1 .point").nth(place).hover(force=True)
        expect(page.locator("#section-1 .hovertext")).to_contain_text(team)
    assert page.locator("b").count() == 0


def test_a_backtest(visit, bundesliga):
    study = dtm.backtest({HOSTILE[0]: "elo", "rates": "rates"}, bundesliga)
    page = visit(study)
    open_every_tab(page)
    assert texts(page, ".headline")[0] == study.scores.index[0]
    assert f"{study.scores['rps'].iloc[1]:.4f}" in texts(page, "td")
    assert HOSTILE[0] in texts(page, "#section-2 .legendtext")


def test_a_markov_field(visit, bundesliga):
    model = dtm.MarkovField(restarts=2, transition_prior=100.0, goal_prior=16.0)
    page = visit(model.fit(bundesliga))
    open_every_tab(page)
    assert texts(page, ".tabs button")[-2:] == ["Attack", "Defence"]
    assert {"The path of EM", "Predictive checks"} <= set(texts(page, "h3"))


def test_a_simulated_season(visit, bundesliga):
    season = dtm.simulate_season(dtm.Elo().fit(unfinished(bundesliga, 26)), draws=500)
    page = visit(season, width=375)
    assert texts(page, ".headline") == [season.table[p].idxmax() for p in ("p_first", "p_last")]


def test_a_large_pool_shows_its_leaders(visit):
    rng = np.random.default_rng(0)
    home = rng.integers(1000, size=6000)
    away = (home + rng.integers(1, 1000, size=6000)) % 1000
    schedule = pd.DataFrame({"home": home, "away": away, "round": np.arange(6000) // 200 + 1})
    matches = dtm.Thurstone().simulate(schedule, VALUES)
    page = visit(dtm.Thurstone().fit(matches, method="factorised"), checks=False)
    assert page.locator("#section-1 .ytick").count() == page.locator(".teams button").count() == 30
    assert f"first 500 of {len(matches.teams):,} rows" in page.locator("#section-1").inner_text()
    assert texts(page, ".headline")[2] == "It is approximate"
    assert "Checks" not in texts(page, "nav a")


def headlines(html):
    return [part.split("<")[0] for part in html.split('<p class="headline">')[1:]]


def test_a_file_without_times_is_fitted(bundesliga, tmp_path):
    bundesliga.frame[COLUMNS[1:]].to_csv(tmp_path / "results.csv", index=False)
    html = dtm.report(tmp_path / "results.csv")
    assert headlines(html) == ["Bayern Muenchen", "Cannot tell", "Yes"]
    assert "Ability over time" not in html
    assert html.count("plotly.js v") == 1


@pytest.mark.parametrize(
    ("name", "drift"),
    [("static", "Not in this model"), ("elo", "Not tested"), ("rates", "Not in this model")],
)
def test_other_models(bundesliga, name, drift):
    html = dtm.report(dtm.model(name).fit(bundesliga))
    assert headlines(html)[1] == drift
    assert "Calibration" in html


def test_drift_is_found_where_there_is_some():
    values = VALUES | {"sigma": 1.2, "gamma": 0.9}
    matches = dtm.Thurstone().simulate(dtm.round_robin(16), values)
    assert headlines(dtm.report(matches, checks=False))[1] == "Yes"


def test_doubtful_computations_are_not_passed(bundesliga):
    fit = dtm.Thurstone().fit(bundesliga, tilt=False, draws=50)
    assert headlines(dtm.report(fit, checks=False))[2] == "With care"
    short = fit.smooth(draws=10)
    assert headlines(dtm.report(fit, checks=False, draws=short))[2] == "Not yet"


def test_saved_and_updated_fits(bundesliga, tmp_path):
    early = bundesliga.frame["round"] <= 30
    fit = dtm.Thurstone().fit(bundesliga.select(early)).update(bundesliga.select(~early))
    fit.save(tmp_path / "fit.nc")
    html = dtm.report(dtm.load(tmp_path / "fit.nc"), checks=False)
    assert headlines(html)[0] == fit.ranking().index[0]


def test_bad_input_is_explained(bundesliga, tmp_path):
    with pytest.raises(dtm.InputError, match="folder that exists"):
        dtm.report(bundesliga, tmp_path / "missing" / "report.html")
    with pytest.raises(dtm.InputError, match="points must be"):
        dtm.report(bundesliga, points="cricket")
    with pytest.raises(dtm.InputError):
        dtm.report(dtm.Thurstone())
