"""Small URDFs for the tests of jointed robots, written as people write them."""

from modevo_ros.files.overrides import nested
from modevo_ros.tasks.catalog import parse_task

LIMIT = '<limit lower="-2" upper="2" effort="20" velocity="2"/>'
MIMIC = '<mimic joint="lift" multiplier="-0.5" offset="0.3"/>'


def link(name, mass=1.0, centre="0 0 0.2", more=""):
    inertia = f'<inertia ixx="{0.02 * mass}" iyy="{0.02 * mass}" izz="{0.01 * mass}" ixy="0" ixz="0" iyz="0"/>'
    inertial = f'<inertial><origin xyz="{centre}" rpy="0.3 0 0"/><mass value="{mass}"/>{inertia}</inertial>'
    return f'<link name="{name}">{inertial if mass else ""}{more}</link>'


def joint(name, kind, parent, child, xyz="0 0 0", axis="0 1 0", more=LIMIT, rpy="0 0 0"):
    ends = f'<parent link="{parent}"/><child link="{child}"/><origin xyz="{xyz}" rpy="{rpy}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}<axis xyz="{axis}"/>{"" if kind == "fixed" else more}</joint>'


def robot(*parts):
    return f'<robot name="test">{"".join(parts)}</robot>'


# Every kind of joint, at odd angles. `twist` turns about the tool's own point, and `finger` is beside it.
CRANE = robot(
    *(link(name, 0) for name in ("world", "base_link", "upper", "tool0")),
    *(link(name) for name in ("carriage", "casing", "fore", "hand")),
    *(link(name, 0.2, "0 0 0.02") for name in ("flange", "finger")),
    joint("mount", "fixed", "world", "base_link", "1 0 0.5", rpy="0 0 1.5707963267948966"),
    joint("rail", "prismatic", "base_link", "carriage", axis="2 0 0", more=LIMIT.replace('"-2"', '"1"')),
    joint("swing", "continuous", "carriage", "upper", "0 0.1 0.2", "0 0 1", '<limit effort="20" velocity="2"/>'),
    joint("bolt", "fixed", "upper", "casing", "0.1 0 0", rpy="0.2 0.4 0.1"),
    joint("lift", "revolute", "casing", "fore", "0 0 0.4", "0 0.6 0.8", rpy="0.5 0 -0.3"),
    joint("level", "revolute", "fore", "hand", "0 0 0.4", more=LIMIT + MIMIC),
    joint("twist", "revolute", "hand", "flange", "0 0 0.2", "0 0 1"),
    joint("tool", "fixed", "flange", "tool0", "0 0 0.1"),
    joint("finger", "prismatic", "flange", "finger", more='<limit lower="0.01" upper="0.04" effort="5" velocity="1"/>'),
)


def task_of(name, folder=None, text=None, settings=()):
    """The task for a shipped robot, or for the URDF `text`, which is written into `folder`."""
    if text:
        (folder / "robot.urdf").write_text(text)
    return parse_task(
        nested({"task": name} | ({"urdf": folder / "robot.urdf"} if text else {}) | dict(settings)), "test"
    )
