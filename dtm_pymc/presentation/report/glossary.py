"""What the built-in models' parameters mean."""

import re
from collections.abc import Iterable

PERSISTENCES = ("gamma", "gamma_2", "gamma_3")  # of the parts of an ability, the slowest first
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
    "scoring": "Usual level of scoring",
    "sigma_pace": "Spread of pace",
    "gamma_pace": "Its correlation across a {unit}",
    "sigma_scoring": "Spread of the level of scoring in time",
    "gamma_scoring": "Its correlation across a {unit}",
    "sigma_match": "Spread of what a match's two scores share",
    "total_noise": "Noise of a total",
    "k": "Step after a result",
    "goals": "A side's mean goals",
    "stay": "Chance that a state lasts a week",
    "draw_weight": "Weight on drawn scores",
    "transition_prior": "Prior weight on changes of state",
    "goal_prior": "Prior weight on goals",
}
# Names that are built from a number, a column or one of its values. The first that fits holds.
PATTERNS = {
    r"draw_(\d+)": "Draw margin from season {0}",
    r"\w*width_\d+": "Width of a class of score",
    r"sigma_(\d+)": "Spread of abilities on time scale {0}",
    r"gamma_\w*break": "Its correlation across a break",
    r"gamma_.+": "Its correlation across a {unit}",
    r"sigma_(.+)": "Spread of differences by {0}",
    r"level_(.+)": "Level of {0}, against the first division",
    r"noise_(.+)": "Noise of a match of the kind {0}",
    r"(.+)_loading": "How {0} follow abilities",
    r"(.+)_home": "Home advantage in {0}",
    r"(.+)_mean": "Usual level of {0}",
    r"(.+)_noise": "Noise of {0}",
}


def meanings_of(names: Iterable[str], clock: str) -> dict[str, str]:
    """A few words on each of the names that has them."""
    unit, found = "round" if clock == "round" else "week", {}
    for name in names:
        for pattern, text in (MEANINGS | PATTERNS).items():
            if match := re.fullmatch(pattern, name):
                found[name] = text.format(*(g.replace("_", " ") for g in match.groups()), unit=unit)
                break
    return found
