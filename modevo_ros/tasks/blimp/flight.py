"""The blimp's native dynamics: Kirchhoff's equations for a body in a fluid, with weight, drag and thrust.

They are written about the hull's centre, in the body's frame and relative to the air. So the Munk moment is part of
the momentum's cross product, and a change of wind acts only through the airspeed.
"""

from math import exp
from typing import TypeAlias

from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import Lanes, sqrt
from modevo_ros.kernels.layout import Rows
from modevo_ros.kernels.maths import clip
from modevo_ros.tasks.blimp import hull
from modevo_ros.tasks.blimp.hull import AFT, FORE, LEFT, PERIOD, RIGHT, SIDE, THRUST_LEFT, THRUST_RIGHT
from modevo_ros.tasks.blimp.state import MOTOR_COUNT, Quaternion, State, Vector
from modevo_ros.tasks.physics import GRAVITY

Triple: TypeAlias = tuple[Lanes, Lanes, Lanes]
Matrix: TypeAlias = tuple[Triple, Triple, Triple]

_LIMITS = tuple(motor.thrust for motor in hull.MOTORS)
_RESPONSE = 1 - exp(-PERIOD / hull.MOTOR_LAG)


@inline
def _dot(a: Triple, b: Triple) -> Lanes:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def _cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def _plus(a: Triple, b: Triple) -> Triple:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def _integrate(vector: Vector, rate: Triple) -> Triple:
    vector.x += PERIOD * rate[0]
    vector.y += PERIOD * rate[1]
    vector.z += PERIOD * rate[2]
    return vector.x, vector.y, vector.z


@inline
def axes(q: Quaternion) -> Matrix:
    """Return the body's forward, left and up directions in the world's frame."""
    x, y, z, w = q.x, q.y, q.z, q.w
    x2, y2, z2 = x + x, y + y, z + z
    return (
        (1.0 - y * y2 - z * z2, x * y2 + w * z2, x * z2 - w * y2),
        (x * y2 - w * z2, 1.0 - x * x2 - z * z2, y * z2 + w * x2),
        (x * z2 + w * y2, y * z2 - w * x2, 1.0 - x * x2 - y * y2),
    )


@inline
def _turn(q: Quaternion, spin: Triple) -> None:
    """Turn an attitude by one period of this spin, which is in rad/s in the body's frame."""
    half = (PERIOD / 2 * spin[0], PERIOD / 2 * spin[1], PERIOD / 2 * spin[2])
    axis = (q.x, q.y, q.z)
    x, y, z = _plus(_plus(axis, _cross(axis, half)), (q.w * half[0], q.w * half[1], q.w * half[2]))
    w = q.w - _dot(axis, half)
    scale = 1.5 - 0.5 * (x * x + y * y + z * z + w * w)  # Newton's step to length 1
    q.x, q.y, q.z, q.w = scale * x, scale * y, scale * z, scale * w


@inline
def _spin_up(s: State, action: Rows) -> None:
    """Move each motor's thrust towards its command, with a first-order lag."""
    for motor in range(MOTOR_COUNT):
        wanted = s.strengths[motor] * clip(action[motor], -_LIMITS[motor], _LIMITS[motor])
        s.thrusts[motor] += _RESPONSE * (wanted - s.thrusts[motor])


@inline
def _propulsion(thrusts: Rows) -> tuple[Triple, Triple]:
    """Return the motors' force in N and moment in N·m, in the body's frame."""
    ahead = thrusts[THRUST_LEFT] + thrusts[THRUST_RIGHT]
    lift = thrusts[FORE] + thrusts[AFT] + thrusts[LEFT] + thrusts[RIGHT]
    return (ahead, thrusts[SIDE], lift), (
        hull.RADIUS * (thrusts[LEFT] - thrusts[RIGHT]) + hull.GONDOLA_DEPTH * thrusts[SIDE],
        hull.RADIUS * (thrusts[AFT] - thrusts[FORE]) - hull.GONDOLA_DEPTH * ahead,
        hull.GONDOLA_ARM * (thrusts[THRUST_RIGHT] - thrusts[THRUST_LEFT]),
    )


@inline
def _drag(airspeed: Triple, spin: Triple) -> tuple[Triple, Triple]:
    (u, v, w), (p, q, r) = airspeed, spin
    edgewise, tilting = -hull.EDGEWISE_DRAG * sqrt(u * u + v * v), -hull.TILT_DRAG * sqrt(p * p + q * q)
    force = (edgewise * u, edgewise * v, -hull.BROADSIDE_DRAG * abs(w) * w)
    return force, (tilting * p, tilting * q, -hull.YAW_DRAG * abs(r) * r)


@inline
def _weight_and_buoyancy(mass: Lanes, up: Triple) -> tuple[Triple, Triple]:
    lift, righting = GRAVITY * (hull.DISPLACED_MASS - mass), GRAVITY * hull.KEEL * mass
    return (lift * up[0], lift * up[1], lift * up[2]), (-righting * up[1], righting * up[0], 0.0)


@inline
def _accelerations(mass: Lanes, airspeed: Triple, spin: Triple, force: Triple, moment: Triple) -> tuple[Triple, Triple]:
    """Return the linear acceleration of the hull's centre and the angular one about it, in the body's frame.

    The low centre of mass couples surge with pitch, and sway with roll.
    """
    (u, v, w), (p, q, r) = airspeed, spin
    edgewise, broadside, keel = mass + hull.EDGEWISE_ADDED_MASS, mass + hull.BROADSIDE_ADDED_MASS, mass * hull.KEEL
    tilt = hull.TILT_INERTIA + hull.ADDED_TILT_INERTIA + keel * hull.KEEL
    momentum = (edgewise * u - keel * q, edgewise * v + keel * p, broadside * w)
    angular_momentum = (tilt * p + keel * v, tilt * q - keel * u, hull.YAW_INERTIA * r)
    fx, fy, fz = _plus(force, _cross(momentum, spin))
    mx, my, mz = _plus(moment, _plus(_cross(angular_momentum, spin), _cross(momentum, airspeed)))
    inverse = 1.0 / (edgewise * tilt - keel * keel)
    linear = (inverse * (tilt * fx + keel * my), inverse * (tilt * fy - keel * mx), fz / broadside)
    angular = (inverse * (edgewise * mx - keel * fy), inverse * (edgewise * my + keel * fx), mz / hull.YAW_INERTIA)
    return _plus(linear, _cross(spin, airspeed)), angular


@inline
def fly(s: State, action: Rows) -> None:
    """Advance the blimp by one semi-implicit Euler step. `action` has each motor's command, in N."""
    _spin_up(s, action)
    forward, left, up = axes(s.attitude)
    through_air = (s.velocity.x - s.wind_x, s.velocity.y - s.wind_y, s.velocity.z)
    airspeed = (_dot(forward, through_air), _dot(left, through_air), _dot(up, through_air))
    spin = (s.spin.x, s.spin.y, s.spin.z)
    east, north, sky = (forward[0], left[0], up[0]), (forward[1], left[1], up[1]), (forward[2], left[2], up[2])
    thrust, drag, static = _propulsion(s.thrusts), _drag(airspeed, spin), _weight_and_buoyancy(s.mass, sky)
    force, moment = _plus(_plus(thrust[0], drag[0]), static[0]), _plus(_plus(thrust[1], drag[1]), static[1])
    linear, angular = _accelerations(s.mass, airspeed, spin, force, moment)
    _integrate(s.position, _integrate(s.velocity, (_dot(east, linear), _dot(north, linear), _dot(sky, linear))))
    _turn(s.attitude, _integrate(s.spin, angular))
