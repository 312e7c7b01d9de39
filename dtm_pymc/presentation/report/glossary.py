"""What the built-in models' parameters mean."""

from collections.abc import Iterable

MEANINGS = {
    "home": "Home advantage",
    "draw": "Draw margin",
    "sigma": "Spread of abilities",
    "gamma": "Correlation across a {unit}",
    "gamma_break": "Correlation across a break",
    "sigma_home": "Spread of home advantages",
    "sigma_drift": "Spread of home advantage in time",
    "gamma_drift": "Its correlation across a {unit}",
    "newcomer": "Newcomers' mean ability",
    "sigma_newcomer": "Newcomers' spread",
    "noise": "Noise of a score difference",
    "k": "Step after a result",
    "goals": "A side's mean goals",
    "stay": "Chance that a state lasts a week",
    "draw_weight": "Weight on drawn scores",
    "transition_prior": "Prior weight on changes of state",
    "goal_prior": "Prior weight on goals",
}
NUMBERED = {"draw": "Draw margin from season {number}", "width": "Width of a class of win"}


def meanings_of(names: Iterable[str], clock: str) -> dict[str, str]:
    """A few words on each of the names that has them."""
    unit, found = "round" if clock == "round" else "week", {}
    for name in names:
        stem, _, number = name.rpartition("_")
        if text := MEANINGS.get(name, number.isdigit() and NUMBERED.get(stem)):
            found[name] = text.format(unit=unit, number=number)
    return found
