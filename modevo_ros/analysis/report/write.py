"""Write `report.html` for a study or a run, with its figures and tables in `report/`."""

import logging
from pathlib import Path
from typing import Any

from modevo_ros import __version__
from modevo_ros.analysis.fitness_plot import fitness_figure
from modevo_ros.analysis.page import Page
from modevo_ros.analysis.report.archives import add_run_archive, add_study_archives
from modevo_ros.analysis.report.gather import Group, gather
from modevo_ros.analysis.report.overview import add_overview
from modevo_ros.analysis.report.sections import Sections, figures_and_failures, world_title
from modevo_ros.analysis.statistics import ALL_PAIRS_UP_TO, RESAMPLES
from modevo_ros.analysis.style import styled
from modevo_ros.errors import ModevoError
from modevo_ros.files.writing import yaml_text
from modevo_ros.resources import CONFIG, RECORD, is_run
from modevo_ros.runs.champion import caveats
from modevo_ros.runs.folder import HISTORY, read_config, read_summary
from modevo_ros.runs.results import describe
from modevo_ros.runs.study.record import read_record

REPORT = "report.html"
_COSTS = ("generations", "evaluations", "steps", "seconds")
_METHOD = (
    "The run is the unit of every interval and test. Intervals of means are expanded percentile bootstraps with "
    f"{RESAMPLES:,} resamples, and stay within the runs' range. Tests are two-sided and SciPy's; Holm's "
    "correction covers the pairs of one table, not the whole report. Cliff's delta runs from −1 to 1, and is positive "
    f"when the first condition is higher. Of over {ALL_PAIRS_UP_TO} conditions that can be compared, each is set "
    "against the first alone, and against the others in its panel of a grid's figures. "
    "Training, selection and test episodes are disjoint. A fitness that is not finite is left out of its table."
)


@styled()
def write_report(folder: Path, *, force: bool = False) -> Path:
    """Write the report of a study or a run, which may still be under way, and return the page's path.

    Only with `force` does it replace files that the user wrote or changed.
    """
    if (folder / RECORD).is_file():
        page = _study_page(folder)
    elif is_run(folder):
        page = _run_page(folder)
    else:
        problem = (
            f"has a {CONFIG} that no run wrote" if (folder / CONFIG).exists() else f"has neither {RECORD} nor {CONFIG}"
        )
        raise ModevoError(f"{folder}: {problem}. Name the folder of a study or of a run.")
    return page.save(folder / REPORT, force=force)


def _warn(page: Page, text: str) -> None:
    """Put a notice at the top of the page, and on the terminal."""
    page.notice(text)
    logging.getLogger(__name__).warning(text)


def _test_rows(results: dict[str, Any]) -> list[tuple[str, str, Any]]:
    """Return a row of (world, quantity, value) for each figure in a champion's results and their baselines."""
    keys = ("episodes", "successes", "success_rate", "mean_fitness")
    return [
        (world, prefix + quantity, value)
        for world, test in results.items()
        for prefix, result in [("", test), *((f"{name}: ", other) for name, other in test.get("baselines", {}).items())]
        for quantity, value in ({key: result[key] for key in keys} | figures_and_failures(result)).items()
        if result["successes"] is not None or quantity not in ("successes", "success_rate")
    ]


def _run_page(folder: Path) -> Page:
    page, summary = Page(f"Run: {folder.resolve().name}", folder / "report"), read_summary(folder)
    for caveat in caveats(folder):
        _warn(page, caveat)
    if summary is None:
        page.notice("The run has not finished, so it has no champion yet.")
    else:
        page.table([name.capitalize() for name in _COSTS], [[summary[name] for name in _COSTS]])
        for world, test in summary["test"].items():
            page.heading(f"The champion after {summary['generations']} generations: {world_title(world)}")
            page.verbatim(describe(test))
            if "protocol" in test:
                with page.folded("The protocol of these unseen episodes"):
                    page.verbatim(yaml_text(test["protocol"]))
            else:
                page.text("An earlier release ran these episodes, on its own protocol. `modevo evaluate` uses today's.")
        page.csv_file("tests", ("world", "quantity", "value"), _test_rows(summary["test"]))
    if (folder / HISTORY).exists():
        page.heading("Learning curve")
        caption = "One run has no interval and allows no comparison: `modevo study` gives both."
        page.figure("learning_curve", fitness_figure(folder, summary["generations"] if summary else None), caption)
    add_run_archive(page, folder)
    with page.folded("Settings"):
        page.verbatim(yaml_text(read_config(folder)))
    return page


def _study_page(folder: Path) -> Page:
    asked = read_record(folder)
    record = asked.furthest(folder)
    groups, page = gather(record, folder), Page(f"Study: {record.name}", folder / "report")
    if record is not asked:
        then, now = (max(each.generations for each in which.conditions) for which in (record, asked))
        _warn(page, f"The study is being extended to {now} generations. Until that is done, this shows it at {then}.")
    add_overview(page, groups)
    sections = Sections(page, record, groups)
    sections.add_learning_curves()
    sections.add_tests()
    sections.add_passes()
    sections.add_threshold()
    sections.add_generations()
    add_study_archives(sections)
    seeds, needed = max(condition.seeds for condition in record.conditions), sections.compare.seeds_needed
    if seeds < needed:
        _warn(
            page,
            f"With seeds={seeds}, the runs are too few for the tests of pairs: not even results that do not overlap "
            f"would be found to differ. That takes at least seeds={needed}, and a smaller difference takes more.",
        )
    page.heading("Method")
    page.text(f"{_METHOD} Written by modevo_ros {__version__}.")
    with page.folded(f"All settings of the first condition, {groups[0].name}"):
        page.verbatim(yaml_text(groups[0].condition.config))
    with page.folded("All settings of its test protocol"):
        page.verbatim(yaml_text(groups[0].protocol_settings))
    _save_runs(sections, groups, folder)
    sections.csv_file("comparisons", sections.compare.COLUMNS, sections.compare.rows)
    return page


def _save_runs(sections: Sections, groups: list[Group], folder: Path) -> None:
    """Save the tables that have a row or more for each run."""
    runs, tests, training = [], [], []
    for group in groups:
        for run in group.outcomes:
            name, costs, place = (group.name, run.seed), map(run.summary.get, _COSTS), run.folder.relative_to(folder)
            labels = group.protocol, group.training
            runs.append((*name, run.status, *costs, run.reached, run.cause, place.as_posix(), *labels))
            tests += [(*name, *row, group.protocol) for row in _test_rows(run.results)]
            training += [(*name, *item, group.training) for item in run.at.items()]
    more = ("threshold_generation", "failure", "folder", "protocol", "training")
    sections.csv_file("runs", ("condition", "seed", "status", *_COSTS, *more), runs)
    sections.csv_file("tests", ("condition", "seed", "world", "quantity", "value", "protocol"), tests)
    sections.csv_file("training", ("condition", "seed", "generation", sections.settings.measure, "training"), training)
