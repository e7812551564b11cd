"""A floor, walls and loose cylinders."""

import numpy as np
import pybullet

from modevo_ros.bullet.client import BASE, Client
from modevo_ros.tasks.scene import Shape, Vector
from modevo_ros.tasks.wheeled import khepera_body as body
from modevo_ros.tasks.wheeled.plan import FloorPlan
from modevo_ros.tasks.wheeled.scene import arena_shapes, cylinder_shape, wall_boxes
from modevo_ros.tasks.wheeled.space import OUTSIDE
from modevo_ros.tasks.wheeled.walls import Segments

# Collision groups. Rays belong to the first, so they pass through whatever leaves it out of its mask.
RAY, FLOOR, WALL, CYLINDER, CHASSIS, WHEEL, GRIPPER = (1 << bit for bit in range(7))
CYLINDER_MASK = RAY | FLOOR | WALL | CYLINDER | CHASSIS | GRIPPER
WALL_MASK = RAY | CYLINDER | CHASSIS | GRIPPER

# Ours. PyBullet multiplies the frictions of two things in contact.
CYLINDER_MASS = 0.003  # cardboard
CYLINDER_FRICTION = 0.5
FLOOR_FRICTION = 1.0
WALL_FRICTION = 0.6
ROLLING_FRICTION = 0.001  # m. With much less, contact errors keep a toppled cylinder rolling for ever
RESTING_SPEED = 0.002
WALLS_PER_MESH = 2000  # PyBullet takes 8,192 vertices on some systems


class Arena:
    """One version of a plan's room, built in PyBullet.

    `height` is that of its walls and cylinders in metres. By default it is the height at which they are drawn.
    """

    def __init__(self, client: Client, plan: FloorPlan, version: int = 0, height: float | None = None) -> None:
        self.client, self.plan, self.version, room = client, plan, version, plan.room
        self._height = height or plan.scale * body.WALL_HEIGHT
        plane = client.createCollisionShape(pybullet.GEOM_PLANE)
        self.floor = self._add(plane, 0, (0, 0, 0), FLOOR_FRICTION, FLOOR, CYLINDER | CHASSIS | WHEEL)
        if room.is_rectangle:
            solids = [self._box(*box) for box in wall_boxes(room.width, room.height, plan.scale)]
        else:
            walls = room.segments[version]
            solids = [self._sheets(walls[at : at + WALLS_PER_MESH]) for at in range(0, len(walls), WALLS_PER_MESH)]
        self.walls = [self._add(shape, 0, centre, WALL_FRICTION, WALL, WALL_MASK) for shape, centre in solids]
        self._cylinder_shape = client.createCollisionShape(
            pybullet.GEOM_CYLINDER, radius=plan.cylinder_radius * client.scale, height=self._height * client.scale
        )
        self.cylinders: list[int] = []

    def _box(self, centre: Vector, size: Vector) -> tuple[int, Vector]:
        half = self.client.scaled((size[0] / 2, size[1] / 2, self._height / 2))
        return self.client.createCollisionShape(pybullet.GEOM_BOX, halfExtents=half), (*centre[:2], self._height / 2)

    def _sheets(self, walls: Segments) -> tuple[int, Vector]:
        """Return one mesh with two upright triangles for each wall."""
        ends = walls.reshape(-1, 2).repeat(2, axis=0)
        corners = self.client.scale * np.column_stack([ends, np.tile([0, self._height], len(ends) // 2)])
        triangles = (4 * np.arange(len(walls))[:, None] + (0, 2, 1, 1, 2, 3)).ravel()
        mesh = self.client.createCollisionShape(
            pybullet.GEOM_MESH, vertices=corners.tolist(), indices=triangles.tolist()
        )
        return mesh, (0.0, 0.0, 0.0)

    def add_cylinder(self, x: float, y: float) -> int:
        """Stand a cylinder on the floor at (x, y) in metres, and return the id of its body."""
        centre = (x, y, self._height / 2)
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
        """Return whether a cylinder has stopped sliding and rolling."""
        linear, angular = self.client.getBaseVelocity(cylinder)
        rim_speed = max(map(abs, angular)) * self.plan.cylinder_radius
        return max(*map(abs, self.client.metres(linear)), rim_speed) < RESTING_SPEED

    def is_outside(self, cylinder: int) -> bool:
        """Return whether a cylinder's centre is beyond the room's walls."""
        (x, y, _), _ = self.client.pose(cylinder)
        return bool(self.plan.room.clearance(self.version, np.array([[x, y]]))[0] == OUTSIDE)

    def shapes(self) -> list[Shape]:
        """Return the floor, the walls and the cylinders as they are now, for drawing."""
        cylinders = (cylinder_shape(self.plan, *self.client.pose(cylinder)) for cylinder in self.cylinders)
        return [*arena_shapes(self.plan, self.version), *cylinders]

    def _add(self, shape: int, mass: float, centre: Vector, friction: float, group: int, mask: int) -> int:
        client = self.client
        added = client.createMultiBody(mass, shape, -1, client.scaled(centre), useMaximalCoordinates=True)
        client.changeDynamics(added, BASE, lateralFriction=friction)
        client.setCollisionFilterGroupMask(added, BASE, group, mask)
        return added
