"""ModNet's network as boxes and links, and the inside of a model-module (the paper's Figure 3)."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from modevo_ros.analysis.colors import BLUE, INK, RED
from modevo_ros.analysis.style import new_figure
from modevo_ros.networks.modnet.chromosome import SLOPES, TIME_CONSTANTS, WEIGHTS, Chromosome, Model
from modevo_ros.networks.modnet.network import ModularNetwork
from modevo_ros.networks.modnet.notation import neuron_names

Point = tuple[float, float]


def _column(x: float, count: int, margin: float = 0.0) -> list[Point]:
    """Return `count` points at this x, evenly spread from the top of the axes to the bottom."""
    return [(x, 1 - margin - (1 - 2 * margin) * (row + 0.5) / count) for row in range(count)]


def _node(axes: Axes, point: Point, text: str, box: str, edge: str = INK, face: str = "white") -> object:
    """Draw text in a box of this style, and return the box, at which arrows can end."""
    style = {"boxstyle": box, "facecolor": face, "edgecolor": edge, "linewidth": 1.2}
    return axes.text(*point, text, ha="center", va="center", fontsize=8, bbox=style, zorder=3).get_bbox_patch()


def _arrow(axes: Axes, start: Point, end: Point, **style: object) -> None:
    axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "mutation_scale": 9} | style, zorder=2)


def network_figure(
    network: ModularNetwork, genome: Chromosome, labels: Mapping[int, str], colors: Mapping[int, str]
) -> Figure:
    """Return a figure of modules between the neurons that they read, on the left, and those that they drive.

    `labels` has the text of each module to draw, by its index. `colors` has a colour for each model-module, by its
    index.
    """
    links = {module: genome.links[module] for module in labels}
    read = sorted({*network.sensors, *(neuron for each in links.values() for neuron in each.sources)})
    driven = sorted({*network.motors, *(neuron for each in links.values() for neuron in each.targets)})
    figure = new_figure(0.4 + 0.34 * max(len(links), len(read), len(driven), 3))
    axes = figure.subplots()
    left, right = (dict(zip(side, _column(x, len(side)), strict=True)) for x, side in ((0.12, read), (0.88, driven)))
    for places, x, ports in ((left, -1, network.sensors), (right, 1, network.motors)):
        for neuron, point in places.items():
            axes.plot(*point, "o", color=INK, markerfacecolor=INK if neuron in ports else "white", zorder=3)
            align = "right" if x < 0 else "left"
            axes.annotate(
                neuron_name(network, neuron),
                point,
                (8 * x, 0),
                textcoords="offset points",
                ha=align,
                va="center",
                fontsize=9,
            )
    for (module, ends), point in zip(links.items(), _column(0.5, len(links)), strict=True):
        color = colors[genome.modules[module]]
        _node(axes, point, labels[module], "round,pad=0.35", color)
        for end, neurons, places in ((0.36, ends.sources, left), (0.64, ends.targets, right)):
            for neuron in neurons:
                corners = (point, (end, point[1]), places[neuron])
                axes.plot(*zip(*corners, strict=True), color=color, linewidth=1.1)
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.axis("off")
    return figure


def neuron_name(network: ModularNetwork, neuron: int) -> str:
    """Return the name of a neuron's port, or "junction" and its number."""
    label = network.label(neuron)
    return label if isinstance(label, str) else f"junction {label}"


def draw_model(axes: Axes, model: Model) -> None:
    """Draw a model-module's neurons, with inputs on the left. Each connection shows its weight times its slope."""
    shape, names = model.shape, neuron_names(model.shape)
    places = [*_column(0.05, shape.inputs, 0.1), *_column(0.95, shape.outputs, 0.1), *_arc(shape.hidden)]
    boxes = [_node(axes, point, name, "circle,pad=0.25") for point, name in zip(places, names, strict=True)]
    for (x, y), gene in zip(places[shape.first_hidden :], model.time_constants, strict=True):
        if gene:
            side = -1 if y < 0.5 else 1
            lag = f"τ {TIME_CONSTANTS[gene]:.3g}"
            axes.annotate(
                lag, (x, y), (-12, 11 * side), textcoords="offset points", ha="right", va="center", fontsize=7
            )
    for (source, target), gain in _gains(model).items():
        color, dashes = (BLUE, "-") if gain > 0 else (RED, (0, (3, 1.5)))
        (x, y), (to_x, to_y) = places[source], places[target]
        if source == target:
            side = -1 if y < 0.5 else 1
            axes.annotate(
                f"↻ {gain:.3g}",
                (x, y),
                (0, 16 * side),
                textcoords="offset points",
                color=color,
                ha="center",
                va="center",
                fontsize=7,
            )
            continue
        _arrow(axes, (x, y), (to_x, to_y), color=color, linestyle=dashes, patchA=boxes[source], patchB=boxes[target])
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
        at = (0.62 * x + 0.38 * to_x, 0.62 * y + 0.38 * to_y)
        axes.text(
            *at,
            f"{gain:.3g}".replace("-", "−"),
            color=color,
            ha="center",
            va="center",
            fontsize=7,
            bbox=backing,
            zorder=2.5,
        )
    axes.set(xlim=(-0.05, 1.05), ylim=(-0.1, 1.1))
    axes.axis("off")


def _arc(count: int) -> Sequence[Point]:
    """Return points for `count` hidden neurons, by turns above and below the straight path from input to output."""
    return [(0.15 + 0.7 * (index + 0.5) / count, 0.1 if index % 2 else 0.9) for index in range(count)]


def _gains(model: Model) -> dict[tuple[int, int], float]:
    """Return each weight times its slope, by its (source, target) neurons. Parallel connections are summed."""
    gains: dict[tuple[int, int], float] = {}
    for connection, gene in zip(model.shape.connections, model.weights, strict=True):
        gain = WEIGHTS[gene] * SLOPES[model.slopes[connection.targets[0].neuron - model.shape.inputs]]
        for target in connection.targets:
            ends = connection.source, target.neuron
            gains[ends] = gains.get(ends, 0.0) + target.sign * gain
    return gains
