"""Files as tables of cells, indexed by the row numbers that their owner sees."""

import codecs
import csv
import io
import zipfile
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa

from dtm_pymc.errors import InputError
from dtm_pymc.matches import limits
from dtm_pymc.matches.cells import text
from dtm_pymc.matches.files.delimited import delimited_table
from dtm_pymc.matches.files.documents import PGN_TAG, json_table, pgn_table
from dtm_pymc.matches.files.headers import TITLE_ROWS, IsHeader, beneath, find_header, from_rows
from dtm_pymc.matches.files.objects import frame_table
from dtm_pymc.matches.log import Log, listing

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Those in which spreadsheets save. Among all there are, a few accents pass for Chinese or DOS.
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1250", "cp1251", "cp1252", "cp1253",
    "cp1254", "koi8-r", "mac_roman", "cp932", "euc_jp", "gb18030", "euc_kr",
)  # fmt: skip


def file_tables(
    path: Path, is_header: IsHeader, encoding: str | None, sheet: str | None, log: Log
) -> dict[str, pd.DataFrame]:
    """The tables in a file, by sheet. Any file but a workbook has one, under the empty name."""
    try:
        data = _contents(path)
        if data.startswith(_WORKBOOKS):
            return _workbook(data, is_header, sheet)
        if data.startswith(b"PAR1"):
            return {"": _parquet(data)}
        content = _as_utf8(data, encoding, log)
        if PGN_TAG.search(content[:2000]):
            return {"": pgn_table(content)}
        if content[:100].lstrip().startswith((b"{", b"[")):
            return {"": json_table(content)}
        return {"": delimited_table(content, is_header, log)}
    except (OSError, csv.Error, pa.ArrowException, zipfile.BadZipFile) as error:
        raise InputError(f"it cannot be read ({text(error)[:120]}).") from error


def _contents(path: Path) -> bytes:
    if not path.exists():
        raise InputError("there is no such file.")
    if path.is_dir():
        raise InputError("this is a folder; give the files in it.")
    limits.check_bytes(path.stat().st_size, limits.MAX_BYTES)
    packing = {".gz": "gzip", ".bz2": "bz2"}.get(path.suffix.lower())
    if packing is None and path.is_file():
        return path.read_bytes()
    with path.open("rb") as file:  # packed, or a pipe: the size shows only on reading
        data = (pa.CompressedInputStream(file, packing) if packing else file).read(
            limits.MAX_BYTES + 1
        )
    limits.check_bytes(len(data), limits.MAX_BYTES)
    return data


def _as_utf8(data: bytes, encoding: str | None, log: Log) -> bytes:
    from chardet import detect

    name = (
        encoding or detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    )
    try:
        content = data.decode(name or "")
    except LookupError, UnicodeError:
        known = f"the encoding {encoding!r}" if encoding else "a known encoding"
        raise InputError(
            f"it is not text in {known}; save it as UTF-8, or set encoding=."
        ) from None
    if (name := codecs.lookup(str(name)).name) not in ("ascii", "utf-8", "utf-8-sig"):
        log.encodings.add(name)
    return content.removeprefix("\ufeff").encode()


def _workbook(data: bytes, is_header: IsHeader, sheet: str | None) -> dict[str, pd.DataFrame]:
    from python_calamine import CalamineError

    if data.startswith(b"PK"):
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        limits.check_bytes(unpacked, limits.MAX_BYTES)
    try:
        book = pd.ExcelFile(io.BytesIO(data), engine="calamine")
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"it has no sheet {sheet!r}, only {listing(book.sheet_names)}.")
        sheets = pd.read_excel(
            book, [sheet] if sheet else None, header=None, dtype=object, na_filter=False
        )
    except CalamineError as error:
        raise InputError(
            "it is not a readable workbook; if it is an archive, unpack it."
        ) from error

    recognised: dict[str, pd.DataFrame] = {}
    others: dict[str, pd.DataFrame] = {}
    for name, values in sheets.items():
        rows = [[text(cell) for cell in row] for row in values.to_numpy().tolist()]
        header = find_header(rows[:TITLE_ROWS], is_header)
        if header.width and rows[header.position + 1 :]:
            cells = from_rows(dict(enumerate(rows, start=1)))
            table = beneath(cells, rows[:TITLE_ROWS], header)
            (recognised if header.recognised else others)[name] = table
    if not recognised and not others:
        raise InputError("it is empty.")
    return recognised or dict(islice(others.items(), 1))


def _parquet(data: bytes) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(pa.BufferReader(data))
    limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
    limits.check_bytes(8 * file.metadata.num_rows * file.metadata.num_columns, limits.MAX_BYTES)
    return frame_table(file.read().to_pandas())
