import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file

import waza
from act_support import ENVIRONMENT, STATE, Act
from support import SHARED, needs_shared

TOP, SIDE = "observation.images.top", "observation.images.side"


@needs_shared
@pytest.mark.parametrize("backend", ["cpu", "onednn", "reference"])
def test_a_step_is_the_one_recorded_from_lerobot(backend):
    oracle = SHARED.parent / "policy/act_tiny_oracle"
    recorded, tensors = (
        json.loads((oracle / "act_oracle.json").read_text()),
        load_file(oracle / "act_oracle_tensors.safetensors"),
    )
    options = {name: value for name, value in recorded["config"].items() if name != "grad_clip_norm"}
    features = {name: {"type": kind, "shape": [2]} for name, kind in ((STATE, "STATE"), (ENVIRONMENT, "ENV"))}
    config = {
        "type": "act",
        "input_features": features,
        "output_features": {"action": {"type": "ACTION", "shape": [2]}},
    }
    Path("config.json").write_text(
        json.dumps({**config, **options, "normalization_mapping": {}})
    )  # its inputs are normalised
    shutil.copy(oracle / "act_oracle_weights.safetensors", "model.safetensors")

    def part(prefix):
        return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}

    trainer, wanted = waza.Trainer(waza.load("."), batch_size=2, backend=backend), recorded["scalars"]
    report = trainer.step(part("input/"))
    assert report[:4] == pytest.approx(
        [wanted[key] for key in ("total_loss", "l1_loss", "kld_loss", "grad_norm")], rel=1e-5
    )
    for name, gradient in part("grad/").items():
        assert_allclose(trainer.gradients[name], gradient, atol=1e-5 * np.abs(gradient).max())
    for name, weight in part("post_step/").items():
        assert_allclose(trainer.policy().weights[name], weight, rtol=0, atol=3e-8)

    shutil.copytree(oracle / "processors", ".", dirs_exist_ok=True)
    assert [feature["normalisation"] for feature in waza.load(".").info()["features"].values()] == [
        "MEAN_STD",
        "IDENTITY",
        "MEAN_STD",
    ]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"pre_norm": True, "feedforward_activation": "gelu", "n_decoder_layers": 2},
        {"shapes": {TOP: (3, 36, 40), SIDE: (3, 20, 33)}},
    ],
    ids=["plain", "pre-norm", "cameras"],
)
def test_loss_and_gradients_are_those_of_the_description(options):
    act = Act(dropout=0, **options)
    trainer, batch = waza.Trainer(waza.load(act.save()), batch_size=2), act.batch(2)
    assert trainer.step(batch).loss == pytest.approx(act.loss(batch), rel=1e-5)
    gradients = trainer.gradients
    assert not any(".bn" in name or name.endswith("pos_enc") for name in gradients)
    for name in [name for name in gradients if "backbone" in name][::3] or gradients:
        weight, length = act.weights[name], np.linalg.norm(gradients[name])
        direction, losses = np.float64(gradients[name]) / (length + 1e-12), []
        for step in 1e-6, -1e-6:
            act.weights[name] = weight + step * direction
            losses.append(act.loss(batch))
        act.weights[name] = weight
        assert (losses[0] - losses[1]) / 2e-6 == pytest.approx(length, rel=2e-3, abs=1e-4), name


@pytest.mark.parametrize(
    ("options", "factors"),
    [
        ({}, [1, 1, 1, 1]),
        ({"clip": 0, "beta1": 0.5, "beta2": 0.8, "average": 0.6}, [1, 1, 1, 1]),
        ({"schedule": "linear", "steps": 4}, [1, 0.75, 0.5, 0.25]),
        ({"schedule": "cosine", "steps": 4, "warm_up": 2}, [0.5, 1, 1, 0.5]),
    ],
)
def test_the_optimiser_is_adamw(options, factors):
    act = Act({TOP: (3, 8, 8)}, optimizer_lr=1e-2, optimizer_lr_backbone=1e-3, optimizer_weight_decay=0.5)
    trainer = waza.Trainer(waza.load(act.save()), batch_size=2, **options)
    beta1, beta2, memory = options.get("beta1", 0.9), options.get("beta2", 0.999), options.get("average", 0)
    rates = {
        "model.backbone.conv1.weight": 1e-3,
        "model.action_head.bias": 1e-2,
        "model.decoder_pos_embed.weight": 1e-2,
    }
    state = {name: (np.float64(act.weights[name]), 0, 0, 0) for name in rates}
    for step, factor in enumerate(factors, 1):
        report = trainer.step(act.batch(2))
        norm = np.sqrt(sum(np.sum(np.float64(gradient) ** 2) for gradient in trainer.gradients.values()))
        assert (report.gradient_norm, report.learning_rate) == pytest.approx((norm, 1e-2 * factor))
        for name, (weight, first, second, average) in state.items():
            gradient, rate = (
                trainer.gradients[name] * (1 if "clip" in options else min(10 / norm, 1)),
                rates[name] * factor,
            )
            first, second = beta1 * first + (1 - beta1) * gradient, beta2 * second + (1 - beta2) * gradient**2
            weight = weight * (1 - 0.5 * rate) - rate * first / (1 - beta1**step) / (
                np.sqrt(second / (1 - beta2**step)) + 1e-8
            )
            state[name] = weight, first, second, memory * average + (1 - memory) * weight
    trained = trainer.policy().weights
    for name, (*_, average) in state.items():
        assert_allclose(trained[name], average / (1 - memory**4), atol=2e-6)
    assert_array_equal(trained["model.backbone.bn1.weight"], act.weights["model.backbone.bn1.weight"])


def test_the_same_seed_gives_the_same_weights():
    act = Act()
    policy, batch = waza.load(act.save()), act.batch(4)
    del batch["latent_noise"], batch["action_is_pad"]
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        trainer = waza.Trainer(policy, batch_size=4, seed=seed)
        assert trainer.step(batch).l1_loss != trainer.step(batch).l1_loss
        trainer.policy().save(name)
    assert Path("a").read_bytes() == Path("b").read_bytes() != Path("c").read_bytes()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"action": np.full((2, 6, 3), np.nan)}, r"action\[0\] is nan"),
        ({"action": np.zeros((2, 5, 3))}, r"takes \[6, 3\]"),
        ({STATE: np.zeros((3, 3))}, "batch of 3, not of 2"),
        ({"latent_noise": np.full((2, 5), 3e38)}, "not finite"),
    ],
)
def test_a_bad_batch_changes_nothing(change, cause):
    act = Act()
    trainer = waza.Trainer(waza.load(act.save()), batch_size=2)
    with pytest.raises(waza.WazaError, match=cause):
        trainer.step({**act.batch(2), **change})
    for name, weight in trainer.policy().weights.items():
        assert_array_equal(weight, act.weights[name])


def test_a_new_policy_takes_a_pretrained_backbone():
    features = {TOP: waza.Feature((3, 32, 32), 0.5, 0.25), "action": waza.Feature((2,), [0, 1], 1)}
    small = {"dim_model": 16, "dim_feedforward": 16}
    first = waza.create_act(features, seed=1, **small).weights
    backbone = {name.removeprefix("model.backbone."): value for name, value in first.items()}
    second = waza.create_act(features, backbone=backbone, **small).weights
    assert all(np.array_equal(first[name], second[name]) for name in first if "backbone" in name)
    assert np.std(first["model.backbone.layer4.1.conv2.weight"]) == pytest.approx(np.sqrt(2 / (512 * 9)), rel=0.01)
    with pytest.raises(waza.InputError, match=r"lack bn1\.weight"):
        waza.create_act(features, backbone={}, **small)
