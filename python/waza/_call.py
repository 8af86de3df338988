"""Calling the C library: errors, notes, Ctrl-C, options and arrays."""

import ctypes as c
import json
import logging
import os
import signal
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._native import Address, core

Array = NDArray[np.float64]
PathLike = str | os.PathLike[str]


class WazaError(Exception):
    """Carries the C library's message."""


class InputError(WazaError, ValueError):
    """A bad option, bad data or a damaged file."""


class InfeasibleError(WazaError):
    """No safe answer exists: a limit would be broken, a marker is out of reach, an obstacle is in the way."""


class FileError(WazaError, OSError):
    """A file could not be opened, read or written."""


_EXCEPTIONS: dict[int, type[Exception]] = {
    1: InputError,
    2: InputError,
    3: FileError,
    4: MemoryError,
    5: InfeasibleError,
}


def failure(error: Any) -> Exception:
    return _EXCEPTIONS.get(error.status, WazaError)(error.message.decode(errors="replace"))


def call(function: Any, *arguments: Any) -> None:
    """Calls a function whose last parameter is a waza_error."""
    error = _native.Error()
    if function(*arguments, c.byref(error)):
        raise failure(error)


def call_for_json(function: Any, *arguments: Any) -> dict[str, Any]:
    text = c.c_char_p()
    call(function, *arguments, c.byref(text))
    try:
        return dict(json.loads(text.value or b""))
    finally:
        core.waza_free(text)


_log = logging.getLogger("waza")
_note = _native.Note(lambda _user, text: _log.warning("%s", text.decode(errors="replace")))
#: The monitor of calls that are too quick to need stopping.
NOTES = c.pointer(_native.Monitor(note=_note))


class Watch:
    """The monitor of a long call, which stops at Ctrl-C or when a callback has raised.

    ctypes swallows exceptions in callbacks, so they are kept, and raised once C has cleaned up.
    """

    def __init__(self) -> None:
        self.raised: BaseException | None = None
        self.monitor = c.pointer(_native.Monitor(_native.Progress(lambda *_: self.raised is None), _note))

    def _interrupt(self, *_: object) -> None:
        self.raised = KeyboardInterrupt()

    def __enter__(self) -> "Watch":
        in_main_thread = threading.current_thread() is threading.main_thread()
        self._catches = in_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if self._catches:
            signal.signal(signal.SIGINT, self._interrupt)
        return self

    def __exit__(self, *_: object) -> None:
        if self._catches:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        if self.raised is not None:
            raise self.raised from None


def _as_text(value: object) -> bytes:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsencode(value)
    if isinstance(value, Mapping):
        return b",".join(_as_text(key) + b"=" + _as_text(item) for key, item in value.items())
    if isinstance(value, Iterable) and np.ndim(value) > 0:  # type: ignore[arg-type]
        return b",".join(b"_" if item is None else _as_text(item) for item in value)
    return str(value).encode()


def options_for(table: Any, keywords: Mapping[str, object]) -> Any:
    """The C struct that `table` describes, or None for its defaults. A keyword that is None is not given."""
    if not keywords:
        return None
    options: Any = (c.c_double * (table.contents.size // 8 + 1))()
    options.texts = []  # the struct points into these
    core.waza_options_init(table, options)
    for name, value in keywords.items():
        if value is not None:
            options.texts.append(_as_text(value))
            call(core.waza_options_set, table, options, name.encode(), options.texts[-1])
    return options


def take_options(table: Any, keywords: dict[str, Any]) -> dict[str, Any]:
    """Moves the keywords that `table` knows out of `keywords`."""
    return {name: keywords.pop(name) for name in list(keywords) if core.waza_option_find(table, name.encode())}


def doubles(values: ArrayLike) -> Array:
    return np.ascontiguousarray(values, dtype=np.float64)


def address(array: Array) -> Address:
    return Address(array.ctypes.data)


def copy_from(source: int, *shape: int) -> Array:
    array = np.empty(shape)
    c.memmove(address(array), source, array.nbytes)
    return array


class Owner:
    """Holds one C object, and releases it."""

    _release: Callable[[Address], None]

    def __init__(self) -> None:
        self._handle = Address()

    def __del__(self) -> None:
        if self._handle:
            self._release(self._handle)

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled; a skill can be saved and loaded")
