"""Find the keys of a run that the user gave, and that can have no effect on it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from modevo_ros.errors import ModevoError
from modevo_ros.files.overrides import leaves
from modevo_ros.files.schema import Place, locate
from modevo_ros.resources import CONFIG, is_run, resource
from modevo_ros.tasks.task import Task

if TYPE_CHECKING:
    from modevo_ros.runs.config import Config


def _without_effect(config: "Config") -> Iterator[tuple[str, str]]:
    """Yield each key whose value cannot be used as things are, with the reason."""
    if config.task.deterministic:
        for key, used in (("episodes", 1), ("test_episodes", 1), ("shared_episodes", True)):
            if getattr(config, key) != used:
                yield key, _all_alike(config.task)
    if len({getattr(search, "diagonal", None) for search in config.searches}) > 1:
        yield "stages", "search.diagonal cannot change during a run"
    network: Any = config.network
    if network.choice == "mlp" and network.updates > 1 and not network.recurrent:
        yield "network.updates", "each update of a network that is not `recurrent` gives the same"
    if config.search.choice == "modnet" and getattr(config.search, "elite", 0) >= config.population:
        yield "search.elite", f"at most {config.population - 1} of a population of {config.population} can be kept"


def _all_alike(task: Task) -> str:
    return f"every episode of {task.name} is the same"


def unused_keys(config: "Config", data: dict[str, Any]) -> dict[str, ModevoError]:
    """Return an error for each key in `data`, the config as it was written, that the user gave in vain."""
    places = ((key, locate(data, key, ""), reason) for key, reason in _without_effect(config))
    return {
        key: place.error(f"cannot be used, since {reason}. Remove it.")
        for key, place, reason in places
        if key in dict(leaves(data)) and is_the_users(place)
    }


def is_the_users(place: Place) -> bool:
    """Return whether the user wrote a key. A shipped recipe did not ask them, and a run's config lists every key."""
    is_stored = place.source.startswith(str(place.folder / CONFIG)) and is_run(place.folder)
    return not (is_stored or place.folder.is_relative_to(resource("config")))


def check_episodes_differ(task: Task, *, seed: int | None = None, **counts: int | None) -> None:
    """Refuse a `seed`, or an option that counts past the first episode, if the task has only one episode to give."""
    given = {"seed": seed} | {name: count for name, count in counts.items() if count != 1}
    for name, value in given.items():
        if task.deterministic and value is not None:
            raise ModevoError(f"{name} is {value}, which cannot be used, since {_all_alike(task)}. Leave it out.")
