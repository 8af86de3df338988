"""Data and helpers that the tests share."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import waza

ROOT = Path(__file__).parents[2]
COMMAND = str(Path(os.environ.get("WAZA_LIBRARY_DIR", ROOT / "build")) / "waza")
SHARED = ROOT.parent / "shared/data/motion"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the recordings in ../shared/data are absent")
UR5_START = np.array([-0.9, -1.25, 1.75, -2.1, -1.45, -0.4])


def rise(t):
    return t * t * (3 - 2 * t)


def reaches(count=8, channels=3, samples=301, seed=0):
    """Movements from rest to rest, which agree at both ends and differ between: [count, samples, channels]."""
    random, t = np.random.default_rng(seed), np.linspace(0, 1, samples)
    shapes = np.stack([np.sin(np.pi * k * t) * np.sin(np.pi * t) for k in (1, 2, 3)], axis=1)
    amounts = 0.2 * random.normal(size=(3, channels)) + 0.04 * random.normal(size=(count, 3, channels))
    return random.normal(size=channels) + np.outer(rise(t), random.uniform(0.5, 1.5, channels)) + shapes @ amounts


def ranges(demos):
    return np.ptp(demos, axis=(0, 1))


def at(motion, fractions):
    return motion.position(np.multiply(fractions, motion.duration))


def velocity_at(motion, fractions):
    return motion.velocity(np.multiply(fractions, motion.duration))


def dense(motion, samples=2001):
    return motion.path(samples)[1]


def learn_named(method, values, names, **options):
    return waza.learn(method, waza.Demos(values, names=names.split(",")), **options)


def write_csv(path, header, *columns):
    np.savetxt(path, np.column_stack(columns), "%.17g", ",", header=header, comments="")
    return path


def read_csv(path):
    return np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)


def run(*arguments, status=0, **options):
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)
    assert "Sanitizer" not in done.stderr, done.stderr
    assert "runtime error" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def result_of(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def refusal_of(*arguments, status=2):
    done = run(*arguments, status=status)
    assert done.stdout == ""
    return done.stderr
