"""Numba compilation for sequential loops, with a disk cache that detects edits and corruption."""

import hashlib
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, overload

import numba
from numba.core import caching, config, serialize
from platformdirs import user_cache_path

from pg_lecture.dependencies import hash_module


@overload
def compiled[Function: Callable[..., Any]](function: Function, /) -> Function: ...
@overload
def compiled[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]: ...
def compiled(function: Any = None, /, **options: Any) -> Any:
    """Apply `numba.njit`, as `@compiled` or `@compiled(inline="always")`.

    Numba's own cache misses a change to a function in another file. This one lives in the user's
    cache directory, under a hash of the function's file and everything that the file imports. If it
    is damaged or cannot be written, the function is simply compiled again.

    With NUMBA_DISABLE_JIT=1 the function stays plain Python.
    """
    if function is None:
        return lambda function: compiled(function, **options)
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    if dispatcher is not function:
        dispatcher._cache = _FunctionCache(function)
    return dispatcher


@contextmanager
def defer_interrupts() -> Iterator[None]:
    """Deliver Ctrl-C after the block. Required around a compiled call that takes a `Generator`.

    Numba converts that argument with Python code, and segfaults if that code raises.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not (is_main_thread and callable(handler := signal.getsignal(signal.SIGINT))):
        yield  # no Python handler can run here
        return
    received: list[int] = []
    signal.signal(signal.SIGINT, lambda number, frame: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if received:
            signal.raise_signal(signal.SIGINT)


class _CacheLocator(caching.UserProvidedCacheLocator):
    """Uses only the user's cache directory. Numba's other locators write into the installation."""

    @classmethod
    def from_function(cls, function: Any, file: str) -> _CacheLocator:
        locator = cls(function, file)
        root = config.CACHE_DIR or user_cache_path("pg_lecture")  # type: ignore[attr-defined]
        locator._cache_path = str(Path(root, hash_module(file), function.__module__))
        return locator


class _ChecksummedCacheFile(caching.IndexDataCacheFile):
    """Stores a checksum and the key in each entry: two processes may choose the same file name."""

    def save(self, key: Any, data: Any) -> None:
        entry = serialize.dumps((key, data))
        super().save(key, (hashlib.sha256(entry).digest(), entry))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # unpickling a damaged file may raise anything
            checksum, entry = super().load(key)
            if checksum == hashlib.sha256(entry).digest():
                stored_key, data = pickle.loads(entry)
                return data if stored_key == key else None
        return None

    def _load_index(self) -> dict[Any, str]:
        with suppress(Exception):
            return super()._load_index()
        return {}


class _FunctionCache(caching.FunctionCache):
    class _impl_class(caching.CompileResultCacheImpl):
        _locator_classes = (_CacheLocator,)  # type: ignore[assignment]

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _ChecksummedCacheFile(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, result)
