"""Connectivity patterns (the paper's section 1.3): where modules are first tried, by the names of the task's ports."""

from dataclasses import dataclass, field
from typing import Any, Self

from modevo_ros.errors import suggest
from modevo_ros.files.schema import Notation, Place, SettingError, items_at, parse_at, plain, pointing_into
from modevo_ros.kernels.values import record
from modevo_ros.networks.modnet.chromosome import MAX_POOL, MAX_PORTS, Links
from modevo_ros.networks.modnet.notation import Name
from modevo_ros.networks.modnet.pool import Entry, Pool, find_file, read_list


@record
class Route:
    """Places that one model-module fills together, and the pool's modules that fit them."""

    links: tuple[Links, ...]
    candidates: tuple[int, ...]  # indices in the pool


@dataclass(frozen=True)
class Line:
    """A place for a module, as it is written. A junction's name may be a number."""

    from_: list[Any] = field(metadata={"key": "from", "most": MAX_PORTS})
    to: list[Any] = field(metadata={"most": MAX_PORTS})
    module: list[str] = field(default_factory=list, metadata={"most": MAX_POOL})
    share: Name | None = None


@dataclass(frozen=True)
class _PatternFile:
    pattern: list[Any]


@dataclass(frozen=True)
class Pattern(Notation):
    """A connectivity pattern. It is stored spelled out, like a pool, and `routes` checks its names against a task."""

    written: list[Any] = field(default_factory=list, hash=False)
    lines: tuple[tuple[Line, Entry], ...] = field(default=(), compare=False, repr=False)  # each with where it stands

    @classmethod
    def from_plain(cls, value: Any, place: Place) -> Self:
        if isinstance(value, str):
            items = read_list(find_file(value, place, "patterns"), "pattern", _PatternFile)
        else:
            items = items_at(value, place)
        return cls([plain(item) for item, _ in items], tuple((parse_at(Line, *entry), entry) for entry in items))

    def as_plain(self) -> Any:
        return self.written

    def routes(self, pool: Pool, neurons: list[str], first_output: int) -> list[Route]:
        """Return the pattern for a task whose bias, inputs and outputs have the names in `neurons`.

        Any other name is a junction, if it has both its ends.
        """
        read = [str(name) for line, _ in self.lines for name in line.from_]
        driven = dict.fromkeys(str(name) for line, _ in self.lines for name in line.to)
        known = neurons + [name for name in driven if name not in neurons and name in read]
        routes: dict[object, Route] = {}
        for index, (line, entry) in enumerate(self.lines):
            with pointing_into(*entry):
                links = Links(
                    _neuron_numbers(line.from_, "from", known, 0), _neuron_numbers(line.to, "to", known, first_output)
                )
                key, fitting = line.share or index, _candidates(line, pool)
                earlier = routes.get(key, Route((), fitting))
                routes[key] = Route((*earlier.links, links), tuple(i for i in fitting if i in earlier.candidates))
                if not routes[key].candidates:
                    problem = f"is '{key}', but no module fits all the lines with it. Give them the same ports."
                    raise SettingError("share", problem)
        return list(routes.values())


def _neuron_numbers(names: list[Any], key: str, known: list[str], first: int) -> tuple[int, ...]:
    """Return the index in `known` of each name. One that is unknown, or whose index is below `first`, is refused."""
    for name in map(str, names):
        if name in known[:first]:
            problem = f"names the input '{name}', which no module can drive. {suggest('', known[first:])}"
            raise SettingError(key, problem)
        if name not in known:
            raise SettingError(
                key,
                f"names '{name}', which is no port of the task, and as a junction would dangle: it needs both a `from` "
                f"and a `to`. {suggest(name, known[first:])}",
            )
    return tuple(known.index(str(name)) for name in names)


def _candidates(line: Line, pool: Pool) -> tuple[int, ...]:
    """Return the indices of the pool's modules that fit the line: those that it names, or else all with its ports."""
    ports, wanted = {module.name: module.shape.ports for module in pool.modules}, (len(line.from_), len(line.to))
    for name in line.module:
        if name not in ports:
            raise SettingError("module", f"names '{name}', which is not in the pool. {suggest(name, ports)}")
        if ports[name] != wanted:
            has, links = _describe_ports(ports[name]), _describe_ports(wanted)
            raise SettingError("module", f"names '{name}', which has {has}, but the line links {links}. Change one.")
    fitting = tuple(list(ports).index(name) for name in line.module or ports if ports[name] == wanted)
    if not fitting:
        offered = "; ".join(dict.fromkeys(map(_describe_ports, ports.values())))
        problem = (
            f"needs a module with {_describe_ports(wanted)}, and the pool's have {offered}. Add one, or split the line."
        )
        raise SettingError("to", problem)
    return fitting


def _describe_ports(ports: tuple[int, int]) -> str:
    """Return the numbers of ports in words, such as "1 input and 2 outputs"."""
    return " and ".join(f"{n} {word}{'s' * (n != 1)}" for n, word in zip(ports, ("input", "output"), strict=True))
