"""A run's folder: who may write to it, and the order of writes that survives a kill at any moment."""

import contextlib
import itertools
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from modevo_ros.errors import ModevoError
from modevo_ros.files.formats import VERSION, check_format, migrated, stored
from modevo_ros.files.reading import MAX_YAML_BYTES, parse_json, read_bytes, read_yaml
from modevo_ros.files.writing import json_text, write_file, yaml_text
from modevo_ros.networks.controller import CHAMPION, shipped_champions
from modevo_ros.resources import CONFIG, CONFIG_HEADER, is_run
from modevo_ros.runs.ancestor import SHIPPED

HISTORY, CENSUS, SUMMARY = "history.csv", "census.csv", "summary.json"
STATISTICS, ARCHIVE = "statistics.csv", "archive.json"
EARLIER = "earlier"  # the folder for what has been superseded
_BEGUN_IN_1 = " It began in version 1."
_CONFIG_VERSION = re.compile(re.escape(CONFIG_HEADER).encode() + rb"(?: Format version (\d+))?")
CHECKPOINTS = ("checkpoint.json", "checkpoint.previous.json")


def new_folder(config_name: str | os.PathLike[str], parent: Path = Path("runs")) -> Path:
    """Make the first free `runs/NAME-N`. Two processes never get the same one."""
    for number in itertools.count(1):
        folder = parent / f"{Path(config_name).stem}-{number}"
        try:
            parent.mkdir(parents=True, exist_ok=True)
            folder.mkdir()
        except OSError as error:
            if folder.exists():
                continue
            raise ModevoError(f"{folder}: cannot be made ({error.strerror}). Name a writable output folder.") from None
        break
    return folder


@contextlib.contextmanager
def claimed(folder: Path, marker: str) -> Iterator[None]:
    """Hold a `claim` for the length of a `with` block."""
    lock = claim(folder, marker)
    try:
        yield
    finally:
        lock.release()


def claim(folder: Path, marker: str) -> FileLock:
    """Lock a folder that is new, empty or ours, which the file `marker` shows. A kill frees the lock."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / marker).exists() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise ModevoError(f"{folder}: holds other files and no {marker}. Choose a new or empty folder.")
        lock = FileLock(folder / ".lock", timeout=0, thread_local=False)
        lock.acquire()
    except Timeout:
        raise ModevoError(f"{folder}: another command is writing to it. Wait, or choose another folder.") from None
    except OSError as error:
        raise ModevoError(f"{folder}: cannot be used as a folder ({error.strerror}). Choose another.") from None
    return lock


class Log:
    """A CSV file that grows at checkpoints. A checkpoint stores its length, and what lies beyond is written again."""

    def __init__(self, path: Path, columns: Iterable[str], length: int) -> None:
        self.path, self.length = path, length
        self._header = ",".join(columns) + "\n"
        self._pending: list[str] = []

    def add(self, line: str) -> None:
        self._pending.append(line + "\n")

    def flush(self) -> None:
        if not self._pending:
            return
        content = "".join([self._header] * (self.length == 0) + self._pending).encode()
        try:
            with self.path.open("ab") as file:
                file.truncate(self.length)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise ModevoError(f"{self.path}: cannot be written ({error.strerror}). Mend that, then resume.") from None
        self.length += len(content)
        self._pending.clear()


def write_config(folder: Path, config: dict[str, Any]) -> None:
    """Write a run's settings under the header that marks its folder."""
    header = f"{CONFIG_HEADER} Format version {VERSION}.{_BEGUN_IN_1 * began_in_version_1(folder)}"
    write_file(folder / CONFIG, f"{header}\n{yaml_text(config)}")


def began_in_version_1(folder: Path) -> bool:
    """Return whether the run in a folder was begun by a release that wrote format version 1."""
    header = is_run(folder) and _CONFIG_VERSION.search(text := read_bytes(folder / CONFIG))
    return bool(header and (not header[1] or _BEGUN_IN_1.encode() in text))


def with_ancestor_named(config: dict[str, Any]) -> dict[str, Any]:
    """Return a config of version 1, which stored a shipped ancestor as a path that leads nowhere, in today's form."""
    path = Path(str(config.get("ancestor")))
    is_shipped = path.name in shipped_champions() and not (path.is_file() or (path / CHAMPION).is_file())
    return config | {"ancestor": SHIPPED + path.name} if is_shipped else config


def read_config_file(path: Path) -> dict[str, Any]:
    """Return the settings in a YAML file. Those that an earlier release wrote into a run folder are migrated."""
    data, header = read_yaml(path, "config"), _CONFIG_VERSION.search(read_bytes(path, MAX_YAML_BYTES))
    version = int(header[1] or 1) if header else VERSION
    return migrated("config", version, with_ancestor_named(data) if version == 1 else data, str(path))


def read_config(folder: Path) -> dict[str, Any]:
    """Return the run's own `config.yaml`. One that a user wrote is not taken for it, so that it is never replaced."""
    if not is_run(folder):
        raise ModevoError(f"{folder}: holds a {CONFIG} that no run wrote. Choose a new or empty folder.")
    return read_config_file(folder / CONFIG)


def _checksum(content: dict[str, Any]) -> int:
    return zlib.crc32(repr(content).encode())


def write_checkpoint(folder: Path, content: dict[str, Any]) -> None:
    """`content["logs"]` gives each log's length by file name. The checkpoint before stays as a spare."""
    newest, spare = (folder / name for name in CHECKPOINTS)
    text = json_text(stored("checkpoint", {"checksum": _checksum(content), **content}), indent=None)
    write_file(newest, text, keep_as=spare)


def read_checkpoint(folder: Path) -> dict[str, Any] | None:
    """Return the newest checkpoint that is whole and whose logs are there; None before the first."""
    problems = []
    for path in (folder / name for name in CHECKPOINTS):
        if not path.exists():
            continue
        try:
            data = parse_json(read_bytes(path, limit=None), str(path))
        except ModevoError:
            problems.append(f"{path.name} is damaged")
            continue
        content = check_format(data, "checkpoint", str(path))
        if content.pop("checksum", None) != _checksum(content):
            problems.append(f"{path.name} was altered")
        elif short := [name for name, length in content["logs"].items() if _size(folder / name) < length]:
            problems.append(f"{short[0]} is shorter than {path.name} expects")
        else:
            return content
    if problems:
        raise ModevoError(
            f"{folder}: cannot be resumed: {'; '.join(problems)}. Restore the files from a copy, or delete "
            "checkpoint*.json to compute the same run again from generation 0."
        )
    return None


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def read_summary(folder: Path) -> dict[str, Any] | None:
    """Return the content of `summary.json`; None for a run that has not finished."""
    path = folder / SUMMARY
    if not path.exists():
        return None
    return check_format(parse_json(read_bytes(path), str(path)), "run", str(path))


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    write_file(folder / SUMMARY, json_text(stored("run", summary)))
