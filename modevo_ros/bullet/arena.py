"""A floor, four walls and loose cylinders."""

import pybullet

from modevo_ros.bullet.client import BASE, Client
from modevo_ros.tasks.khepera import body
from modevo_ros.tasks.khepera.scene import arena_shapes, cylinder_shape, wall_boxes
from modevo_ros.tasks.scene import Shape

# Collision groups. Rays belong to the first, so they pass through whatever leaves it out of its mask.
RAY, FLOOR, WALL, CYLINDER, CHASSIS, WHEEL, GRIPPER = (1 << bit for bit in range(7))
CYLINDER_MASK = RAY | FLOOR | WALL | CYLINDER | CHASSIS | GRIPPER

# Ours. PyBullet multiplies the frictions of two things in contact.
CYLINDER_MASS = 0.003  # cardboard
CYLINDER_FRICTION = 0.5
FLOOR_FRICTION = 1.0
WALL_FRICTION = 0.6
ROLLING_FRICTION = 0.001  # m. With much less, contact errors keep a toppled cylinder rolling for ever
RESTING_SPEED = 0.002


class Arena:
    """An arena centred on the origin, with `width` metres between the walls along x and `height` along y."""

    def __init__(
        self, client: Client, width: float, height: float, *, cylinder_radius: float = body.CYLINDER_RADIUS
    ) -> None:
        self.client, self.width, self.height, self.cylinder_radius = client, width, height, cylinder_radius
        plane = client.createCollisionShape(pybullet.GEOM_PLANE)
        self.floor = self._add(plane, 0, (0, 0, 0), FLOOR_FRICTION, FLOOR, CYLINDER | CHASSIS | WHEEL)
        self.walls = []
        for centre, size in wall_boxes(width, height):
            half = [extent / 2 for extent in client.scaled(size)]
            box = client.createCollisionShape(pybullet.GEOM_BOX, halfExtents=half)
            self.walls.append(self._add(box, 0, centre, WALL_FRICTION, WALL, CYLINDER_MASK & ~(FLOOR | WALL)))
        self._cylinder_shape = client.createCollisionShape(
            pybullet.GEOM_CYLINDER,
            radius=cylinder_radius * client.scale,
            height=body.CYLINDER_HEIGHT * client.scale,
        )
        self.cylinders: list[int] = []

    def add_cylinder(self, x: float, y: float) -> int:
        """Stand a cylinder on the floor, and return its body."""
        centre = (x, y, body.CYLINDER_HEIGHT / 2)
        cylinder = self._add(self._cylinder_shape, CYLINDER_MASS, centre, CYLINDER_FRICTION, CYLINDER, CYLINDER_MASK)
        rolling = ROLLING_FRICTION * self.client.scale
        self.client.changeDynamics(cylinder, BASE, rollingFriction=rolling, spinningFriction=rolling)
        # A sleeping cylinder costs nothing, and wakes when anything that moves comes near.
        for state in (pybullet.ACTIVATION_STATE_ENABLE_SLEEPING, pybullet.ACTIVATION_STATE_SLEEP):
            self.client.changeDynamics(cylinder, BASE, activationState=state)
        self.cylinders.append(cylinder)
        return cylinder

    def remove_cylinder(self, cylinder: int) -> None:
        self.cylinders.remove(cylinder)
        self.client.removeBody(cylinder)

    def is_resting(self, cylinder: int) -> bool:
        linear, angular = self.client.getBaseVelocity(cylinder)
        rim_speed = max(map(abs, angular)) * self.cylinder_radius
        return max(*map(abs, self.client.metres(linear)), rim_speed) < RESTING_SPEED

    def is_outside(self, cylinder: int) -> bool:
        """Whether a cylinder's centre is beyond a wall's outer face."""
        (x, y, _), _ = self.client.pose(cylinder)
        return max(abs(x) - self.width / 2, abs(y) - self.height / 2) > body.WALL_THICKNESS

    def shapes(self) -> list[Shape]:
        cylinders = (cylinder_shape(*self.client.pose(cylinder), self.cylinder_radius) for cylinder in self.cylinders)
        return [*arena_shapes(self.width, self.height), *cylinders]

    def _add(
        self,
        shape: int,
        mass: float,
        centre: tuple[float, float, float],
        friction: float,
        group: int,
        mask: int,
    ) -> int:
        client = self.client
        added = client.createMultiBody(mass, shape, -1, client.scaled(centre), useMaximalCoordinates=True)
        client.changeDynamics(added, BASE, lateralFriction=friction)
        client.setCollisionFilterGroupMask(added, BASE, group, mask)
        return added
