"""Reruns the experiments of the ProMP and PI² paper on a simulated UR5, and prints each claim beside the result."""

import logging
import tempfile
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import waza
from timing import print_table

SEEDS = range(20)
MARKER_TIMES = {1: [0.5], 2: [0.35, 0.7]}
ROBOT = waza.Robot("ur5")
EXPLORATIONS = ("plain", "kcca", "covariance")
Array = NDArray[np.float64]


def spread(values: Iterable[float], digits: int = 3) -> str:
    low, middle, high = np.percentile(list(values), [0, 50, 100])
    return f"{middle:.{digits}g} ({low:.{digits}g} to {high:.{digits}g})"


def demonstrations(seed: int) -> waza.Demos:
    with tempfile.TemporaryDirectory() as folder:
        waza.collect("ur5-reach", folder, episodes=10, seed=100 * seed)
        return waza.read(folder)


class Trial:
    """One seed's demonstrations, and markers 15 cm off their mean path in random directions."""

    def __init__(self, seed: int, marker_count: int) -> None:
        demos = demonstrations(seed)
        self.seed = seed
        self.promp = waza.learn("promp", demos).setup(robot=ROBOT)
        self.dmp = waza.learn("dmp", demos, passes=1).setup(robot=ROBOT)
        self.fractions = MARKER_TIMES[marker_count]
        directions = np.random.default_rng(seed).normal(size=(marker_count, 3))
        offsets = 0.15 * directions / np.linalg.norm(directions, axis=1, keepdims=True)
        self.markers = self.tool(self.promp, self.fractions) + offsets
        self.adapted = self.promp.adapt(via_tool=dict(zip(self.fractions, self.markers, strict=True)))

    @staticmethod
    def tool(motion: waza.Motion, fractions: list[float]) -> Array:
        return ROBOT.tool(motion.position(np.multiply(fractions, motion.duration)))

    def miss_mm(self, motion: waza.Motion) -> float:
        return 1e3 * float(np.linalg.norm(self.tool(motion, self.fractions) - self.markers, axis=1).max())

    def baseline(self, iterations: int) -> waza.Motion:
        poses = {f: self.adapted.position(f * self.adapted.duration) for f in self.fractions}
        return self.dmp.adapt(poses).refine(solver="paper", from_learnt=True, iterations=iterations, seed=self.seed)

    def roughness(self, motion: waza.Motion) -> float:
        """Squared acceleration of the deviation from the demonstrations' mean, measured from samples."""
        times = np.linspace(0, motion.duration, 2001)
        bend = np.gradient(motion.velocity(times) - self.promp.velocity(times), times, axis=0)
        return float(np.mean(bend**2))


def speed_range(motion: waza.Motion) -> float:
    return float(np.ptp(motion.velocity(np.linspace(0, motion.duration, 1001)), axis=0).sum())


def compare_markers(marker_count: int) -> None:
    trials = [Trial(seed, marker_count) for seed in SEEDS]
    optima = [trial.roughness(trial.adapted.refine(stay=0, solver="qp")) for trial in trials]
    methods: dict[str, Callable[[Trial], waza.Motion]] = {
        "ProMP, conditioned": lambda t: t.adapted,
        "then default PI², 120 iterations": lambda t: t.adapted.refine(stay=0, solver="pi2", seed=t.seed),
        "then printed PI², 120 iterations": lambda t: t.adapted.refine(solver="paper", seed=t.seed),
        "then printed PI² with KCCA, 120": lambda t: t.adapted.refine(solver="paper", exploration="kcca", seed=t.seed),
        "baseline: DMP, LWR, printed PI², 120": lambda t: t.baseline(120),
        "baseline, 1000 iterations": lambda t: t.baseline(1000),
    }
    rows = []
    for name, method in methods.items():
        pairs = [(trial, method(trial)) for trial in trials]
        misses = [trial.miss_mm(motion) for trial, motion in pairs]
        rows.append(
            [
                name,
                "under 0.001" if max(misses) < 1e-3 else spread(misses),
                str(sum(miss <= 1 for miss in misses)),
                spread((t.roughness(m) / best for (t, m), best in zip(pairs, optima, strict=True)), 4),
                spread(speed_range(m) / speed_range(t.adapted) for t, m in pairs),
            ]
        )
    header = ["Method", "Miss, mm", "Seeds within 1 mm", "Roughness / optimum", "Speed range / conditioned"]
    print_table(
        f"{marker_count} marker{'s' * (marker_count > 1)}: median (least to most)",
        (dict(zip(header, row, strict=True)) for row in rows),
    )


def coupled_problem(trial: Trial, cost: str) -> dict[str, Any]:
    if cost != "obstacle":
        return {"cost": cost, "stay": 0}  # so that all three minimise exactly what is reported
    nudge = np.random.default_rng(trial.seed).normal(size=3) * 0.01
    return {"obstacles": [[*(trial.tool(trial.adapted, [0.27])[0] + nudge), 0.06]]}


def final_cost(trial: Trial, cost: str, exploration: str, iterations: int) -> float:
    try:
        options = coupled_problem(trial, cost)
        report = trial.adapted.refine(**options, exploration=exploration, iterations=iterations, seed=trial.seed).report
    except waza.InfeasibleError:
        return np.inf
    assert report is not None
    return report.cost_after


def compare_explorations() -> None:
    trials = [Trial(seed, 1) for seed in SEEDS]
    rows = []
    for cost in "torque", "energy", "obstacle":
        for iterations in 120, 300:
            costs = {e: np.array([final_cost(t, cost, e, iterations) for t in trials]) for e in EXPLORATIONS}
            rows.append([cost, str(iterations), f"{np.median(costs['plain']):.4g}"])
            for other in costs["kcca"], costs["covariance"]:
                ratio, wins = np.median(other / costs["plain"]), np.sum(other < costs["plain"])
                rows[-1].append(f"{ratio:.4f}, lower in {wins}")
    header = ["Cost", "Iterations", "Plain PI²", "KCCA / plain", "Covariance adaptation / plain"]
    print_table(
        "Exploration where the joints couple: median final cost", (dict(zip(header, row, strict=True)) for row in rows)
    )


def main() -> None:
    logging.disable()
    print(f"Fu, Cao and Shen's experiments, over {len(SEEDS)} seeds. The paper claims that:")
    print("- conditioning passes one marker, and two, exactly;")
    print("- PI² then settles by iteration 120, and narrows the range of joint speeds;")
    print("- the baseline needs hundreds of iterations, only grazes one marker, and fails at two;")
    print("- KCCA speeds PI² up.")
    for marker_count in MARKER_TIMES:
        compare_markers(marker_count)
    compare_explorations()


if __name__ == "__main__":
    main()
