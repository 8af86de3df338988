import os
import re
import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline

import waza
from support import at, dense, learn_named, ranges, reaches, rise

FINE = np.linspace(0, 1, 4001)


def marked(method, seed, channels=6):
    """A motion, the same through two via-points, their times, and their offsets in units of the range."""
    demos, random = reaches(10, channels, seed=seed), np.random.default_rng(seed)
    learnt, times = waza.learn(method, demos), np.array([random.uniform(0.2, 0.4), random.uniform(0.55, 0.8)])
    offsets = random.uniform(-0.4, 0.4, (2, channels))
    points = at(learnt, times) + offsets * ranges(demos)
    return learnt, learnt.adapt(dict(zip(times, points, strict=True))), times, offsets, ranges(demos)


def accelerations(path):
    return np.diff(path, 2, axis=0) * (len(path) - 1) ** 2


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("solver", ["qp", "pi2"])
def test_without_stay_the_optimum_is_the_cubic_spline(method, solver, seed):
    learnt, adapted, times, offsets, size = marked(method, seed)
    spline = CubicSpline([0, *times, 1], np.pad(offsets, ((1, 1), (0, 0))), bc_type="clamped")
    refined = adapted.refine(stay=0, solver=solver, seed=seed)
    cost = np.sum(np.mean(accelerations((at(refined, FINE) - at(learnt, FINE)) / size) ** 2, axis=0))
    assert 0.99 < cost / np.sum(np.mean(spline(FINE, 2) ** 2, axis=0)) < 1.05
    assert refined.report.cost_after == pytest.approx(cost, rel=0.01)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("stay", "channels"), [(0, 1), (0, 6), (None, 6), (1, 6), (None, 66)])
def test_pi2_reaches_the_optimum_of_the_qp(method, stay, channels, seed):
    adapted = marked(method, seed, channels)[1]
    best, found = adapted.refine(stay=stay).report, adapted.refine(stay=stay, solver="pi2", seed=seed).report
    assert found.iterations == 120
    assert best.cost_after * (1 - 1e-9) <= found.cost_after <= 1.01 * best.cost_after
    assert found.via_error < 1e-6


@pytest.mark.parametrize("time", [0.1, 0.35, 0.9])
def test_more_stay_keeps_the_path_nearer(method, time):
    learnt = waza.learn(method, reaches())
    adapted = learnt.adapt({time: at(learnt, time) + 0.3})
    distances = [np.std(dense(adapted.refine(stay=stay)) - dense(learnt)) for stay in (0, 0.1, 1, 100)]
    assert distances == sorted(distances, reverse=True)


def test_stay_keeps_the_path_precise_where_the_demonstrations_agreed():
    t = np.linspace(0, 1, 201)
    demos = [rise(t) + height * np.sin(np.pi * np.minimum(t / 0.6, 1)) ** 2 for height in (-0.1, 0, 0.1)]
    adapted = waza.learn("promp", waza.Demos(demos)).adapt({0.3: [0.6]})
    loose, precise = (np.abs(dense(adapted.refine(stay=s), 201)[140:, 0] - rise(t[140:])).max() for s in (0, 1))
    assert precise < 0.1 * loose


def test_refining_keeps_the_shape_that_was_shown(method):
    learnt = waza.learn(method, reaches())
    assert_allclose(dense(learnt.refine()), dense(learnt), atol=1e-6)


@pytest.mark.parametrize("exploration", ["plain", "kcca", "covariance"])
@pytest.mark.parametrize("solver", ["pi2", "paper"])
def test_every_exploration_lowers_the_cost_and_repeats(solver, exploration):
    adapted = marked("promp", 0, 3)[1]
    runs = [adapted.refine(stay=0, solver=solver, exploration=exploration, seed=seed).report for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]
    assert runs[0].cost_after < runs[0].cost_before


def test_the_papers_baseline_only_comes_near_its_via_points():
    learnt, adapted, times, _, _ = marked("dmp", 0, 2)
    report = adapted.refine(solver="paper", from_learnt=True, iterations=400).report
    assert 1e-6 < report.via_error < 0.1 * np.abs(at(adapted, times) - at(learnt, times)).max()


def test_energy_without_a_robot_is_that_of_unit_masses():
    """Speeding up to v and stopping again costs v²."""
    motion = waza.learn("promp", rise(np.linspace(0, 1, 101))).refine("energy")
    assert motion.report.cost_before == pytest.approx(1.5**2, rel=0.01)
    assert motion.report.cost_after == pytest.approx(motion.velocity(FINE).max() ** 2, rel=0.1)
    assert motion.report.cost_after < 0.8 * motion.report.cost_before


@pytest.mark.parametrize("cost", ["torque", "energy"])
def test_a_robots_cost_is_what_its_dynamics_give(ur5_motion, cost):
    def measure(motion):
        times = FINE * motion.duration
        speeds = motion.velocity(times)
        torques = waza.Robot("ur5").torques(motion.position(times), speeds, np.gradient(speeds, times, axis=0))
        return np.trapezoid(np.sum(torques**2 if cost == "torque" else np.abs(torques * speeds), axis=1), times)

    refined = ur5_motion.refine(cost, iterations=100)
    assert refined.report.cost_before == pytest.approx(measure(ur5_motion), rel=0.01)
    assert refined.report.cost_after == pytest.approx(measure(refined), rel=0.02)
    assert refined.report.cost_after < 0.97 * refined.report.cost_before


