"""Times waza's ACT beside LeRobot and ONNX Runtime, after checking that they agree: policy.py GROUP."""

import logging
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

import waza
from lerobot_peer import JOINTS, LeRobot, Named, Onnx, camera_name, make_checkpoint
from timing import THREADS, cells, figure, peak_megabytes, race, race_commands, repeated, run_group

HERE = Path(__file__).parent
VGA = (480, 640)
SMALL = {"dim_model": 128, "dim_feedforward": 512}
Sizes = list[tuple[int, int]]


@contextmanager
def checkpoint(cameras: Sizes, **options: Any) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        make_checkpoint(Path(folder), cameras, **options)
        yield Path(folder)


def observations(cameras: Sizes, count: int, seed: int = 0) -> dict[str, Any]:
    """Patches of colour under noise."""
    random = np.random.default_rng(seed)
    batch = {"observation.state": random.normal(size=(count, JOINTS)).astype(np.float32)}
    for i, (height, width) in enumerate(cameras):
        patches = random.random((count, 3, 12, 16), np.float32)[:, :, np.arange(height) * 12 // height]
        noise = random.random((count, 3, height, width), np.float32)
        batch[camera_name(i)] = np.ascontiguousarray(0.7 * patches[..., np.arange(width) * 16 // width] + 0.3 * noise)
    return batch


def each_of(batch: Named) -> list[Named]:
    return [{name: array[i] for name, array in batch.items()} for i in range(len(batch["observation.state"]))]


def distance(got: Any, wanted: Any, folder: Path) -> float:
    """The largest, as a share of each action's spread."""
    spread = load_file(next(folder.glob("policy_postprocessor*.safetensors")))["action.std"]
    return float(np.max(np.abs(np.asarray(got) - wanted) / spread))


def agree(name: str, error: float, tolerance: float) -> float:
    if not error <= tolerance:
        raise SystemExit(f"{name} is off by {error:.3g}")
    return error


def inference_row(cameras: Sizes, threads: int = THREADS) -> dict[str, str]:
    torch.set_num_threads(threads)
    waza.set_threads(threads)
    with checkpoint(cameras) as folder:
        peer, policy, seen = LeRobot(folder), waza.Policy.load(folder), each_of(observations(cameras, 1))[0]
        runtime, wanted = Onnx(peer, seen, folder).runner(seen, threads), peer.predict(seen)
        error = agree("waza", distance(policy.predict(seen), wanted, folder), 1e-4)
        agree("ONNX Runtime", distance(runtime(), wanted, folder), 1e-4)
        racers = {"waza": lambda: policy.predict(seen), "LeRobot": lambda: peer.predict(seen), "ONNX Runtime": runtime}
        times = race({name: repeated(job) for name, job in racers.items()}, 1)
    label = f"{len(cameras)} of {cameras[0][0]}×{cameras[0][1]}" + ", one thread" * (threads == 1)
    return {"Cameras": label, **cells(times, ["waza"]), "Difference from LeRobot": f"{error:.1e}"}


def int8_rows() -> Iterator[dict[str, str]]:
    with checkpoint([VGA]) as folder:
        peer, policy, samples = LeRobot(folder), waza.Policy.load(folder), observations([VGA], 8)
        unseen = each_of(observations([VGA], 8, seed=1))
        wanted, narrow, onnx = (
            [peer.predict(seen) for seen in unseen],
            policy.quantize(samples),
            Onnx(peer, unseen[0], folder),
        )
        errors = {
            "waza, int8": agree("waza", distance([narrow.predict(seen) for seen in unseen], wanted, folder), 0.01)
        }
        racers: dict[str, Any] = {"waza, int8": lambda: narrow.predict(unseen[0])}
        for name, path in {"fp32": None, **onnx.quantized(each_of(samples))}.items():
            label = f"ONNX Runtime, {name}" + " int8" * bool(path)
            errors[label] = distance([onnx.runner(seen, THREADS, path)() for seen in unseen], wanted, folder)
            racers[label] = onnx.runner(unseen[0], THREADS, path)
        times = cells(race({name: repeated(job) for name, job in racers.items()}, 1), ["waza, int8"])
        print(f"waza's layers with 8, 16 and 32 bits: {narrow.report and narrow.report.layers}")
    for name, time in times.items():
        yield {"Engine": name, "Time": time, "Largest error, % of the spread": f"{100 * errors[name]:.2g}"}


def training_batch(cameras: Sizes, count: int) -> dict[str, Any]:
    actions = np.random.default_rng(2).normal(size=(count, 100, JOINTS)).astype(np.float32)
    return {
        **observations(cameras, count),
        "action": actions,
        "action_is_pad": np.arange(100) > np.linspace(40, 160, count)[:, None],
    }


def check_training(cameras: Sizes, **options: Any) -> None:
    """One step without dropout; then LeRobot opens what waza trained."""
    with checkpoint(cameras, **options, dropout=0.0) as folder:
        peer, trainer, batch = (
            LeRobot(folder),
            waza.Trainer(waza.Policy.load(folder), batch_size=2),
            training_batch(cameras, 2),
        )
        noise = torch.randn(2, 32)
        with mock.patch("torch.randn_like", return_value=noise):
            loss, norm = peer.step(batch)
        report, gradients = trainer.step({**batch, "latent_noise": noise.numpy()}), trainer.gradients
        agree("the loss", abs(report.loss / loss - 1), 1e-5)
        agree("the gradient's norm", abs(report.gradient_norm / norm - 1), 1e-3)
        for name, weight in peer.policy.named_parameters():
            wanted = weight.grad.numpy() * max(norm / 10, 1)  # as it was before clipping
            agree(name, float(np.linalg.norm(gradients[name] - wanted) / (np.linalg.norm(wanted) + 1e-6 * norm)), 1e-2)
        trained, seen = trainer.policy(), each_of(observations(cameras, 1))[0]
        trained.export(folder / "exported")
        agree("the export", distance(LeRobot(folder / "exported").predict(seen), trained.predict(seen), folder), 1e-4)


def training_row(cameras: Sizes, count: int, **options: Any) -> dict[str, str]:
    check_training(cameras, **options)
    with checkpoint(cameras, **options) as folder:
        peer, trainer, batch = (
            LeRobot(folder),
            waza.Trainer(waza.Policy.load(folder), batch_size=count),
            training_batch(cameras, count),
        )
        save_file(batch, folder / "batch.safetensors")
        trainer.step(batch), peer.step(batch)
        row = cells(
            race({"waza": repeated(lambda: trainer.step(batch)), "LeRobot": repeated(lambda: peer.step(batch))}, 1, 30),
            ["waza"],
        )
        inputs = [str(folder), str(folder / "batch.safetensors")]
        scripts = {
            "waza": [str(HERE / "train_twice.py"), *inputs],
            "LeRobot": [str(HERE / "lerobot_peer.py"), "train", *inputs],
        }
        row = {
            name: f"{row[name]}, {figure(peak_megabytes([sys.executable, *script]))} MB"
            for name, script in scripts.items()
        }
    return {"Size": f"{cameras[0][0]}×{cameras[0][1]}, width {options.get('dim_model', 512)}, batch {count}", **row}


def start_row(cameras: Sizes) -> dict[str, str]:
    with checkpoint(cameras) as folder:
        seen = str(folder / "observation.safetensors")
        save_file(dict(each_of(observations(cameras, 1))[0]), seen)
        commands = {
            "waza": [str(HERE.parent / "build/waza"), "predict", str(folder), "--observation", seen],
            "LeRobot": [sys.executable, str(HERE / "lerobot_peer.py"), "predict", str(folder), seen],
        }
        row = race_commands(commands)
    return {"Cameras": f"{len(cameras)} of {cameras[0][0]}×{cameras[0][1]}", **row}


INFERENCES = [([VGA],), ([VGA] * 2,), ([VGA] * 3,), ([(240, 320)],), ([(270, 350)],), ([VGA], 1)]
GROUPS = {
    "act": ("One inference in fp32", lambda: (inference_row(*case) for case in INFERENCES)),  # type: ignore[arg-type]
    "int8": ("One inference in int8", int8_rows),
    "train": (
        "One training step; peak memory",
        lambda: (training_row([size], n, **options) for size, n, options in [((120, 160), 16, SMALL), (VGA, 8, {})]),
    ),
    "start": ("From starting the process to the first action; peak memory", lambda: map(start_row, [[VGA], [VGA] * 2])),
}

if __name__ == "__main__":
    logging.disable()
    warnings.simplefilter("ignore")
    run_group(GROUPS)
