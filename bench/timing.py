"""Times contestants in turns, and prints them as a table."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping

Work = Callable[[int], object]
"""Does its job that many times."""

THREADS = len(os.sched_getaffinity(0))
ROUNDS = 5

SETTLE_SECONDS = 0.25  # OpenMP's idle threads spin for 0.2 s, and would slow the next contestant


def repeated(job: Callable[[], object]) -> Work:
    def work(count: int) -> None:
        for _ in range(count):
            job()

    return work


def _seconds(work: Work, count: int) -> float:
    start = time.perf_counter()
    work(count)
    return (time.perf_counter() - start) / count


def race(contestants: Mapping[str, Work], round_seconds: float = 0.1, slow_seconds: float = 5) -> dict[str, float]:
    """The median seconds of one job, over interleaved rounds. A job past `slow_seconds` is timed once."""
    samples: dict[str, list[float]] = {name: [] for name in contestants}
    counts = {}
    for name, work in contestants.items():
        count = 1
        while (seconds := _seconds(work, count)) * count < round_seconds / 4:
            count *= 4
        if seconds > slow_seconds:
            samples[name].append(seconds)
        else:
            counts[name] = max(round(round_seconds / seconds), 1)
    for _ in range(ROUNDS):
        for name, count in counts.items():
            time.sleep(SETTLE_SECONDS)
            samples[name].append(_seconds(contestants[name], count))
    return {name: statistics.median(times) for name, times in samples.items()}


def figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def duration(seconds: float) -> str:
    unit, scale = next((pair for pair in [("s", 1), ("ms", 1e-3), ("µs", 1e-6)] if seconds >= pair[1]), ("ns", 1e-9))
    return f"{figure(seconds / scale)} {unit}"


def cells(times: Mapping[str, float], ours: Iterable[str]) -> dict[str, str]:
    """Each time; a rival's also as a multiple of each of ours."""
    own = {name: times[name] for name in ours}
    return {
        name: duration(seconds)
        + ("" if name in own else f" ({'; '.join(figure(seconds / t) + '×' for t in own.values())})")
        for name, seconds in times.items()
    }


def print_table(title: str, rows: Iterable[Mapping[str, str]]) -> None:
    """In Markdown, as the rows come. The first row has every column."""
    print(f"\n{title}\n")
    header: list[str] = []
    for row in rows:
        if not header:
            header = list(row)
            print("| " + " | ".join(header) + " |\n|" + " --- |" * len(header))
        print("| " + " | ".join(row.get(name, "not run") for name in header) + " |", flush=True)


def peak_megabytes(command: list[str]) -> float:
    """Through a small process, because a child starts out with its parent's peak."""
    script = "import os, sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)"
    return int(subprocess.check_output([sys.executable, "-S", "-c", script, *command]).split()[-1]) / 1024


def race_commands(commands: Mapping[str, list[str]]) -> dict[str, str]:
    """Each one's time from start to exit, beside that of "waza", and its peak memory."""

    def runner(command: list[str]) -> Work:
        return repeated(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))

    row = cells(race({name: runner(command) for name, command in commands.items()}, slow_seconds=10), ["waza"])
    return {name: f"{row[name]}, {figure(peak_megabytes(command))} MB" for name, command in commands.items()}


def run_group(groups: Mapping[str, tuple[str, Callable[[], Iterable[Mapping[str, str]]]]]) -> None:
    """Prints the table that the script's argument names."""
    if sys.argv[1:] not in [[name] for name in groups]:
        raise SystemExit(f"name one group: {', '.join(groups)}")
    title, rows = groups[sys.argv[1]]
    print_table(title, rows())
