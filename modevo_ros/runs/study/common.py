"""A study's common protocol: the task on which all its champions are raced and tested, whatever they trained on."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from modevo_ros.errors import ModevoError
from modevo_ros.files.overrides import BASE, differences, leaves, merge, nested
from modevo_ros.files.schema import plain
from modevo_ros.runs.config import RUN_KEYS, Config, interface, parse_config
from modevo_ros.runs.protocol import protocol_of
from modevo_ros.tasks.task import Task

Settings = dict[str, Any]


def task_part(config: Settings) -> Settings:
    """Return what a plain config, or one of its stages, says of the task: its name, its keys and when they change."""
    part = {key: value for key, value in config.items() if key == "task" or key not in RUN_KEYS}
    stages = [task_part(nested(stage)) for stage in config.get("stages") or []]
    return part | ({"stages": changes} if (changes := [stage for stage in stages if len(stage) > 1]) else {})


def common_protocol(config: Config, own: Settings, resolve: Callable[[Settings], Settings]) -> Task:
    """Return the protocol of a condition, as it would be without the settings that are its `own`.

    Its `test` section stays, and so do the settings without which its champions could not run: those that choose the
    task, the ports or the period.

    Args:
        config: The condition's whole config.
        own: The settings from its name and from its point of the grid.
        resolve: Gives the plain config of a condition that has other settings of its own.
    """

    def protocol_with(kept: Settings) -> Task | None:
        try:
            data = resolve(functools.reduce(merge, ({key: value} for key, value in kept.items()), {}))
            ends = {"generations": data.get("generations", Config.generations)}
            test = merge(data.get("test") or {}, config.test)
            protocol = parse_config(task_part(data) | ends | {"test": test}, "the study").protocol
        except ModevoError:
            return None
        return protocol if interface(protocol) == interface(config.task) else None

    bases_first = dict(sorted(leaves(own), key=lambda leaf: leaf[0].rpartition(".")[2] != BASE))
    return protocol_with({}) or protocol_with(_fewest(bases_first, protocol_with)) or config.protocol


def tested_on(config: Config, protocol: Task) -> Config:
    """Return the config with the fewest keys added to its `test` section that give it this protocol."""
    if config.protocol == protocol:
        return config
    trained, wanted = config.final_task.to_plain(), protocol.to_plain()

    def gives_protocol(added: Settings) -> bool:
        try:
            return protocol_of(trained, merge(config.test, added), "the study") == protocol
        except ModevoError:
            return False

    as_trained, as_tested = (
        {key: value for key, _, value in differences(own, wanted)} for own in (trained, config.protocol.to_plain())
    )
    guesses = (  # from the likeliest to the surest, since the task may derive a setting from others
        {key: value for key, value in as_tested.items() if key in as_trained},
        as_trained | as_tested,
        {key: value for key, value in wanted.items() if key != "task"},
    )
    added = next(filter(gives_protocol, guesses), guesses[-1])
    return replace(config, test=plain(merge(config.test, _fewest(added, gives_protocol))))


def _fewest(settings: Settings, suffice: Callable[[Settings], object]) -> Settings:
    """Return the settings with keys dropped, one at a time, for as long as the rest still `suffice`."""
    for key in settings:
        if suffice(rest := {other: value for other, value in settings.items() if other != key}):
            return _fewest(rest, suffice)
    return settings
