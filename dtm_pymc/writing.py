"""The one way in which a file is written: whole, or not at all."""

import os
import shutil
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from dtm_pymc.errors import InputError


def write_file(path: str | PathLike[str], content: bytes | memoryview, *suffixes: str) -> Path:
    """Put ``content`` at ``path``, whose name must end in one of ``suffixes`` if any are given.

    An earlier file is replaced in one step once the new one is complete, and hands on its mode.
    A link is followed. Returns the path, with ``~`` expanded.
    """
    if not isinstance(path, str | PathLike):
        raise InputError(f"The path must be text or a Path, not {path!r}.")
    named = Path(os.path.expanduser(path))
    if suffixes and named.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: its name must end in {' or '.join(suffixes)}.")
    try:
        _replace(Path(os.path.realpath(named)), content)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot write {path}: {getattr(error, 'strerror', error)}.") from error
    return named


def _replace(target: Path, content: bytes | memoryview) -> None:
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise ValueError("what is there is read-only, or is not a file")
    with TemporaryDirectory(prefix=".saving-", dir=target.parent) as folder:
        draft = Path(folder, "draft")
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
