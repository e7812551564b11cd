"""Draw shapes in viser's scene. Only what has changed is sent, so a map's walls go to a browser once."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import viser
from numpy.typing import NDArray

from modevo_ros.analysis.meshes import Mesh, solid_of_revolution, unit_meshes
from modevo_ros.tasks import trail
from modevo_ros.tasks.scene import Bounds, Shape, along_arrow, bounding_box, ring_points, robot_in
from modevo_ros.view.chart import round_up
from modevo_ros.view.framing import DISTANCE, FIELD_OF_VIEW, Framing

# Ours.
SIDES = 40
MOST_GROUPS = 32  # further ones are drawn as one, so that viser's scene stays bounded
THINNEST_LINE = 0.007  # in viser's units: under two pixels
SMALLEST_SIDE = 1e-6  # metres; a solid with a side of 0 has no normals
TINY_ROBOT, HALO_RADIUS = 0.015, 0.025  # of the extent: a smaller robot gets a ring, so that it can be found
HALO = Shape("lines", "halo", color=(0.84, 0.37, 0.0, 1.0))
GRID_CELLS = 16  # at most, along the extent
USUAL_ASPECT = 1.2

_MESHES = unit_meshes(SIDES)
_MESHES |= {  # an arrow's parts lie along x
    name: replace(mesh, corners=np.roll(mesh.corners, 1, axis=1))
    for name, mesh in (("shaft", _MESHES["cylinder"]), ("tip", solid_of_revolution([(0.5, -0.5), (0.0, 0.5)], SIDES)))
}


class Drawing:
    """Keeps a viser server's scene equal to the shapes that it was last given, and in sight of each browser."""

    def __init__(self, server: viser.ViserServer) -> None:
        self._server, self._framing = server, Framing()
        self._groups: dict[str, _Group] = {}
        self._elevations: dict[int, float] = {}  # that each client's camera was last given
        self._placed: tuple[Any, ...] = ()
        self._scale = 1.0
        self._root = server.scene.add_frame("/world", show_axes=False)
        self._halo, self._rest = _Group(server.scene, "/world/halo"), _Group(server.scene, "/world/rest")
        self._grid = server.scene.add_grid(
            "/grid",
            width=4 * DISTANCE,
            height=4 * DISTANCE,
            cell_color=(205, 209, 215),
            section_thickness=0,
            fade_distance=0.8 * DISTANCE,
            fade_from="origin",
            shadow_opacity=0,
        )
        # No shadows: viser's stain batched meshes, and are slow without a graphics card.
        server.scene.configure_environment_map(None)
        server.scene.configure_default_lights(False)
        server.scene.add_light_hemisphere("/sky", ground_color=(150, 150, 150), intensity=2.4, position=(0, 0, 1))
        server.scene.add_light_directional("/sun", intensity=2.2, position=(-0.5, -0.45, 1.0))
        server.initial_camera.fov, server.initial_camera.look_at = FIELD_OF_VIEW, (0, 0, 0)

    def draw(self, shapes: list[Shape]) -> None:
        """Show these shapes in place of the last."""
        sorted_shapes: dict[_Group, list[Shape]] = {group: [] for group in (*self._groups.values(), self._rest)}
        for shape in shapes:
            sorted_shapes.setdefault(self._group(shape.group), []).append(shape)
        with self._server.atomic():
            for group, members in sorted_shapes.items():
                group.draw(members)
            if boxes := [group.bounds for group in sorted_shapes if group.bounds is not None]:
                bounds = np.array([np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))])
                self._framing.include(bounds, {shape.group for shape in shapes} - {trail.GROUP})
            self._halo.draw(self._halo_around(robot_in(shapes)))
            self._place(self._aim_cameras())
            for group in (*sorted_shapes, self._halo):
                group.rescale(self._scale)

    def _group(self, name: str) -> "_Group":
        if name not in self._groups and len(self._groups) < MOST_GROUPS:
            self._groups[name] = _Group(self._server.scene, f"/world/{len(self._groups)}")
        return self._groups.get(name, self._rest)

    def _halo_around(self, robot: Shape | None) -> list[Shape]:
        extent = self._framing.extent
        if robot is None or max(robot.size) > TINY_ROBOT * extent:
            return []
        return [replace(HALO, points=ring_points(robot.position, HALO_RADIUS * extent))]

    def _aim_cameras(self) -> float:
        """Give each camera the framing's elevation, once. Return the width over height of the narrowest picture."""
        clients, framing = self._server.get_clients(), self._framing
        for number, client in clients.items():
            if self._elevations.get(number) != framing.elevation:
                self._server.initial_camera.position = client.camera.position = framing.camera_position
                client.camera.look_at = np.zeros(3)
        self._elevations = dict.fromkeys(clients, framing.elevation)
        sizes = [(client.camera.image_width, client.camera.image_height) for client in clients.values()]
        return min((width / height for width, height in sizes if width > 0 and height > 0), default=USUAL_ASPECT)

    def _place(self, aspect: float) -> None:
        """Move the framed box to the origin, and lay the grid under it."""
        framing = self._framing
        if (placed := (aspect, framing.elevation, framing.bounds.tolist())) == self._placed:
            return
        self._placed, self._scale = placed, framing.scale(aspect)
        centre, cell = framing.bounds.mean(axis=0), round_up(framing.extent / GRID_CELLS)
        ground = min(framing.bounds[0, 2], 0.0) - 1e-3 * framing.extent
        self._root.position = -self._scale * centre
        self._grid.position = self._scale * np.array([*(-centre[:2] % cell), ground - centre[2]])
        self._grid.cell_size = self._scale * cell


