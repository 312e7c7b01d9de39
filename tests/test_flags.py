import pytest

import dtm_pymc as dtm

CALLS = {
    "refresh": lambda fit, **flag: dtm.fetch("atlantis", 2008, **flag),
    "dayfirst": lambda fit, **flag: dtm.read_matches(fit.matches.frame, **flag),
    "checks": dtm.report,
    "newcomers": dtm.simulate_season,
    "tilt": lambda fit, **flag: dtm.GHK(**flag),
    "average": dtm.plots.ranking,
    "filtered": dtm.plots.abilities,
}


@pytest.mark.parametrize("name", CALLS)
def test_text_is_not_taken_for_a_flag(name, bundesliga):
    with pytest.raises(dtm.InputError, match=f"{name} must be.*True"):
        CALLS[name](dtm.Rates().fit(bundesliga), **{name: "no"})
