"""Write files so that a crash or a full disk leaves the old content or the new, never a part."""

import json
import os
import re
import time
from pathlib import Path
from typing import Any

import yaml

from modevo_ros.errors import ModevoError
from modevo_ros.files.reading import scalar

_LIST_OF_NUMBERS = re.compile(r"\[\n[-+0-9.eE,\s]+\]")
_RENAME_PAUSES = (0.01, 0.05, 0.2, 0.5, 1.0)  # seconds


def write_file(path: Path, content: str | bytes, *, keep_as: Path | None = None) -> None:
    """Write the file at `path` atomically, and make its folder. With `keep_as`, the old file is moved there."""
    draft = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        if keep_as and path.exists():
            _rename(path, keep_as)
        _rename(draft, path)
    except OSError as error:
        if draft.is_file():
            draft.unlink()
        raise ModevoError(f"{path}: cannot be written ({error.strerror}). What it held is untouched.") from None


def _rename(source: Path, target: Path) -> Path:
    """Rename a file, and retry for a while. Windows refuses while another program, such as a scanner, reads it."""
    for pause in _RENAME_PAUSES:
        try:
            return source.replace(target)
        except PermissionError:
            time.sleep(pause)
    return source.replace(target)


def json_text(data: Any, indent: int | None = 1) -> str:
    """Return indented JSON, with each list of numbers on one line."""
    text = json.dumps(data, indent=indent, ensure_ascii=False)
    return _LIST_OF_NUMBERS.sub(lambda match: "[" + " ".join(match[0][1:-1].split()) + "]", text) + "\n"


class _Dumper(yaml.SafeDumper):
    """A YAML dumper that quotes every text that `scalar` would read as something else, such as `1e3`."""

    def represent_text(self, text: str) -> yaml.Node:
        style = None if isinstance(scalar(text), str) and text.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", str(text), style)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_multi_representer(str, _Dumper.represent_text)


def yaml_text(data: Any) -> str:
    """Return plain data as YAML that `parse_yaml` reads back unchanged, with the keys in their order."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
