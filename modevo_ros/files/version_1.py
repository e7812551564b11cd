"""Migrations from format version 1, which stored some settings that had no effect and are now refused."""

import math
from typing import Any

from modevo_ros.files.overrides import nested

Content = dict[str, Any]

_KHEPERA_ARENA = {"width": 0.6, "height": 0.35, "clearance": 0.06}  # these defaults are now written as null
_SCAN_KEYS = ("scan_topic", "scan_turn_deg")
_UNUSED_PROFILE_KEYS = {
    "scan": (),
    "ranges": _SCAN_KEYS,
    "khepera": (
        *_SCAN_KEYS,
        "field_of_view_deg",
        "near",
        "far",
        "nothing_seen",
        "command_topic",
        "command_type",
        "timeout",
    ),
}


def migrate_controller(controller: Content) -> Content:
    """Return a controller's content in version 2, in which only its task's settings differ."""
    task = controller.get("task")
    return controller | {"task": _task(task)} if isinstance(task, dict) else controller


def migrate_study(study: Content) -> Content:
    """Return a study's record in version 2, with each condition's config migrated."""
    return study | {"conditions": [each | {"config": migrate_config(each["config"])} for each in study["conditions"]]}


def migrate_config(config: Content) -> Content:
    """Return a config in version 2. Version 1 ignored a stage that raised `islands`, so such a raise is undone."""
    islands, stages = config.get("islands", 1), []
    for stage in map(nested, config.get("stages") or []):
        islands = min(islands, int(stage.get("islands") or islands))
        stages.append(_variation(stage, config) | ({"islands": islands} if "islands" in stage else {}))
    return _task(config) | {"stages": stages}


def _has_profile(settings: Content) -> bool:
    return settings.get("task") in ("avoid", "discriminate") and isinstance(settings.get("profile"), dict)


def _task(settings: Content) -> Content:
    """Return a task's settings without those that had no effect, and with the Khepera arena's defaults as null."""
    if settings.get("task") == "khepera" and "arena" in settings:
        arena = settings["arena"]
        return settings | {"arena": arena | {key: None for key in arena if arena[key] == _KHEPERA_ARENA.get(key)}}
    if not _has_profile(settings):
        return settings
    arena = settings["arena"] | ({} if settings["arena"]["cylinders"] else {"cylinder_radius": None})
    return _variation(settings, settings) | {"arena": arena, "profile": _profile(settings["profile"])}


def _variation(settings: Content, whole: Content) -> Content:
    """Return the settings with 0 for each variation that the robot of the `whole` config did not use."""
    if not _has_profile(whole):
        return settings
    unused = ("grasp",) if whole["profile"]["sensing"] == "khepera" else ("grasp", "surface", "width", "lumps")
    variation = {key: 0.0 if key in unused else value for key, value in settings.get("variation", {}).items()}
    return settings | {"variation": variation} if variation else settings


def _profile(profile: Content) -> Content:
    """Return a robot's profile without the keys that its way of sensing did not use.

    A Khepera's sensors had no use for a position. A laser's sectors without one were simulated on the robot's rim.
    """
    sensors = []
    for sensor in profile["sensors"]:
        bearing, radius = math.radians(sensor["bearing_deg"]), profile["radius"]
        on_rim = {"x": radius * math.cos(bearing), "y": radius * math.sin(bearing)}
        if profile["sensing"] == "khepera":
            sensors.append({"name": sensor["name"]})
        else:
            sensors.append(sensor | on_rim if profile["sensing"] == "scan" and sensor["x"] is None else sensor)
    unused = _UNUSED_PROFILE_KEYS[profile["sensing"]]
    return {key: value for key, value in profile.items() if key not in unused} | {"sensors": sensors}
