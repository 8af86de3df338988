"""Predicting, int8 and the controller."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import save_file

import waza
from act_support import ENVIRONMENT, STATE, Act
from support import refusal_of, result_of, run

WRIST, TOP = "observation.images.wrist", "observation.images.top"
CAMERAS = {WRIST: (3, 70, 45), STATE: (3,), TOP: (3, 33, 96)}  # not in alphabetical order


@pytest.fixture(scope="module")
def seeing(tmp_path_factory):
    act = Act(CAMERAS, dim_model=132, dim_feedforward=200)
    act.folder = act.save(tmp_path_factory.mktemp("act"))
    act.policy = waza.load(act.folder)
    return act


@pytest.mark.parametrize("backend", ["cpu", "onednn", "reference"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"pre_norm": True, "n_decoder_layers": 3},
        {"feedforward_activation": "gelu", "use_vae": False},
        {"shapes": {ENVIRONMENT: (1,)}, "chunk_size": 1},
    ],
)
def test_actions_are_those_of_the_description(options, backend):
    act = Act(**options)
    seen = act.observation()
    assert_allclose(waza.load(act.save()).predictor(backend=backend)(seen), act.predict(seen), atol=1e-5)


def test_cameras_of_any_size_follow_the_order_of_the_config(seeing):
    seen = seeing.observation()
    assert_allclose(seeing.policy.predict(dict(sorted(seen.items()))), seeing.predict(seen), atol=2e-5)


@pytest.mark.parametrize("backbone", ["resnet34", "resnet50"])
def test_deeper_backbones(backbone):
    act = Act({TOP: (3, 40, 33)}, vision_backbone=backbone, pre_norm=True)
    seen = act.observation()
    assert_allclose(waza.load(act.save()).predict(seen), act.predict(seen), atol=1e-4)


def test_an_image_may_be_bytes_or_have_its_channels_last(seeing):
    seen = seeing.observation()
    frame = np.uint8(255 * seen[TOP])
    wanted = seeing.policy.predict({**seen, TOP: frame / np.float32(255)})
    for image in frame, frame.transpose(1, 2, 0), frame[None] / 255:
        assert_allclose(seeing.policy.predict({**seen, TOP: image, "task": "pour"}), wanted, atol=1e-5)
        assert_allclose(seeing.policy.controller(30).step(0, {**seen, TOP: image.squeeze()}), wanted[0], atol=1e-5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({TOP: None}, f"{TOP} is missing"),
        ({TOP: np.zeros((3, 96, 33))}, f"{TOP} is [3, 96, 33], but the policy takes [3, 33, 96]"),
        ({TOP: np.zeros((2, 3, 33, 96))}, "batch of 2"),
        ({TOP: np.full((3, 33, 96), 200.0)}, "not from 0 to 1"),
        ({WRIST: np.pad([[[np.nan]]], ((2, 0), (69, 0), (44, 0)))}, f"{WRIST} holds a NaN"),
        ({STATE: np.array([0, np.inf, 0])}, f"{STATE}[1] is inf"),
        ({STATE: np.zeros(4)}, f"{STATE} is [4]"),
    ],
)
def test_a_bad_observation_is_refused_by_name(seeing, change, cause):
    save_file(
        {name: value for name, value in {**seeing.observation(), **change}.items() if value is not None},
        "o.safetensors",
    )
    assert cause in refusal_of("predict", seeing.folder, "--observation", "o.safetensors")


def test_actions_that_overflow_are_never_given():
    act = Act()
    with pytest.raises(waza.InfeasibleError, match="not finite"):
        waza.load(act.save()).predict({**act.observation(), STATE: [3e38] * 3})


def test_the_command_predicts_converts_and_profiles(seeing):
    seen, samples = seeing.observation(), seeing.observation(4)
    save_file(seen, "o.safetensors"), save_file(samples, "samples.safetensors")
    exact = result_of("predict", seeing.folder, "--observation", "o.safetensors")["actions"]
    assert_array_equal(exact, seeing.policy.predict(seen))
    assert "waza convert --int8" in refusal_of(
        "predict", seeing.folder, "--observation", "o.safetensors", "--precision", "int8"
    )
    report = result_of("convert", seeing.folder, "--int8", "samples.safetensors", "--tolerance", 0.2, "-o", "fast.waza")
    assert (report["layers"]["int8"] > 0, result_of("info", "fast.waza")["int8_error"]) == (True, report["int8_error"])
    narrow = result_of("predict", "fast.waza", "--observation", "o.safetensors")["actions"]
    assert 0 < np.abs(np.subtract(narrow, exact)).max() < 0.2
    assert (
        result_of("predict", "fast.waza", "--observation", "o.safetensors", "--precision", "fp32")["actions"] == exact
    )
    timed = result_of("bench", "fast.waza", "--runs", 2, "--profile")
    layers = {row["layer"]: row for row in timed["profile"]}
    assert (layers["backbone.layer1.0.conv1.weight"]["method"], layers["encoder.layers.0.linear1.weight"]["bits"]) == (
        "winograd",
        8,
    )
    assert "decoder.layers.0.self_attn.out_proj.weight" not in layers  # folded, as it never changes
    assert min(timed["median_ms"], layers["backbone.conv1.weight"]["share_of_peak"]) > 0
    run("convert", "fast.waza", "-o", "again")
    assert result_of("predict", "again", "--observation", "o.safetensors")["actions"] == exact


@pytest.mark.parametrize(("tolerance", "kinds"), [(0.5, [0]), (0.004, [0, 1]), (2e-6, [2])])
def test_layers_are_widened_until_the_error_is_within_tolerance(tolerance, kinds):
    act = Act(dim_model=132, dim_feedforward=200)
    policy, samples = waza.load(act.save()), act.observation(16)
    narrow = policy.quantize(samples, tolerance)

    def error(batch):
        each = [{name: value[i] for name, value in batch.items()} for i in range(16)]
        return max(
            np.abs((narrow.predict(seen) - policy.predict(seen)) / act.statistics["action"][1]).max() for seen in each
        )

    assert np.flatnonzero(narrow.report.layers).tolist() == kinds
    assert narrow.report.error == pytest.approx(error(samples), abs=1e-9)
    assert (narrow.report.error <= tolerance / 2, error(act.observation(16)) <= tolerance) == (True, True)


def play(act, steps, **settings):
    policy, seen = waza.load(act.save()), [act.observation() for _ in range(steps)]
    controller = policy.controller(10, **settings)
    controller.step(0, seen[1])
    controller.reset()
    return (
        np.array([controller.step(i / 10, now) for i, now in enumerate(seen)]),
        [policy.predict(now) for now in seen],
        seen,
    )


def test_a_chunk_is_played_for_n_action_steps():
    commands, chunks, _ = play(Act(n_action_steps=4), 11)
    assert_array_equal(commands, [chunks[i - i % 4][i % 4] for i in range(11)])


@pytest.mark.parametrize(("coefficient", "every"), [(0.01, 1), (0.7, 1), (-0.7, 1), (0, 1), (100, 1), (0.3, 2)])
def test_ensembling_weighs_the_oldest_prediction_first(coefficient, every):
    commands, chunks, _ = play(Act(temporal_ensemble_coeff=coefficient), 15, n_action_steps=every)
    for now, command in enumerate(commands):
        oldest_first = [chunks[made][now - made] for made in range(0, now + 1, every) if now - made < 6]
        assert_allclose(
            command, np.average(oldest_first, 0, np.exp(-coefficient * np.arange(len(oldest_first)))), atol=1e-12
        )


def test_limits_hold_from_the_first_command_on():
    free, _, _ = play(Act(), 30)
    commands, _, seen = play(Act(), 30, min=0, max=[1, 1, 1], max_speed=0.5)
    assert not 0 <= free.min() <= free.max() <= 1
    assert 0 <= commands.min() <= commands.max() <= 1
    assert np.abs(np.diff([seen[0][STATE], *commands], axis=0)).max() == pytest.approx(0.05)


def test_a_controller_stops_on_a_bad_observation_and_holds_when_halted():
    act = Act(n_action_steps=1)
    controller = waza.load(act.save()).controller(10)
    command = controller.step(0, act.observation())
    with pytest.raises(waza.InputError, match="nan"):
        controller.step(0.1, {**act.observation(), STATE: [0, np.nan, 0]})
    assert controller.state is waza.State.FAILURE
    controller.halt()
    assert_array_equal(controller.step(0.2, act.observation()), command)
    assert controller.state is waza.State.HALTED
    for name, value in ("max_speed", 0), ("min", np.nan), ("n_action_steps", 7), ("goal", 1):
        with pytest.raises(waza.InputError, match=name):
            controller.set(name, value)
