"""What ModNet's operators are given besides a chromosome and random numbers: their rates, and their stock."""

from dataclasses import dataclass

from modevo_ros.files.schema import setting
from modevo_ros.kernels.values import record
from modevo_ros.networks.modnet.chromosome import Blueprint, Lineage, Span
from modevo_ros.networks.modnet.network import ModularNetwork
from modevo_ros.networks.modnet.pattern import Route


@dataclass(frozen=True)
class Rates:
    """How often each operator acts on a child. A search may inherit these settings, or hold them as a section."""

    crossover: float = setting(0.6, "Chance of taking model-modules from a mate: the paper's.", low=0, high=1)
    mutation: float = setting(0.1, "Chance that a gene changes: the paper's.", low=0, high=1)
    creep: bool = setting(True, "A gene changes by a step of random scale; otherwise one bit flips.")
    restructure: float = setting(0.3, "Chance of a mutation of the three lists.", low=0, high=1)
    reshape: float = setting(0.1, "Chance of a structural mutation, for each open model-module.", low=0, high=1)
    override: float = setting(0.005, "The same for each one whose structure the pool gave.", low=0, high=1)
    group: float = setting(0.01, "Chance that two modules become a supra-module.", low=0, high=1)


@record
class Stock:
    """What operators build with: the pool, the connectivity pattern, the network's ports and its limits."""

    pool: tuple[Blueprint, ...]
    routes: tuple[Route, ...]  # the connectivity pattern
    sensors: Span  # the neurons of the inputs, and of the bias if modules may read it
    motors: Span  # those of the outputs. Junctions follow
    max_modules: int
    max_hidden: int
    slopes: bool  # these genes evolve
    time_constants: bool  # likewise
    supra: Lineage  # the kind that supra-modules are named after

    @classmethod
    def of(cls, network: ModularNetwork) -> "Stock":
        """Return the stock that a network's settings give."""
        settings = network.architecture
        return cls(
            pool=settings.pool.modules,
            routes=tuple(network.routes),
            sensors=Span(network.sensors.start, network.sensors.stop),
            motors=Span(network.motors.start, network.motors.stop),
            max_modules=settings.max_modules,
            max_hidden=settings.max_hidden,
            slopes=settings.slopes,
            time_constants=settings.time_constants,
            supra=Lineage.named("supra"),
        )
