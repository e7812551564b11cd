"""Write `report.html` for a study or a run, with its figures and tables in `report/`."""

from collections import Counter
from pathlib import Path
from typing import Any

from modevo_ros import __version__
from modevo_ros.analysis.fitness_plot import fitness_figure
from modevo_ros.analysis.page import Page
from modevo_ros.analysis.report.figures import A_PANEL, MOST_PANELS
from modevo_ros.analysis.report.gather import Group, gather
from modevo_ros.analysis.report.sections import WORLDS, Sections, details
from modevo_ros.analysis.statistics import ALL_PAIRS_UP_TO, RESAMPLES
from modevo_ros.analysis.style import styled
from modevo_ros.errors import ModevoError
from modevo_ros.files.overrides import differences
from modevo_ros.files.reading import read_yaml
from modevo_ros.files.writing import yaml_text
from modevo_ros.runs.folder import CONFIG, HISTORY, read_summary
from modevo_ros.runs.results import describe
from modevo_ros.runs.study.record import RECORD, read_record

REPORT = "report.html"
_COSTS = ("generations", "evaluations", "steps", "seconds")
_METHOD = (
    "The run is the unit of every interval and test. Intervals of means are percentile bootstraps with "
    f"{RESAMPLES:,} resamples, which are too narrow under about 10 runs. Tests are two-sided and SciPy's; Holm's "
    "correction covers the pairs of one table, not the whole report. Cliff's delta runs from −1 to 1, and is positive "
    f"when the first condition is higher. With over {ALL_PAIRS_UP_TO} conditions, each is set against the first alone. "
    "Training, selection and test episodes are disjoint. A fitness that is not finite is left out of its table."
)


@styled()
def write_report(folder: Path) -> Path:
    """The folder may still be being written to."""
    if (folder / RECORD).is_file():
        page = _study(folder)
    elif (folder / CONFIG).is_file():
        page = _run(folder)
    else:
        raise ModevoError(f"{folder}: has neither {RECORD} nor {CONFIG}. Name the folder of a study or of a run.")
    return page.save(folder / REPORT)


def _test_rows(summary: dict[str, Any]) -> list[tuple[str, str, Any]]:
    keys = ("episodes", "successes", "success_rate", "mean_fitness")
    return [
        (world, prefix + quantity, value)
        for world, test in summary.get("test", {}).items()
        for prefix, result in [("", test), *((f"{name}: ", other) for name, other in test.get("baselines", {}).items())]
        for quantity, value in ({key: result[key] for key in keys} | details(result)).items()
    ]


def _run(folder: Path) -> Page:
    page, summary = Page(f"Run: {folder.resolve().name}", folder / "report"), read_summary(folder)
    if summary is None:
        page.notice("The run has not finished, so it has no champion yet.")
    else:
        page.table([name.capitalize() for name in _COSTS], [[summary[name] for name in _COSTS]])
        for world, test in summary["test"].items():
            page.heading(f"The champion on unseen episodes: {WORLDS.get(world, world)}")
            page.verbatim(describe(test))
        page.data("tests", ("world", "quantity", "value"), _test_rows(summary))
    if (folder / HISTORY).exists():
        page.heading("Learning curve")
        caption = "One run has no interval and allows no comparison: `modevo study` gives both."
        page.figure("learning_curve", fitness_figure(folder), caption)
    with page.folded("Settings"):
        page.verbatim(yaml_text(read_yaml(folder / CONFIG)))
    return page


def _study(folder: Path) -> Page:
    record = read_record(folder)
    groups, page = gather(record, folder), Page(f"Study: {record.name}", folder / "report")
    _overview(page, groups)
    sections = Sections(page, record, groups)
    for section in (sections.learning, sections.tests, sections.passes, sections.threshold, sections.generations):
        section()
    page.heading("Method")
    page.text(f"{_METHOD} Written by modevo_ros {__version__}.")
    with page.folded(f"All settings of the first condition, {groups[0].name}"):
        page.verbatim(yaml_text(groups[0].condition.config))
    runs = [(group.name, run) for group in groups for run in group.outcomes]
    page.data(
        "runs",
        ("condition", "seed", "status", *_COSTS, "threshold_generation", "failure"),
        [(name, run.seed, run.status, *map(run.summary.get, _COSTS), run.reached, run.failure) for name, run in runs],
    )
    page.data(
        "tests",
        ("condition", "seed", "world", "quantity", "value"),
        [(name, run.seed, *row) for name, run in runs for row in _test_rows(run.summary)],
    )
    page.data(
        "training",
        ("condition", "seed", "generation", record.report.measure),
        [(name, run.seed, *item) for name, run in runs for item in run.at.items()],
    )
    columns = ("subject", "test", "first", "second", "statistic", "effect", "p", "holm_p")
    page.data("comparisons", columns, sections.comparisons)
    return page


def _overview(page: Page, groups: list[Group]) -> None:
    statuses = ("finished", "unfinished", "failed")
    counts: list[Counter[str]] = [Counter(run.status for run in group.outcomes) for group in groups]
    total: Counter[str] = sum(counts, Counter())
    if total["finished"] < total.total():
        page.notice(
            f"{total['finished']} of {total.total()} runs have finished, {total['failed']} failed and "
            f"{total['unfinished']} are unfinished. Statistics cover only the runs whose evolution is complete."
        )
    if len(groups) > A_PANEL * MOST_PANELS:
        page.notice(f"Figures show the first {A_PANEL * MOST_PANELS} conditions. Tables and CSV files have all.")
    rows, first = [], groups[0].condition.config
    for group, count in zip(groups, counts, strict=True):
        own = [f"{key}={now}" for key, _, now in differences(first, group.condition.config) if now is not None]
        seeds = f"{group.outcomes[0].seed}–{group.outcomes[-1].seed}"
        shown = ", ".join(text if len(text) < 80 else text.partition("=")[0] for text in own)
        rows.append((group.name, shown, seeds, *(count[status] for status in statuses)))
    page.table(("Condition", "Settings unlike the first's", "Seeds", *map(str.capitalize, statuses)), rows)
    if total["failed"]:
        page.heading("Failed runs")
        failed = [(g.name, run.seed, run.failure) for g in groups for run in g.outcomes if run.status == "failed"]
        page.table(("Condition", "Seed", "Cause"), failed)
