"""Files of records rather than rows: JSON, and chess games in PGN."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.matches import limits
from dtm_pymc.matches.cells import text
from dtm_pymc.matches.files.headers import headed

PGN_TAG = re.compile(rb'(?m)^\s*\[(?:Event|White|Black) +"')


def pgn_table(content: bytes) -> pd.DataFrame:
    """The tags of each game. The moves are not read."""
    from pgn_read.core.tagpair_parser import PGNTagPair, TagPairGame

    limits.check_bytes(len(content), limits.MAX_JSON_BYTES)
    games = PGNTagPair(game_class=TagPairGame).read_games(content.decode())
    tags = (game.pgn_tags.items() for game in games if game.pgn_tags)
    records = [{k: re.sub(r"\\(.)", r"\1", v) for k, v in game} for game in tags]
    return _table([record | {"Game": str(n)} for n, record in enumerate(records, start=1)])


def json_table(content: bytes) -> pd.DataFrame:
    """The matches of one document, or of one on each line."""
    limits.check_bytes(len(content), limits.MAX_JSON_BYTES)
    lines = [line for line in content.decode().split("\n") if line.strip()]
    one_a_line = len(lines) > 1 and all(
        line.strip()[0] + line.strip()[-1] == "{}" for line in lines
    )
    try:
        return records_table(json.loads(f"[{','.join(lines)}]" if one_a_line else content))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"it is not valid JSON ({error}).") from error


def records_table(document: Any) -> pd.DataFrame:
    """The matches among nested lists and dictionaries."""
    return _table(list(_records(document, {})))


def _table(records: list[dict[str, str]]) -> pd.DataFrame:
    limits.check_shape(len(records), len({name for record in records for name in record}))
    table = pd.DataFrame(records, index=range(1, len(records) + 1), dtype="str")
    return headed(table.where(table != ""), list(table.columns))


def _records(node: Any, inherited: dict[str, str]) -> Iterator[dict[str, str]]:
    """The matches in a document: a list of objects, at the top or under a key, or by round."""
    if isinstance(node, dict):
        lists = {k: v for k, v in node.items() if isinstance(v, list) and v}
        node = lists.get("matches") or max(lists.values(), key=len, default=[])
    for item in node if isinstance(node, list) else []:
        if isinstance(item, dict) and isinstance(item.get("matches"), list):
            yield from _records(item["matches"], {"round": text(item.get("name", ""))})
        elif isinstance(item, dict):
            yield inherited | dict(_flattened(item))


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}_")
        elif isinstance(value, list):
            if value and all(isinstance(part, str) and not part.isdigit() for part in value):
                yield prefix + name, text(value)
            elif len(value) == 2 and all(isinstance(part, int | float | str) for part in value):
                # openfootball gives a score with no half-time part as a bare pair.
                heading = "score_ft" if prefix + name == "score" else prefix + name
                yield heading, "-".join(map(text, value))
        else:
            yield prefix + name, "" if value is None else text(value)
