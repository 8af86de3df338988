"""Running a skill in a control loop."""

import ctypes as c
import enum
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._call import Array, InputError, Owner, address, call, doubles, failure
from ._native import Address, core

# A motion's step takes less time than letting go of the interpreter's lock, so this call keeps it.
_quick_step = c.PyDLL(core._name).waza_controller_step


class State(enum.IntEnum):
    RUNNING = 0
    SUCCESS = 1
    FAILURE = 2
    HALTED = 3


def _copy(observation: Any, out: Array) -> None:
    if len(observation) != len(out):
        raise InputError(f"the observation needs {len(out)} values")
    out[:] = observation


class Controller(Owner):
    """Gives one command for each step. Get one from a skill's `controller`, and use it from one thread at a time."""

    _release = core.waza_controller_destroy

    def __init__(self, skill: Address, rate: float, lay_out: Callable[[Any, Array], None] = _copy) -> None:
        super().__init__()
        call(core.waza_skill_controller, skill, c.c_double(rate), c.byref(self._handle))
        self._time, self._state, self._error = c.c_double(), c.c_int(), _native.Error()
        self._lay_out, self._step = lay_out, _quick_step if lay_out is _copy else core.waza_controller_step
        ports = _native.Ports.from_address(self._handle.value)
        self._observation = np.zeros(sum(port.length for port in ports.observation[: ports.observation_count]))
        self._action = np.zeros(sum(port.length for port in ports.action[: ports.action_count]))
        outputs = address(self._action), c.byref(self._state), c.byref(self._error)
        self._blind = (self._handle, self._time, None, *outputs)
        self._seeing = (self._handle, self._time, address(self._observation), *outputs)

    def step(self, time: float, observation: ArrayLike | Mapping[str, ArrayLike] | None = None) -> Array:
        """The command for `time`, in seconds on any clock that does not run backwards.

        A motion observes the robot's position, and leads it gently to the start.
        A policy observes its features, by name.
        """
        self._time.value = time
        if observation is not None:
            self._lay_out(observation, self._observation)
        if self._step(*(self._blind if observation is None else self._seeing)):
            raise failure(self._error)
        return self._action.copy()

    @property
    def state(self) -> State:
        """After the latest step."""
        return State(self._state.value)

    @property
    def running(self) -> bool:
        return not self._state.value

    def set(self, name: str, values: ArrayLike) -> None:
        """Changes a parameter between two steps. A motion takes "goal"; for a policy, see `Policy.controller`."""
        array = doubles(values)
        call(core.waza_controller_set, self._handle, name.encode(), address(array), c.c_size_t(array.size))
        self._state.value = State.RUNNING

    def halt(self) -> None:
        """Asks for a gentle stop. Keep stepping until it is no longer `running`."""
        core.waza_controller_halt(self._handle)

    def reset(self) -> None:
        """Goes back to before the first step."""
        core.waza_controller_reset(self._handle)
        self._state.value = State.RUNNING
