"""ModNet's two genetic operators (the paper's section 1.2). Each takes chromosomes, and returns a new one."""

from modevo_ros.kernels.values import routine
from modevo_ros.kernels.values.draws import Random, chance, choice
from modevo_ros.networks.modnet.chromosome import Chromosome
from modevo_ros.search.modnet.editing import NONE, find_lineage, models_like, same_ports, with_model, with_model_at
from modevo_ros.search.modnet.list_mutations import mutate_lists
from modevo_ros.search.modnet.model_mutations import mutate_parameters, mutate_structure
from modevo_ros.search.modnet.regrouping import regroup_modules
from modevo_ros.search.modnet.settings import Rates, Stock


@routine
def crossover(chromosome: Chromosome, mate: Chromosome, stock: Stock, random: Random) -> Chromosome:
    """Return the chromosome with whole model-modules from the mate. Its modules and links stay as they are.

    Each lineage that both have comes from either. One that only the mate uses replaces a model-module with the
    same ports, or joins the list for a later mutation to use.
    """
    for index in range(len(chromosome.models)):
        own = chromosome.models[index]
        theirs = find_lineage(mate, own.lineage) if chance(random, 0.5) else NONE
        if theirs != NONE and same_ports(mate.models[theirs].shape, own.shape):
            chromosome = with_model_at(chromosome, index, mate.models[theirs])
    offered = mate.models[choice(random, mate.modules)]
    if find_lineage(chromosome, offered.lineage) != NONE:
        return chromosome
    fitting = models_like(chromosome, offered.shape)
    if fitting and chance(random, 0.5):
        return with_model_at(chromosome, choice(random, fitting), offered)
    chromosome, _ = with_model(chromosome, offered, stock)
    return chromosome


@routine
def mutation(chromosome: Chromosome, rates: Rates, stock: Stock, random: Random) -> Chromosome:
    """Return a mutated chromosome.

    Each model-module in use is mutated first. Then, by chance, the three lists change and two modules are regrouped.
    """
    for index in range(len(chromosome.models)):
        if index in chromosome.modules:
            model = mutate_parameters(chromosome.models[index], rates, stock, random)
            if chance(random, rates.reshape if model.open else rates.override):
                model = mutate_structure(model, stock, random)
            chromosome = with_model_at(chromosome, index, model)
    if chance(random, rates.restructure):
        chromosome = mutate_lists(chromosome, stock, random)
    if chance(random, rates.group):
        chromosome = regroup_modules(chromosome, stock, random)
    return chromosome
