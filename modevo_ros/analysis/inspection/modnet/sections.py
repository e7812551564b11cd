"""What `modevo inspect` shows of a ModNet champion (the paper's Figures 2, 3 and 7)."""

from dataclasses import astuple, replace
from typing import Any

import numpy as np

from modevo_ros.analysis.colors import COLORS, GREY
from modevo_ros.analysis.inspection.figures import lesion_figure
from modevo_ros.analysis.inspection.modnet.drawing import draw_model, network_figure, neuron_name
from modevo_ros.analysis.inspection.modnet.probes import RESPONSE_STEPS, likeness, read_spread, step_response
from modevo_ros.analysis.inspection.modules import Lesion, lesion_effects
from modevo_ros.analysis.inspection.subject import Subject
from modevo_ros.analysis.page import Page, format_number
from modevo_ros.analysis.style import DASHES, new_figure
from modevo_ros.networks.modnet.chromosome import Chromosome, Model
from modevo_ros.networks.modnet.network import ModularNetwork
from modevo_ros.runs.folder import CENSUS
from modevo_ros.tasks.regulation import Regulation

MODELS_A_FIGURE = 6
COLORED = 7  # model-modules; the rest are grey


def add_sections(page: Page, subject: Subject) -> dict[str, Any]:
    """Add ModNet's sections to the page, and return their findings as plain data.

    Modules are numbered from 1, as the controller file lists them. Only those that reach an output are shown.
    """
    network, genome = subject.controller.network, subject.controller.genome
    assert isinstance(network, ModularNetwork)
    live = sorted(network.live_modules(genome), key=lambda module: astuple(genome.links[module]))
    page.heading("The network, by module")
    page.text(
        f"{len(live)} of its {len(genome.modules)} modules lie on a path from an input to an output. They are copies "
        f"of {len({genome.modules[module] for module in live})} model-modules."
    )
    if not live:
        return {"modules": []}
    whole, cuts = lesion_effects(
        _scored_as_evolved(subject), network, genome, [_cut_of(network, genome, module) for module in live]
    )
    by_cost = [genome.modules[cut.module - 1] for cut in sorted(cuts, key=lambda cut: cut.fitness_change)]
    colors = {model: COLORS[rank] if rank < COLORED else GREY for rank, model in enumerate(dict.fromkeys(by_cost))}
    labels = {module: f"{module + 1}: {genome.models[genome.modules[module]].name}" for module in live}
    page.figure(
        "network",
        network_figure(network, genome, labels, colors),
        "Each module between the neurons that it reads and those that it drives. Modules of one name share their "
        "weights. An open circle on the left is the neuron of that name on the right, read back.",
    )
    models = [genome.models[model] for model in colors]
    found: dict[str, Any] = {
        "modules": [{"module": module + 1, "model": genome.models[genome.modules[module]].name} for module in live],
        "step_responses": _add_responses(page, models, network.architecture.updates, subject.controller.period),
        "lesions": [cut._asdict() for cut in cuts],
    }
    _add_lesions(page, whole, cuts, [colors[genome.modules[module]] for module in live])
    if subject.run and (subject.run / CENSUS).is_file():
        _add_spread(page, read_spread(subject.run / CENSUS, [model.name for model in models]))
    if isinstance(subject.task, Regulation):
        _add_errors(page, subject, subject.task)
    return found


def _scored_as_evolved(subject: Subject) -> Subject:
    """Return the subject with a control task scored as in its evolution.

    The test's fitness is the paper's, which would show no cost for losing the blimp's altitude.
    """
    evolved_for = subject.controller.task
    if not isinstance(subject.task, Regulation) or evolved_for.get("task") != subject.task.name:
        return subject
    return replace(subject, task=replace(subject.task, score=evolved_for.get("score", {})))


def _cut_of(network: ModularNetwork, genome: Chromosome, module: int) -> tuple[str, int, Chromosome]:
    """Return the cut that removes a module, as `lesion_effects` takes it."""
    driven = " and ".join(neuron_name(network, neuron) for neuron in dict.fromkeys(genome.links[module].targets))
    return driven, module + 1, genome.without_module(module)


