"""Compiled kernels on disk. The cache only saves time, so nothing wrong with it is an error."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.serialize import dumps

from dtm_pymc.errors import InputError
from dtm_pymc.writing import write_file


def fingerprint(*folders: Path) -> bytes:
    """A hash of all the source in these folders."""
    files = sorted(path for folder in folders for path in folder.rglob("*.py"))
    return sha256(b"".join(path.read_bytes() for path in files)).digest()


# A kernel's machine code includes that of the kernels it calls, wherever they are defined.
_KERNELS = fingerprint(Path(__file__).parent) + numba.__version__.encode()


def cache_for(function: Callable[..., Any]) -> Any:
    """A Numba cache for ``function``, which keeps nothing if no folder can be written."""
    try:
        return _SealedCache(function)
    except RuntimeError:
        return NullCache()


class _SealedCache(FunctionCache):
    """A file for each signature, which starts with a hash of its content and of the source.

    A file that is stale, cut short or damaged fails that one check, and is compiled afresh.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._source = repr(self._impl.locator.get_source_stamp()).encode()

    def _load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            content = self._file(signature, context.codegen()).read_bytes()
            seal, code = content[: sha256().digest_size], content[sha256().digest_size :]
            if seal == self._seal(code):
                return self._impl.rebuild(context, pickle.loads(code))
        return None

    def _save_overload(self, signature: Any, compiled: Any) -> None:
        if self._impl.check_cachable(compiled):
            code = dumps(self._impl.reduce(compiled))
            with suppress(InputError):
                write_file(self._file(signature, compiled.codegen), self._seal(code) + code)

    def _file(self, signature: Any, codegen: Any) -> Path:
        variant = sha256(repr((signature, codegen.magic_tuple())).encode()).hexdigest()[:16]
        return Path(self.cache_path, f"{self._impl.filename_base}.{variant}.nbc")

    def _seal(self, code: bytes) -> bytes:
        return sha256(_KERNELS + self._source + code).digest()
