"""Robots, through MuJoCo."""

import ctypes as c
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._call import NOTES, Array, InputError, Owner, PathLike, address, call, call_for_json, doubles, options_for


class Robot(Owner):
    """Limits, kinematics and dynamics, in radians and metres. One robot serves one thread at a time."""

    def __init__(self, robot: PathLike, *, tool_frame: str | None = None, tool_offset: ArrayLike | None = None) -> None:
        """`robot` is "ur5", "ur5e", or the path of a URDF or MJCF file."""
        self._open({"robot": robot, "tool_frame": tool_frame, "tool_offset": tool_offset}, None)

    def _open(self, options: dict[str, Any], skill: Any) -> None:
        super().__init__()
        self._sim = _native.library("waza_sim")
        self._release = self._sim.waza_robot_close
        call(
            self._sim.waza_robot_open, options_for(_native.table("robot"), options), skill, NOTES, c.byref(self._handle)
        )
        self._struct = _native.Robot.from_address(self._handle.value)

    @classmethod
    def _for_skill(cls, options: dict[str, Any], skill: Any) -> "Robot":
        """What `options` leave out comes from the skill."""
        given = options.get("robot")
        if isinstance(given, cls) and len(options) > 1:
            raise InputError("a Robot already has its tool; give tool_frame and tool_offset to Robot() itself")
        if isinstance(given, cls):
            return given
        robot = cls.__new__(cls)
        robot._open(options, skill)
        return robot

    def info(self) -> dict[str, Any]:
        """Its joints, limits and tool."""
        return call_for_json(self._sim.waza_robot_describe, self._handle)

    def _rows(self, values: ArrayLike) -> Array:
        rows = doubles(values)
        if rows.shape[-1] != self._struct.joint_count or not np.isfinite(rows).all():
            raise InputError(f"each row needs {self._struct.joint_count} finite numbers, one for each joint")
        return rows

    def _kinematics(self, positions: ArrayLike, wanted: int) -> Array:
        rows = self._rows(positions)
        shapes = [(3,), (3, 3), (3, rows.shape[-1])]
        results = {part: np.empty(rows.shape[:-1] + shapes[part]) for part in (0, wanted)}
        targets = [address(results[part]) if part in results else None for part in range(3)]
        self._struct.tool(self._handle, rows.size // rows.shape[-1], address(rows), *targets)
        return results[wanted]

    def tool(self, positions: ArrayLike) -> Array:
        """The tool's position [..., 3] for joint positions [..., joints]."""
        return self._kinematics(positions, 0)

    def rotation(self, positions: ArrayLike) -> Array:
        """The tool's rotation matrix [..., 3, 3]."""
        return self._kinematics(positions, 1)

    def jacobian(self, positions: ArrayLike) -> Array:
        """Of the tool's position, [..., 3, joints]."""
        return self._kinematics(positions, 2)

    def torques(self, positions: ArrayLike, velocities: ArrayLike, accelerations: ArrayLike) -> Array:
        """Inverse dynamics, with gravity and without friction: [..., joints]."""
        if not self._struct.inverse_dynamics:
            raise InputError("this robot has links without mass, so its torques are unknown")
        rows = [self._rows(array) for array in np.broadcast_arrays(positions, velocities, accelerations)]
        result = np.empty_like(rows[0])
        self._struct.inverse_dynamics(
            self._handle, result.size // result.shape[-1], *map(address, rows), address(result)
        )
        return result
