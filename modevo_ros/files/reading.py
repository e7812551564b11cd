"""YAML, JSON and `key=value` text as plain data whose keys remember where they were written."""

import contextlib
import json
import re
from pathlib import Path
from typing import Any

import yaml

from modevo_ros.errors import ModevoError
from modevo_ros.files.kinds import check_kind

MAX_YAML_BYTES = 1 << 20
MAX_FILE_BYTES = 32 << 20
MAX_DEPTH = 32
MAX_VALUES = 100_000  # after aliases are expanded

_INTEGER = re.compile(r"[-+]?[0-9][0-9_]{0,99}")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


class Key(str):
    """A mapping's key, with its place for error messages and the folder that a path under it starts from."""

    place: str
    folder: Path

    @classmethod
    def at(cls, name: str, place: str, folder: Path = Path()) -> "Key":
        """Return the key `name`, as written at `place`, such as "config.yaml, line 3"."""
        key = cls(name)
        key.place, key.folder = place, folder
        return key


def scalar(text: str) -> Any:
    """Return unquoted text as YAML 1.2 reads it: `1e-3` is a number, `010` is ten and `no` is a word."""
    if _INTEGER.fullmatch(text):
        return int(text.replace("_", ""))
    if _DECIMAL.fullmatch(text):
        return float(text)
    return _WORDS.get(text.lower(), text)


def read_bytes(path: Path, limit: int | None = MAX_FILE_BYTES) -> bytes:
    """Return a file's content, or raise `ModevoError` if it is unreadable or has over `limit` bytes.

    A run passes None for its own checkpoints and logs, since it must be able to read all that it wrote.
    """
    try:
        with path.open("rb") as file:
            content = file.read(limit and limit + 1)
    except OSError as error:
        raise ModevoError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    if limit and len(content) > limit:
        raise ModevoError(f"{path}: is over the limit of {limit >> 20} MiB. Check that it is the right file.")
    return content


def read_yaml(path: Path, kind: str = "") -> dict[str, Any]:
    """Return the mapping in a YAML file. One that is not of this `kind`, a key of `KINDS`, is refused."""
    if path.is_file():
        check_kind(path, kind)
    data = parse_yaml(read_bytes(path, MAX_YAML_BYTES), str(path), path.parent)
    check_kind(path, kind, data)
    if not isinstance(data, dict):
        raise ModevoError(f"{path}: has no `key: value` lines. Put a colon and a space after each key.")
    return data


def refuse_other_kind(path: Path, kind: str) -> None:
    """Raise `ModevoError` if a file that could not be used as this `kind`, a key of `KINDS`, is of another."""
    if path.is_file():
        data = None
        with contextlib.suppress(ModevoError):
            data = parse_yaml(read_bytes(path, MAX_YAML_BYTES), str(path))
        check_kind(path, kind, data)


class _Loader(yaml.BaseLoader):
    """A YAML loader that refuses deep nesting before PyYAML recurses into it."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise yaml.MarkedYAMLError(problem=f"nested over {MAX_DEPTH} deep", problem_mark=self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def parse_yaml(text: bytes | str, source: str, folder: Path | None = None) -> Any:
    """Return YAML text as plain data whose keys are `Key`s. `folder` is the file's, if the text comes from one."""

    def place(mark: Any) -> str:
        return f"{source}, line {mark.line + 1}" if folder else source

    budget = MAX_VALUES

    def convert(node: yaml.Node, depth: int) -> Any:
        nonlocal budget
        budget -= 1
        if budget < 0 or depth > MAX_DEPTH:
            raise ModevoError(
                f"{place(node.start_mark)}: expands past {MAX_VALUES:,} values or {MAX_DEPTH} levels. "
                "Use fewer aliases."
            )
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else scalar(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [convert(item, depth + 1) for item in node.value]
        mapping: dict[str, Any] = {}
        for name, value in node.value:
            if not isinstance(name, yaml.ScalarNode):
                raise ModevoError(f"{place(name.start_mark)}: a key must be a name, not a list or a mapping.")
            if name.value in mapping:
                raise ModevoError(f"{place(name.start_mark)}: duplicate key '{name.value}'. Keep one of the two.")
            mapping[Key.at(name.value, place(name.start_mark), folder or Path())] = convert(value, depth + 1)
        return mapping.pop("<<") | mapping if isinstance(mapping.get("<<"), dict) else mapping

    try:
        root = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        raise ModevoError(
            f"{place(error.problem_mark)}: not valid YAML ({error.problem}). {_syntax_advice(error, text)}"
        ) from None
    except (ValueError, OverflowError):  # PyYAML's, for an escape that is no character
        raise ModevoError(f"{source}: has a bad \\U escape in double quotes. Put a path in single quotes.") from None
    except yaml.reader.ReaderError as error:
        raise ModevoError(f"{source}: not UTF-8 text at byte {error.position}. Save it as UTF-8.") from None
    return root and convert(root, 0)


def _syntax_advice(error: yaml.MarkedYAMLError, text: bytes | str) -> str:
    """Return the advice that ends the message about a YAML syntax error."""
    if "\\t" in str(error.problem):
        return "Indent with spaces, not tabs."
    if "\N{NO-BREAK SPACE}".encode() in (text if isinstance(text, bytes) else text.encode(errors="replace")):
        return "The text has a no-break space, as copying from a page leaves. Type a plain space there."
    return "Check indentation, colons and brackets."


def parse_json(text: bytes | str, source: str) -> Any:
    """Return JSON text as plain data. Bad syntax or a duplicate key raises a `ModevoError` that names the `source`."""

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for name, value in pairs:
            if name in result:
                raise ModevoError(f"{source}: duplicate key '{name}'. Keep one of the two.")
            result[name] = value
        return result

    try:
        return json.loads(text, object_pairs_hook=mapping)
    except (ValueError, RecursionError) as error:
        raise ModevoError(f"{source}: is damaged or is not JSON ({error}). Restore it from a copy.") from None
