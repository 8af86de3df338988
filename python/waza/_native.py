"""The C libraries, and mirrors of the structs in include/waza."""

import ctypes as c
import functools
import os
from pathlib import Path
from typing import Any

Address = c.c_void_p
Doubles = c.POINTER(c.c_double)


def _struct(name: str, /, **fields: Any) -> Any:
    return type(name, (c.Structure,), {"_fields_": list(fields.items())})


Error = _struct("Error", status=c.c_int, message=c.c_char * 1024)
Progress = c.CFUNCTYPE(c.c_bool, Address, Address, c.c_size_t, c.c_size_t)
Note = c.CFUNCTYPE(None, Address, c.c_char_p)
Monitor = _struct("Monitor", progress=Progress, note=Note, user=Address)
Option = _struct(
    "Option",
    name=c.c_char_p,
    type=c.c_int,
    offset=c.c_size_t,
    fallback=c.c_double,
    min=c.c_double,
    max=c.c_double,
    choices=c.c_char_p,
    help=c.c_char_p,
)
Table = _struct("Table", size=c.c_size_t, options=c.POINTER(Option), count=c.c_size_t, first=Address)
Method = _struct("Method", name=c.c_char_p, family=c.c_char_p, summary=c.c_char_p, options=c.POINTER(Table))
Trajectory = _struct("Trajectory", samples=c.c_size_t, time=Address, values=Address, source=c.c_char_p)
Demos = _struct(
    "Demos",
    count=c.c_size_t,
    items=c.POINTER(Trajectory),
    channels=c.c_size_t,
    names=c.POINTER(c.c_char_p),
    rate=c.c_double,
)
Inputs = _struct("Inputs", paths=c.POINTER(c.c_char_p), path_count=c.c_size_t, demos=c.POINTER(Demos))
MotionInfo = _struct(
    "MotionInfo",
    channels=c.c_size_t,
    duration=c.c_double,
    rate=c.c_double,
    robot=c.c_char_p,
    tool_frame=c.c_char_p,
    tool_offset=Doubles,
    marker_count=c.c_size_t,
    markers=Doubles,
)
Channel = _struct("Channel", name=c.c_char_p, joint=c.c_char_p, unit=c.c_char_p, to_si=c.c_double)
Via = _struct(
    "Via", kind=c.c_int, in_seconds=c.c_bool, time=c.c_double, count=c.c_size_t, values=c.c_char_p, skip=c.c_char_p
)
Rollout = _struct(
    "Rollout",
    steps=c.c_size_t,
    channels=c.c_size_t,
    time=Address,
    position=Address,
    velocity=Address,
    acceleration=Address,
)
Cost = c.CFUNCTYPE(c.c_double, Address, c.POINTER(Rollout))
RefineOptions = _struct(
    "RefineOptions",
    cost=c.c_int,
    stay=c.c_double,
    solver=c.c_int,
    exploration=c.c_int,
    iterations=c.c_int,
    rollouts=c.c_int,
    seed=c.c_int,
    from_learnt=c.c_bool,
    custom=Cost,
    user=Address,
    obstacles=Address,
    obstacle_count=c.c_size_t,
)
RefineReport = _struct(
    "RefineReport",
    cost_before=c.c_double,
    cost_after=c.c_double,
    via_error=c.c_double,
    iterations=c.c_int,
    solver=c.c_int,
)
Robot = _struct(
    "Robot",
    name=c.c_char_p,
    tool_frame=c.c_char_p,
    tool_offset=c.c_double * 3,
    joints=Address,
    joint_count=c.c_size_t,
    tool=c.CFUNCTYPE(None, Address, c.c_size_t, *[Address] * 4),
    inverse_dynamics=c.CFUNCTYPE(None, Address, c.c_size_t, *[Address] * 4),
)
TaskReport = _struct(
    "TaskReport",
    episodes=c.c_size_t,
    successes=c.c_size_t,
    interval=c.c_double * 2,
    duration=c.c_double,
    marker_error=c.c_double,
    goal_error=c.c_double,
)


Port = _struct("Port", name=c.c_char_p, unit=c.c_char_p, length=c.c_size_t)
Ports = _struct(
    "Ports", observation=c.POINTER(Port), action=c.POINTER(Port), observation_count=c.c_size_t, action_count=c.c_size_t
)
MAX_RANK = 6
NamedArray = _struct(
    "NamedArray", name=c.c_char_p, element=c.c_int, rank=c.c_size_t, shape=c.c_size_t * MAX_RANK, values=Address
)
Arrays = _struct("Arrays", count=c.c_size_t, items=c.POINTER(NamedArray))
Feature = _struct(
    "Feature",
    name=c.c_char_p,
    kind=c.c_int,
    normalisation=c.c_int,
    size=c.c_size_t,
    height=c.c_size_t,
    width=c.c_size_t,
    statistics=Address * 2,
    alias=c.c_char_p,
)
PolicyInfo = _struct(
    "PolicyInfo",
    features=c.POINTER(Feature),
    feature_count=c.c_size_t,
    chunk_size=c.c_size_t,
    action_size=c.c_size_t,
    has_int8=c.c_bool,
)
QuantizeReport = _struct("QuantizeReport", error=c.c_double, layers=c.c_size_t * 3)


@functools.cache
def library(name: str) -> Any:
    """Loads a component on first use, so that the core works without MuJoCo or cairo.

    No argument types are declared, which halves the cost of a call: wrap every pointer, size and double.
    """
    folder = Path(os.environ.get("WAZA_LIBRARY_DIR") or Path(__file__).parents[2] / "build")
    path = folder / f"lib{name}.so"
    if not path.exists():
        raise ImportError(f"{path} is missing: run make, or set WAZA_LIBRARY_DIR to the folder that holds it")
    return c.CDLL(str(path))


core = library("waza")
core.waza_version.restype = c.c_char_p
core.waza_option_at.restype = core.waza_option_find.restype = c.POINTER(Option)
core.waza_method_at.restype = core.waza_skill_method.restype = c.POINTER(Method)
core.waza_motion_channel_at.restype = Channel
core.waza_policy_weights.restype = core.waza_trainer_gradients.restype = c.POINTER(Arrays)


@functools.cache
def table(name: str) -> Any:
    """A pointer to the option table waza_NAME_table."""
    return c.pointer(Table.in_dll(library("waza_sim") if name in ("robot", "task") else core, f"waza_{name}_table"))
