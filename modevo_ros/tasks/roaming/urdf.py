"""A profile's robot as a URDF: a low disc on two wheels. Only its outline, wheel base and sensors are the robot's."""

from modevo_ros.tasks.khepera import body
from modevo_ros.tasks.roaming.profile import Profile

# Ours: those of the Khepera's URDF.
MASS, WHEEL_MASS, WHEEL_INERTIA, WHEEL_TORQUE = 0.12, 0.004, 2e-6, 0.005
GROUND_CLEARANCE = 0.002
SKID_RADIUS, SKID_GAP = 0.003, 0.0001


def wheel_radius(profile: Profile) -> float:
    return body.WHEEL_RADIUS * profile.radius / body.RADIUS


def _inertial(mass: float, inertia: float, height: float) -> str:
    moments = f'ixx="{inertia}" iyy="{inertia}" izz="{inertia}" ixy="0" ixz="0" iyz="0"'
    return f'<inertial><origin xyz="0 0 {height}"/><mass value="{mass}"/><inertia {moments}/></inertial>'


def _solid(role: str, geometry: str, x: float = 0.0, z: float = 0.0) -> str:
    return f'<{role}><origin xyz="{x} 0 {z}"/><geometry><{geometry}/></geometry></{role}>'


def urdf_text(profile: Profile) -> str:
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
        wheel = _solid("collision", f'sphere radius="{wheel_radius(profile)}"')
        lines += [
            f'<link name="{side}_wheel">{_inertial(WHEEL_MASS, WHEEL_INERTIA * scale**2, 0)}{wheel}</link>',
            f'<joint name="{side}_wheel_joint" type="continuous"><parent link="base_link"/>',
            f'<child link="{side}_wheel"/><origin xyz="0 {y} {wheel_radius(profile)}"/><axis xyz="0 1 0"/>',
            f'<limit effort="{WHEEL_TORQUE * scale}" velocity="1000"/></joint>',
        ]
    for index, sensor in enumerate(profile.sensors):
        x, y, bearing = sensor.seat(profile.radius)
        lines += [
            f'<link name="ir_{index}"/><joint name="ir_{index}_joint" type="fixed"><parent link="base_link"/>',
            f'<child link="ir_{index}"/><origin xyz="{x} {y} {body.IR_HEIGHT}" rpy="0 0 {bearing}"/></joint>',
        ]
    return "\n".join([*lines, "</robot>\n"])
