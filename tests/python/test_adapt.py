import numpy as np
import pytest
from numpy.testing import assert_allclose

import waza
from support import at, dense, ranges, reaches, velocity_at


@pytest.mark.parametrize("seed", range(25))
def test_via_points_are_met_and_the_ends_hold(method, seed):
    random = np.random.default_rng(seed)
    channels, count = random.integers(1, 9), random.choice([1, 2, 10])
    demos = reaches(count, channels, seed=seed) * 10.0 ** random.uniform(-3, 3, channels)
    learnt, size = waza.learn(method, demos), ranges(demos)
    times = random.choice(np.arange(0.1, 0.95, 0.1), random.integers(1, 5), replace=False)
    points = at(learnt, times) + random.uniform(-0.5, 0.5, (len(times), channels)) * size
    speed = random.normal(size=channels) * size / learnt.duration
    adapted = learnt.adapt(dict(zip(times, points, strict=True)), via_velocity={times[0]: speed})
    refined = [adapted.refine(), adapted.refine(solver="pi2"), adapted.refine("energy", iterations=10)]
    for motion in adapted, *refined:
        assert_allclose((at(motion, times) - points) / size, 0, atol=1e-5)
        assert_allclose((velocity_at(motion, times[0]) - speed) / size, 0, atol=1e-4)
        assert_allclose((at(motion, [0, 1]) - at(learnt, [0, 1])) / size, 0, atol=1e-7)
        assert_allclose((velocity_at(motion, [0, 1]) - velocity_at(learnt, [0, 1])) / size, 0, atol=1e-7)
        assert np.all(np.abs(dense(motion) - dense(learnt)) < 1.5 * size)


def test_a_via_point_within_the_spread_follows_the_demonstrations():
    """The Kalman update, computed on the samples themselves."""
    demos = reaches(12, 2)
    deviations = demos - demos.mean(axis=0)
    shown = deviations[:, 120, 0]
    gain = np.einsum("d,dsc->sc", shown, deviations) / (shown @ shown)
    motion = waza.learn("promp", demos).adapt({0.4: [demos[:, 120, 0].mean() + shown.std(), None]})
    assert_allclose(dense(motion, 301), demos.mean(axis=0) + gain * shown.std(), atol=1e-3)
    assert motion.variance(1.2)[0] < 1e-12


def test_a_channel_that_never_moved_takes_a_via_point(method):
    demos = reaches() * [1, 1, 0]
    motion = waza.learn(method, demos).adapt({0.5: [None, None, 0.2]})
    for path in dense(motion), dense(motion.refine()):
        assert path[1000, 2] == pytest.approx(0.2, abs=1e-6)
        assert -0.02 < path[:, 2].min() <= path[:, 2].max() < 0.22
        assert_allclose(path[:, :2], dense(waza.learn(method, demos))[:, :2], atol=1e-6)


def test_a_new_start_and_goal_keep_their_velocities(method):
    learnt = waza.learn(method, reaches())
    motion = learnt.adapt(start=[1, 2, 3], goal=[0, None, -1])
    assert_allclose(at(motion, [0, 1]), [[1, 2, 3], [0, at(learnt, 1)[1], -1]], atol=1e-7)
    assert_allclose(velocity_at(motion, [0, 1]), velocity_at(learnt, [0, 1]), atol=1e-6)


def test_earlier_via_points_hold_until_replaced(method):
    motion = waza.learn(method, reaches(channels=1)).adapt({0.3: [1]}).refine().adapt({"2.1s": [0]})
    assert_allclose(at(motion, [0.3, 0.7])[:, 0], [1, 0], atol=1e-5)
    assert_allclose(at(motion.adapt({0.3: [0.5]}), [0.3, 0.7])[:, 0], [0.5, 0], atol=1e-5)


def test_a_draw_passes_the_via_points():
    motion = waza.learn("promp", reaches()).adapt({0.3: [1, 0, 1]})
    assert_allclose(at(motion.draw(5), [0, 0.3, 1]), at(motion, [0, 0.3, 1]), atol=1e-6)
    assert np.abs(at(motion.draw(5), 0.7) - at(motion, 0.7)).max() > 1e-3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"via": {0.5: [0], "1.5s": [1]}}, "contradictory"),
        ({"via": {1: [0]}, "goal": [1]}, "contradictory"),
        ({"via": {0.5: [0], 0.5001: [1]}}, "contradictory"),
        ({"via": {0.9999: [5]}}, "contradictory"),
        ({"via": {0.5: [np.nan]}}, "finite"),
        ({"via": {np.nan: [0]}}, "time"),
        ({"via": {1.2: [0]}}, "from 0 to 1"),
        ({"via": {0.5: [0, 1]}}, "2 values"),
        ({"via": {t: [0] for t in np.linspace(0.1, 0.9, 60)}}, "more --bases"),
        ({"via_tool": {0.5: [0, 0, 0]}}, "robot"),
    ],
)
def test_impossible_via_points_are_refused(method, arguments, cause):
    with pytest.raises(waza.InputError, match=cause):
        waza.learn(method, reaches(channels=1)).adapt(**arguments)
