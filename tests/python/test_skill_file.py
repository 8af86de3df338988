import json
import struct
from pathlib import Path

import numpy as np
import pytest
import xxhash
from numpy.testing import assert_allclose, assert_array_equal
from safetensors import safe_open

import waza
from support import dense, read_csv, refusal_of

STORED = Path(__file__).parents[1] / "formats"
FULL = STORED / "1/promp.waza"  # holds a quaternion, a gripper, a robot, a marker and a refinement


def seal(header, data):
    """A skill file with a right checksum, as docs/skill-file.md defines it."""
    header["__metadata__"]["checksum"] = "0" * 16
    text = json.dumps(header, separators=(",", ":")).encode()
    blank = struct.pack("<Q", len(text)) + text + data
    Path("sealed.waza").write_bytes(blank.replace(b"0" * 16, xxhash.xxh3_64_hexdigest(blank).encode(), 1))
    return "sealed.waza"


def unseal(path):
    content = path.read_bytes()
    end = 8 + struct.unpack_from("<Q", content)[0]
    return json.loads(content[8:end]), content[end:]


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*mp.waza")), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_motion_of_every_released_format_opens_whole(path):
    motion, wanted = waza.load(path), read_csv(path.with_suffix(".csv"))
    motion.write("path.csv", samples=len(wanted), velocity=True, spread=motion.method == "promp")
    assert_allclose(read_csv("path.csv"), wanted, atol=1e-7)
    motion.save("again.waza")
    assert waza.load("again.waza").info() == motion.info()
    assert_array_equal(dense(waza.load("again.waza")), dense(motion))


@pytest.mark.parametrize("path", sorted(STORED.glob("*/act.waza")), ids=lambda path: path.parent.name)
def test_a_policy_of_every_released_format_opens_whole(path):
    policy, recorded = waza.load(path), json.loads(path.with_suffix(".json").read_text())
    assert_allclose(policy.predictor(precision="fp32")(recorded["observation"]), recorded["actions"], atol=1e-5)
    assert recorded["info"].items() <= policy.info().items()
    policy.save("again.waza")
    assert waza.load("again.waza").info() == policy.info()


def test_it_is_a_safetensors_file():
    waza.load(FULL).save("s.waza")
    with safe_open("s.waza", "numpy") as file:
        assert json.loads(file.metadata()["waza"])["format"] == 1
        assert file.get_tensor("weights").shape == (9, 12)
    assert waza.load(seal(*unseal(FULL))).info() == waza.load(FULL).info()


def test_any_damage_is_noticed():
    content = FULL.read_bytes()
    for place in range(0, len(content), 7):
        for damaged in content[:place], content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :]:
            Path("s.waza").write_bytes(damaged)
            with pytest.raises(waza.InputError, match="damaged"):
                waza.load("s.waza")


def test_a_newer_format_is_refused():
    header, data = unseal(FULL)
    header["__metadata__"]["waza"] = json.dumps({**json.loads(header["__metadata__"]["waza"]), "format": 99})
    assert "needs a newer waza" in refusal_of("info", seal(header, data))


def places_in(node):
    keys = list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield node, key
        yield from places_in(node[key])


def use(skill):
    if isinstance(skill, waza.Policy):
        return skill.predict(json.loads((STORED / "1/act.json").read_text())["observation"])
    return skill.path(5)[1] + skill.draw().refine().controller(100).step(0)


@pytest.mark.parametrize("path", [FULL, STORED / "1/act.waza"], ids=["motion", "policy"])
def test_nonsense_under_a_right_checksum_is_refused_or_harmless(path):
    header, data = unseal(path)
    metadata, outcomes = json.loads(header["__metadata__"]["waza"]), set()
    for node, key in places_in(metadata):
        original = node[key]
        for node[key] in -1, 0, 3, 10**9, 1e300, 0.5, "x" * 300, None, []:
            header["__metadata__"]["waza"] = json.dumps(metadata)
            try:
                outcomes.add(np.isfinite(use(waza.load(seal(header, data)))).all())
            except waza.WazaError:
                outcomes.add("refused")
        node[key] = original
    assert outcomes == {True, "refused"}
