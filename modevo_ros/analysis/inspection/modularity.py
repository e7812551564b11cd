"""A network's modularity Q (Leicht and Newman 2008), as Clune, Mouret and Lipson (2013) measure it."""

from typing import NamedTuple

import networkx

from modevo_ros.networks.circuit import INPUTS, ONE, ROWS, Circuit, Kind
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.ports import names

TRIES = 20  # of the Louvain method, which may miss the best division


class Modularity(NamedTuple):
    """The best division of a network that was found.

    Attributes:
        q: The share of the connections that lie within a group, less that of a random network with the same degrees.
            It is None for a network without connections.
        connections: How many there are.
        groups: The names of each group's neurons, the largest group first.
    """

    q: float | None
    connections: int
    groups: list[list[str]]


def _aliases(circuit: Circuit, synchronous: bool) -> dict[int, int]:
    """Return, for each row that only holds another's value for a while, the row of the neuron that it belongs to."""
    if synchronous:  # the second half of the rows has the new values of the first
        half = int(circuit.code[ROWS]) // 2
        return {half + row: row for row in range(half)}
    return {unit.target: unit.sources[0] for unit in circuit.units() if unit.kind == Kind.COPY}


def neuron_graph(controller: Controller) -> networkx.DiGraph:
    """Return the neurons that lie on a path from an input to an output, by name, and which of them reads which.

    Biases, weights of 0 and a neuron's connections to itself are left out, and the others all count the same.
    """
    circuit, weights, graph = controller.circuit, iter(controller.weights.tolist()), networkx.DiGraph()
    alias = _aliases(circuit, controller.network.batch([controller.genome]).synchronous)
    inputs, outputs = range(1, 1 + circuit.code[INPUTS]), [alias.get(row, row) for row in circuit.outputs]
    graph.add_nodes_from([*inputs, *outputs])
    for kind, _, target, sources in circuit.units():
        read = [row for row in sources if (kind != Kind.SUM or next(weights) != 0) and row != ONE]
        graph.add_edges_from((alias.get(row, row), alias.get(target, target)) for row in read)
    graph.remove_edges_from(list(networkx.selfloop_edges(graph)))
    reached, reaching = (
        {row for layer in networkx.bfs_layers(view, list(ends)) for row in layer}
        for view, ends in ((graph, inputs), (graph.reverse(copy=False), set(outputs)))
    )
    labels = {row: f"neuron {row}" for row in graph}
    labels |= {row: f"output {name}" for row, name in zip(outputs, names(controller.outputs), strict=True)}
    labels |= {row: f"input {name}" for row, name in zip(inputs, names(controller.inputs), strict=True)}
    graph.remove_nodes_from(set(graph) - (reached & reaching))
    return networkx.relabel_nodes(graph, labels)


def modularity(controller: Controller) -> Modularity:
    """Return the highest Q that some tries find for the controller's `neuron_graph`."""
    named = neuron_graph(controller)
    if not named.number_of_edges():
        return Modularity(None, 0, [])
    # The order of a set of names differs between processes, and so would the result.
    graph, neurons = networkx.convert_node_labels_to_integers(named), list(named)
    divisions = (networkx.community.louvain_communities(graph, seed=seed) for seed in range(TRIES))
    best = max([[set(graph)], *divisions], key=lambda groups: networkx.community.modularity(graph, groups))
    groups = [[neurons[node] for node in sorted(group)] for group in sorted(best, key=len, reverse=True)]
    return Modularity(networkx.community.modularity(graph, best), graph.number_of_edges(), groups)
