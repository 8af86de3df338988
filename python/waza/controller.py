"""Running a skill in a control loop."""

import ctypes as c
import enum

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._call import Array, InputError, Owner, address, call, doubles, failure
from ._native import Address, core

# A step takes less time than letting go of the interpreter's lock, so this call keeps it.
_step = c.PyDLL(core._name).waza_controller_step


class State(enum.IntEnum):
    RUNNING = 0
    SUCCESS = 1
    FAILURE = 2
    HALTED = 3


class Controller(Owner):
    """Gives one command for each step. Get one from `Motion.controller`, and use it from one thread at a time."""

    _release = core.waza_controller_destroy

    def __init__(self, skill: Address, channels: int, rate: float) -> None:
        super().__init__()
        call(core.waza_skill_controller, skill, c.c_double(rate), c.byref(self._handle))
        self._time, self._state, self._error = c.c_double(), c.c_int(), _native.Error()
        self._observation, self._action = np.zeros(channels), np.zeros(channels)
        outputs = address(self._action), c.byref(self._state), c.byref(self._error)
        self._blind = (self._handle, self._time, None, *outputs)
        self._seeing = (self._handle, self._time, address(self._observation), *outputs)

    def step(self, time: float, observation: ArrayLike | None = None) -> Array:
        """The command for `time`, in seconds on any clock that does not run backwards.

        `observation` is the robot's position. If the first one lies away from the start, the robot is led there gently.
        """
        self._time.value = time
        if observation is not None:
            if len(observation) != len(self._observation):  # type: ignore[arg-type]
                raise InputError(f"the observation needs {len(self._observation)} values")
            self._observation[:] = observation
        if _step(*(self._blind if observation is None else self._seeing)):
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
        """Changes a parameter between two steps. A motion takes "goal"."""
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
