"""Simulated tasks."""

import ctypes as c
import os
from typing import Any, NamedTuple

from . import _native
from ._call import PathLike, Watch, call, options_for, take_options
from ._native import library, table
from .motion import Motion
from .robot import Robot


class TaskReport(NamedTuple):
    episodes: int
    success_rate: float
    interval: tuple[float, float]
    """Wilson's 95 % interval of the success rate."""
    duration: float
    marker_error: float
    """The tool's largest miss of a marker, in metres."""
    goal_error: float


def _usual_robot(task: str) -> str | None:
    name = c.c_char_p()
    call(library("waza_sim").waza_task_robot, task.encode(), c.byref(name))
    return name.value.decode() if name.value else None


def _run(function: Any, *arguments: Any) -> TaskReport:
    r = _native.TaskReport()
    with Watch() as watch:
        call(function, *arguments, watch.monitor, c.byref(r))
    return TaskReport(r.episodes, r.successes / r.episodes, tuple(r.interval), r.duration, r.marker_error, r.goal_error)


def collect(task: str, folder: PathLike, *, robot: PathLike | Robot | None = None, **options: Any) -> TaskReport:
    """Records the task's expert into `folder`. Options: `episodes`, `seed`, `log`, `video`, `overwrite`."""
    body = Robot._for_skill({"robot": robot or _usual_robot(task)}, None)
    chosen = options_for(table("task"), options)
    return _run(library("waza_sim").waza_task_collect, task.encode(), body._handle, chosen, os.fsencode(folder))


def simulate(task: str, motion: Motion, *, episodes: int = 1, **options: Any) -> TaskReport:
    """Drives a simulated robot. Options: `seed`, `log`, `video`, `record`, and those of `Motion.setup`."""
    chosen = options_for(table("task"), {"episodes": episodes, **take_options(table("task"), options)})
    if options.get("robot") is None and not motion._info.robot:
        options["robot"] = _usual_robot(task)
    motion, body = motion._set_up(options, True)
    return _run(library("waza_sim").waza_task_run, task.encode(), body and body._handle, motion._handle, chosen)
