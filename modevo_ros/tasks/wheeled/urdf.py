"""A profile's robot as a URDF: its own, the Khepera's, or a disc on two wheels with its outline and wheel base."""

from pathlib import Path

from modevo_ros.files.urdf import Urdf, read_urdf
from modevo_ros.resources import resource
from modevo_ros.tasks.wheeled import khepera_body as body
from modevo_ros.tasks.wheeled.profile import Profile

KHEPERA_URDF = resource("urdf", "khepera.urdf")

# Ours: those of the Khepera's URDF.
MASS, WHEEL_MASS, WHEEL_INERTIA, WHEEL_TORQUE = 0.12, 0.004, 2e-6, 0.005
GROUND_CLEARANCE = 0.002
SKID_RADIUS, SKID_GAP = 0.003, 0.0001


def urdf_of(profile: Profile) -> Urdf:
    """Return the body of a profile's robot."""
    if path := KHEPERA_URDF if profile.sensing == "khepera" else profile.urdf:
        return read_urdf(path)
    return Urdf(_disc(profile), Path(profile.name))


def _inertial(mass: float, inertia: float, height: float) -> str:
    moments = f'ixx="{inertia}" iyy="{inertia}" izz="{inertia}" ixy="0" ixz="0" iyz="0"'
    return f'<inertial><origin xyz="0 0 {height}"/><mass value="{mass}"/><inertia {moments}/></inertial>'


def _solid(role: str, geometry: str, x: float = 0.0, z: float = 0.0) -> str:
    return f'<{role}><origin xyz="{x} 0 {z}"/><geometry><{geometry}/></geometry></{role}>'


def _disc(profile: Profile) -> str:
    """Return the text of a low disc. It has the mass and height of a Khepera, so that it never tips."""
    wheel_radius = body.WHEEL_RADIUS * profile.radius / body.RADIUS
    scale, middle = profile.radius / body.RADIUS, (body.HEIGHT + GROUND_CLEARANCE) / 2
    disc = f'cylinder radius="{profile.radius}" length="{body.HEIGHT - GROUND_CLEARANCE}"'
    skid, skid_height = f'sphere radius="{SKID_RADIUS * scale}"', (SKID_RADIUS + SKID_GAP) * scale
    lines = [
        '<robot name="wheeled">',
        '<link name="base_link">',
        _inertial(MASS, MASS * profile.radius**2 / 2, middle),
        *(_solid(role, disc, z=middle) for role in ("visual", "collision")),
        *(_solid("collision", skid, end * profile.radius, skid_height) for end in (-0.8, 0.8)),
        "</link>",
    ]
    for side, y in (("left", profile.wheel_base / 2), ("right", -profile.wheel_base / 2)):
        wheel = _solid("collision", f'sphere radius="{wheel_radius}"')
        lines += [
            f'<link name="{side}_wheel">{_inertial(WHEEL_MASS, WHEEL_INERTIA * scale**2, 0)}{wheel}</link>',
            f'<joint name="{side}_wheel_joint" type="continuous"><parent link="base_link"/>',
            f'<child link="{side}_wheel"/><origin xyz="0 {y} {wheel_radius}"/><axis xyz="0 1 0"/>',
            f'<limit effort="{WHEEL_TORQUE * scale}" velocity="1000"/></joint>',
        ]
    for index, (x, y, bearing) in enumerate(profile.seats()):
        lines += [
            f'<link name="ir_{index}"/><joint name="ir_{index}_joint" type="fixed"><parent link="base_link"/>',
            f'<child link="ir_{index}"/><origin xyz="{x} {y} {scale * body.IR_HEIGHT}" rpy="0 0 {bearing}"/></joint>',
        ]
    return "\n".join([*lines, "</robot>\n"])