def _add_responses(page: Page, models: list[Model], updates: int, period: float) -> list[dict[str, Any]]:
    """Add each model-module's drawing and step responses, and return a row of findings for each response."""
    page.heading("What each model-module computes")
    rows, curves = [], []
    time = np.arange(RESPONSE_STEPS) * period
    for first in range(0, len(models), MODELS_A_FIGURE):
        shown = models[first : first + MODELS_A_FIGURE]
        heights = [max(1.9, 0.3 + 0.35 * model.shape.neurons) for model in shown]
        figure = new_figure(0.3 + sum(heights))
        panels = figure.subplots(len(shown), 2, squeeze=False, height_ratios=heights, width_ratios=(3, 2))
        for model, (inside, plot) in zip(shown, panels, strict=True):
            draw_model(inside, model)
            inside.set_title(model.name, loc="left")
            for port in range(model.shape.inputs):
                for output, response in enumerate(step_response(model, updates, port).T, 1):
                    ends, like = (f"in{port + 1}", f"out{output}"), likeness(response)
                    rows.append((model.name, *ends, *like, float(np.abs(response).max()), float(response[-1])))
                    curves += [
                        (model.name, *ends, *point) for point in zip(time.tolist(), response.tolist(), strict=True)
                    ]
                    dashes = DASHES[len(plot.lines) % len(DASHES)]
                    plot.plot(time, response, linestyle=dashes, label=f"{ends[0]} to {ends[1]}: {like.kind}")
            plot.axhline(0, color=GREY, linewidth=0.6, zorder=0)
            plot.set(xlabel="time after the step (s)", ylabel="output / input")
            plot.legend(fontsize=8)
        page.figure(
            f"model_modules_{first // MODELS_A_FIGURE + 1}",
            figure,
            "The costliest to lose comes first. Left: each weight times its slope, dashed if negative, and time "
            "constants τ in updates. Right: the module alone, after a very small step of its input.",
        )
    page.text(
        "Likeness runs from 0 to 1: the squared cosine between the response and a step (P), a ramp (I) or a short "
        "pulse (D). A module that is unstable alone may be held by the loop around it."
    )
    page.table(("Model-module", "From", "To", "Likest", "P", "I", "D", "Peak gain", "Last gain"), rows)
    page.csv_file("step_responses", ("model", "from", "to", "time_s", "gain"), curves)
    keys = ("model", "from", "to", "kind", "p", "i", "d", "peak_gain", "last_gain")
    return [dict(zip(keys, row, strict=True)) for row in rows]


def _add_lesions(page: Page, whole: float, cuts: list[Lesion], colors: list[str]) -> None:
    page.heading("Lesions")
    page.figure(
        "lesions",
        lesion_figure(cuts, colors),
        "Each module in turn is removed, and named by what it drove. The same episodes for each, with 95% intervals. "
        "A control task is scored as in the champion's evolution. "
        f"The whole controller's success rate is {format_number(whole)}.",
    )
    page.table(("Drives", "Module", "Success rate", "Change in fitness", "From", "To"), cuts)
    page.csv_file("lesions", Lesion._fields, cuts)


def _add_spread(page: Page, spread: dict[str, dict[int, int]]) -> None:
    generations = range(1 + max((number for counts in spread.values() for number in counts), default=0))
    figure = new_figure(3)
    axes = figure.subplots()
    for rank, (name, counts) in enumerate(list(spread.items())[:COLORED]):
        carriers = [counts.get(generation, 0) for generation in generations]
        axes.plot(generations, carriers, color=COLORS[rank], linestyle=DASHES[rank % len(DASHES)], label=name)
    axes.set(xlabel="generation", ylabel="genomes with such a module", ylim=(0, None))
    figure.legend(loc="outside right upper", fontsize=8)
    page.heading("How its modules spread")
    page.figure(
        "spread",
        figure,
        "The lineages of the model-modules that are costliest to lose. A lineage keeps its name through mutation and "
        "crossover, and the name's g gives the generation of its birth.",
    )
    rows = [(name, *entry) for name, counts in spread.items() for entry in counts.items()]
    page.csv_file("spread", ("model", "generation", "genomes"), rows)


def _add_errors(page: Page, subject: Subject, task: Regulation) -> None:
    figure = new_figure(0.6 + 1.2 * len(task.freedoms))
    panels = figure.subplots(len(task.freedoms), sharex=True, squeeze=False)[:, 0]
    for column, (axes, freedom) in enumerate(zip(panels, task.freedoms, strict=True)):
        for index, trace in enumerate(subject.traces):
            style = {"color": GREY, "linewidth": 0.5, "alpha": 0.6, "zorder": 1} if index else {"color": COLORS[0]}
            errors = trace.observations[:, column]
            axes.plot(np.arange(len(errors)) * task.period, errors, **style)
        axes.set_ylabel(f"{freedom.name} ({freedom.unit})")
    panels[-1].set_xlabel("time (s)")
    figure.align_ylabels()
    page.heading("Error over time")
    page.figure("errors", figure, "Each deviation from its target: the first test episode in blue, the others in grey.")
