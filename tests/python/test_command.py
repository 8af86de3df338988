import os
import resource
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose

import waza
from support import COMMAND, reaches, read_csv, refusal_of, result_of, run, write_csv

VERBS = ["collect", "learn", "adapt", "refine", "run", "eval", "info", "plot", "predict", "convert", "bench"]


@pytest.fixture
def skill():
    os.mkdir("demos")
    for i, demo in enumerate(reaches(4)):
        write_csv(f"demos/{i}.csv", "t,x,y,<z&>", np.linspace(0, 2, len(demo)), demo)
    run("learn", "promp", "demos", "-o", "s.waza")
    return "s.waza"


def test_the_papers_experiment(method):
    assert result_of("collect", "ur5-reach", "--episodes", 4, "-o", "demos")["success_rate"] == 1
    run("learn", method, "demos", "-o", "s.waza")
    markers = ["--via-tool", "0.35:-0.5,0.25,0.5", "--via-tool=0.7:-0.7,-0.35,0.2"]
    run("adapt", "s.waza", *markers, "--robot", "ur5", "-o", "t.waza")
    refined = result_of("refine", "t.waza", "--cost", "torque", "--iterations", 20, "-o", "u.waza")
    assert refined["cost_after"] < refined["cost_before"]
    assert (refined["iterations"], refined["via_error"] < 1e-6) == (20, True)
    assert result_of("run", "u.waza", "--task", "ur5-reach", "--log", "runs.csv")["status"] == "success"
    scored = result_of("eval", "u.waza", "--task", "ur5-reach", "--episodes", 3, "--log", "runs.csv")
    assert (scored["episodes"], scored["success_rate"], scored["marker_error"] < 5e-3) == (3, 1, True)
    assert len(Path("runs.csv").read_text().splitlines()) == 5
    assert "--overwrite" in refusal_of("collect", "ur5-reach", "-o", "demos")


def test_adapt_refine_run_and_eval(skill):
    run("adapt", skill, "--via", "0.25:1.2,_,-0.8", "--via", "1.5s:_,0,_", "--goal", "-1,2,3", "-o", "t.waza")
    run("refine", "t.waza", "--obstacle", "9,9,0.1", "--iterations", 30, "-o", "t.waza")
    run("run", "t.waza", "--rate", 10, "--duration", 4, "-o", "path.csv")
    path = read_csv("path.csv")
    assert Path("path.csv").read_text().startswith("t,x,y,<z&>\n")
    assert path[:, 0].tolist() == [i / 10 for i in range(41)]
    assert_allclose([*path[10, [1, 3]], path[30, 2], *path[40, 1:]], [1.2, -0.8, 0, -1, 2, 3], atol=1e-6)
    assert len(run("run", skill).stdout.splitlines()) == 302
    assert result_of("eval", skill, "demos")["rmse"] == waza.load(skill).rmse("demos")
    timed = result_of("bench", skill, "--runs", 100)
    assert 0 < timed["median_ms"] <= timed["p99_ms"]


def test_the_same_seed_gives_the_same_bytes():
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        run("collect", "ur5-reach", "--episodes", 2, "--seed", seed, "-o", name)
        run("learn", "promp", name, "--robot", "ur5", "-o", f"{name}.waza")
        run("refine", f"{name}.waza", "--cost", "energy", "--iterations", 5, "--seed", seed, "-o", f"{name}.waza")
    assert Path("a.waza").read_bytes() == Path("b.waza").read_bytes() != Path("c.waza").read_bytes()


@pytest.mark.parametrize("inputs", [["demos"], ["s.waza"], ["u.waza", "demos"]])
def test_pictures(skill, inputs):
    waza.load(skill).adapt({0.5: [0, 0, 0]}).refine(solver="pi2").save("u.waza")
    for name in "p.png", "p.svg":
        run("plot", *inputs, "-o", name)
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    curves = ElementTree.parse("p.svg").iter("{http://www.w3.org/2000/svg}path")
    assert sum(curve.get("d").count("L") > 20 for curve in curves) >= 12


