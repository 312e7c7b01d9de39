"""What to call the competitors of some matches."""

import re

from dtm_pymc.matches import Matches
from dtm_pymc.matches.columns.headings import words

_NOUNS = {
    "team": "team|club|hometeam",
    "player": "player|white|black|wrank|ace|hand|retired",
    "model": "model|llm|prompt",
}


def noun_for(matches: Matches) -> str:
    """What one competitor is called, going by the headings of the table that was read."""
    sides = [matches.columns.get(role, "") for role in ("home", "away", "winner", "loser")]
    if matches.lineups:
        return "player"
    for headings in sides, matches.frame.columns:
        text = " ".join(word for heading in headings for word in words(str(heading)))
        for noun, telling in _NOUNS.items():
            if re.search(rf"\b({telling})\d?\b", text):
                return noun
    return "competitor" if matches.frame["neutral"].all() else "team"
