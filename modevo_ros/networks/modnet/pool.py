"""The pool that model-modules are drawn from (the paper's section 1.3): shipped, written by the user, or evolved."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from modevo_ros.errors import suggest
from modevo_ros.files.formats import check_format
from modevo_ros.files.reading import parse_json, read_bytes, read_yaml
from modevo_ros.files.schema import Notation, Place, plain
from modevo_ros.networks.controller import find_controller, shipped_champions
from modevo_ros.networks.modnet.chromosome import MAX_POOL, Blueprint
from modevo_ros.networks.modnet.notation import Entry, entries, listed, parse_blueprint
from modevo_ros.resources import find, shipped


def find_file(name: Any, place: Place, folder: str) -> Path:
    """The file at the path `name`, or the one of that name in a folder of `config/`. A pool may also be a champion."""
    if not isinstance(name, str):
        raise place.error(f"is {name!r:.60}; expected a shipped name, a path or a section.")
    ours, champions = shipped(folder), shipped_champions() if folder == "pools" else {}
    if path := find(name, ours, place.folder) or (find_controller(name, place.folder) if champions else None):
        return path
    fix = suggest(name, ours | champions)
    raise place.error(f"names '{name}', which is no file, finished run or shipped name. {fix}")


def read_list(path: Path, key: str) -> Iterator[Entry]:
    """The items under a YAML file's only key."""
    items, place = entries(read_yaml(path), Place(str(path)), [key], required=1)[key]
    return ((item, place.item(index)) for index, item in enumerate(listed(items)))


def _evolved_modules(path: Path) -> Iterator[Entry]:
    """The model-modules that a champion uses."""
    place = Place(str(path), "genome")
    genome = check_format(parse_json(read_bytes(path), str(path)), "controller", str(path)).get("genome")
    if not isinstance(genome, dict):
        raise place.error("has no modules. Only a champion of `network.architecture: modnet` can be a pool.")
    found = entries(genome, place, ("models", "modules", "links"), required=3)
    for index, model in enumerate(listed(found["models"][0])):
        here = found["models"][1].item(index)
        if parse_blueprint(model, here, evolved=True).name in listed(found["modules"][0]):
            yield model | {"open": True}, here  # evolution made its structure, and may go on


@dataclass(frozen=True)
class Pool(Notation):
    """It is stored with every module spelled out, so a run or a controller needs no other file."""

    modules: tuple[Blueprint, ...]
    written: Any = field(compare=False, repr=False)

    @classmethod
    def from_plain(cls, value: Any, place: Place) -> Self:
        modules: dict[str, Blueprint] = {}
        written = []
        for item, here in _spell_out(value, place):
            module = parse_blueprint(item, here)
            name_place = here.child(next(key for key in item if key == "name"))
            if module.name in modules:
                raise name_place.error(f"is '{module.name}', as for an earlier module of the pool. Rename one.")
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
    for index, item in enumerate(listed(value)):
        here = place.item(index) if isinstance(value, list) else place
        if isinstance(item, dict):
            yield item, here
        else:
            path = find_file(item, here, "pools")
            yield from _evolved_modules(path) if path.suffix == ".json" else read_list(path, "modules")
