"""The papers' claims about what champions are made of and can do, measured on every champion of a shipped study.

python benchmarks/study_modules.py runs/nolfi
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from modevo_ros import Controller, load_controller
from modevo_ros.analysis.inspection import khepera
from modevo_ros.analysis.inspection.modnet.probes import likeness, step_response
from modevo_ros.analysis.inspection.modules import usage
from modevo_ros.analysis.inspection.subject import Subject
from modevo_ros.analysis.statistics import mean_interval
from modevo_ros.networks.modnet.network import ModularNetwork
from modevo_ros.runs.protocol import task_for_test
from modevo_ros.runs.results import Result
from modevo_ros.runs.study.record import read_record


def competing_modules(champion: Controller) -> dict[str, float]:
    """Nolfi, sections 3.2 and 3.3."""
    subject = Subject(champion, task_for_test(champion))
    used, readings = usage(subject), khepera.stimuli(subject.task)
    link = khepera.association(khepera.behaviours(subject.task, subject.traces, readings), used.combination_of_step)
    return used.counts() | {name: value for name, value in link._asdict().items() if name != "counts"}


def derivative_modules(champion: Controller) -> dict[str, float]:
    """Whether a module between an input and an output, taken alone, responds like a D or a PD element."""
    network, genome = champion.network, champion.genome
    kinds = {
        likeness(response).kind
        for model in (genome.models[genome.modules[module]] for module in network.live_modules(genome))
        for port in range(model.shape.inputs)
        for response in step_response(model, network.architecture.updates, port).T
    }
    return {"has a derivative module": bool(kinds & {"D", "PD"})}


def controlled(test: Result) -> dict[str, float]:
    """Ours: a degree of freedom is controlled if its RMS error is nearer to the tuned PID's than to doing nothing's."""
    own, idle, pid = (result["figures"] for result in (test, test["baselines"]["do_nothing"], test["baselines"]["pid"]))
    each = {f"controls {key}": own[key] < (idle[key] + pid[key]) / 2 for key in own if key.startswith("rms_")}
    return each | {"controls all": all(each.values())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder, found = parser.parse_args().folder, defaultdict(list)
    for slot in read_record(folder).slots(folder):
        if not (summary := slot.evolved()):
            continue
        champion = load_controller(slot.folder)
        measures = competing_modules(champion) if champion.winners() else {}
        if isinstance(champion.network, ModularNetwork):
            test = summary["test"]["native"]
            measures = derivative_modules(champion) | test["figures"]
            measures |= controlled(test) if summary["task"] == "blimp" else {}
        for name, value in measures.items():
            found[slot.condition.name, name].append(value)
    for (condition, name), values in found.items():
        if isinstance(values[0], bool):
            print(f"{condition}, {name}: {sum(values)} of {len(values)} champions")
            continue
        sample = np.array(values, float)[np.isfinite(values)]
        low, high = mean_interval(sample)
        print(
            f"{condition}, {name}: mean {sample.mean():.4g} (95% interval {low:.4g} to {high:.4g}), "
            f"from {sample.min():.4g} to {sample.max():.4g} over {len(sample)} champions"
        )


if __name__ == "__main__":
    main()
