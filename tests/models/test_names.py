"""How a printed fit introduces itself."""

import pytest

import dtm_pymc as dtm


@pytest.mark.parametrize(
    ("model", "example", "opening"),
    [
        (dtm.model("dynamic"), "bundesliga-2005", 'Model "dynamic" on 306 results of 18 teams.'),
        (dtm.model("dynamic", draws=True), "bundesliga-2005", "Thurstone(draws=True, home_drift="),
        (dtm.model("elo"), "simulated-tennis", "Elo() on 720 results of 40 players."),
    ],
)
def test_a_fit_names_its_model_and_its_competitors(model, example, opening):
    assert str(model.fit(dtm.example(example))).startswith(opening)
