"""Pictures."""

import ctypes as c
import os
from typing import Any

from ._call import PathLike, Watch, call, options_for
from ._native import library, table
from .demos import Inputs, inputs_to_c
from .motion import Motion


def plot(path: PathLike, skill: Motion | None = None, demos: Inputs | None = None, **options: Any) -> None:
    """Draws a skill, demonstrations, or the one over the other, as PNG or SVG. `columns` chooses the channels."""
    inputs = None if demos is None else c.byref(inputs_to_c(demos))
    chosen = options_for(table("recording"), options)
    with Watch() as watch:
        call(library("waza_plot").waza_plot, skill and skill._handle, inputs, chosen, os.fsencode(path), watch.monitor)
