"""Times waza's motions beside their peers, after checking that they give the same answer: motion.py GROUP."""

import ctypes as c
import logging
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import numpy_versions
import peers
import waza
from numpy_versions import BASES, Array
from timing import Work, cells, duration, race, race_commands, repeated, run_group
from waza._call import address
from waza._native import library
from waza.demos import inputs_to_c

ROOT = Path(__file__).parents[1]
SIZES = [(6, 1000), (1, 1000), (66, 1000), (6, 100_000)]  # channels, samples; always 10 demonstrations
CHANNELS = [6, 1, 66]
OURS = ["waza, C", "waza, Python"]
Rows = Iterator[dict[str, str]]


def make_demos(channels: int, samples: int) -> Array:
    random, t = np.random.default_rng(channels), np.linspace(0, 1, samples)
    shapes = np.stack([t * t * (3 - 2 * t), *(np.sin(np.pi * k * t) * np.sin(np.pi * t) for k in (1, 2, 3))], axis=1)
    amounts = random.normal(size=(4, channels)) * [[1], [0.3], [0.2], [0.1]] + 0.03 * random.normal(
        size=(10, 4, channels)
    )
    return np.asarray(shapes @ amounts + random.normal(size=channels))


def agree(name: str, got: Any, wanted: Array, demos: Array, tolerance: float) -> None:
    error = np.max(np.abs(np.asarray(got) - wanted) / np.ptp(demos, axis=(0, 1)))
    if not error <= tolerance:
        raise SystemExit(f"{name} is off by {error:.3g} of the range")


def in_c(name: str, *arguments: Any) -> Work:
    def work(count: int) -> None:
        if getattr(library("bench_motion"), f"bench_{name}")(*arguments, count):
            raise SystemExit(f"bench_{name} failed")

    return work


def learners(method: str, demos: Array) -> dict[str, Work]:
    agree("waza", waza.learn(method, demos).path(demos.shape[1])[1], demos.mean(axis=0), demos, 1e-2)
    return {
        "waza, C": in_c("learn", method.encode(), c.byref(inputs_to_c(demos))),
        "waza, Python": repeated(lambda: waza.learn(method, demos)),
    }


def fit_row(channels: int, samples: int) -> dict[str, str]:
    demos, phase = make_demos(channels, samples), np.linspace(0, 1, samples)
    mean = demos.mean(axis=0)
    agree("NumPy", numpy_versions.basis(phase) @ numpy_versions.fit(demos)[0], mean, demos, 2e-3)
    agree("MP_PyTorch", peers.fit_mp_pytorch(demos)[0].get_traj_pos().mean(dim=0), mean, demos, 1e-2)
    racers = learners("promp", demos)
    racers["NumPy"] = repeated(lambda: numpy_versions.fit(demos))
    racers["MP_PyTorch"] = repeated(lambda: peers.fit_mp_pytorch(demos))
    if channels * samples <= 6000:  # it forms a square matrix of that size for each demonstration
        agree("movement_primitives", peers.fit_movement_primitives(demos).mean_trajectory(phase), mean, demos, 5e-2)
        racers["movement_primitives"] = repeated(lambda: peers.fit_movement_primitives(demos))
    return {"Channels × samples": f"{channels} × {samples:,}", **cells(race(racers), OURS)}


def condition_row(channels: int) -> dict[str, str]:
    from movement_primitives.promp import ProMP

    demos, peer = make_demos(channels, 1000), ProMP(channels, BASES)
    weights = np.stack([peer.weights(np.linspace(0, 1, 100), demo[::10]) for demo in demos])
    peer.from_weight_distribution(weights.mean(axis=0), np.cov(weights.T) + 1e-4 * np.eye(channels * BASES))
    motion, via = waza.learn("promp", demos), demos[:, 350].mean(axis=0) + 0.2
    agree("waza", motion.adapt({0.35: via}).position(0.35 * motion.duration), via, demos, 1e-6)
    agree(
        "movement_primitives",
        peer.condition_position(via, t=0.35).mean_trajectory(np.linspace(0, 1, 21))[7],
        via,
        demos,
        1e-6,
    )
    racers = {
        "waza, C": in_c("adapt", motion._handle, c.c_double(0.35), address(via), channels),
        "waza, Python": repeated(lambda: motion.adapt({0.35: via})),
        "movement_primitives": repeated(lambda: peer.condition_position(via, t=0.35)),
    }
    return {"Channels": str(channels), **cells(race(racers), OURS)}


def peer_dmp(demos: Array) -> Any:
    """It takes one demonstration, so it gets their mean."""
    from movement_primitives.dmp import DMP

    model = DMP(demos.shape[2], execution_time=1.0, dt=0.001, n_weights_per_dim=BASES, int_dt=0.001)
    model.imitate(np.linspace(0, 1, demos.shape[1]), demos.mean(axis=0))
    return model


