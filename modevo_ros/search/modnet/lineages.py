"""New lineages. An operator marks a model-module as newborn, and it is named when the child is complete."""

from dataclasses import replace

from modevo_ros.kernels.values import appended, record, routine
from modevo_ros.networks.modnet.chromosome import Chromosome, Lineage
from modevo_ros.search.modnet.editing import NONE, find_lineage, with_model_at

_NEWBORN = -1  # in place of a serial


@record
class Cohort:
    """The chromosomes that are made in one call."""

    key: int  # of their random numbers
    generation: int
    island: int
    size: int


@routine
def start_lineage(parent: Lineage) -> Lineage:
    """Return a new lineage of the kind of `parent`, for `name_newborns` to name."""
    return Lineage(parent.kind, parent.kind, 0, 0, _NEWBORN)


@routine
def name_newborns(chromosome: Chromosome, individual: int, cohort: Cohort) -> Chromosome:
    """Return the chromosome with its new lineages named.

    Their serials are 1 + `individual`, plus a multiple of the cohort's size, so no two individuals share one.
    """
    serial = 1 + individual
    for index in range(len(chromosome.models)):
        model = chromosome.models[index]
        while model.lineage.serial == _NEWBORN:
            lineage = replace(model.lineage, generation=cohort.generation, island=cohort.island, serial=serial)
            serial += cohort.size
            if find_lineage(chromosome, lineage) == NONE:  # an ancestor from another run may have that name
                model = replace(model, lineage=lineage)
                chromosome = with_model_at(chromosome, index, model)
    return chromosome


@routine
def lineages_in_use(chromosome: Chromosome) -> tuple[Lineage, ...]:
    """Return the lineage of each model-module that a module is a copy of."""
    found: tuple[Lineage, ...] = ()
    for index in range(len(chromosome.models)):
        if index in chromosome.modules:
            found = appended(found, chromosome.models[index].lineage)
    return found
