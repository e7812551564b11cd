"""Connectivity patterns (the paper's section 1.3): where modules are first tried, by the names of the task's ports."""

from dataclasses import dataclass, field
from typing import Any, Self

from modevo_ros.errors import suggest
from modevo_ros.files.schema import Notation, Place, plain
from modevo_ros.kernels.values import record
from modevo_ros.networks.modnet.chromosome import MAX_POOL, Links
from modevo_ros.networks.modnet.notation import Entry, entries, listed, parse_name
from modevo_ros.networks.modnet.pool import Pool, find_file, read_list


@record
class Route:
    """Places that one model-module fills together, and the pool's modules that fit them."""

    links: tuple[Links, ...]
    candidates: tuple[int, ...]  # indices in the pool


@dataclass(frozen=True)
class Pattern(Notation):
    """It is stored spelled out, like a pool. Its names are checked against a task by `routes`."""

    written: list[Any] = field(default_factory=list, hash=False)
    slots: tuple[dict[str, Entry], ...] = field(default=(), compare=False, repr=False)

    @classmethod
    def from_plain(cls, value: Any, place: Place) -> Self:
        if isinstance(value, str):
            items = list(read_list(find_file(value, place, "patterns"), "pattern"))
        else:
            items = [(item, place.item(index)) for index, item in enumerate(listed(value))]
        slots = tuple(entries(item, here, ("from", "to", "module", "share"), required=2) for item, here in items)
        return cls([plain(item) for item, _ in items], slots)

    def as_plain(self) -> Any:
        return self.written

    def routes(self, pool: Pool, neurons: list[str], first_output: int) -> list[Route]:
        """`neurons` names the bias, inputs and outputs. Any other name is a junction, if it has both its ends."""
        ends = {key: [str(name) for slot in self.slots for name in listed(slot[key][0])] for key in ("from", "to")}
        junctions = [name for name in dict.fromkeys(ends["to"]) if name not in neurons and name in ends["from"]]
        known = neurons + junctions
        routes: dict[object, Route] = {}
        for index, slot in enumerate(self.slots):
            links = Links(_neurons(*slot["from"], known, 0), _neurons(*slot["to"], known, first_output))
            share, here = slot["share"]
            key = index if share is None else parse_name(share, here)
            fitting = _candidates(slot, pool, (len(links.sources), len(links.targets)))
            earlier = routes.get(key, Route((), fitting))
            routes[key] = Route((*earlier.links, links), tuple(each for each in fitting if each in earlier.candidates))
            if not routes[key].candidates:
                raise here.error(f"is '{share}', but no module fits all the lines with it. Give them the same ports.")
        return list(routes.values())


def _neurons(value: Any, place: Place, known: list[str], first: int) -> tuple[int, ...]:
    names = [str(name) for name in listed(value)]
    for name in names:
        if name in known[:first]:
            raise place.error(f"names the input '{name}', which no module can drive. {suggest('', known[first:])}")
        if name not in known:
            raise place.error(
                f"names '{name}', which is no port of the task, and as a junction would dangle: it needs both a `from` "
                f"and a `to`. {suggest(name, known[first:])}"
            )
    return tuple(map(known.index, names))


def _candidates(slot: dict[str, Entry], pool: Pool, ports: tuple[int, int]) -> tuple[int, ...]:
    modules = {module.name: module for module in pool.modules}
    named, here = [str(name) for name in listed(slot["module"][0])], slot["module"][1]
    if len(named) > MAX_POOL:
        raise here.error(f"has {len(named)} names, over the limit of {MAX_POOL}. Name each module once.")
    for name in named:
        if name not in modules:
            raise here.error(f"names '{name}', which is not in the pool. {suggest(name, modules)}")
        if modules[name].shape.ports != ports:
            found = _count(modules[name].shape.ports)
            raise here.error(f"names '{name}', which has {found}, but the line links {_count(ports)}. Change one.")
    fitting = tuple(list(modules).index(name) for name in named or modules if modules[name].shape.ports == ports)
    if not fitting:
        offered = "; ".join(dict.fromkeys(_count(module.shape.ports) for module in pool.modules))
        raise slot["to"][1].error(
            f"needs a module with {_count(ports)}, and the pool's have {offered}. Add one, or split the line."
        )
    return fitting


def _count(ports: tuple[int, int]) -> str:
    return " and ".join(f"{n} {word}{'s' * (n != 1)}" for n, word in zip(ports, ("input", "output"), strict=True))
