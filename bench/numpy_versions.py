"""The same work in NumPy, written for speed. None of it checks its input, trims idle time or digests the data."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
BASES, ROLLOUTS, ITERATIONS = 30, 20, 120


def basis(phase: Array) -> Array:
    values = np.subtract.outer(phase * (BASES - 5) + 2, np.arange(BASES))
    np.square(values, out=values)
    values *= -0.5
    np.exp(np.maximum(values, -60, out=values), out=values)  # the floor avoids slow denormal numbers
    values /= values.sum(axis=1, keepdims=True)
    return np.asarray(values)


def fit(demos: Array) -> tuple[Array, Array]:
    """The mean weights [bases, channels], and a factor of their covariance. All demonstrations share one basis."""
    design = basis(np.linspace(0, 1, demos.shape[1]))
    weights = np.linalg.inv(design.T @ design + 1e-8 * np.eye(BASES)) @ (design.T @ demos)
    mean = weights.mean(axis=0)
    return mean, (weights - mean) / np.sqrt(len(demos) - 1)


def pi2(times: Array, offsets: Array, seed: int) -> Array:
    """waza's default PI² on the smooth cost, for `offsets` [times, channels]. Gives each channel's final cost."""
    step, grid = 1e-4, (np.arange(360) + 0.5) / 360
    bends = (basis(grid + step) - 2 * basis(grid) + basis(grid - step)) / step**2
    roughness = bends.T @ bends / len(grid) + 1e-4 * np.eye(BASES)
    ends = np.array([0.0, 1.0])
    pins = np.vstack([basis(times), basis(ends), (basis(ends + step) - basis(ends - step)) / (2 * step)])
    prior = np.abs(np.subtract.outer(np.arange(BASES), np.arange(BASES))) * np.sqrt(3) / (0.3 * (BASES - 5))
    pull = ((1 + prior) * np.exp(-prior)) @ pins.T
    start = pull @ np.linalg.solve(pins @ pull, np.vstack([offsets, np.zeros((4, offsets.shape[1]))]))
    null = np.linalg.qr(pins.T, mode="complete")[0][:, len(pins) :]
    steps = np.linalg.solve(np.linalg.cholesky(null.T @ roughness @ null), null.T)
    base, slope = np.sum(start * (roughness @ start), axis=0), (steps @ roughness @ start).T

    channels, size = slope.shape
    point, trend, noise = slope.copy(), np.zeros_like(slope), np.empty((channels, ROLLOUTS, size))
    deviation, random = 0.2 * np.sqrt(base / size)[:, None], np.random.Generator(np.random.SFC64(seed))
    for _ in range(ITERATIONS):
        random.standard_normal(out=noise)
        costs = 2 * (noise @ point[:, :, None])[:, :, 0] + deviation * np.einsum("cki,cki->ck", noise, noise)
        ordered = np.sort(costs, axis=1)
        odds = np.exp((ordered[:, :1] - costs) * (3 / (ordered[:, ROLLOUTS // 2, None] - ordered[:, :1])))
        odds /= odds.sum(axis=1, keepdims=True)
        counting = 1 / np.einsum("ck,ck->c", odds, odds)[:, None]
        move, memory = (odds[:, None, :] @ noise)[:, 0], (counting + 2) / (size + counting + 5)
        point += deviation * move
        trend = (1 - memory) * trend + np.sqrt(memory * (2 - memory) * counting) * move
        deviation *= np.exp(memory / 2 * (np.einsum("ci,ci->c", trend, trend)[:, None] / size - 1))
    return np.asarray(base - np.sum(slope**2, axis=1) + np.sum(point**2, axis=1))