def dmp_row(channels: int, samples: int) -> dict[str, str]:
    demos = make_demos(channels, samples)
    agree(
        "movement_primitives",
        peer_dmp(demos).open_loop()[1][:1001:100],
        demos.mean(axis=0)[np.linspace(0, samples - 1, 11, dtype=int)],
        demos,
        5e-2,
    )
    racers = {**learners("dmp", demos), "movement_primitives": repeated(lambda: peer_dmp(demos))}
    return {"Channels × samples": f"{channels} × {samples:,}", **cells(race(racers), OURS)}


def step_row(method: str, channels: int) -> dict[str, str]:
    demos = make_demos(channels, 1000)
    peer, controller = peer_dmp(demos), waza.learn(method, demos).controller(1000, duration=1, max_speed=100)

    def our_steps(count: int) -> Array:
        for i in range(count):
            if i % 1000 == 0:
                controller.reset()
            position = controller.step(i % 1000 * 1e-3)
        return position

    def peer_steps(count: int) -> Array:
        for i in range(count):
            if i % 1000 == 0:
                peer.reset()
                position, velocity = peer.start_y, peer.start_yd
            position, velocity = peer.step(position, velocity, step_function="euler-cython")  # its fastest
        return np.asarray(position)

    agree("movement_primitives", peer_steps(500), our_steps(501), demos, 5e-2)
    action, each = np.empty(channels), np.zeros(1_000_000)
    racers = {
        "waza, C": in_c("steps", controller._handle, address(action), None),
        "waza, Python": our_steps,
        "movement_primitives": peer_steps,
    }
    row = {"Method, channels": f"{method}, {channels}", **cells(race(racers), OURS)}
    in_c("steps", controller._handle, address(action), address(each))(len(each))
    return {**row, "C, 99.9th percentile": duration(float(np.percentile(each, 99.9)))}


def pi2_row(channels: int) -> dict[str, str]:
    demos, times = make_demos(channels, 1000), np.array([0.35, 0.7])
    learnt, ranges = waza.learn("promp", demos), np.ptp(demos, axis=(0, 1))
    offsets = np.random.default_rng(0).uniform(-0.3, 0.3, (2, channels))
    motion = learnt.adapt(dict(zip(times, learnt.position(times * learnt.duration) + offsets * ranges, strict=True)))
    report = motion.refine(stay=0, solver="pi2").report
    if report is None or not abs(report.cost_after / numpy_versions.pi2(times, offsets, 0).sum() - 1) < 0.01:
        raise SystemExit("the two versions of PI² end at different costs")
    racers = {
        "waza, C": in_c("pi2", motion._handle),
        "waza, Python": repeated(lambda: motion.refine(stay=0, solver="pi2")),
        "NumPy": repeated(lambda: numpy_versions.pi2(times, offsets, 0)),
    }
    return {"Channels": str(channels), **cells(race(racers), OURS)}


def command_row(channels: int, samples: int) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as out:
        demos, header = make_demos(channels, samples), ",".join(["t", *(f"q{i}" for i in range(channels))])
        for i, demo in enumerate(demos):
            np.savetxt(
                f"{folder}/{i}.csv", np.c_[np.arange(samples) / 500, demo], "%.8g", ",", header=header, comments=""
            )
        commands = {"waza": [str(ROOT / "build/waza"), "learn", "promp", folder, "-o", f"{out}/s.waza"]}
        for peer in ["MP_PyTorch", "movement_primitives"][: 2 if channels * samples <= 6000 else 1]:
            commands[peer] = [sys.executable, str(ROOT / "bench/peers.py"), peer, folder, f"{out}/s.npz"]
        row = race_commands(commands)
        agree("waza", waza.load(f"{out}/s.waza").path(samples)[1], demos.mean(axis=0), demos, 2e-3)

    return {"Channels × samples": f"{channels} × {samples:,}", **row}


GROUPS: dict[str, tuple[str, Callable[[], Rows]]] = {
    "fit": ("ProMP fit", lambda: (fit_row(*size) for size in SIZES)),
    "condition": ("Conditioning on one via-point", lambda: map(condition_row, CHANNELS)),
    "dmp": ("DMP fit", lambda: (dmp_row(*size) for size in SIZES)),
    "step": ("One control step", lambda: (step_row(method, n) for n in CHANNELS for method in ("promp", "dmp"))),
    "pi2": ("120 iterations of PI², set-up included", lambda: map(pi2_row, CHANNELS)),
    "command": ("Learning from a folder, start to exit; peak memory", lambda: (command_row(*size) for size in SIZES)),
}

if __name__ == "__main__":
    logging.disable()
    run_group(GROUPS)
