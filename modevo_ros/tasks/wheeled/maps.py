"""Nav2 maps: a YAML file and its image, read by the rules of `nav2_map_server`, and their outlines as walls."""

import functools
import hashlib
import io
import math
import warnings
from dataclasses import MISSING, dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import ModevoError
from modevo_ros.files.reading import read_bytes, read_yaml
from modevo_ros.files.schema import SettingError, fields_of, parse, setting
from modevo_ros.tasks.wheeled.walls import Points, Segments

MAX_PIXELS = 64_000_000  # 8,000 a side: 400 m at 5 cm
MAX_IMAGE_BYTES = 256 << 20
MAX_EDGES = 2_000_000  # straight runs of the outline, before it is simplified
UNKNOWN_GREY = 205  # what map_saver writes for a cell that was never seen
STRAIGHTENING = 0.95  # pixels by which a wall may stray from the outline: a staircase goes, and a bump stays

Pixels = NDArray[np.bool_]


@dataclass(frozen=True, kw_only=True)
class _MapFile:
    """The keys of a map's YAML file."""

    image: Path
    resolution: float = setting(MISSING, "Metres a pixel.", low=1e-4, high=10)
    origin: tuple[float, ...]
    negate: Any
    occupied_thresh: float = setting(MISSING, "A pixel this dark is occupied.", low=0, high=1)
    free_thresh: float = setting(MISSING, "A pixel no darker than this is free.", low=0, high=1)
    mode: Literal["trinary", "scale", "raw"] = "trinary"

    def __post_init__(self) -> None:
        if len(self.origin) != 3 or max(map(abs, self.origin)) > 10_000:
            raise SettingError("origin", f"is {list(self.origin)}; expected [x, y, yaw], within 10 km of 0.")
        if self.negate not in (0, 1):
            raise SettingError("negate", f"is {self.negate!r}; expected 0, 1, true or false.")


@dataclass(frozen=True, eq=False)
class Map:
    """A map's pixels, of shape (rows, columns) with the first row at the bottom. Maps of one content are equal.

    Attributes:
        free: Where Nav2 finds no obstacle. All else, unknown pixels and the outside too, is taken as solid.
        explored: The free pixels where a robot may start. Some maps' `free_thresh` makes unexplored grey free too.
        origin: The x, y and yaw of the lower left corner, in metres and radians.
        resolution: Metres a pixel.
        image: The file that the pixels came from.
    """

    free: Pixels
    explored: Pixels
    origin: tuple[float, ...]
    resolution: float
    image: Path

    @functools.cached_property
    def digest(self) -> str:
        """The SHA-256 of all that results depend on, wherever the files lie."""
        header = repr((self.free.shape, self.origin, self.resolution)).encode()
        return hashlib.sha256(header + np.packbits([self.free, self.explored]).tobytes()).hexdigest()

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Map) and self.digest == other.digest

    @property
    def _rotation(self) -> NDArray[np.float64]:
        """A row vector along the image's axes, times this, is one along the world's."""
        along, across = math.cos(self.origin[2]), math.sin(self.origin[2])
        return np.array([[along, across], [-across, along]])

    def is_explored(self, points: Points) -> NDArray[np.bool_]:
        """Return whether each of the `points`, of shape (n, 2) in metres, is on an explored pixel."""
        column, row = np.floor((points - self.origin[:2]) @ self._rotation.T / self.resolution).astype(np.intp).T
        rows, columns = self.explored.shape
        return np.pad(self.explored, 1)[row.clip(-1, rows) + 1, column.clip(-1, columns) + 1]

    def walls(self) -> Segments:
        """Return the outline of the free space, in metres, with free space to its left and staircases straightened."""
        import shapely  # most tasks have no map

        padded = np.pad(self.free, 1)
        level, upright = _straight_runs(padded), _straight_runs(padded.T)[:, ::-1, ::-1]
        if (count := len(level) + len(upright)) > MAX_EDGES:
            raise ModevoError(
                f"{self.image}: its obstacles have {count:,} edges, over the limit of {MAX_EDGES:,}. "
                "Remove the speckle, or crop it."
            )
        lines = shapely.get_parts(
            shapely.line_merge(shapely.multilinestrings(np.vstack([level, upright])), directed=True)
        )
        large = shapely.length(lines) > 8  # a speck of a few pixels has no staircase, and would lose a corner
        lines[large] = shapely.simplify(lines[large], STRAIGHTENING)
        corners, line = shapely.get_coordinates(lines, return_index=True)
        corners = self.resolution * corners @ self._rotation + self.origin[:2]
        return np.hstack([corners[:-1], corners[1:]])[line[:-1] == line[1:]]


def _straight_runs(padded: Pixels) -> NDArray[np.float64]:
    """Return the ends of each level border between free and solid pixels, of shape (n, 2, 2), free side left."""
    side = np.diff(padded.view(np.int8), axis=0)  # ±1 on a border, by which side is free
    changes = np.diff(side, axis=1) != 0
    rows, first = np.nonzero(changes & (side[:, 1:] != 0))
    _, last = np.nonzero(changes & (side[:, :-1] != 0))
    runs = np.stack([first, rows, last, rows], axis=1).reshape(-1, 2, 2).astype(np.float64)
    return np.where(side[rows, first + 1, None, None] > 0, runs, runs[:, ::-1])


def read_map(path: Path) -> Map:
    """Return the map that a Nav2 YAML file describes. Keys that Nav2 would pass over are passed over here too."""
    keys = {key: value for key, value in read_yaml(path, "map").items() if key in fields_of(_MapFile)}
    if isinstance(keys.get("mode"), str):
        keys["mode"] = keys["mode"].lower()
    file = parse(_MapFile, keys, str(path))
    return _decoded(file, read_bytes(file.image, MAX_IMAGE_BYTES))


@functools.lru_cache(maxsize=2)  # each stage and protocol of a run builds its task anew
def _decoded(file: _MapFile, content: bytes) -> Map:
    grey, opaque = _read_image(file.image, content)
    levels = np.arange(256, dtype=np.float32)
    darkness = levels / 255 if file.negate else 1 - levels / 255
    is_free = levels == 0 if file.mode == "raw" else darkness <= np.float32(file.free_thresh)
    free = is_free[grey] & (opaque | (file.mode == "raw"))
    if not free.any():
        raise ModevoError(f"{file.image}: has no free pixel. Check negate and free_thresh in the map's YAML file.")
    explored = free & (grey != UNKNOWN_GREY)
    return Map(free, explored if explored.any() else free, file.origin, file.resolution, file.image)


def _read_image(path: Path, content: bytes) -> tuple[NDArray[np.uint8], Pixels]:
    """Return each pixel's grey from 0 to 255, and whether it is opaque, with the first row at the bottom."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image: Image.Image = Image.open(io.BytesIO(content))
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        if image.mode.startswith("I"):  # 16 bits, which `convert` would clip
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        pixels = np.asarray(image.convert("LA"))[::-1]
    except Image.DecompressionBombError:
        raise ModevoError(f"{path}: has over {MAX_PIXELS:,} pixels. Crop it, or lower its resolution.") from None
    except (OSError, ValueError, SyntaxError):
        raise ModevoError(f"{path}: is damaged, or is not a PGM, PNG or BMP image. Save the map again.") from None
    return pixels[..., 0], pixels[..., 1] == 255
