"""Demonstrations, from files or arrays."""

import ctypes as c
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._call import Array, InputError, PathLike, Watch, call, copy_from, doubles, options_for
from ._native import core


@dataclass(frozen=True)
class Demos:
    """Recorded movements. Arrays of float64 in C order are used where they lie."""

    values: Sequence[ArrayLike] | Array
    """One array [samples, channels] for each demonstration."""
    times: Sequence[ArrayLike | None] | Array | None = None
    """One array [samples] of seconds for each; without them, samples are evenly spaced."""
    names: Sequence[str] | None = None
    """Of the channels: q0, q1, ... by default. `qw, qx, qy, qz` make a quaternion."""
    rate: float | None = None
    """Samples a second where there are no times: 100 by default."""


Inputs = Demos | PathLike | Sequence[PathLike] | ArrayLike | Sequence[ArrayLike]


def _start(array: Array) -> int:
    try:  # several times faster than array.ctypes.data
        return c.addressof(c.c_char.from_buffer(array.data))
    except (TypeError, ValueError):  # read-only, or empty
        return array.ctypes.data


def _trajectories(values: list[Array], times: Any) -> Any:
    if not values or any(array.ndim not in (1, 2) or array.shape[1:] != values[0].shape[1:] for array in values):
        raise InputError("each demonstration must be an array [samples, channels], with the same channels")
    times = [None] * len(values) if times is None else [None if array is None else doubles(array) for array in times]
    if len(times) != len(values) or any(
        t is not None and t.shape != v.shape[:1] for t, v in zip(times, values, strict=True)
    ):
        raise InputError("times must hold one array for each demonstration, with one time for each sample")
    fields = [(len(v), 0 if t is None else _start(t), _start(v)) for t, v in zip(times, values, strict=True)]
    items: Any = (_native.Trajectory * len(values))(*fields)
    items.arrays = values, times
    return items


def _stacked_trajectories(stack: Array) -> Any:
    """The same for one array [demonstrations, samples, channels], without an object for each demonstration."""
    fields = np.zeros((len(stack), 4), np.uintp)
    fields[:, 0], fields[:, 2] = stack.shape[1], _start(stack) + stack.strides[0] * np.arange(len(stack))
    items: Any = (_native.Trajectory * len(stack)).from_buffer(fields)
    items.arrays = stack
    return items


def _demos_to_c(demos: Demos) -> Any:
    if isinstance(demos.values, np.ndarray) and demos.values.ndim == 3 and demos.times is None:
        items, channels = _stacked_trajectories(doubles(demos.values)), demos.values.shape[2]
    else:
        values = [doubles(array) for array in demos.values]
        items, channels = _trajectories(values, demos.times), values[0].shape[1] if values[0].ndim == 2 else 1
    if demos.names is not None and len(demos.names) != channels:
        raise InputError(f"{len(demos.names)} names were given for {channels} channels")
    names = None if demos.names is None else (c.c_char_p * channels)(*(name.encode() for name in demos.names))
    result = _native.Demos(len(items), items, channels, names, demos.rate or 0)
    result.owner = items
    return result


def _paths_in(inputs: Any) -> list[PathLike] | None:
    if isinstance(inputs, str | os.PathLike):
        return [inputs]
    return (
        list(inputs) if isinstance(inputs, Sequence) and inputs and isinstance(inputs[0], str | os.PathLike) else None
    )


def inputs_to_c(inputs: Inputs, rate: float | None = None) -> Any:
    """A waza_inputs that keeps what it points at alive. An array of one or two dimensions is one demonstration."""
    if paths := _paths_in(inputs):
        return _native.Inputs((c.c_char_p * len(paths))(*map(os.fsencode, paths)), len(paths))
    given: Any = inputs
    if not isinstance(given, Demos):
        given = list(given) if isinstance(given, Sequence) else np.asarray(given)
        single = given.ndim < 3 if isinstance(given, np.ndarray) else given and np.ndim(given[0]) < 2
        given = Demos([given] if single else given)
    demos = _demos_to_c(given)
    demos.rate = rate or demos.rate
    result = _native.Inputs(None, 0, c.pointer(demos))
    result.owner = demos
    return result


def read(paths: PathLike | Sequence[PathLike], **options: Any) -> Demos:
    """Reads CSV files and RTDE logs, or folders of them. Options: `columns`, `time`, `time_unit`, `rate`."""
    inputs, found = inputs_to_c(paths), c.POINTER(_native.Demos)()
    try:
        with Watch() as watch:
            chosen = options_for(_native.table("recording"), options)
            call(
                core.waza_demos_read, inputs.paths, c.c_size_t(inputs.path_count), chosen, watch.monitor, c.byref(found)
            )
        demos = found.contents
        items = demos.items[: demos.count]
        return Demos(
            [copy_from(item.values, item.samples, demos.channels) for item in items],
            [copy_from(item.time, item.samples) if item.time else None for item in items],
            [name.decode() for name in demos.names[: demos.channels]],
            demos.rate or None,
        )
    finally:
        core.waza_demos_destroy(found)
