"""Grippers, angles that wrap, and quaternions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import waza
from support import at, dense, learn_named, reaches, rise, velocity_at

T = np.linspace(0, 1, 301)


def grasps(low=0.0, high=1.0, ramp=1e-9, noise=0.0):
    random = np.random.default_rng(0)
    shut = [np.clip(np.minimum(T - 0.3 - late, 0.8 + late - T) / ramp + 0.5, 0, 1) for late in (-0.031, 0.001, 0.031)]
    return [np.c_[rise(T), low + (high - low) * s + random.normal(0, noise, T.shape)] for s in shut]


@pytest.mark.parametrize("names", ["a,gripper", "q0,q1"])
@pytest.mark.parametrize(("low", "high"), [(0, 1), (1, -1), (0.08, 0), (0, 255)])
def test_a_gripper_stays_crisp(method, names, low, high):
    learnt = learn_named(method, grasps(low, high), names)
    for motion in learnt, learnt.adapt({0.5: [0.9, None]}).refine(solver="pi2"):
        gripper = dense(motion, 1001)[:, 1]
        assert set(gripper) == {low, high}
        assert_allclose(np.flatnonzero(np.diff(gripper)), [300, 800], atol=4)


def test_a_measured_gripper_keeps_its_ramp_and_never_overshoots():
    gripper = dense(learn_named("promp", grasps(ramp=0.06, noise=0.005), "a,gripper"), 1001)[:, 1]
    assert_allclose(gripper[[0, 260, 340, 760, 840, 1000]], [0, 0, 1, 1, 0, 0], atol=0.02)
    assert np.all(np.diff(gripper[:500]) >= 0)
    assert np.abs(np.diff(gripper)).max() < 0.03


def test_a_gripper_alone_is_a_motion(method):
    motion = learn_named(method, [demo[:, 1] for demo in grasps()], "gripper", keep_idle=True).refine(solver="pi2")
    motion.save("gripper.waza")
    assert at(waza.load("gripper.waza"), [0, 0.5, 1])[:, 0].tolist() == [0, 1, 0]


def test_a_via_point_moves_a_grippers_switch():
    learnt = learn_named("promp", grasps(), "a,gripper")
    assert at(learnt.adapt({0.2: [None, 1]}), [0.15, 0.2, 0.5, 0.9])[:, 1].tolist() == [0, 1, 1, 0]
    with pytest.raises(waza.InputError, match="open or shut"):
        learnt.adapt({0.2: [None, 0.5]})


def test_a_quick_joint_is_no_gripper():
    quick = rise(np.clip((T - 0.4) / 0.2, 0, 1))
    assert [channel["kind"] for channel in waza.learn("promp", np.c_[T, quick]).info()["channels"]] == ["smooth"] * 2


@pytest.mark.parametrize(("turn", "lowest"), [(2 * np.pi, -np.pi), (2 * np.pi, 0), (360, -180), (360, 0)])
def test_an_angle_that_wraps_is_learnt_whole(method, turn, lowest):
    angles = lowest + turn * (0.85 + 0.3 * rise(T) + np.outer([-0.02, 0, 0.02], np.sin(np.pi * T) ** 2))
    wrapped = [(angle - lowest) % turn + lowest for angle in angles]
    motion = waza.learn(method, waza.Demos(wrapped))
    assert_allclose(dense(motion, 301)[:, 0], angles[1], atol=1e-3 * turn)
    assert motion.rmse(waza.Demos(wrapped)) < 0.02 * turn


def test_demonstrations_that_start_either_side_of_the_wrap_agree():
    angles = [np.pi + offset - rise(T) for offset in (-0.01, 0.01)]
    motion = waza.learn("promp", waza.Demos([(angle + np.pi) % (2 * np.pi) - np.pi for angle in angles]))
    assert_allclose(dense(motion, 301)[:, 0], np.pi - rise(T), atol=1e-3)


def turning(angle):
    return Rotation.from_euler("xyz", [0.4, 2.5, -1]) * Rotation.from_rotvec(
        np.c_[angle * rise(T), np.sin(np.pi * T) ** 2, 0 * T]
    )


@pytest.mark.parametrize("angle", [0.5, 3, 6])
@pytest.mark.parametrize("names", ["qw,qx,qy,qz", "orientation.x,orientation.y,orientation.z,orientation.w"])
def test_quaternions_come_out_unit_whatever_their_signs(method, names, angle):
    first, random, turns = names.startswith("qw"), np.random.default_rng(0), turning(angle)
    demos = [turns.as_quat(scalar_first=first) * random.choice([-1, 1], (301, 1)) for _ in range(4)]
    motion = learn_named(method, demos, names)
    path = dense(motion, 301)
    assert_allclose(np.linalg.norm(path, axis=1), 1, atol=1e-12)
    assert np.abs(np.diff(path, axis=0)).max() < 0.03
    assert (Rotation.from_quat(path, scalar_first=first).inv() * turns).magnitude().max() < 0.01
    assert_allclose(velocity_at(motion, 0.4), (at(motion, 0.4 + 1e-6) - at(motion, 0.4 - 1e-6)) / 6e-6, atol=1e-6)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_orientation_is_a_via_point(method, sign):
    turns = turning(1)
    learnt = learn_named(method, [np.c_[reaches(1, 1)[0], turns.as_quat(scalar_first=True)]], "x,qw,qx,qy,qz")
    wanted = turns[150] * Rotation.from_rotvec([0, 0, 0.3])
    path = dense(learnt.adapt({0.5: [None, *sign * wanted.as_quat(scalar_first=True)]}).refine(), 301)[:, 1:]
    found = Rotation.from_quat(path, scalar_first=True)
    assert (found[150].inv() * wanted).magnitude() < 1e-5
    assert (found.inv() * turns).magnitude().max() < 0.35
    with pytest.raises(waza.InputError, match="all four"):
        learnt.adapt({0.5: [None, 1, None, None, None]})


def test_a_quaternion_of_no_length_is_refused():
    with pytest.raises(waza.InputError, match="unit length"):
        learn_named("promp", [np.zeros((9, 4))], "qw,qx,qy,qz")
