"""Which column plays which role."""

from dataclasses import dataclass

from dtm_pymc.matches.columns import vocabulary as usual
from dtm_pymc.matches.columns.headings import words


@dataclass
class Layout:
    """The heading for each role that a table fills, and what is known of its two sides.

    The roles ``home`` and ``away`` are the first and the second side, wherever they played.

    Attributes
    ----------
    sides
        How the headings mark them.
    home_first
        Whether the first side's column comes before the second's.
    by_result
        Whether the first side is the winner.
    source
        Who chose their columns: the "user", an earlier "history", or the "table" itself.
    score_reversed
        Whether a single column of scores has the second side's first, if that was stated.
    """

    roles: dict[str, str]
    sides: usual.Sides = usual.HOME_AWAY
    home_first: bool = True
    by_result: bool = False
    source: str = "user"
    score_reversed: bool | None = None

    @property
    def is_log(self) -> bool:
        """Is each row told by one team, so that the other may tell it again?"""
        return self.sides is usual.TEAM_OPPONENT

    @property
    def is_chess(self) -> bool:
        """Are the sides White and Black?"""
        return "white" in self.sides.first

    @property
    def names_host(self) -> bool:
        """Do the headings themselves say who is at home?"""
        return not {"h", "v"}.isdisjoint(self.sides.first + self.sides.second)

    @property
    def order_in_doubt(self) -> bool:
        """With the visitor listed first, some sites write the visitor's score first too."""
        by_venue = self.names_host or (self.source != "table" and not self.neutral)
        return by_venue and not self.home_first and self.score_reversed is None

    @property
    def neutral(self) -> bool:
        """Are venues neutral unless stated? Team 1 is at home; player 1 is not."""
        if self.by_result or self.source == "user":
            return self.by_result
        if self.source == "history":
            return self.is_log
        stem = {*words(self.roles["home"])} - {*self.sides.first}
        clubs = stem <= {*usual.CLUBS, *usual.IDS, "name", "abbr", "code", "country"}
        return self.sides.neutral or ("1" in self.sides.first and not clubs)
