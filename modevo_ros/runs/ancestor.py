"""The `ancestor` setting."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.schema import Notation, Place, parse_at
from modevo_ros.networks.controller import CHAMPION, Controller, load_controller, shipped_champions
from modevo_ros.resources import is_run

SHIPPED = "shipped:"


@dataclass(frozen=True)
class Ancestor(Notation):
    """The controller that a run starts from. It is read only when the run begins, so it may be gone at a resume.

    It is stored as an absolute path or as `shipped:NAME`, so that neither is ever taken for the other.
    """

    name: str

    @classmethod
    def from_plain(cls, value: Any, place: Place) -> Self:
        path, ours = parse_at(Path, value, place), shipped_champions()
        if value.startswith(SHIPPED):
            if (name := value.removeprefix(SHIPPED)) not in ours:
                raise place.error(f"names '{name}', which is not a shipped champion. {suggest(name, ours)}")
            return cls(str(value))
        is_the_users = path.is_file() or (path / CHAMPION).is_file() or is_run(path)
        return cls(SHIPPED + value if value in ours and not is_the_users else str(path))

    def as_plain(self) -> str:
        return self.name

    def load(self) -> Controller:
        """Return the controller, or raise `ModevoError` if there is none."""
        ours, path = shipped_champions(), Path(self.name)
        if self.name.startswith(SHIPPED):
            return load_controller(ours[self.name.removeprefix(SHIPPED)])
        if not (path.exists() or path.suffix):
            fix = f"A shipped champion is named without a path. {suggest(path.name, ours)}"
            raise ModevoError(f"{path}: is to be the ancestor, and does not exist. {fix}")
        return load_controller(path)
