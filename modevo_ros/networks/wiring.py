"""What an architecture builds its circuit with."""

from collections.abc import Sequence
from numbers import Integral

from modevo_ros.files.schema import SettingError
from modevo_ros.networks.circuit import MAX_WEIGHTS, ONE, Activation, Circuit, Kind, Unit
from modevo_ros.networks.ports import Ports

MAX_UPDATES = 16


class Wiring:
    """Collects a network's neurons, which are updated in the order in which they were added.

    Each value in the network has a row, which is a number. The methods take rows and return rows.

    Attributes:
        bias: The row that always holds 1.
        inputs: The row of each of the task's inputs, which reach the network divided by their port's span.
        input_ports, output_ports: The task's.
        updates: Set it to update all neurons more than once in each control step.
    """

    def __init__(self, inputs: Ports, outputs: Ports) -> None:
        self.input_ports, self.output_ports = inputs, outputs
        self.bias, self.inputs = ONE, list(range(1, len(inputs) + 1))
        self.updates = 1
        self.units: list[Unit] = []
        self.genes = 0
        self.gene_of_weight: list[int] = []  # −1 − i for constant i
        self.constants: list[float] = []
        self._rows = len(inputs) + 1

    def rows(self, count: int) -> list[int]:
        """Return new rows for `remember` to fill. Each holds 0 at the start of an episode."""
        self._rows += count
        return list(range(self._rows - count, self._rows))

    def new_genes(self, count: int) -> list[int]:
        """Return the places of further genes in the genome, for neurons that are to share them."""
        self.genes += count
        self._check_size(self.genes)
        return list(range(self.genes - count, self.genes))

    def neuron(
        self,
        sources: Sequence[int],
        activation: Activation = Activation.TANH,
        *,
        genes: Sequence[int] | None = None,
        weights: Sequence[float] | None = None,
    ) -> int:
        """Add a weighted sum of the rows `sources`, and return its row.

        Each weight is a new gene, unless you give the `weights` themselves, or `genes` from `new_genes`.
        """
        if weights is not None:
            genes = range(-1 - len(self.constants), -1 - len(self.constants) - len(weights), -1)
            self.constants.extend(weights)
            self._check_size(len(self.constants))
        elif genes is None:
            genes = self.new_genes(len(sources))
        elif not all(0 <= gene < self.genes for gene in genes):
            raise ValueError(f"a neuron has the genes {list(genes)}, but new_genes has given only {self.genes}")
        if len(genes) != len(sources):
            raise ValueError(f"a neuron has {len(sources)} sources and {len(genes)} weights")
        self.gene_of_weight += genes
        return self._add(Kind.SUM, activation, sources)

    def layer(self, size: int, sources: Sequence[int], activation: Activation = Activation.TANH) -> list[int]:
        """Add neurons that each read all the `sources` through new genes, and return their rows."""
        return [self.neuron(sources, activation) for _ in range(size)]

    def winner(self, pairs: Sequence[tuple[int, int]], activation: Activation = Activation.LINEAR) -> int:
        """Return a row with the value whose selector is highest among these (selector, value) pairs of rows."""
        return self._add(Kind.WINNER, activation, [row for selector, value in pairs for row in (selector, value)])

    def choice(self, rows: list[int]) -> int:
        """Return a row that says which of `rows` is highest: −1 for the first, evenly up to 1 for the last.

        A neuron that nothing else reads loses its activation, which would keep the order but saturate into ties.
        """
        unread = set(rows) - {source for unit in self.units for source in unit.sources}
        linear = Activation.LINEAR
        self.units = [unit._replace(activation=linear) if unit.target in unread else unit for unit in self.units]
        values = [self.neuron([ONE], linear, weights=[2 * place / (len(rows) - 1) - 1]) for place in range(len(rows))]
        chosen = self.rows(1)  # a copy, so that this is not taken for a contest among modules
        self.remember([self.winner(list(zip(rows, values, strict=True)), linear)], chosen)
        return chosen[0]

    def remember(self, rows: Sequence[int], context: Sequence[int]) -> None:
        """Copy `rows` to `context`, where the next update reads them."""
        self.units += [Unit(Kind.COPY, Activation.LINEAR, to, [row]) for row, to in zip(rows, context, strict=True)]

    def _add(self, kind: Kind, activation: Activation, sources: Sequence[int]) -> int:
        self.units.append(Unit(kind, Activation(activation), self._rows, list(sources)))
        return self.rows(1 + (kind == Kind.WINNER))[0]

    def _check_size(self, weights: int) -> None:
        if weights > MAX_WEIGHTS:
            raise SettingError("", f"needs over {MAX_WEIGHTS:,} weights. Make the network smaller.")

    def circuit(self, motors: Sequence[int]) -> Circuit:
        """Return the circuit in which the rows `motors` drive the outputs, or raise `SettingError`.

        The forward pass checks no index, so nothing else may make a circuit of what a user or a file gives.
        """
        if not isinstance(motors, list | tuple) or len(motors) != len(self.output_ports):
            raise SettingError("", f"has the outputs {motors!r:.60}; expected a list of {len(self.output_ports)} rows.")
        for row in {*motors, *(row for unit in self.units for row in unit.sources)}:
            if not (isinstance(row, Integral) and 0 <= int(row) < self._rows):
                raise SettingError("", f"reads the row {row!r}, but has only rows 0 to {self._rows - 1}.")
        for kind, _, target, sources in self.units:
            if not len(self.inputs) < target < self._rows - (kind == Kind.WINNER):
                raise SettingError("", f"writes the row {target}, which is an input's or is not there.")
            if (kind == Kind.COPY and len(sources) != 1) or (kind == Kind.WINNER and (len(sources) % 2 or not sources)):
                raise SettingError("", f"has a {kind.name.lower()} of {len(sources)} rows, which cannot be.")
        if not (isinstance(self.updates, Integral) and 1 <= int(self.updates) <= MAX_UPDATES):
            raise SettingError("", f"has {self.updates!r} updates in a step; expected 1 to {MAX_UPDATES}.")
        return Circuit.of(len(self.inputs), self.units, motors, self.updates)
