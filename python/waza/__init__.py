"""Teach a robot a skill from a few demonstrations. The work is done in C; see docs/python.md."""

from ._call import FileError, InfeasibleError, InputError, WazaError
from ._native import core as _core
from .controller import Controller, State
from .demos import Demos, read
from .motion import Motion, RefineReport, Rollout, learn
from .pictures import plot
from .policy import Feature, Policy, Predictor, QuantizeReport, StepReport, Trainer, create_act
from .robot import Robot
from .skill import Skill, load
from .tasks import TaskReport, collect, simulate

__version__: str = _core.waza_version().decode()


def set_threads(count: int) -> None:
    """Limits the threads that calls from this thread use."""
    _core.waza_set_threads(count)


__all__ = [
    "Controller",
    "Demos",
    "Feature",
    "FileError",
    "InfeasibleError",
    "InputError",
    "Motion",
    "Policy",
    "Predictor",
    "QuantizeReport",
    "RefineReport",
    "Robot",
    "Rollout",
    "Skill",
    "State",
    "StepReport",
    "TaskReport",
    "Trainer",
    "WazaError",
    "collect",
    "create_act",
    "learn",
    "load",
    "plot",
    "read",
    "set_threads",
    "simulate",
]
