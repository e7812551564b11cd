"""The header of a stored file, and the migrations that bring an earlier release's content up to date."""

from collections.abc import Callable
from typing import Any

from modevo_ros.errors import ModevoError
from modevo_ros.files import version_1

VERSION = 2

Content = dict[str, Any]


def stored(kind: str, content: Content) -> Content:
    """Return `content` under the header that `check_format` reads."""
    return {"format": f"modevo {kind}", "version": VERSION, **content}


def check_format(data: Any, kind: str, source: str) -> Content:
    """Return the content of a stored file of this `kind` in today's format, without `format` and `version`."""
    if not isinstance(data, dict) or data.get("format") != f"modevo {kind}":
        raise ModevoError(f'{source}: is not a {kind} file: it lacks "format": "modevo {kind}". Check the path.')
    content = {name: value for name, value in data.items() if name not in ("format", "version")}
    return migrated(kind, data.get("version"), content, source)


def migrated(kind: str, version: Any, content: Content, source: str) -> Content:
    """Return `content`, which was stored in this format `version`, converted to the current format."""
    if type(version) is not int or not 1 <= version <= VERSION:
        raise ModevoError(
            f"{source}: has format version {version!r}, and this release reads versions 1 to {VERSION}. "
            "If a newer release wrote it, upgrade modevo_ros."
        )
    for old in range(version, VERSION):
        if migrate := _MIGRATIONS.get((kind, old)):
            try:
                content = migrate(content)
            except (AttributeError, LookupError, TypeError, ValueError):
                raise ModevoError(f"{source}: is a damaged {kind} of version {old}. Restore it from a copy.") from None
    return content


_MIGRATIONS: dict[tuple[str, int], Callable[[Content], Content]] = {
    ("config", 1): version_1.migrate_config,
    ("controller", 1): version_1.migrate_controller,
    ("study", 1): version_1.migrate_study,
}
"""By kind and version, what turns its content into the next version's. A kind that only gained keys needs none."""
