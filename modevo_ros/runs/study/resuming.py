"""Go on with a study that a folder holds: from its record alone, or as an earlier release understood its command."""

import os
from dataclasses import replace
from pathlib import Path

from modevo_ros.files.overrides import Overrides, leaves, merge, nested
from modevo_ros.files.schema import fields_of, locate, parse, plain
from modevo_ros.resources import RECORD, find_in_run, shipped
from modevo_ros.runs.config import parse_config
from modevo_ros.runs.layers import lay_over
from modevo_ros.runs.starting import as_it_began, describe_kept
from modevo_ros.runs.study.common import tested_on
from modevo_ros.runs.study.design import Design, Study
from modevo_ros.runs.study.plan import check_size, load_study
from modevo_ros.runs.study.record import Record, read_record
from modevo_ros.runs.study.unused import unused_design_keys
from modevo_ros.tasks.catalog import task_names


def choose_study(name: str | os.PathLike[str], overrides: Overrides, out: Path | None) -> Study:
    """Return the study that the user names, to be run in `out`. A shipped name goes before a folder of that name."""
    is_shipped = name in shipped("studies") or name in shipped() or name in task_names()
    if not is_shipped and find_in_run(name, RECORD):
        return stored_study(Path(name).expanduser(), overrides)
    held = read_record(out).conditions if out and (out / RECORD).is_file() else ()
    return load_study(name, overrides, begun=any(condition.began_in == 1 for condition in held))


def stored_study(folder: Path, overrides: Overrides = ()) -> Study:
    """Return the study in a folder, with overrides such as `seeds` or `generations` over each of its conditions."""
    record, forced, source = read_record(folder), nested(overrides), str(folder / RECORD)
    if key := next((key for key in forced if key in ("base", "conditions", "grid")), None):
        raise locate(forced, key, source).error("cannot go over a stored study. Add it to the study's own command.")
    given = {key: forced.pop(key) for key in list(forced) if key in fields_of(Design)}
    if "tests.as_trained" in dict(leaves(given)):
        raise locate(given, "tests.as_trained", source).error("cannot go over a stored study, whose tests are set.")
    seeds = max(condition.seeds for condition in record.conditions)
    held = {"seeds": seeds, "tests": plain(record.tests), "report": plain(record.report)}
    design = parse(Design, merge(held, given), source)
    check_size(len(record.conditions), design, source)
    conditions = {each.name: parse_config(lay_over(each.config, forced), source) for each in record.conditions}
    study = Study(record.name, design, conditions, {each.name: each.factors for each in record.conditions})
    for error in unused_design_keys(study, given, shortened=False):
        raise error
    return study


def as_the_study_began(study: Study, record: Record) -> tuple[Study, list[str]]:
    """Return the study with its conditions of format version 1 as they began, and notices of what that changed."""
    conditions, notices = dict(study.conditions), []
    for old in record.conditions:
        if old.began_in == 1 and (asked := conditions.get(old.name)) and asked.task.name == old.config.get("task"):
            conditions[old.name] = tested_on(as_it_began(asked, old.config), asked.protocol)
            notices += describe_kept(asked, conditions[old.name])
    return replace(study, conditions=conditions), list(dict.fromkeys(notices))
