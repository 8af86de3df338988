import numpy as np
import pytest
from numpy.testing import assert_allclose
from safetensors.numpy import load_file
from scipy.integrate import solve_ivp

import waza
from support import at, dense, ranges, reaches, rise, velocity_at


@pytest.mark.parametrize(("count", "channels"), [(1, 1), (2, 7), (8, 3), (10, 66), (150, 5)])
def test_the_path_is_the_demonstrations_mean(method, count, channels):
    demos = reaches(count, channels)
    motion = waza.learn(method, demos)
    assert motion.duration == pytest.approx(3)
    assert np.all(np.abs(dense(motion, 301) - demos.mean(axis=0)) <= 2e-3 * ranges(demos))
    assert_allclose(at(motion, [0, 1]), demos[0, [0, -1]], atol=1e-9)


@pytest.mark.parametrize("count", [5, 200])
def test_the_variance_is_the_demonstrations_own(count):
    demos = reaches(count, 6) + np.random.default_rng(1).normal(0, 0.05, (count, 1, 6))
    motion = waza.learn("promp", demos, prior=1e-4)
    assert_allclose(motion.variance(np.linspace(0, 3, 301)), demos.var(axis=0, ddof=1), rtol=5e-3)


@pytest.mark.parametrize("vias", [{}, {0.4: [0.5, None, 0.1]}])
def test_draws_have_the_stated_mean_and_variance(vias):
    motion, times = waza.learn("promp", reaches(), prior=0.1).adapt(vias), np.array([0.5, 1.7, 2.4])
    draws = np.stack([motion.draw(seed).position(times) for seed in range(2000)])
    assert_allclose(draws.var(axis=0), motion.variance(times), rtol=0.13)
    assert np.all(np.abs(draws.mean(axis=0) - motion.position(times)) < 0.1 * draws.std(axis=0))


def test_velocity_is_the_slope_of_position(method):
    motion, times = waza.learn(method, reaches()), np.linspace(0.01, 2.99, 97)
    assert_allclose(
        motion.velocity(times), (motion.position(times + 1e-6) - motion.position(times - 1e-6)) / 2e-6, atol=1e-7
    )
    assert not motion.velocity([-1, 4]).any()


@pytest.mark.parametrize("duration", [0.01, 7, 5000])
def test_any_duration_and_rate_give_the_same_path(method, duration):
    motion = waza.learn(method, reaches()).adapt({0.3: [0, 0, 0]})
    times, path = motion.path(rate=1000 / duration, duration=duration)
    assert_allclose(times, np.linspace(0, duration, 1001))
    assert_allclose(path[::100], dense(motion, 11), atol=1e-12)


def test_lengths_rates_and_uneven_samples_do_not_matter(method):
    def shape(t):
        return np.column_stack([rise(t), np.sin(np.pi * t) ** 2])

    uneven = np.sort(np.r_[0, 1, np.random.default_rng(0).uniform(size=400)])
    phases = [np.linspace(0, 1, 80), np.linspace(0, 1, 5000), uneven]
    times = [1e9 + 2 * phases[0], 3 * phases[1], 4 * phases[2] - 7]
    motion = waza.learn(method, waza.Demos([shape(t) for t in phases], times))
    assert motion.duration == pytest.approx(3, rel=1e-6)
    assert_allclose(dense(motion, 101), shape(np.linspace(0, 1, 101)), atol=2e-3)


@pytest.mark.parametrize("noise", [0, 1e-4])
def test_idle_time_at_either_end_is_left_out(method, noise):
    demos, random = reaches(4), np.random.default_rng(0)
    padded = [
        np.pad(demo, (idle, (0, 0)), "edge")
        for demo, idle in zip(demos, [(0, 200), (150, 0), (40, 90), (500, 500)], strict=True)
    ]
    motion = waza.learn(method, [demo + random.normal(0, noise, demo.shape) for demo in padded])
    assert motion.duration == pytest.approx(3, rel=0.03)
    assert np.all(np.abs(dense(motion, 301) - demos.mean(axis=0)) <= 0.03 * ranges(demos))
    assert waza.learn(method, padded, keep_idle=True).duration == pytest.approx(6.7)


@pytest.mark.parametrize("samples", [2, 3, 5, 12])
def test_a_few_samples_give_a_calm_path(method, samples):
    path = dense(waza.learn(method, np.linspace(0, 1, samples)))
    assert_allclose(path[:, 0], np.linspace(0, 1, 2001), atol=5e-3)


def test_channels_of_very_different_sizes_and_constant_ones(method):
    demos = reaches(channels=4) * [1e6, 1e-6, 1, 0] + [0, 0, 1e5, 3]
    motion = waza.learn(method, demos)
    assert np.all(np.abs(dense(motion, 301) - demos.mean(axis=0)) <= 2e-3 * ranges(demos) + 1e-9)