def test_a_python_cost_sees_a_consistent_rollout():
    seen = []

    def cost(rollout):
        seen.append(rollout)
        return np.mean(rollout.position[:, 0] ** 2)

    learnt = waza.learn("promp", reaches())
    refined = learnt.refine(cost, iterations=40)
    assert np.mean(dense(refined)[:, 0] ** 2) < 0.9 * np.mean(dense(learnt)[:, 0] ** 2)
    time, position, velocity, acceleration = seen[0]
    assert_allclose(position, learnt.position(time), atol=1e-6)
    assert_allclose(velocity, learnt.velocity(time), atol=1e-5)
    bend = (learnt.velocity(time + 1e-5) - learnt.velocity(time - 1e-5)) / 2e-5
    assert_allclose(acceleration[1:-1], bend[1:-1], atol=1e-3)


def test_a_python_cost_moves_a_channel_that_never_moved():
    refined = waza.learn("promp", reaches() * [1000, 1, 0]).refine(lambda r: (r.position[45, 2] - 0.1) ** 2)
    assert at(refined, 0.5)[2] == pytest.approx(0.1, abs=0.01)


def test_an_exception_or_ctrl_c_ends_the_refinement():
    learnt = waza.learn("promp", reaches())
    with pytest.raises(ZeroDivisionError):
        learnt.refine(lambda _: 1 / 0)
    with pytest.raises(KeyboardInterrupt):
        learnt.refine(lambda _: os.kill(os.getpid(), signal.SIGINT) or 1, iterations=100000)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("seed", range(4))
def test_a_straight_line_goes_round_an_obstacle(method, seed):
    line = np.outer(rise(np.linspace(0, 1, 101)), [1, 0])
    path = dense(learn_named(method, [line], "x,y").refine(obstacles=[0.5, 0, 0.1], seed=seed))
    assert 0.1 <= np.linalg.norm(path - [0.5, 0], axis=1).min() < 0.13
    assert np.abs(path[:, 1]).max() < 0.2


def test_the_tool_goes_round_an_obstacle(ur5_motion):
    robot = waza.Robot("ur5")
    centre = robot.tool(at(ur5_motion, 0.5))
    refined = ur5_motion.refine(obstacles=[[*centre, 0.08]])
    assert 0.08 <= np.linalg.norm(robot.tool(dense(refined)) - centre, axis=1).min() < 0.1
    with pytest.raises(waza.InfeasibleError, match="obstacle 1"):
        ur5_motion.adapt(via_tool={0.5: centre}).refine(obstacles=[[*centre, 0.08]], iterations=20)


@pytest.mark.parametrize("solver", ["qp", "pi2"])
@pytest.mark.parametrize("seed", range(4))
def test_limits_are_met_exactly(method, solver, seed):
    adapted = marked(method, seed, 3)[1].refine()
    path, speeds = at(adapted, FINE), adapted.velocity(FINE * adapted.duration)
    speed, bend = 0.95 * np.abs(speeds).max(axis=0), 0.95 * np.abs(accelerations(path)).max(axis=0) / 9
    limited = adapted.refine(solver=solver, max_speed=speed, max_acceleration=bend)
    used = [
        np.abs(limited.velocity(FINE * 3)).max(axis=0) / speed,
        np.abs(accelerations(at(limited, FINE))).max(axis=0) / 9 / bend,
    ]
    assert np.max(used) <= 1 + 1e-6
    assert np.max(used, axis=0).min() > 0.99
    assert limited.report.via_error < 1e-6


def test_an_overshoot_is_bent_back_within_a_position_limit(method):
    learnt = waza.learn(method, rise(np.linspace(0, 1, 101)))
    assert dense(learnt.adapt({0.6: [1.0]})).max() > 1.04
    motion = learnt.adapt({0.6: [1.0]}, max=1.02)
    assert 1.01 < dense(motion, 20001).max() <= 1.02
    assert at(motion, 0.6) == pytest.approx(1, abs=1e-5)


def test_the_shortest_duration_in_a_refusal_is_right(method):
    motion = waza.learn(method, rise(np.linspace(0, 1, 101))).setup(max_speed=0.5)
    with pytest.raises(waza.InfeasibleError, match=r"q0 reaches 1\.[45]\d*/s at 0\.[45]") as refusal:
        motion.path()
    shortest = float(re.search(r"shortest duration that fits is (\S+) s", str(refusal.value))[1])
    assert shortest == pytest.approx(3, rel=0.01)
    assert len(motion.path(5, duration=shortest)[1]) == 5
    for too_fast in lambda: motion.path(duration=0.998 * shortest), motion.refine, lambda: motion.controller(100):
        with pytest.raises(waza.InfeasibleError):
            too_fast()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"cost": "torque"}, "needs a robot"),
        ({"cost": "energy", "solver": "qp"}, "only the smooth cost"),
        ({"cost": "jerk"}, "smooth"),
        ({"obstacles": [0, 0, 0, -1]}, "radius above 0"),
        ({"stay": -1}, "stay"),
        ({"cost": lambda _: np.inf}, "returned inf"),
    ],
)
def test_bad_requests_are_refused(arguments, cause):
    with pytest.raises(waza.InputError, match=cause):
        waza.learn("promp", reaches()).refine(**arguments)
