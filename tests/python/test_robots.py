import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import waza
from support import UR5_START, at, dense, learn_named, result_of, rise

MARKERS = {0.35: [-0.5, 0.25, 0.5], 0.7: [-0.7, -0.35, 0.2]}
T = np.linspace(0, 1, 201)

# Two links of 0.5 m and 2 kg each that turn about y, with all their mass at their ends.
URDF = """<?xml version="1.0"?>
<robot name="pair">
  <link name="base"/>
  {links}
  <link name="tip"/>
  <joint name="hip" type="revolute"><parent link="base"/><child link="thigh"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="2" effort="100" velocity="1.5"/></joint>
  <joint name="knee" type="continuous"><parent link="thigh"/><child link="shin"/><origin xyz="0.5 0 0"/>
    <axis xyz="0 1 0"/></joint>
  <joint name="end" type="fixed"><parent link="shin"/><child link="tip"/><origin xyz="0.5 0 0"/></joint>
</robot>"""
MASS = """<inertial><origin xyz="0.5 0 0"/><mass value="2"/>
  <inertia ixx="1e-6" iyy="1e-6" izz="1e-6" ixy="0" ixz="0" iyz="0"/></inertial>"""
MESH = '<collision><geometry><mesh filename="package://pair/meshes/absent.stl"/></geometry></collision>'
MJCF = """<mujoco><worldbody><body name="thigh">
  <joint name="hip" axis="0 1 0" range="-57.29578 114.59156"/>
  <inertial pos="0.5 0 0" mass="2" diaginertia="1e-6 1e-6 1e-6"/>
  <body name="shin" pos="0.5 0 0">
    <joint name="knee" axis="0 1 0"/><inertial pos="0.5 0 0" mass="2" diaginertia="1e-6 1e-6 1e-6"/>
    <site name="tcp" pos="0.5 0 0"/>
</body></body></worldbody></mujoco>"""


def urdf(inside=MASS):
    return URDF.format(links="".join(f'<link name="{name}">{inside}</link>' for name in ("thigh", "shin")))


def saved(text):
    path = Path("pair.urdf" if "<robot" in text else "pair.xml")
    path.write_text(text)
    return path


def denavit_hartenberg(lengths, offsets, joints):
    pose = np.eye(4)
    for a, d, twist, q in zip(lengths, offsets, np.pi / 2 * np.array([1, 0, 0, 1, -1, 0]), joints, strict=True):
        c, s, ct, st = np.cos(q), np.sin(q), np.cos(twist), np.sin(twist)
        pose = pose @ [[c, -s * ct, s * st, a * c], [s, c * ct, -c * st, a * s], [0, st, ct, d], [0, 0, 0, 1]]
    return pose


@pytest.mark.parametrize(
    ("name", "lengths", "offsets"),
    [
        ("ur5", [0, -0.425, -0.39225, 0, 0, 0], [0.089159, 0, 0, 0.10915, 0.09465, 0.0823]),
        ("UR5e", [0, -0.425, -0.3922, 0, 0, 0], [0.1625, 0, 0, 0.1333, 0.0997, 0.0996]),
    ],
)
def test_built_in_arms_follow_the_makers_parameters(name, lengths, offsets):
    robot = waza.Robot(name, tool_offset=[0.01, 0.02, 0.15])
    for joints in np.random.default_rng(0).uniform(-3, 3, (10, 6)):
        pose = denavit_hartenberg(lengths, offsets, joints)
        assert_allclose(robot.tool(joints), (pose @ [0.01, 0.02, 0.15, 1])[:3], atol=1e-12)
        assert_allclose(robot.rotation(joints), pose[:3, :3], atol=1e-12)
        slopes = (robot.tool(joints + 1e-6 * np.eye(6)) - robot.tool(joints - 1e-6 * np.eye(6))) / 2e-6
        assert_allclose(robot.jacobian(joints), slopes.T, atol=1e-8)


@pytest.mark.parametrize("text", [urdf(), urdf(MASS + MESH), MJCF], ids=["URDF", "URDF without its meshes", "MJCF"])
def test_a_robot_file_gives_the_closed_forms(text):
    robot, (hip, knee) = waza.Robot(saved(text)), (0.3, 0.8)
    assert_allclose(
        robot.tool([hip, knee]), [(np.cos(hip) + np.cos(1.1)) / 2, 0, -(np.sin(hip) + np.sin(1.1)) / 2], atol=1e-12
    )
    weight = -2 * 9.81 * 0.5 * np.array([2 * np.cos(hip) + np.cos(1.1), np.cos(1.1)])
    inertia = 2 * 0.25 * np.array([3 + 2 * np.cos(knee), 1 + np.cos(knee)])
    assert_allclose(robot.torques([hip, knee], 0, [1, 0]), weight + inertia, atol=1e-3)
    first, second = result_of("info", saved(text))["joints"]
    assert (first["min"], first["max"], second["max"]) == (pytest.approx(-1), pytest.approx(2), None)
    assert first["max_speed"] == (None if text is MJCF else 1.5)


