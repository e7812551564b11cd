"""Write `inspection.html`, with its figures and tables beside it and its numbers in `inspection.json`."""

import math
import pkgutil
from pathlib import Path
from typing import Any

import numpy as np

from modevo_ros.analysis.inspection import figures, khepera
from modevo_ros.analysis.inspection.modularity import modularity
from modevo_ros.analysis.inspection.modules import LESION_EPISODES, USED, Lesion, Usage, lesions, usage
from modevo_ros.analysis.inspection.subject import Subject
from modevo_ros.analysis.page import Page, format_number
from modevo_ros.analysis.style import styled
from modevo_ros.errors import ModevoError
from modevo_ros.files.formats import stored
from modevo_ros.files.outputs import has_receipt
from modevo_ros.files.writing import json_text
from modevo_ros.networks.ports import names
from modevo_ros.runs.champion import caveats
from modevo_ros.runs.examine import examine
from modevo_ros.runs.results import describe
from modevo_ros.tasks.khepera.task import Khepera

PAGE, NUMBERS = "inspection.html", "inspection.json"

OWN_SECTIONS = {"modnet": "modevo_ros.analysis.inspection.modnet.sections:add_sections"}
"""By architecture, the `module:function` that adds its own sections: `(Page, Subject) -> dict` of plain findings."""


@styled()
def write_inspection(subject: Subject, folder: Path, *, force: bool = False) -> dict[str, Any]:
    """Write the inspection in place of any earlier one in `folder`, and return the content of `inspection.json`.

    Only with `force` may the folder hold other files, or ones that the user has changed.
    """
    is_ours = has_receipt(folder / PAGE) or (folder / NUMBERS).exists()
    if not (force or is_ours) and any(folder.glob("[!.]*")):
        raise ModevoError(f"{folder}: holds other files. Choose a new or empty folder, or add --force.")
    controller, architecture = subject.controller, subject.controller.evolved_as.network["architecture"]
    test = examine(controller, subject.task, seed=subject.seed)
    found: dict[str, Any] = {"architecture": architecture, "seed": subject.seed, "test": test}
    page = Page(f"Inspection: {architecture} on {subject.task.name}", folder)
    for caveat in caveats(subject.run) if subject.run else []:
        page.notice(caveat)
    page.text(f"On unseen episodes of the test protocol, in the {subject.task.training_world} world:")
    page.verbatim(describe(test))
    if architecture in OWN_SECTIONS:
        found |= pkgutil.resolve_name(OWN_SECTIONS[architecture])(page, subject)
    found |= _add_modularity(page, subject)
    readings = khepera.stimuli(subject.task) if isinstance(subject.task, Khepera) else None
    _add_episode(page, subject, readings)
    _add_ports(page, subject)
    if readings is not None:
        _add_maps(page, subject, readings)
    if subject.contested:
        used = usage(subject)
        found |= _add_usage(page, subject, used)
        if isinstance(subject.task, Khepera) and readings is not None:
            found |= _add_association(page, khepera.behaviours(subject.task, subject.traces, readings), used)
        found |= _add_lesions(page, subject)
    found = _without_nan(found)
    page.file(NUMBERS, json_text(stored("inspection", found)))
    page.save(folder / PAGE, force=force)
    return found


