"""One process of a launch, as data."""

import signal
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

Value = str | int | float | bool


class Role(Enum):
    """What the end of a process means for its launch."""

    LEADS = "the launch ends with it, and has its outcome"
    SERVES = "the launch fails if it ends"
    SHOWS = "the launch goes on without it"


@dataclass(frozen=True)
class Process:
    """One node to start. `executable` is a file of scripts/, unless `command` gives another package's program."""

    name: str
    executable: str
    parameters: Mapping[str, Value] = field(default_factory=dict)
    role: Role = Role.SERVES
    remappings: Mapping[str, str] = field(default_factory=dict)
    command: tuple[str, ...] = ()

    def failure(self, status: int) -> str | None:
        """Return the error message if ending with this status fails the launch, or else None.

        A negative status is the number of the signal that killed the process.
        """
        if self.role is Role.SHOWS or (self.role is Role.LEADS and status == 0):
            return None
        how = f"was killed by signal {-status} ({signal.strsignal(-status)})" if status < 0 else "ended"
        return f"{self.name} {how}{f' with status {status}' if status > 0 else ''}, so the launch has failed."