def test_a_urdf_with_only_missing_meshes_gives_kinematics():
    robot = waza.Robot(saved(urdf(MESH)))
    motion = learn_named("promp", [np.outer(rise(T), [0.5, 0.5])], "Knee,Hip")
    adapted = motion.adapt(via_tool={0.5: [0.85, 0, -0.4]}, robot=robot)
    assert_allclose(robot.tool(at(adapted, 0.5)[::-1]), [0.85, 0, -0.4], atol=1e-6)
    assert waza.simulate("reach", adapted).success_rate == 1
    with pytest.raises(waza.InputError, match="without mass"):
        adapted.refine("torque")


@pytest.mark.parametrize(
    "text", ["<robot><link", "<mujoco/>", "<robot>" + "<a>" * 100000], ids=["cut", "empty", "deep"]
)
def test_a_bad_robot_file_is_refused(text):
    with pytest.raises(waza.InputError, match="pair"):
        waza.Robot(saved(text))


@pytest.mark.parametrize("robot", ["ur5", "ur5e"])
@pytest.mark.parametrize("offset", [[0, 0, 0], [0.02, 0, 0.12]])
def test_tool_markers_are_met_planned_and_driven(ur5_recordings, method, robot, offset):
    adapted = waza.learn(method, ur5_recordings).adapt(via_tool=MARKERS, robot=robot, tool_offset=offset)
    body = waza.Robot(robot, tool_offset=offset)
    for motion in adapted, adapted.refine(solver="pi2"):
        assert_allclose(body.tool(at(motion, list(MARKERS))), list(MARKERS.values()), atol=1e-6)
        report = waza.simulate("ur5-reach", motion, episodes=3, record="driven.csv")
        driven = body.tool(waza.read("driven.csv").values[0])
        assert max(np.linalg.norm(driven - marker, axis=1).min() for marker in MARKERS.values()) < 5e-3
        assert (report.success_rate, report.interval) == (1, pytest.approx((0.4385, 1), abs=1e-4))


def test_an_unreachable_marker_is_refused(ur5_motion):
    with pytest.raises(waza.InfeasibleError, match="unreachable"):
        ur5_motion.adapt(via_tool={0.5: [1.2, 0, 0.3]})


@pytest.mark.parametrize(
    ("names", "order", "options"),
    [
        ("elbow,wrist_3,Shoulder_Pan,wrist_1,shoulder_lift,wrist_2", [2, 5, 0, 3, 1, 4], {}),
        ("q2,q1,q3,q4,q5,q6", [1, 0, 2, 3, 4, 5], {}),
        ("f,e,d,c,b,a", [5, 4, 3, 2, 1, 0], {"joints": "a,b,c,d,e,f"}),
        ("a,b,c,d,e,f", range(6), {"degrees": True}),
        (",".join(f"j{i} (deg)" for i in range(6)), range(6), {}),
    ],
)
def test_columns_map_to_joints(names, order, options):
    unit = 180 / np.pi if "deg" in f"{names}{options}" else 1
    joints = UR5_START + np.outer(rise(T), [1, 0.2, -0.3, 0.2, -0.2, 0.6])
    motion = learn_named("promp", [unit * joints[:, order]], names, rate=50)
    adapted = motion.adapt(via_tool={0.5: [-0.6, 0.1, 0.45]}, robot="ur5", **options)
    pose = at(adapted, 0.5)[np.argsort(order)] / unit
    assert_allclose(waza.Robot("ur5").tool(pose), [-0.6, 0.1, 0.45], atol=1e-6)
    assert waza.simulate("ur5-reach", adapted).success_rate == 1


def test_columns_that_do_not_fit_the_robot_are_refused():
    with pytest.raises(waza.InputError, match="6 joints, but the motion has 2"):
        waza.learn("promp", np.c_[T, T]).setup(robot="ur5")


def test_a_robots_limits_stay_with_the_skill(ur5_motion):
    ur5_motion.save("reach.waza")
    with pytest.raises(waza.InfeasibleError, match=r"shoulder_pan_joint reaches \S+ rad/s at") as refusal:
        waza.load("reach.waza").write("path.csv", duration=0.5)
    assert not Path("path.csv").exists()
    shortest = float(re.search(r"fits is (\S+) s", str(refusal.value))[1])
    speed = np.abs(np.diff(dense(ur5_motion.setup(duration=shortest)), axis=0)).max() * 2000 / shortest
    assert 0.998 * np.pi < speed <= np.pi
    with pytest.raises(waza.InfeasibleError, match="elbow_joint"):
        ur5_motion.adapt({0.5: [None, None, 3.3, None, None, None]})
