"""Numbers as a sentence would have them."""

from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def signed(number: str) -> str:
    """A formatted number, with a true minus sign."""
    return number.replace("-", "\N{MINUS SIGN}")


def chance(p: float) -> str:
    """A percentage that never rounds to certainty."""
    return "over 99%" if p > 0.99 else "under 1%" if p < 0.01 else f"{p:.0%}"


def duration(time: float, clock: str) -> str:
    """A span of the clock's units, which on a clock of dates are weeks."""
    if clock == "date" and time > 156:
        return f"{time * 7 / 365.25:,.1f} years"
    unit = "week" if clock == "date" else "round"
    return f"{time:.1f} {unit}s" if time < 2 else count(round(time), unit)


def listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