def test_rest_and_slope_bring_the_motion_to_a_stand():
    line = np.linspace(0, 1, 101)
    assert_allclose(velocity_at(waza.learn("promp", line), [0, 1]), 1, rtol=0.01)
    assert_allclose(velocity_at(waza.learn("promp", line, rest=True), [0, 1]), 0, atol=1e-7)
    settling = waza.learn("promp", rise(np.minimum(line * 4 / 3, 1)), slope=4 / 3, keep_idle=True)
    assert_allclose(at(settling, [0.375, 0.75, 0.9, 1])[:, 0], [0.5, 1, 1, 1], atol=1e-3)


def test_a_dmp_solves_the_equation_that_the_file_format_states():
    motion = waza.learn("dmp", reaches(channels=1)).adapt(goal=[2.0])
    motion.save("dmp.waza")
    *weights, start, start_velocity, goal = load_file("dmp.waza")["weights"][0]
    spacing = 1 / 28
    centres = (np.arange(30) - 0.5) * spacing

    def slope(s, state):
        bells = np.exp(-0.5 * ((s - centres) / (0.6 * spacing)) ** 2)
        forcing = np.sum(weights * bells * np.exp(-4 * (s - centres))) / bells.sum()
        return state[1], 156.25 * (goal - state[0] - (goal - start) * np.exp(-4 * s) + forcing) - 25 * state[1]

    fractions = np.linspace(0, 1, 50)
    solved = solve_ivp(slope, (0, 1), [start, start_velocity], t_eval=fractions, rtol=1e-10, atol=1e-12, max_step=0.01)
    assert goal == pytest.approx(2)
    assert_allclose(at(motion, fractions)[:, 0], solved.y[0], atol=1e-4)


@pytest.mark.parametrize(("shown", "goal"), [(0, 0), (0, 0.1), (1e-6, 0.1), (0.05, -0.05), (0.3, 1e-9), (0.3, -0.01)])
def test_a_goal_near_the_start_neither_mirrors_nor_blows_up(method, shown, goal):
    t = np.linspace(0, 1, 201)
    demo = np.sin(np.pi * t) ** 2 + shown * rise(t)
    path = dense(waza.learn(method, demo).adapt(goal=[goal]), 201)[:, 0]
    assert path[-1] == pytest.approx(goal, abs=1e-9)
    assert np.abs(path - demo).max() <= 1.2 * abs(goal - shown) + 5e-3


def test_rmse_is_the_distance_from_the_mean():
    demos = reaches()
    wanted = np.sqrt(np.mean((demos - demos.mean(axis=0)) ** 2))
    assert waza.learn("promp", demos).rmse(demos) == pytest.approx(wanted, rel=1e-3)


def test_threads_do_not_change_the_result():
    demos, paths = reaches(6, 8, 20000), []
    for threads in 1, 3, 0:
        waza.set_threads(threads)
        paths.append(dense(waza.learn("promp", demos)))
    assert_allclose(paths[1], paths[0], atol=1e-9)


@pytest.mark.parametrize(
    ("demos", "cause"),
    [
        (waza.Demos([[0, np.nan, 1]]), "sample 1, channel 0: nan"),
        (waza.Demos([[0, 1e300, 1]]), "finite number within"),
        (waza.Demos([[0, 1, 2]], [[0, 2, 1]]), "sample 2: time runs backwards"),
        (waza.Demos([[0, 1, 2]], [[0, np.nan, 1]]), "the time is nan"),
        (waza.Demos([[0, 1, 2]], [[1, 1, 1]]), "lasts 0 s"),
        (waza.Demos([[0]]), "at least 2"),
        (waza.Demos([]), "each demonstration"),
        (waza.Demos([np.zeros((5, 2)), np.zeros((5, 3))]), "same channels"),
        (waza.Demos([np.eye(2)], names=["a", "a"]), 'called "a"'),
        (waza.Demos([np.zeros((2, 1025))]), "1 to 1024"),
    ],
)
def test_bad_demonstrations_are_refused(method, demos, cause):
    with pytest.raises(waza.InputError, match=cause):
        waza.learn(method, demos)


@pytest.mark.parametrize("bad", [np.nan, -np.inf, 1e16])
def test_a_bad_value_is_found_wherever_it_lies(bad):
    for place in range(0, 3000, 7):
        demo = np.zeros((1000, 3))
        demo.flat[place] = bad
        with pytest.raises(waza.InputError, match=f"sample {place // 3}, channel {place % 3}"):
            waza.learn("promp", demo)


@pytest.mark.parametrize(
    ("options", "cause"), [({"bases": 3}, "bases"), ({"basis": 9}, "bases"), ({"ridge": "x"}, "ridge")]
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(waza.InputError, match=cause):
        waza.learn("promp", reaches(), **options)