class _Group:
    """Shapes that change together. viser has a node for its lines, and one for each kind of solid in it.

    Attributes:
        bounds: The box around what it shows, if it shows anything.
    """

    def __init__(self, scene: viser.SceneApi, path: str) -> None:
        self.bounds: Bounds | None = None
        self._scene, self._path = scene, path
        self._shapes: list[Shape] = []
        self._solids: dict[tuple[str, bool], _Node] = {}
        self._lines: _Node | None = None
        self._line_width = 0.0

    def draw(self, shapes: list[Shape]) -> None:
        """Show these shapes in place of the last. Call `rescale` afterwards."""
        if shapes == self._shapes:
            return
        self._shapes, drawable = shapes, [shape for shape in shapes if shape.is_drawable]
        self.bounds = bounding_box(drawable) if drawable else None
        self._draw_lines([shape for shape in drawable if shape.kind == "lines"])
        self._draw_solids([shape for shape in drawable if shape.kind != "lines"])

    def rescale(self, scale: float) -> None:
        """Set viser's units for a metre. A node's scale does not pass to its children, so each needs it."""
        if self._lines:
            self._lines.set(scale=scale, thickness=max(scale * self._line_width, THINNEST_LINE))
        for node in self._solids.values():
            node.set(scale=scale)

    def _draw_lines(self, shapes: list[Shape]) -> None:
        if shapes:
            counts = [len(shape.points) // 2 * 2 for shape in shapes]
            ends = [point for shape, count in zip(shapes, counts, strict=True) for point in shape.points[:count]]
            points, colors = np.array(ends, np.float32).reshape(-1, 2, 3), np.array([shape.color for shape in shapes])
            paled = 1 - np.sqrt(colors[:, 3:].clip(0, 1)) * (1 - colors[:, :3])  # viser's lines are opaque
            tints = np.repeat(_linear_bytes(paled), counts, axis=0).reshape(-1, 2, 3)
            self._line_width = max(shape.size[0] for shape in shapes)
            self._lines = self._lines or _Node(self._scene.add_line_segments(f"{self._path}/lines", points, tints))
            self._lines.set(points=points, colors=tints)
        if self._lines:
            self._lines.set(visible=bool(shapes))

    def _draw_solids(self, shapes: list[Shape]) -> None:
        batches: dict[tuple[str, bool], list[tuple[float, ...]]] = defaultdict(list)
        for shape in shapes:
            for mesh, row in _instances(shape):
                batches[mesh, shape.color[3] < 1].append(row)
        for (mesh, translucent), rows in batches.items():
            if (mesh, translucent) not in self._solids:
                self._solids[mesh, translucent] = _Node(self._add_solids(mesh, translucent))
            table = np.array(rows, np.float32)
            self._solids[mesh, translucent].set(
                batched_positions=table[:, :3],
                batched_wxyzs=table[:, (6, 3, 4, 5)],
                batched_scales=np.maximum(table[:, 7:10], SMALLEST_SIDE),
                batched_colors=_linear_bytes(table[:, 10:13]),
                batched_opacities=table[:, 13] if translucent else None,
            )
        for key, node in self._solids.items():
            node.set(visible=key in batches)

    def _add_solids(self, mesh: str, translucent: bool) -> viser.BatchedMeshHandle:
        return self._scene.add_batched_meshes_simple(
            f"{self._path}/{mesh}{'_translucent' * translucent}",
            _MESHES[mesh].corners,
            _triangles(_MESHES[mesh]),
            batched_wxyzs=np.array([[1.0, 0.0, 0.0, 0.0]]),
            batched_positions=np.zeros((1, 3)),
            batched_scales=np.ones((1, 3)),
            batched_opacities=np.ones(1) if translucent else None,
            flat_shading=mesh != "ellipsoid",
            lod="off",
        )


class _Node:
    """A node of viser's scene. viser too sends only changes, but takes a third of a frame's time to find them."""

    def __init__(self, handle: viser.SceneNodeHandle) -> None:
        self._handle = handle
        self._values: dict[str, Any] = {}

    def set(self, **properties: Any) -> None:
        """Set the properties whose values differ from those that were last set."""
        for name, value in properties.items():
            comparable = value.tobytes() if isinstance(value, np.ndarray) else value
            if self._values.get(name) != comparable:
                self._values[name] = comparable
                setattr(self._handle, name, value)


def _instances(shape: Shape) -> Iterator[tuple[str, tuple[float, ...]]]:
    """Yield the name of each mesh in a solid shape, with a row of its position, orientation, size and colour."""
    if shape.kind != "arrow":
        yield shape.kind, (*shape.position, *shape.orientation, *shape.size, *shape.color)
        return
    length, width, _ = shape.size
    tip = min(3 * width, length / 2)
    for mesh, start, end, diameter in (("shaft", 0, length - tip, width), ("tip", length - tip, length, tip)):
        middle = along_arrow(shape, (start + end) / 2)
        yield mesh, (*middle, *shape.orientation, end - start, diameter, diameter, *shape.color)


def _triangles(mesh: Mesh) -> NDArray[np.intp]:
    return np.array([(face[0], *face[at : at + 2]) for face in mesh.faces for at in range(1, len(face) - 1)])


def _linear_bytes(colors: NDArray[Any]) -> NDArray[np.uint8]:
    """Return sRGB values from 0 to 1 as linear bytes, which is how viser takes the colours of many things at once."""
    return (255 * colors.clip(0, 1) ** 2.2 + 0.5).astype(np.uint8)