def test_a_video_shows_the_arm_moving(ur5_motion):
    ur5_motion.setup(duration=1.2).save("s.waza")
    no_leak_check = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}  # Mesa never frees its display
    run("run", "s.waza", "--task", "ur5-reach", "--video=-reach.mp4", env=no_leak_check)
    decoder = ["ffmpeg", "-v", "error", "-i", "./-reach.mp4", "-s", "80x60", "-pix_fmt", "gray", "-f", "rawvideo", "-"]
    frames = np.frombuffer(subprocess.check_output(decoder), np.uint8).reshape(-1, 60 * 80).astype(int)
    assert len(frames) > 30
    assert np.sum(np.abs(frames[-1] - frames[0]) > 30) > 50


@pytest.mark.parametrize("verb", VERBS)
def test_each_verb_has_help(verb):
    assert f"\n  waza {verb} " in run(verb, "--help").stdout
    assert "usage" in refusal_of(verb)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("lern promp demos -o t.waza", "try waza learn"),
        ("learn pomp demos -o t.waza", "promp, dmp"),
        ("learn promp absent -o t.waza", "absent"),
        ("learn promp demos -o absent/t.waza", "cannot write absent/t.waza"),
        ("learn promp demos --basis 20 -o t.waza", "did you mean --bases"),
        ("learn promp demos -o demos/0.csv", "holds a recording"),
        ("adapt s.waza --via 1,2,3 -o t.waza", "time and a colon"),
        ("adapt s.waza --via 0.5:1,nan,3 -o t.waza", "nan"),
        ("adapt s.waza --via 0.5:0,0,0 --via 0.5:1,0,0 -o t.waza", "contradictory"),
        ("run s.waza -o s.waza", "holds a skill"),
        ("run s.waza --samples 5 --rate 5", "not both"),
        ("run s.waza --rate 1e6 --duration 1e6", "limit"),
        ("run demos/0.csv", "damaged"),
        ("run s.waza --task ur6-reach", "ur5-reach"),
        ("plot s.waza -o p.jpg", ".png"),
    ],
)
def test_bad_usage_is_status_2_and_loses_nothing(skill, line, cause):
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = files()
    assert cause in refusal_of(*line.split())
    assert files() == before


def test_a_broken_limit_is_status_1_and_writes_nothing(skill):
    assert "shortest duration" in refusal_of("run", skill, "--max-speed", 0.1, "-o", "path.csv", status=1)
    assert not Path("path.csv").exists()


@pytest.mark.parametrize("stopper", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_the_old_file_and_no_other(skill, stopper):
    Path("path.csv").write_text("old")
    before = set(os.listdir())
    with subprocess.Popen([COMMAND, "run", skill, "--samples", "99999999", "-o", "path.csv"]) as process:
        while set(os.listdir()) == before and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(stopper)
    assert process.returncode == -stopper
    assert (set(os.listdir()), Path("path.csv").read_text()) == (before, "old")


def test_a_full_disk_leaves_the_old_file(skill):
    before = Path(skill).read_bytes()
    cramped = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048))}
    assert "cannot write" in run("adapt", skill, "--goal", "1,2,3", "-o", skill, status=2, **cramped).stderr
    assert (sorted(os.listdir()), Path(skill).read_bytes()) == (["demos", skill], before)


def test_progress_shows_on_a_terminal_and_stays_out_of_the_result(skill):
    terminal, end = os.openpty()
    line = [COMMAND, "refine", skill, "--cost", "energy", "--iterations", "1000000", "-o", "t.waza"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=end) as process:
        os.close(end)
        shown = os.read(terminal, 200)
        process.send_signal(signal.SIGINT)
        assert process.stdout.read() == b""
    os.close(terminal)
    assert shown.startswith(b"\rrefining [")
