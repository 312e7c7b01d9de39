import pandas as pd
import pytest

import dtm_pymc as dtm


@pytest.mark.parametrize("name", ["static", "dynamic", "elo"])
def test_each_ranking_uses_only_the_rounds_so_far(bundesliga, name):
    growing = dtm.growing_fits(name, bundesliga, [20, 10])
    assert growing.index.unique("round").tolist() == [10, 20]
    early = dtm.model(name).fit(bundesliga.select(bundesliga.frame["round"] <= 10))
    pd.testing.assert_frame_equal(growing.loc[10], early.ranking())


def test_the_default_is_the_second_half_on_either_clock(bundesliga):
    assert dtm.growing_fits("static", bundesliga).index.unique("round").tolist() == [*range(17, 35)]
    dated = dtm.read_matches(bundesliga, time="date")
    days = dtm.growing_fits("static", dated).index.unique("date")
    assert (len(days), days[-1]) == (18, dated.frame["date"].max())


@pytest.mark.parametrize(
    ("clock", "times", "message"),
    [
        ("none", None, "dates or rounds"),
        ("round", [0], "before the first"),
        ("round", [], "one time"),
    ],
)
def test_bad_input(bundesliga, clock, times, message):
    with pytest.raises(dtm.InputError, match=message):
        dtm.growing_fits("static", dtm.read_matches(bundesliga, time=clock), times)
