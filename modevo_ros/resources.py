"""Where the shipped config/, urdf/ and launch/ folders are, however the package was installed."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from modevo_ros.errors import ModevoError


def resource(*parts: str) -> Path:
    """The path of a shipped file or folder, such as `resource("urdf", "khepera.urdf")`. It need not exist."""
    return _shared_folder().joinpath(*parts)


def shipped(folder: str = ".", ending: str = "yaml") -> dict[str, Path]:
    """The package's files in a folder of `config/`, by name."""
    return {path.stem: path for path in sorted(resource("config", folder).glob(f"*.{ending}"))}


def find(name: str | os.PathLike[str], ours: Mapping[str, Path], start: Path = Path()) -> Path | None:
    """The user's file at the path `name` from `start`, or else the one of `ours` with that name."""
    path = start / Path(name).expanduser()
    return path if path.is_file() else ours.get(str(name))


def find_in_run(name: str | os.PathLike[str], file: str, start: Path = Path()) -> Path | None:
    """That file of the run folder at the path `name` from `start`, if it has one."""
    path = start / Path(name).expanduser() / file
    return path if path.is_file() else None


@cache
def _shared_folder() -> Path:
    package = Path(__file__).resolve().parent
    # A checkout (editable and symlinked installs too) has them beside the package. pip and colcon put
    # them in share/ under the prefix, which is one of the package's parents.
    for folder in (package.parent, *(prefix / "share" / "modevo_ros" for prefix in package.parents)):
        if (folder / "package.xml").is_file():
            return folder
    raise ModevoError(
        f"No share/modevo_ros folder was found above {package}, so the shipped configs and robot models "
        "are missing. Install the package again, with pip or colcon."
    )
