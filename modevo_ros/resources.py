"""Where the shipped config/, urdf/ and launch/ folders are, however the package was installed."""

import logging
import os
import shlex
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from modevo_ros.errors import ModevoError

CONFIG, RECORD = "config.yaml", "study.json"  # they mark the folder of a run, and of a study
CONFIG_HEADER = "# Every setting of the modevo run in this folder."


def resource(*parts: str) -> Path:
    """Return the path of a shipped file or folder, such as `resource("urdf", "khepera.urdf")`. It need not exist."""
    return _shared_folder().joinpath(*parts)


def shipped(folder: str = ".", ending: str = "yaml") -> dict[str, Path]:
    """Return the package's files in a folder of `config/`, by name."""
    return {path.stem: path for path in sorted(resource("config", folder).glob(f"*.{ending}"))}


def find(name: str | os.PathLike[str], ours: Mapping[str, Path], start: Path = Path()) -> Path | None:
    """Return the user's file at the path `name` from `start`, or else the one of `ours` with that name.

    Only text can be a name. A `Path`, or text such as `./khepera`, is never taken for one.
    """
    path = start / Path(name).expanduser()
    if path.is_file():
        return path
    if not (isinstance(name, str) and name in ours):
        return None
    mention_run_passed_over(name, start)
    return ours[name]


def is_run(folder: Path) -> bool:
    """Return whether a run has begun in this folder. A `config.yaml` that a user wrote does not make it one."""
    return (folder / CONFIG).is_file() and CONFIG_HEADER.encode() in (folder / CONFIG).read_bytes()


def resume_command(command: str, folder: Path) -> str:
    """Return the shell command that goes on with the run or study in a folder, by the settings stored there."""
    name = folder.as_posix() if len(folder.parts) > 1 or folder.is_absolute() else f"./{folder}"  # never a shipped name
    return shlex.join(["modevo", command, name, "--out", name])


def mention_run_passed_over(name: str, start: Path) -> None:
    """Say so if the user has a run folder with the `name` that is being taken for a shipped one."""
    if is_run(start / name):
        logging.getLogger(__name__).warning(
            f"'{name}' is taken as the shipped name. For your run folder of that name, write ./{name}."
        )


def find_in_run(name: str | os.PathLike[str], file: str, start: Path = Path()) -> Path | None:
    """Return that file of the run folder at the path `name` from `start`, if it has one."""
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
