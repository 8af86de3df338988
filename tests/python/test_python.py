"""What the binding adds."""

import ctypes
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import waza
from support import dense, reaches
from waza import _native


def test_any_kind_of_array_gives_the_same_motion():
    demos = reaches(3).astype(np.float32)
    frozen = demos.astype(float)
    frozen.flags.writeable = False
    for given in frozen, np.asfortranarray(demos), demos.tolist(), tuple(demos), demos.repeat(2, axis=1)[:, ::2]:
        assert_array_equal(dense(waza.learn("promp", given)), dense(waza.learn("promp", demos)))


def test_a_controller_gives_the_path(method):
    motion = waza.learn(method, reaches())
    controller, commands = motion.controller(100), []
    while controller.running:
        commands.append(controller.step(len(commands) / 100))
    assert controller.state is waza.State.SUCCESS
    assert_allclose(commands, motion.path(rate=100)[1], atol=1e-9)
    controller.reset()
    assert_allclose(controller.step(0, [1, 2, 3]), [1, 2, 3])
    with pytest.raises(waza.InputError, match="needs 3 values"):
        controller.step(0.01, [1, 2])


def test_errors_are_pythons_own_kinds():
    with pytest.raises(OSError, match=r"absent\.waza"):
        waza.load("absent.waza")
    with pytest.raises(ValueError, match="no method"):
        waza.learn("spline", reaches())
    with pytest.raises(TypeError, match="saved"):
        pickle.dumps(waza.learn("promp", reaches()))


def test_notes_are_logged(caplog):
    waza.learn("promp", np.pad(reaches(1)[0], ((100, 0), (0, 0)), "edge"))
    assert "standing still" in caplog.text


def test_the_mirrored_refine_options_match_the_library():
    table = _native.table("refine").contents
    assert table.size == ctypes.sizeof(_native.RefineOptions)
    for option in table.options[: table.count]:
        assert getattr(_native.RefineOptions, option.name.decode().replace("-", "_")).offset == option.offset
