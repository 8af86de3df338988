"""Motions: learn, adapt, refine and sample them."""

import ctypes as c
import functools
import math
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._call import (
    NOTES,
    Array,
    InputError,
    PathLike,
    Watch,
    address,
    call,
    copy_from,
    doubles,
    options_for,
    take_options,
)
from ._native import core, table
from .controller import Controller
from .demos import Inputs, inputs_to_c
from .robot import Robot
from .skill import Skill

Values = ArrayLike | Iterable[float | None]
"""One number for each channel; None leaves one free."""
Vias = Mapping[float, Values] | Mapping[str, Values] | Mapping[float | str, Values]
"""By time: a fraction of the motion, or seconds such as "0.7s"."""

_POSITION, _VELOCITY, _TOOL = range(3)
_ROBOT_KEYWORDS = ("robot", "tool_frame", "tool_offset")


class Rollout(NamedTuple):
    """A candidate path, for a cost function: `time` is [steps], and the others are [steps, channels]."""

    time: Array
    position: Array
    velocity: Array
    acceleration: Array


class RefineReport(NamedTuple):
    cost_before: float
    cost_after: float
    via_error: float
    iterations: int


def _via(kind: int, time: float | str, values: Any) -> Any:
    skip = None
    if not isinstance(values, np.ndarray) or values.dtype != np.float64:
        values = list(values) if np.iterable(values) else [values]
        skip = bytes([value is None for value in values])
        values = doubles([0 if value is None else value for value in values])
        if len(values) != values.size:
            raise InputError("a via-point must be one row of numbers")
    in_seconds = isinstance(time, str) and time.endswith("s")
    moment = float(time.removesuffix("s")) if isinstance(time, str) else time
    return kind, in_seconds, moment, values.size, values.tobytes(), skip


def _as_callback(cost: Callable[[Rollout], float], watch: Watch) -> Any:
    def callback(_user: int, pointer: Any) -> float:
        try:
            r = pointer.contents
            states = (copy_from(part, r.steps, r.channels) for part in (r.position, r.velocity, r.acceleration))
            return float(cost(Rollout(copy_from(r.time, r.steps), *states)))
        except BaseException as error:
            watch.raised = error
            return math.nan

    return _native.Cost(callback)


