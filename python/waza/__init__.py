"""Teach a robot a skill from a few demonstrations. The work is done in C; see docs/python.md."""

from ._call import FileError, InfeasibleError, InputError, WazaError
from ._native import core as _core
from .controller import Controller, State
from .demos import Demos, read
from .motion import Motion, RefineReport, Rollout, learn, load
from .pictures import plot
from .robot import Robot
from .tasks import TaskReport, collect, simulate

__version__: str = _core.waza_version().decode()


def set_threads(count: int) -> None:
    """Limits the threads that calls from this thread use."""
    _core.waza_set_threads(count)


__all__ = [
    "Controller",
    "Demos",
    "FileError",
    "InfeasibleError",
    "InputError",
    "Motion",
    "RefineReport",
    "Robot",
    "Rollout",
    "State",
    "TaskReport",
    "WazaError",
    "collect",
    "learn",
    "load",
    "plot",
    "read",
    "set_threads",
    "simulate",
]
