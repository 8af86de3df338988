"""Recordings from other projects, as they are."""

import numpy as np
import pytest

import waza
from support import SHARED, at, dense, needs_shared, read_csv, result_of, run, velocity_at

pytestmark = needs_shared
FOLDERS = [
    *(f"panda_letters/{letter}" for letter in "ehlow"),
    *(f"panda_tasks/{task}" for task in ("openbox", "bottle2shelf", "pouring")),
    "reach_xyz/dataset1",
    "ur5_pair_sim",
]


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_set_is_learnt_adapted_and_refined(method, folder):
    learnt, demos = waza.learn(method, SHARED / folder, keep_idle=True), waza.read(SHARED / folder)
    plain = [i for i, name in enumerate(learnt.names) if not name.startswith("q")]
    size = np.ptp(np.concatenate(demos.values), axis=0)[plain]
    phase = np.linspace(0, 1, 200)
    resampled = [[np.interp(phase, np.linspace(0, 1, len(v)), v[:, i]) for i in plain] for v in demos.values]
    error = (dense(learnt, 200)[:, plain] - np.mean(resampled, axis=0).T) / size
    assert np.sqrt(np.mean(error**2)) < 0.01

    vias = {t: [None] * len(learnt.names) for t in (0.35, 0.9)}
    for (t, values), side in zip(vias.items(), (0.2, -0.1), strict=True):
        for i, offset in zip(plain, side * size, strict=True):
            values[i] = at(learnt, t)[i] + offset
    for motion in learnt.adapt(vias), learnt.adapt(vias).refine(), learnt.adapt(vias).refine(solver="pi2"):
        wanted = np.array(list(vias.values()), dtype=float)[:, plain]
        assert np.abs((at(motion, list(vias))[:, plain] - wanted) / size).max() < 1e-5
        assert np.abs(at(motion, [0, 1]) - at(learnt, [0, 1])).max() < 1e-6
        assert np.abs(velocity_at(motion, [0, 1]) - velocity_at(learnt, [0, 1])).max() < 1e-6
        assert np.abs((dense(motion) - dense(learnt))[:, plain] / size).max() < 0.45


@pytest.mark.parametrize(
    ("path", "header"),
    [
        ("panda_letters/e", "t,x,y"),
        ("panda_tasks/pouring", "t,x,y,z,qw,qx,qy,qz"),
        ("reach_xyz/dataset1", "t,x,y,z"),
        ("ur_rtde/robot_data.csv", "t," + ",".join(f"actual_q_{i}" for i in range(6))),
    ],
)
def test_the_command_takes_them(path, header):
    run("learn", "promp", SHARED / path, "-o", "s.waza")
    run("plot", "s.waza", SHARED / path, "-o", "s.png")
    lines = run("run", "s.waza", "--samples", 50).stdout.splitlines()
    assert lines[0] == header
    assert result_of("eval", "s.waza", SHARED / path)["rmse"] < 0.15 * np.ptp(read_csv(lines)[:, 1:])