def _without_nan(data: Any) -> Any:
    """Return plain data with None for each number that JSON cannot hold, such as a rate that a task does not have."""
    if isinstance(data, dict):
        return {key: _without_nan(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_without_nan(value) for value in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data


def _add_modularity(page: Page, subject: Subject) -> dict[str, Any]:
    found = modularity(subject.controller)
    page.heading("Modularity")
    if found.q is None:
        page.text("No connection lies on a path from an input to an output, so the network has no modularity Q.")
    else:
        page.text(
            f"Q is {format_number(found.q)}, for {found.connections:,} connections in {len(found.groups)} groups. "
            "It is the share of the connections that lie within a group, less that of a random network with the same "
            "degrees. Sparse networks score higher by chance, so compare networks of like size."
        )
        with page.folded("The neurons of each group"):
            page.table(("Group", "Neurons"), enumerate(map(", ".join, found.groups), 1))
    return {"modularity": found._asdict()}


def _add_ports(page: Page, subject: Subject) -> None:
    values = np.concatenate([np.hstack([trace.observations, trace.actions]) for trace in subject.traces])
    controller = subject.controller
    ports = [*(("input", port) for port in controller.inputs), *(("output", port) for port in controller.outputs)]
    rows = [
        (side, port.name, port.unit, float(column.min()), float(column.mean()), float(column.max()))
        for (side, port), column in zip(ports, values.T, strict=True)
    ]
    with page.folded(f"Each port's values over {len(values):,} steps of {subject.episodes} episodes"):
        page.table(("", "Port", "Unit", "Least", "Mean", "Most"), rows)
    page.csv_file("ports", ("side", "port", "unit", "min", "mean", "max"), rows)


def _add_episode(page: Page, subject: Subject, readings: Any) -> None:
    trace, task, controller, perceived = subject.traces[0], subject.task, subject.controller, None
    page.heading("One episode")
    if isinstance(task, Khepera):
        perceived = khepera.perceived(task, trace, readings)
        caption = f"The first test episode: {len(trace.actions):,} steps. With the next figure, Nolfi's Figure 4."
        page.figure("path", figures.path_figure(task, trace), caption)
    band = " The band under a motor shows which module has it." if subject.contested else ""
    steps = min(len(trace.actions), figures.SHOWN_STEPS)
    page.figure(
        "trace", figures.trace_figure(subject, perceived), f"Motors, then sensors, for the first {steps} steps.{band}"
    )
    columns = (
        "time_s",
        *names(controller.inputs),
        *names(controller.outputs),
        *(f"{n}_module" for n in subject.contested),
    )
    time = np.arange(len(trace.actions)) * controller.period
    page.csv_file(
        "trace", columns, np.column_stack([time, trace.observations, trace.actions, trace.winners + 1]).tolist()
    )


def _add_maps(page: Page, subject: Subject, readings: Any) -> None:
    actions, winners = khepera.responses(subject.controller, readings)
    page.heading("Response to every stimulus")
    page.figure(
        "maps",
        figures.map_figure(subject, actions, winners),
        "Nolfi's Figure 5: 180 bearings × 20 gaps × 4 situations, without noise and with any memory cleared. Pick-up "
        "acts only when the gripper is empty, and release only when it is carrying.",
    )
    degrees, millimetres = np.degrees(khepera.BEARINGS).round(), (1000 * khepera.GAPS).round()
    rows = (
        (held, khepera.OBJECTS[kind], millimetres[gap], degrees[bearing], *actions[cell].round(6), *winners[cell] + 1)
        for cell in np.ndindex(actions.shape[:-1])
        for held, kind, gap, bearing in [cell]
    )
    modules = (f"{name}_module" for name in subject.contested)
    page.csv_file(
        "maps", ("carrying", "object", "gap_mm", "bearing_deg", *names(subject.controller.outputs), *modules), rows
    )


def _add_usage(page: Page, subject: Subject, used: Usage) -> dict[str, Any]:
    counts = used.counts()
    page.heading("Modules in use")
    page.text(
        f"Over {len(used.combination_of_step):,} steps of {subject.episodes} episodes, {counts['modules_used']} of "
        f"{counts['modules']} modules and {counts['combinations_used']} combinations of them have control in at least "
        f"{USED:.0%} of the steps. {counts['modules_seen']} modules and {counts['combinations_seen']} combinations "
        "have it at least once."
    )
    rows = [(name, module, share) for name, shares in used.shares.items() for module, share in enumerate(shares, 1)]
    page.table(("Output", "Module", "Share of steps"), rows)
    page.csv_file("modules", ("output", "module", "share"), rows)
    return counts


def _add_association(page: Page, behaviour: Any, used: Usage) -> dict[str, Any]:
    link = khepera.association(behaviour, used.combination_of_step)
    page.heading("Do modules go with distal behaviours?")
    page.text(
        f"Their normalised mutual information is {format_number(link.strength)}, where 0 is no relation and 1 is one "
        f"combination for each behaviour; chance gives {format_number(link.by_chance)}. Of the behaviour's entropy, "
        f"the combination explains a share of {format_number(link.of_behaviour)}; the other way round, "
        f"{format_number(link.of_combination)}."
    )
    page.figure(
        "behaviours",
        figures.association_figure(link.counts, used.combinations),
        "A behaviour is named, as in the paper, by what the robot perceives and whether it is carrying. If each had "
        "modules of its own, each row would have one dark cell, in a column of its own. The commonest combinations.",
    )
    values = {name: value for name, value in link._asdict().items() if name != "counts"}
    return {"association": values}


def _add_lesions(page: Page, subject: Subject) -> dict[str, Any]:
    whole, cuts = lesions(subject)
    if not cuts:
        return {}
    page.heading("Lesions")
    page.figure(
        "lesions",
        figures.lesion_figure(cuts),
        f"Each module in turn leaves its contest, and its rivals take the motor. The same {LESION_EPISODES} "
        "episodes for each, with 95% intervals."
        + ("" if math.isnan(whole) else f" The whole controller's success rate is {format_number(whole)}."),
    )
    page.table(("Output", "Module", "Success rate", "Change in fitness", "From", "To"), cuts)
    page.csv_file("lesions", Lesion._fields, cuts)
    return {"lesions": [cut._asdict() for cut in cuts]}
