"""The pool that model-modules are drawn from (the paper's section 1.3): shipped, written by the user, or evolved."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from modevo_ros.errors import suggest
from modevo_ros.files.formats import check_format
from modevo_ros.files.reading import parse_json, read_bytes, read_yaml
from modevo_ros.files.schema import Notation, Place, SettingError, items_at, parse_at, plain, pointing_into
from modevo_ros.networks.controller import find_controller, shipped_champions
from modevo_ros.networks.modnet.chromosome import MAX_POOL, Blueprint
from modevo_ros.networks.modnet.notation import WrittenChromosome, WrittenModule
from modevo_ros.resources import find, shipped

Entry = tuple[Any, Place]


def find_file(name: Any, place: Place, folder: str) -> Path:
    """Return the file at the path `name`, or of that name in a folder of `config/`. A pool may also be a champion."""
    if not isinstance(name, str):
        raise place.error(f"is {name!r:.60}; expected a shipped name, a path or a section.")
    ours, champions = shipped(folder), shipped_champions() if folder == "pools" else {}
    if path := find(name, ours, place.folder) or (find_controller(name, place.folder) if champions else None):
        return path
    fix = suggest(name, ours | champions)
    raise place.error(f"names '{name}', which is no file, finished run or shipped name. {fix}")


@dataclass(frozen=True)
class _PoolFile:
    modules: list[Any]


def read_list(path: Path, kind: str, cls: type) -> list[Entry]:
    """Return the items under the only key of a file of this kind, which is the only field of the dataclass `cls`."""
    data, place = read_yaml(path, kind), Place(str(path))
    parse_at(cls, data, place)
    ((key, items),) = data.items()
    return items_at(items, place.child(key))


def _evolved_modules(path: Path) -> list[Entry]:
    """Return the model-modules that a champion uses. Evolution made their structure, and may go on."""
    place = Place(str(path), "genome")
    genome = check_format(parse_json(read_bytes(path), str(path)), "controller", str(path)).get("genome")
    if not isinstance(genome, dict):
        raise place.error("has no modules. Only a champion of `network.architecture: modnet` can be a pool.")
    used = parse_at(WrittenChromosome, genome, place).modules
    models = items_at(genome["models"], place.child("models"))
    return [(model | {"open": True}, here) for model, here in models if model["name"] in used]


@dataclass(frozen=True)
class Pool(Notation):
    """The modules that evolution starts from. They are stored spelled out, so a run or a controller stands alone."""

    modules: tuple[Blueprint, ...]
    written: Any = field(compare=False, repr=False)

    @classmethod
    def from_plain(cls, value: Any, place: Place) -> Self:
        modules: dict[str, Blueprint] = {}
        written = []
        for item, here in _spell_out(value, place):
            with pointing_into(item, here):
                module = parse_at(WrittenModule, item, here).blueprint()
                if module.name in modules:
                    raise SettingError("name", f"is '{module.name}', as for an earlier module of the pool. Rename one.")
            if len(modules) == MAX_POOL:
                raise place.error(f"has over {MAX_POOL} modules. Remove some.")
            modules[module.name] = module
            written.append(plain(item))
        if not modules:
            raise place.error("is empty. Name a pool, such as pid, or list its modules.")
        return cls(tuple(modules.values()), written)

    def as_plain(self) -> Any:
        return self.written


def _spell_out(value: Any, place: Place) -> Iterator[Entry]:
    """Yield each module that a pool setting stands for, as plain data with its place. Names and files are read."""
    for item, here in items_at(value, place):
        if isinstance(item, dict):
            yield item, here
        else:
            path = find_file(item, here, "pools")
            yield from _evolved_modules(path) if path.suffix == ".json" else read_list(path, "pool", _PoolFile)
