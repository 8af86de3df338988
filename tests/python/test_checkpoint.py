"""LeRobot's checkpoint folders."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file, save_file

import waza
from act_support import STATE, Act
from support import refusal_of, result_of, run

MODEL, BEFORE = "model.safetensors", "policy_preprocessor.json"


def edit(name, change):
    path = Path("checkpoint", name)
    content = (
        json.loads(path.read_text())
        if path.suffix == ".json"
        else {key: value.copy() for key, value in load_file(path).items()}
    )
    change(content)
    path.write_text(json.dumps(content)) if path.suffix == ".json" else save_file(content, path)


@pytest.mark.parametrize(
    ("mode", "old"),
    [
        ("MEAN_STD", True),
        ("MIN_MAX", True),
        ("MEAN_STD", False),
        ("MIN_MAX", False),
        ("QUANTILES", False),
        ("QUANTILE10", False),
    ],
)
def test_both_layouts_open_and_survive_a_round_trip(mode, old):
    act = Act(mode=mode, temporal_ensemble_coeff=0.01)
    act.save("020000/pretrained_model", old)
    policy, seen = waza.load("020000"), act.observation()
    assert_allclose(policy.predict(seen), act.predict(seen), atol=1e-5)
    run("convert", "020000", "-o", "s.waza")
    run("convert", "s.waza", "-o", "exported/")
    assert_array_equal(waza.load("s.waza").predict(seen), policy.predict(seen))
    assert_allclose(waza.load("exported").predict(seen), policy.predict(seen), atol=1e-6)
    assert result_of("info", "exported") == {**policy.info(), "notes": []}
    assert load_file("exported/model.safetensors").keys() == act.weights.keys()


def test_a_joint_that_never_moved_is_normalised_as_lerobot_does():
    act = Act(mode="MIN_MAX")
    seen = act.observation()
    seen[STATE][0] = act.statistics[STATE][0, 0]
    wanted = act.predict(seen)  # at its minimum it is -1, whatever its range
    act.statistics[STATE][1, 0] = act.statistics[STATE][0, 0]
    for old in True, False:
        assert_allclose(waza.load(act.save(str(old), old)).predict(seen), wanted, atol=1e-5)


def test_half_precision_weights_are_widened():
    act = Act()
    act.weights = {name: np.float16(value) for name, value in act.weights.items()}
    seen = act.observation()
    assert_allclose(waza.load(act.save()).predict(seen), act.predict(seen), atol=1e-5)


def test_a_renamed_feature_is_found_under_its_new_name():
    act = Act()
    act.save()
    renaming = {"registry_name": "rename_observations_processor", "config": {"rename_map": {"joints": STATE}}}
    edit(BEFORE, lambda processor: processor["steps"].insert(0, renaming))
    waza.load("checkpoint").export("exported")
    waza.load("exported").save("s.waza")
    seen = act.observation()
    assert_allclose(
        waza.load("s.waza").predict({**seen, STATE: [9, 9, 9], "joints": seen[STATE]}), act.predict(seen), atol=1e-5
    )


def setting(**values):
    return lambda content: content.update(values)


HEAD = "model.action_head.weight"
FAULTS = {
    "its type is diffusion": ("config.json", setting(type="diffusion")),
    "n_obs_steps": ("config.json", setting(n_obs_steps=2)),
    "glu": ("config.json", setting(feedforward_activation="glu")),
    "resnet101": ("config.json", setting(vision_backbone="resnet101")),
    "replace_final_stride_with_dilation": ("config.json", setting(replace_final_stride_with_dilation=True)),
    "use_relative_actions": ("config.json", setting(use_relative_actions=True)),
    "n_heads (5)": ("config.json", setting(n_heads=5)),
    "chunk_size is 1000000": ("config.json", setting(chunk_size=10**6)),
    "encoder.layers.1.linear1.bias has no place": ("config.json", setting(n_encoder_layers=1)),
    "one action": ("config.json", setting(output_features={})),
    f"{HEAD} is missing": (MODEL, lambda weights: weights.pop(HEAD)),
    f"{HEAD} is [24, 3], but the options need [3, 24]": (MODEL, setting(**{HEAD: np.zeros((24, 3), np.float32)})),
    f"{HEAD} is not finite": (MODEL, lambda weights: weights[HEAD].put(5, np.nan)),
    f"{STATE}.std is missing": ("pre.safetensors", lambda statistics: statistics.pop(f"{STATE}.std")),
    "action.mean is missing": ("post.safetensors", lambda statistics: statistics.pop("action.mean")),
    "action.std is [2]": ("post.safetensors", setting(**{"action.std": np.ones(2, np.float32)})),
    f"statistics of {STATE} were never set": (
        "pre.safetensors",
        lambda statistics: statistics[f"{STATE}.mean"].fill(np.inf),
    ),
    f"{STATE}.mean is missing": (BEFORE, lambda processor: processor["steps"][1].pop("state_file")),
    f"leaves out {STATE}": (BEFORE, lambda processor: processor["steps"][1]["config"]["features"].pop(STATE)),
    "no normalizer_processor": (BEFORE, lambda processor: processor["steps"].pop()),
    "image_crop_resize_processor": (
        BEFORE,
        lambda p: p["steps"].append({"registry_name": "image_crop_resize_processor"}),
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_checkpoint_is_refused_by_name(cause):
    Act().save()
    edit(*FAULTS[cause])
    assert cause in refusal_of("info", "checkpoint")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (BEFORE, None, "buffer_observation_state.mean is missing"),
        ("policy_postprocessor.json", None, "policy_postprocessor.json"),
        ("config.json", None, "config.json"),
        (MODEL, None, MODEL),
        (MODEL, b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (MODEL, b"", "damaged"),
        ("config.json", b"[" * 100000, "config.json, line 1"),
    ],
    ids=range(7),
)
def test_a_missing_or_broken_file_is_named(name, content, cause):
    path = Act().save() / name
    path.unlink() if content is None else path.write_bytes(content)
    assert cause in refusal_of("info", "checkpoint")


def test_a_mangled_safetensors_file_never_crashes_the_reader():
    act, random = Act(), np.random.default_rng(0)
    path, seen = act.save() / MODEL, act.observation()
    whole, outcomes = path.read_bytes(), set()
    for _ in range(400):
        data = bytearray(whole[: random.choice([len(whole), random.integers(len(whole))], p=[0.9, 0.1])])
        data[random.integers(min(len(data), 9000))] = random.choice(list(b'0123456789-,"[e '))
        path.unlink()
        path.write_bytes(data)
        try:
            outcomes.add(np.isfinite(waza.load("checkpoint").predict(seen)).all())
        except waza.WazaError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_an_export_never_replaces_a_folder():
    before = {path: path.read_bytes() for path in Act().save().iterdir()}
    assert "does not exist yet" in refusal_of("convert", "checkpoint", "-o", "checkpoint")
    assert {path: path.read_bytes() for path in Path("checkpoint").iterdir()} == before
    assert os.listdir() == ["checkpoint"]


def test_verbs_for_motions_refuse_a_policy():
    Act().save()
    assert "not a motion" in refusal_of("run", "checkpoint")
    assert "no picture" in refusal_of("plot", "checkpoint", "-o", "p.png")
    assert "from C or Python" in refusal_of("learn", "act", ".", "-o", "s.waza")
    with pytest.raises(waza.InputError, match="holds a policy"):
        waza.Motion.load("checkpoint")
