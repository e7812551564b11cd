"""The one rule for a command's output: a file that it wrote and nobody changed is replaced, and any other is kept."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from modevo_ros.errors import ModevoError
from modevo_ros.files.formats import check_format, stored
from modevo_ros.files.reading import parse_json, read_bytes
from modevo_ros.files.writing import json_text, write_file

Digests = dict[str, list[str]]
"""For each file of an output, the SHA-256 of what we wrote there. While it is being replaced, there are two."""


def write_outputs(main: Path, contents: Mapping[str, str | bytes], *, force: bool = False) -> None:
    """Write the files of one output, and remove those that are left from the last output of the same `main` file.

    Args:
        main: The file that stands for the output. A hidden file beside it records what was written.
        contents: Each file's content by its path from the folder of `main`, in the order in which to write them.
        force: Also replace files that someone else wrote or changed. Otherwise nothing is written if there is one.
    """
    folder, written = main.parent, _read_receipt(main)
    encoded = {name: content.encode() if isinstance(content, str) else content for name, content in contents.items()}
    new = {name: [hashlib.sha256(content).hexdigest()] for name, content in encoded.items()}
    either = {name: written.get(name, []) + new.get(name, []) for name in written | new}
    for name, ours in either.items():
        path = folder / name
        if not force and path.exists() and not (path.is_file() and _digest(path) in ours):
            cause = "has been changed since modevo wrote it" if name in written else "exists already"
            raise ModevoError(f"{path}: {cause}, so it is kept. Move it away, or add --force to replace it.")
    _write_receipt(main, either)
    for name, content in encoded.items():
        write_file(folder / name, content)
    for name in written.keys() - new.keys():
        (folder / name).unlink(missing_ok=True)
    _write_receipt(main, new)


def has_receipt(main: Path) -> bool:
    """Return whether `write_outputs` has a record of writing this file."""
    return _receipt(main).is_file()


def lies_within(folder: Path, name: str) -> bool:
    """Return whether the path `name`, which comes from a file, stays in `folder`."""
    return "\0" not in name and folder.resolve() in (folder / name).resolve().parents


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _receipt(main: Path) -> Path:
    """Return the path of the hidden file that records the digests of an output's files."""
    return main.with_name(f".{main.name}.modevo")


def _read_receipt(main: Path) -> Digests:
    """Return the digests of the files that were last written, or none if the receipt is missing or damaged."""
    path = _receipt(main)
    try:
        listed = check_format(parse_json(read_bytes(path), str(path)), "receipt", str(path))["files"]
        return {name: list(digests) for name, digests in listed.items() if lies_within(main.parent, name)}
    except (ModevoError, LookupError, AttributeError, TypeError):
        return {}


def _write_receipt(main: Path, digests: Digests) -> None:
    try:
        write_file(_receipt(main), json_text(stored("receipt", {"files": digests})))
    except ModevoError as error:  # the user knows the output by its own name
        raise ModevoError(str(error).replace(str(_receipt(main)), str(main))) from None
