"""Named arrays, to and from C."""

import ctypes as c
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._call import InputError

_ELEMENTS = {"<f4": 0, "<f8": 1, "<f2": 2, "|u1": 4, "|b1": 5, "<i8": 6}


def arrays_to_c(named: Mapping[str, Any]) -> Any:
    """A waza_arrays that keeps what it points at alive. What holds no numbers, such as a task's text, is left out."""
    kept, items = [], []
    for name, given in named.items():
        array = np.asarray(given, order="C")
        if array.dtype.kind not in "fiub":
            continue
        if array.dtype.str not in _ELEMENTS:
            array = array.astype(np.float64 if array.dtype.kind == "f" else np.int64)
        if array.ndim > _native.MAX_RANK:
            raise InputError(f"{name} has {array.ndim} axes")
        kept.append(array)
        items.append((name.encode(), _ELEMENTS[array.dtype.str], array.ndim, array.shape, array.ctypes.data))
    result = _native.Arrays(len(items), (_native.NamedArray * len(items))(*items))
    result.kept = kept
    return result


def float_views(arrays: Any, owner: object) -> dict[str, NDArray[np.float32]]:
    """Read-only, and each keeps `owner` alive."""
    views = {}
    for item in arrays.contents.items[: arrays.contents.count]:
        shape = item.shape[: item.rank]
        memory: Any = (c.c_float * int(np.prod(shape))).from_address(item.values)
        memory.owner = owner
        view = views[item.name.decode()] = np.frombuffer(memory, np.float32).reshape(shape)
        view.flags.writeable = False
    return views
