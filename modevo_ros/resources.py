"""Where the shipped config/, urdf/ and launch/ folders are, however the package was installed."""

from functools import cache
from pathlib import Path

from modevo_ros.errors import ModevoError


def resource(*parts: str) -> Path:
    """The path of a shipped file or folder, such as `resource("urdf", "khepera.urdf")`. It need not exist."""
    return _shared_folder().joinpath(*parts)


def shipped(folder: str = ".", ending: str = "yaml") -> dict[str, Path]:
    """The package's files in a folder of `config/`, by name."""
    return {path.stem: path for path in sorted(resource("config", folder).glob(f"*.{ending}"))}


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
