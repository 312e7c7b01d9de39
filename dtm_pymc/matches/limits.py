"""How much input is accepted. Each limit is checked before the memory is spent."""

from dtm_pymc.errors import InputError

MAX_BYTES = 500_000_000  # of one table, once unpacked
MAX_JSON_BYTES = 100_000_000  # Python objects take ten times the room of their text
MAX_MATCHES = 10_000_000
MAX_COLUMNS = 2_000


def check_bytes(size: int, limit: int = MAX_BYTES) -> None:
    """Refuse a file that is too large to unpack."""
    if size > limit:
        raise InputError(
            f"it holds more than {limit / 1e6:g} MB; drop the columns you do not need, "
            "or load it yourself and pass a DataFrame."
        )


def check_shape(rows: int, columns: int = 0) -> None:
    """Refuse a table that is too long or too wide."""
    if rows > MAX_MATCHES:
        raise InputError(f"there are more than {MAX_MATCHES:,} rows; keep the recent seasons.")
    if columns > MAX_COLUMNS:
        raise InputError(f"there are more than {MAX_COLUMNS:,} columns; keep those you need.")
