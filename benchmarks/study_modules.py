"""Nolfi's claims about modules (section 3.2), measured on every modular champion of a garbage-task study.

python benchmarks/study_modules.py runs/nolfi
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from modevo_ros import load_controller
from modevo_ros.analysis.inspection import khepera
from modevo_ros.analysis.inspection.modules import usage
from modevo_ros.analysis.inspection.subject import Subject
from modevo_ros.analysis.statistics import mean_interval
from modevo_ros.runs.examine import task_for_test
from modevo_ros.runs.study.record import read_record


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder, found = parser.parse_args().folder, defaultdict(list)
    for slot in read_record(folder).slots(folder):
        if not slot.evolved() or not (champion := load_controller(slot.folder)).winners():
            continue
        subject = Subject(champion, task_for_test(champion))
        used, readings = usage(subject), khepera.stimuli(subject.task)
        link = khepera.association(khepera.behaviours(subject.task, subject.traces, readings), used.combination_of_step)
        measures = used.counts() | {name: value for name, value in link._asdict().items() if name != "counts"}
        for name, value in measures.items():
            found[slot.condition.name, name].append(value)
    for (condition, name), values in found.items():
        sample = np.array(values, float)[np.isfinite(values)]
        low, high = mean_interval(sample)
        print(
            f"{condition}, {name}: mean {sample.mean():.3f} (95% interval {low:.3f} to {high:.3f}), "
            f"from {sample.min():.3f} to {sample.max():.3f} over {len(sample)} champions"
        )


if __name__ == "__main__":
    main()
