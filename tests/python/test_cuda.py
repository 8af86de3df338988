"""The cuda back end against the processor's. tests/c/test_nn.c compares each operation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import waza
from act_support import STATE, Act

CAMERAS = {STATE: (3,), "observation.images.top": (3, 72, 100), "observation.images.side": (3, 45, 33)}


def fault():
    try:
        waza.create_act({STATE: ((2,), 0, 1), "action": ((2,), 0, 1)}, dim_model=16).predictor(backend="cuda")
    except waza.WazaError as error:
        return str(error)
    return ""


@pytest.fixture
def _gpu():
    if "built with CUDA" in (cause := fault()) or "driver" in cause or "no CUDA-capable" in cause:
        pytest.skip("needs a GPU")


def test_it_runs_or_says_what_to_do():
    assert not (cause := fault()) or "built with CUDA and cuDNN" in cause or "use the cpu back end" in cause


@pytest.mark.usefixtures("_gpu")
@pytest.mark.parametrize("backbone", ["resnet18", "resnet50"])
def test_actions_are_those_of_the_description(backbone):
    act = Act(CAMERAS, vision_backbone=backbone)
    predictor = waza.load(act.save()).predictor(backend="cuda")
    for seen in [act.observation() for _ in range(3)]:
        assert_allclose(predictor(seen), act.predict(seen), atol=2e-5)


@pytest.mark.usefixtures("_gpu")
def test_training_follows_the_processor_and_repeats_exactly():
    act = Act(CAMERAS)
    policy, batches = waza.load(act.save()), [act.batch(4) for _ in range(10)]
    cpu, gpu, again = (
        waza.Trainer(policy, batch_size=4, average=0.5, backend=name) for name in ("cpu", "cuda", "cuda")
    )

    def joined(arrays):
        return np.concatenate([np.float64(array).ravel() for array in arrays.values()])

    for batch in batches:
        assert again.step(batch) == (report := gpu.step(batch))
        assert report == pytest.approx(cpu.step(batch), rel=1e-2)
    assert np.corrcoef(joined(gpu.gradients), joined(cpu.gradients))[0, 1] > 0.999
    moves = [joined(trainer.policy().weights) - joined(policy.weights) for trainer in (cpu, gpu, again)]
    assert np.linalg.norm(moves[1] - moves[0]) < 0.2 * np.linalg.norm(moves[0])
    assert_array_equal(moves[1], moves[2])


@pytest.mark.usefixtures("_gpu")
def test_too_large_a_batch_says_so_and_harms_nothing():
    act = Act({"observation.images.top": (3, 480, 640)})
    with pytest.raises(waza.WazaError, match="smaller batch"):
        waza.Trainer(waza.load(act.save()), batch_size=4096, backend="cuda")
    assert not fault()
