"""LeRobot and ONNX Runtime, used as their own documentation uses them.

As a script: lerobot_peer.py predict CHECKPOINT OBSERVATION, or lerobot_peer.py train CHECKPOINT BATCH.
"""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lerobot.configs.types import FeatureType, PolicyFeature
from lerobot.policies.act.configuration_act import ACTConfig
from lerobot.policies.act.modeling_act import ACTPolicy
from lerobot.policies.factory import make_pre_post_processors
from safetensors.numpy import load_file

JOINTS = 14
Named = Mapping[str, Any]


def camera_name(index: int) -> str:
    return f"observation.images.{'zyxwvu'[index]}"  # not in alphabetical order, which would hide a mix-up


def make_checkpoint(folder: Path, cameras: list[tuple[int, int]], **options: Any) -> None:
    """Random weights, with statistics and batch norms like those of a trained policy."""
    torch.manual_seed(0)
    features = {"observation.state": PolicyFeature(FeatureType.STATE, (JOINTS,))}
    statistics = {
        name: {"mean": torch.randn(JOINTS), "std": torch.rand(JOINTS) + 0.1} for name in (*features, "action")
    }
    for i, size in enumerate(cameras):
        features[camera_name(i)] = PolicyFeature(FeatureType.VISUAL, (3, *size))
        statistics[camera_name(i)] = {"mean": 0.4 + 0.1 * torch.rand(3, 1, 1), "std": 0.2 + 0.05 * torch.rand(3, 1, 1)}
    outputs = {"action": PolicyFeature(FeatureType.ACTION, (JOINTS,))}
    config = ACTConfig(
        input_features=features, output_features=outputs, pretrained_backbone_weights=None, device="cpu", **options
    )
    policy = ACTPolicy(config)

    def settle(norm: Any, inputs: Any) -> None:
        norm.running_mean.copy_(inputs[0].mean((0, 2, 3)))
        norm.running_var.copy_(inputs[0].var((0, 2, 3)))
        norm.weight.uniform_(0.2, 0.8), norm.bias.normal_(0, 0.1)

    with torch.no_grad():
        hooks = [m.register_forward_pre_hook(settle) for m in policy.modules() if hasattr(m, "running_var")]
        policy.model.backbone(torch.randn(4, 3, 128, 128))
        for name, weight in policy.named_parameters():
            if weight.dim() == 1 and "backbone" not in name:
                weight += 0.05 * torch.randn_like(weight)
    for hook in hooks:
        hook.remove()
    for part in policy, *make_pre_post_processors(config, dataset_stats=statistics):
        part.save_pretrained(folder)


class LeRobot:
    def __init__(self, folder: Path | str) -> None:
        self.policy = ACTPolicy.from_pretrained(folder)
        self.before, self.after = make_pre_post_processors(self.policy.config, pretrained_path=str(folder))
        self.optimizer: Any = None

    def prepare(self, arrays: Named) -> Any:
        return self.before({name: torch.from_numpy(array) for name, array in arrays.items()})

    def predict(self, observation: Named) -> Any:
        with torch.inference_mode():
            return self.after(self.policy.predict_action_chunk(self.prepare(observation)))[0].numpy()

    def step(self, batch: Named) -> tuple[float, float]:
        """The loss and the gradient's norm."""
        self.optimizer = self.optimizer or self.policy.config.get_optimizer_preset().build(
            self.policy.get_optim_params()
        )
        self.policy.train()
        self.optimizer.zero_grad()
        loss = self.policy.forward(self.prepare(batch))[0]
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(self.policy.parameters(), 10)
        self.optimizer.step()
        return loss.item(), norm.item()


class _Network(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, policy: Any) -> None:
        super().__init__()
        self.model = policy.model

    def forward(self, state: Any, *images: Any) -> Any:
        return self.model({"observation.state": state, "observation.images": list(images)})[0]


class Onnx:
    """Only the network is timed: its inputs are normalised beforehand."""

    def __init__(self, peer: LeRobot, observation: Named, folder: Path) -> None:
        self.peer, self.path, self.names = peer, str(folder / "act.onnx"), list(observation)
        inputs = tuple(map(torch.from_numpy, self.inputs(observation).values()))
        torch.onnx.export(
            _Network(peer.policy).eval(), inputs, self.path, input_names=self.names, external_data=False, verbose=False
        )

    def inputs(self, observation: Named) -> Named:
        prepared = self.peer.prepare(observation)
        return {name: prepared[name].numpy() for name in self.names}

    def quantized(self, observations: list[Named]) -> dict[str, str]:
        """Its two ways to int8."""
        from onnxruntime import quantization as q

        feed = iter(map(self.inputs, observations))
        reader = type("Reader", (q.CalibrationDataReader,), {"get_next": lambda _: next(feed, None)})()
        paths = {"static": self.path + ".static", "dynamic": self.path + ".dynamic"}
        q.quant_pre_process(self.path, self.path + ".ready", skip_symbolic_shape=True)
        # Without VNNI, its 8-bit products saturate unless the weights keep to 7 bits.
        common = {"per_channel": True, "reduce_range": "vnni" not in Path("/proc/cpuinfo").read_text()}
        q.quantize_static(
            self.path + ".ready",
            paths["static"],
            reader,
            activation_type=q.QuantType.QUInt8,
            op_types_to_quantize=["Conv", "MatMul", "Gemm", "Relu", "MaxPool"],
            **common,
        )
        q.quantize_dynamic(self.path + ".ready", paths["dynamic"], op_types_to_quantize=["MatMul", "Gemm"], **common)
        return paths

    def runner(self, observation: Named, threads: int, path: str | None = None) -> Callable[[], Any]:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        session, inputs = onnxruntime.InferenceSession(path or self.path, options), self.inputs(observation)
        return lambda: self.peer.after(torch.from_numpy(session.run(None, inputs)[0]))[0].numpy()


if __name__ == "__main__":
    verb, checkpoint, given = sys.argv[1:]
    peer, arrays = LeRobot(checkpoint), load_file(given)
    print(np.shape(peer.predict(arrays) if verb == "predict" else [peer.step(arrays) for _ in range(2)]))
