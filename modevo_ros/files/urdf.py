"""A user's URDF or xacro file: expanded, checked, and with the files that it names found."""

import functools
import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from modevo_ros.errors import ModevoError
from modevo_ros.files.reading import read_bytes
from modevo_ros.files.urdf_checks import check_robot

_EXPANDED: dict[tuple[Path, str], tuple["Urdf", list[bytes]]] = {}  # with the content of each file that it came from


@dataclass(frozen=True)
class Urdf:
    """A robot's description.

    Attributes:
        text: Plain URDF, as `robot_description` carries it.
        path: The file that it came from, for messages and for finding meshes.
        includes: The further files that xacro read.
    """

    text: str
    path: Path
    includes: tuple[Path, ...] = ()

    def tree(self) -> ElementTree.Element:
        """Return a fresh copy of the `robot` element."""
        return ElementTree.fromstring(self.text)

    def collision_meshes(self) -> dict[str, Path]:
        """Return the file of each mesh that physics needs, by its name in the URDF. A missing one is refused."""
        meshes = {}
        for link in self.tree().findall("link"):
            for name in (mesh.get("filename", "") for mesh in link.findall("collision/geometry/mesh")):
                package, rest = re.fullmatch(r"(?:package://([^/]*)/|file://)?(.*)", name, re.DOTALL).groups()  # type: ignore[union-attr]
                meshes[name] = (find_package(package, self.path) if package else self.path.parent) / rest
                if not meshes[name].is_file():
                    raise ModevoError(
                        f"{self.path}: the link '{link.get('name')}' needs {meshes[name]}, which is missing."
                    )
        return meshes

    def companions(self) -> list[Path]:
        """Return the other files that loading it takes: includes, collision meshes and their packages' manifests."""
        files = [*self.includes, *self.collision_meshes().values()]
        folders = {folder for file in (self.path, *files) for folder in file.parents}
        return files + sorted(manifest for folder in folders if (manifest := folder / "package.xml").is_file())

    @property
    def digest(self) -> str:
        """The SHA-256 of the model and its collision meshes, wherever the files lie."""
        robot, meshes = self.tree(), self.collision_meshes()
        for mesh in robot.iter("mesh"):
            file = meshes.get(mesh.get("filename", ""))
            mesh.set("filename", hashlib.sha256(file.read_bytes()).hexdigest() if file else "")
        return hashlib.sha256(ElementTree.tostring(robot)).hexdigest()


def find_package(name: str, near: Path) -> Path:
    """Return the folder of a ROS package: one that holds the file `near` or lies beside it, or an installed one."""
    for folder in near.parents:
        manifest = folder / "package.xml"
        if folder.name == name or (manifest.is_file() and f"<name>{name}</name>".encode() in read_bytes(manifest)):
            return folder
        if (folder / name / "package.xml").is_file():
            return folder / name
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        if (folder := Path(prefix, "share", name)).is_dir():
            return folder
    if (near.parent / name).is_dir():  # with no manifest, as in models that were made for PyBullet
        return near.parent / name
    raise ModevoError(f"{near}: names the package {name}, which was not found. Source the workspace that has it.")


def read_urdf(path: Path, arguments: Mapping[str, str] | None = None) -> Urdf:
    """Return the robot in a URDF, or in a xacro file with these `arguments`.

    Raises `ModevoError` with the file and the cause for a faulty one, or for an argument that it does not have.
    """
    content = read_bytes(path)
    try:
        robot = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise ModevoError(f"{path}: is not valid XML ({error}). Expected a URDF or xacro file.") from None
    if robot.tag != "robot":
        raise ModevoError(f"{path}: starts with <{robot.tag}>; a URDF starts with <robot>.")
    # Files that end in .urdf are often xacro all the same.
    is_xacro, arguments = b"xacro" in content, dict(arguments or {})
    urdf = _expanded_once(path, arguments) if is_xacro else Urdf(ElementTree.tostring(robot, "unicode"), path)
    for name in arguments:
        if not any(re.search(rf"arg\W+(name\W+)?{re.escape(name)}\b".encode(), text) for text in _sources(urdf)):
            raise ModevoError(f"{path}: has no xacro argument '{name}'. Remove it.")
    check_robot(urdf.tree(), path)
    return urdf


def _sources(urdf: Urdf) -> list[bytes]:
    """Return the content of each file that a description came from. A missing file counts as empty."""
    return [file.read_bytes() if file.is_file() else b"" for file in (urdf.path, *urdf.includes)]


def _expanded_once(path: Path, arguments: dict[str, str]) -> Urdf:
    """Return `_expanded`, cached until the file or an include changes. Tasks are built often, and xacro is slow."""
    key = path, repr(arguments)
    if key not in _EXPANDED or _sources(_EXPANDED[key][0]) != _EXPANDED[key][1]:
        urdf = _expanded(path, arguments)
        _EXPANDED[key] = urdf, _sources(urdf)
    return _EXPANDED[key][0]


def _expanded(path: Path, arguments: dict[str, str]) -> Urdf:
    """Return the plain URDF that xacro makes of a file with these arguments."""
    import xacro
    from xacro import substitution_args

    usual, find = substitution_args._eval_find, functools.partial(find_package, near=path)
    substitution_args._eval_find = lambda name: str(find(name))  # its own needs ROS, and an installed package
    try:
        xacro.all_includes.clear()
        text = xacro.process_file(str(path), mappings=dict(arguments)).toxml()
    except Exception as error:  # xacro passes on whatever an expression raises
        raise ModevoError(f"{path}: xacro cannot expand it ({' '.join(str(error).split())}).") from None
    finally:
        substitution_args._eval_find = usual
    return Urdf(text, path, tuple(Path(name).resolve() for name in xacro.all_includes))
