"""What every kind of skill has."""

import ctypes as c
import os
from typing import Any, TypeVar

from ._call import InputError, Owner, PathLike, call, call_for_json
from ._native import core

Kind = TypeVar("Kind", bound="Skill")


class Skill(Owner):
    """It never changes: what alters one returns a new one."""

    _release = core.waza_skill_destroy

    @classmethod
    def load(cls: type[Kind], path: PathLike) -> Kind:
        """Opens a skill file or a LeRobot checkpoint folder, which must hold this kind of skill."""
        opened = Skill()
        call(core.waza_skill_load, os.fsencode(path), c.byref(opened._handle))
        family = core.waza_skill_method(opened._handle).contents.family.decode()
        opened.__class__ = next(kind for kind in Skill.__subclasses__() if kind.__name__.lower() == family)
        if not isinstance(opened, cls):
            raise InputError(f"{path} holds a {family}")
        return opened

    @property
    def method(self) -> str:
        return str(core.waza_skill_method(self._handle).contents.name.decode())

    def info(self) -> dict[str, Any]:
        """All that `waza info` tells."""
        return call_for_json(core.waza_skill_describe, self._handle)

    def save(self, path: PathLike) -> None:
        """Replaces `path` in one step, or not at all."""
        call(core.waza_skill_save, self._handle, os.fsencode(path))


def load(path: PathLike) -> Any:
    """A Motion or a Policy, whichever `path` holds. `Motion.load` and `Policy.load` have exact types."""
    return Skill.load(path)