class Motion(Skill):
    """A learnt movement, in the demonstrations' own units.

    Where a method takes `**setup`, that is the keywords of `setup`, which are applied first.
    """

    report: RefineReport | None = None
    """Of the call to `refine` that made this motion."""

    @functools.cached_property
    def _info(self) -> Any:
        info = _native.MotionInfo()
        call(core.waza_motion_inspect, self._handle, c.byref(info))
        return info

    @property
    def names(self) -> list[str]:
        """Of the channels."""
        return [
            core.waza_motion_channel_at(self._handle, c.c_size_t(i)).name.decode() for i in range(self._info.channels)
        ]

    @property
    def duration(self) -> float:
        """Seconds."""
        return float(self._info.duration)

    def __repr__(self) -> str:
        return f"<waza.Motion: {self.method}, {self._info.channels} channels, {self.duration:.4g} s>"

    def _set_up(self, setup: dict[str, Any], needs_robot: bool) -> tuple["Motion", Robot | None]:
        chosen = {name: value for name in _ROBOT_KEYWORDS if (value := setup.pop(name, None)) is not None}
        needs_robot = needs_robot or bool(chosen) or setup.get("joints") is not None or bool(setup.get("degrees"))
        if not needs_robot and not setup:
            return self, None
        robot = Robot._for_skill(chosen, self._handle) if needs_robot else None
        result = Motion()
        options = options_for(table("setup"), setup)
        call(core.waza_motion_setup, self._handle, robot and robot._handle, options, NOTES, c.byref(result._handle))
        return result, robot

    def setup(self, **setup: Any) -> "Motion":
        """The same path at another pace, or tied to a robot or limits, which stay with it.

        Keywords: `duration`; `robot` (a name, a path or a Robot), `tool_frame`, `tool_offset`, `joints`, `degrees`;
        `min`, `max`, `max_speed`, `max_acceleration`.
        """
        return self._set_up(setup, False)[0]

    def adapt(
        self,
        via: Vias | None = None,
        *,
        via_velocity: Vias | None = None,
        via_tool: Vias | None = None,
        start: Values | None = None,
        goal: Values | None = None,
        **setup: Any,
    ) -> "Motion":
        """Passes via-points, as in `adapt({0.35: [1.2, None, 0.8]})`. Start, goal and earlier via-points hold."""
        vias = [] if start is None else [_via(_POSITION, 0, start)]
        if goal is not None:
            vias.append(_via(_POSITION, 1, goal))
        for kind, points in (_POSITION, via), (_VELOCITY, via_velocity), (_TOOL, via_tool):
            if points:
                vias += [_via(kind, time, values) for time, values in points.items()]
        motion, robot = self._set_up(setup, bool(via_tool)) if setup or via_tool else (self, None)
        result, array = Motion(), (_native.Via * len(vias))(*vias)
        call(
            core.waza_motion_adapt,
            motion._handle,
            array,
            c.c_size_t(len(vias)),
            robot and robot._handle,
            NOTES,
            c.byref(result._handle),
        )
        return result

    def refine(
        self, cost: str | Callable[[Rollout], float] = "smooth", *, obstacles: ArrayLike = (), **options: Any
    ) -> "Motion":
        """Lowers "smooth", "energy", "torque" or a function's cost, while via-points hold and limits are met.

        `obstacles` are rows of x, y, z and radius; for a flat path, x, y and radius will do. Options: `stay`, `solver`,
        `exploration`, `iterations`, `rollouts`, `seed`, `from_learnt`, and those of `setup`.
        """
        spheres = np.atleast_2d(doubles(obstacles)) if np.size(obstacles) else np.empty((0, 4))
        if spheres.shape[1:] == (3,):
            spheres = doubles(np.insert(spheres, 2, math.nan, axis=1))
        if spheres.shape[1:] != (4,):
            raise InputError("obstacles must be rows of x, y, z and radius")
        own = {**take_options(table("refine"), options), "cost": "custom" if callable(cost) else cost}
        chosen = _native.RefineOptions.from_buffer(options_for(table("refine"), own))
        chosen.obstacles, chosen.obstacle_count = address(spheres), len(spheres)
        uses_body = len(spheres) > 0 or own["cost"] in ("energy", "torque")
        motion, robot = self._set_up(options, uses_body and bool(self._info.robot))
        result, report = Motion(), _native.RefineReport()
        with Watch() as watch:
            if callable(cost):
                chosen.custom = _as_callback(cost, watch)
            call(
                core.waza_motion_refine,
                motion._handle,
                robot and robot._handle,
                c.byref(chosen),
                watch.monitor,
                c.byref(result._handle),
                c.byref(report),
            )
        result.report = RefineReport(*(getattr(report, name) for name in RefineReport._fields))
        return result

    def draw(self, seed: int = 0) -> "Motion":
        """One motion from a ProMP's distribution. It passes the same via-points."""
        result = Motion()
        call(core.waza_motion_draw, self._handle, c.c_uint64(seed), c.byref(result._handle))
        return result

    def _at(self, function: Any, times: ArrayLike, before: int = 0, after: int = 0) -> Array:
        moments, result = doubles(times), np.empty((*np.shape(times), self._info.channels))
        call(
            function,
            self._handle,
            address(moments),
            c.c_size_t(moments.size),
            *[None] * before,
            address(result),
            *[None] * after,
        )
        return result

    def position(self, times: ArrayLike) -> Array:
        """The mean path [..., channels] at `times` in seconds. Refused if the motion breaks its limits."""
        return self._at(core.waza_motion_sample, times, after=1)

    def velocity(self, times: ArrayLike) -> Array:
        """The mean path's velocity [..., channels]."""
        return self._at(core.waza_motion_sample, times, before=1)

    def variance(self, times: ArrayLike) -> Array:
        """A ProMP's variance of position [..., channels]."""
        return self._at(core.waza_motion_variance, times)

    def path(self, samples: int | None = None, *, rate: float | None = None, **setup: Any) -> tuple[Array, Array]:
        """Evenly spaced times [samples], both ends included, and the positions there [samples, channels]."""
        motion, count, duration = self.setup(**setup), c.c_size_t(), c.c_double()
        options = options_for(table("path"), {"samples": samples, "rate": rate})
        call(core.waza_motion_schedule, motion._handle, options, c.byref(count), c.byref(duration))
        fractions = np.linspace(0, 1, count.value)
        return fractions * duration.value, motion.position(fractions * motion.duration)

    def write(self, path: PathLike, **options: Any) -> None:
        """Writes the path as CSV. Options: `samples`, `rate`, `velocity`, `spread`, and those of `setup`."""
        chosen = options_for(table("path"), take_options(table("path"), options))
        motion = self.setup(**options)
        with Watch() as watch:
            call(core.waza_motion_write, motion._handle, chosen, os.fsencode(path), watch.monitor)

    def rmse(self, inputs: Inputs, **options: Any) -> float:
        """The root mean square distance from demonstrations. Options are those of `waza.read`."""
        result, chosen = c.c_double(), options_for(table("recording"), options)
        with Watch() as watch:
            call(
                core.waza_motion_evaluate,
                self._handle,
                c.byref(inputs_to_c(inputs)),
                chosen,
                watch.monitor,
                c.byref(result),
                None,
            )
        return result.value

    def controller(self, rate: float, **setup: Any) -> Controller:
        """A controller to be stepped `rate` times a second. Refused if the motion breaks its limits."""
        motion = self.setup(**setup)
        return Controller(motion._handle, rate)


@functools.cache
def _method_options(method: str) -> Any:
    info = c.POINTER(_native.Method)()
    call(core.waza_method_find, method.encode(), c.byref(info))
    if not info.contents.options:
        raise InputError(f"{method} is not learnt from files; see create_act and Trainer")
    return info.contents.options


def learn(method: str, inputs: Inputs, **options: Any) -> Motion:
    """Learns "promp" or "dmp" from files, folders, a Demos, or arrays [samples, channels].

    The options are those of `waza learn METHOD`, with _ for -.
    """
    chosen, given = options_for(_method_options(method), options), inputs_to_c(inputs, options.get("rate"))
    result = Motion()
    if given.demos:
        call(core.waza_learn, method.encode(), c.byref(given), chosen, NOTES, c.byref(result._handle))
        return result
    with Watch() as watch:
        call(core.waza_learn, method.encode(), c.byref(given), chosen, watch.monitor, c.byref(result._handle))
    return result
