"""ACT written out in NumPy from its description, and checkpoints in both of LeRobot's layouts."""

import json
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import save_file
from scipy.special import erf, softmax

import waza

STATE, ENVIRONMENT = "observation.state", "observation.environment_state"
TINY = {
    "chunk_size": 6,
    "dim_model": 24,
    "n_heads": 3,
    "dim_feedforward": 40,
    "n_encoder_layers": 2,
    "latent_dim": 5,
    "n_vae_encoder_layers": 2,
}
STATISTICS = {
    "MEAN_STD": ("mean", "std"),
    "MIN_MAX": ("min", "max"),
    "QUANTILES": ("q01", "q99"),
    "QUANTILE10": ("q10", "q90"),
}


def kind_of(name):
    return {STATE: "STATE", ENVIRONMENT: "ENV", "action": "ACTION"}.get(name, "VISUAL")


class Act:
    def __init__(self, shapes=None, mode="MEAN_STD", **options):
        self.shapes = {**(shapes or {STATE: (3,), ENVIRONMENT: (2,)}), "action": (3,)}
        self.random, self.mode = np.random.default_rng(0), mode
        drawn = waza.create_act({name: (shape, 0, 1) for name, shape in self.shapes.items()}, **{**TINY, **options})
        self.options = drawn.info()["options"]
        self.weights = {
            name: value + np.float32(self.random.uniform(-0.2, 0.2, value.shape)) if value.ndim == 1 else value
            for name, value in drawn.weights.items()
        }
        self.statistics = {
            name: np.float32(self.random.uniform([[0.1], [0.5]], [[0.4], [0.9]], (2, shape[0]))).reshape(
                2, -1, *[1] * (len(shape) - 1)
            )
            for name, shape in self.shapes.items()
            if name != ENVIRONMENT
        }

    def observation(self, *batch):
        return {
            name: self.random.random((*batch, *shape), np.float32)
            for name, shape in self.shapes.items()
            if name != "action"
        }

    def batch(self, count):
        steps = self.options["chunk_size"]
        return {
            **self.observation(count),
            "action": self.random.random((count, steps, 3), np.float32),
            "action_is_pad": np.arange(steps) >= np.linspace(2, steps, count)[:, None],
            "latent_noise": np.float32(self.random.normal(size=(count, self.options["latent_dim"]))),
        }

    def save(self, folder="checkpoint", old=False):
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        features = {name: {"type": kind_of(name), "shape": shape} for name, shape in self.shapes.items()}
        mapping = dict.fromkeys(("VISUAL", "STATE", "ACTION"), self.mode)
        inputs = {name: feature for name, feature in features.items() if name != "action"}
        config = {
            "type": "act",
            "n_obs_steps": 1,
            "input_features": inputs,
            "output_features": {"action": features["action"]},
        }
        (folder / "config.json").write_text(json.dumps({**config, "normalization_mapping": mapping, **self.options}))
        named = {
            (name, word): value
            for name, pair in self.statistics.items()
            for word, value in zip(STATISTICS[self.mode], pair, strict=True)
        }
        weights = dict(self.weights)
        for (name, word), value in named.items() if old else ():
            for place in ("normalize_targets", "unnormalize_outputs") if name == "action" else ("normalize_inputs",):
                weights[f"{place}.buffer_{name.replace('.', '_')}.{word}"] = value
        save_file(weights, folder / "model.safetensors")
        for side, step in () if old else (("pre", "normalizer_processor"), ("post", "unnormalizer_processor")):
            save_file({".".join(key): value for key, value in named.items()}, folder / f"{side}.safetensors")
            settings = {"eps": 1e-8, "features": features, "norm_map": mapping}
            steps = [
                {"registry_name": "device_processor"},
                {"registry_name": step, "config": settings, "state_file": f"{side}.safetensors"},
            ]
            (folder / f"policy_{side}processor.json").write_text(json.dumps({"steps": steps}))
        return folder

    def w(self, name):
        return np.float64(self.weights[f"model.{name}"])

    def normalised(self, name, value):
        if name not in self.statistics:
            return np.float64(value)
        first, second = np.float64(self.statistics[name])
        return (value - first) / second if self.mode == "MEAN_STD" else 2 * (value - first) / (second - first) - 1

    def dense(self, name, x):
        return x @ self.w(f"{name}.weight").reshape(-1, x.shape[-1]).T + self.w(f"{name}.bias")

    def norm(self, name, x):
        unit = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return unit * self.w(f"{name}.weight") + self.w(f"{name}.bias")

    def conv(self, place, conv, norm, x, stride=1):
        weight = self.w(f"{place}.{conv}.weight")
        scale, shift, mean, variance = (
            self.w(f"{place}.{norm}.{part}") for part in ("weight", "bias", "running_mean", "running_var")
        )
        return (np.tensordot(windows(x, weight.shape[-1], stride), weight, ([2, 3, 4], [1, 2, 3])) - mean) / np.sqrt(
            variance + 1e-5
        ) * scale + shift

    def backbone(self, image):
        x = windows(self.conv("backbone", "conv1", "bn1", image.transpose(1, 2, 0), 2).clip(0), 3, 2).max((3, 4))
        for place in sorted({name[6:].rsplit(".", 2)[0] for name in self.weights if name.endswith(".conv2.weight")}):
            stride, deep = (
                1 + (place.endswith(".0") and "layer1" not in place),
                f"model.{place}.conv3.weight" in self.weights,
            )
            y = self.conv(place, "conv1", "bn1", x, 1 if deep else stride).clip(0)
            y = self.conv(place, "conv2", "bn2", y, stride if deep else 1)
            y = self.conv(place, "conv3", "bn3", y.clip(0)) if deep else y
            x = (y + (x if x.shape == y.shape else self.conv(place, "downsample.0", "downsample.1", x, stride))).clip(0)
        return x

    def attend(self, name, *parts, hidden=False):
        thirds = zip(
            parts,
            np.split(self.w(f"{name}.in_proj_weight"), 3),
            np.split(self.w(f"{name}.in_proj_bias"), 3),
            strict=True,
        )
        q, k, v = ((x @ w.T + b).reshape(len(x), self.options["n_heads"], -1) for x, w, b in thirds)
        odds = softmax(np.where(hidden, -np.inf, np.einsum("qhd,khd->hqk", q, k) / np.sqrt(q.shape[-1])), -1)
        return self.dense(f"{name}.out_proj", np.einsum("hqk,khd->qhd", odds, v).reshape(len(q), -1))

    def layer(self, name, x, places, hidden=False, memory=None):
        def feed_forward(y):
            y = self.dense(f"{name}.linear1", y)
            gelu = self.options["feedforward_activation"] == "gelu"
            return self.dense(f"{name}.linear2", y * (1 + erf(y / np.sqrt(2))) / 2 if gelu else y.clip(0))

        branches = [lambda y: self.attend(f"{name}.self_attn", y + places, y + places, y, hidden=hidden)]
        branches += [lambda y: self.attend(f"{name}.multihead_attn", y + places, sum(memory), memory[0])] * bool(memory)
        for i, branch in enumerate([*branches, feed_forward], 1):
            norm = f"{name}.norm{i}"
            x = x + branch(self.norm(norm, x)) if self.options["pre_norm"] else self.norm(norm, x + branch(x))
        return x

    def stack(self, name, x, places, **more):
        for i in range(self.options[f"n_{name}_layers"]):
            x = self.layer(f"{name}.layers.{i}", x, places, **more)
        return self.norm(f"{name}.norm", x) if self.options["pre_norm"] or name == "decoder" else x

    def network(self, observation, latent):
        seen = {name: self.normalised(name, observation[name]) for name in self.shapes if name != "action"}
        tokens, places = (
            [self.dense("encoder_latent_input_proj", latent)],
            [self.w("encoder_1d_feature_pos_embed.weight")],
        )
        tokens += [
            self.dense(f"encoder_{word}_state_input_proj", seen[name])
            for name, word in ((STATE, "robot"), (ENVIRONMENT, "env"))
            if name in seen
        ]
        for image in (value for value in seen.values() if value.ndim == 3):
            grid = self.dense("encoder_img_feat_input_proj", self.backbone(image))
            cells = np.indices(grid.shape[:2]).reshape(2, -1)
            tokens.append(grid.reshape(-1, grid.shape[2]))
            places.append(
                np.hstack([waves(2 * np.pi * (at + 1) / (at.max() + 1 + 1e-6), grid.shape[2] // 2) for at in cells])
            )
        memory = self.stack("encoder", np.vstack(tokens), np.vstack(places)), np.vstack(places)
        queries = self.w("decoder_pos_embed.weight")
        return self.dense("action_head", self.stack("decoder", 0 * queries, queries, memory=memory))

    def predict(self, observation):
        y, (first, second) = self.network(observation, np.zeros(self.options["latent_dim"])), self.statistics["action"]
        return first + (y * second if self.mode == "MEAN_STD" else (y + 1) / 2 * (second - first))

    def loss(self, batch):
        misses, divergences = [], []
        for i, padded in enumerate(batch["action_is_pad"]):
            item = {name: value[i] for name, value in batch.items()}
            actions, tokens = self.normalised("action", item["action"]), [self.w("vae_encoder_cls_embed.weight")]
            if STATE in item:
                tokens.append(self.dense("vae_encoder_robot_state_input_proj", self.normalised(STATE, item[STATE])))
            hidden = np.r_[[False] * len(tokens), padded]
            tokens = np.vstack([*tokens, self.dense("vae_encoder_action_input_proj", actions)])
            style = self.stack("vae_encoder", tokens, waves(np.arange(len(tokens)), tokens.shape[1]), hidden=hidden)[0]
            mean, log_variance = np.split(self.dense("vae_encoder_latent_output_proj", style), 2)
            divergences.append(np.sum(mean**2 + np.exp(log_variance) - 1 - log_variance) / 2)
            misses.append(
                np.abs(self.network(item, mean + np.exp(log_variance / 2) * item["latent_noise"]) - actions)[~padded]
            )
        return np.concatenate(misses).mean() + self.options["kl_weight"] * np.mean(divergences)


def windows(x, size, stride):
    return sliding_window_view(np.pad(x, [(size // 2,), (size // 2,), (0,)]), (size, size), (0, 1))[::stride, ::stride]


def waves(positions, count):
    angles = np.outer(positions, 10000.0 ** (-2 * (np.arange(count) // 2) / count))
    return np.where(np.arange(count) % 2, np.cos(angles), np.sin(angles))
