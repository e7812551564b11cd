"""The head of a study's report: its conditions, how far they have come, and which of them can be compared."""

from collections import Counter
from typing import Any, get_args

from modevo_ros.analysis.page import Page
from modevo_ros.analysis.report.gather import UNRECORDED, Group, Status
from modevo_ros.analysis.report.panels import arrange
from modevo_ros.files.overrides import differences, leaves
from modevo_ros.runs.folder import EARLIER


def add_overview(page: Page, groups: list[Group]) -> None:
    """Add the notices and tables that come before the results."""
    counts: list[Counter[str]] = [Counter(run.status for run in group.outcomes) for group in groups]
    total: Counter[str] = sum(counts, Counter())
    _add_notices(page, groups, total)
    statuses = [status for status in get_args(Status) if status != "changed" or total[status]]
    is_mixed = [len({getattr(group, kind) for group in groups}) > 1 for kind in ("protocol", "training")]
    rows, first = [], groups[0].condition.config
    for group, count in zip(groups, counts, strict=True):
        labels = [
            label if mixed else None for label, mixed in zip((group.protocol, group.training), is_mixed, strict=True)
        ]
        own = _unlike(first | {"test": None}, group.condition.config | {"test": None})
        seeds = f"{group.outcomes[0].seed}–{group.outcomes[-1].seed}"
        rows.append((group.name, own, *labels, seeds, *(count[status] for status in statuses)))
    columns = ("Condition", "Settings unlike the first's", "Tested on", "Trained on", "Seeds")
    page.table((*columns, *map(str.capitalize, statuses)), rows)
    if is_mixed[0]:
        page.text("The champions were tested on different protocols. No p-value is computed between two protocols.")
        _add_legend(page, "Protocol", {group.protocol: group.protocol_settings for group in groups})
    if is_mixed[1]:
        page.text(
            "The conditions were trained on different tasks, scores or numbers of episodes, so their training fitness "
            "is not on one scale. No p-value is computed between two of these."
        )
        _add_legend(page, "Training", {group.training: group.training_settings for group in groups})
    for status, heading in (("failed", "Failed runs"), ("changed", "Runs that were changed by hand")):
        if total[status]:
            page.heading(heading)
            causes = [(g.name, run.seed, run.cause) for g in groups for run in g.outcomes if run.status == status]
            page.table(("Condition", "Seed", "Cause"), causes)


def _add_notices(page: Page, groups: list[Group], total: Counter[str]) -> None:
    if total["finished"] < total.total():
        page.notice(
            f"{total['finished']} of {total.total()} runs have finished, {total['failed']} failed and "
            f"{total['unfinished']} are unfinished. Statistics cover only the runs whose evolution is complete."
        )
    if total["changed"]:
        page.notice(
            f"Runs that were changed by hand are left out: {total['changed']}. The study's command does them again."
        )
    if gone_on := sum(run.folder.parent.name == EARLIER for group in groups for run in group.evolved):
        page.notice(
            f"Runs that have since gone on count as they were at the study's last generation: {gone_on}. "
            "runs.csv says where those champions are."
        )
    if any(UNRECORDED in group.protocol_settings for group in groups):
        page.notice(
            "An earlier release tested these champions, each on a protocol of its own condition. The study's command "
            "tests them again on the common one, and keeps them."
        )
    drawn = sum(name is not None for panel in arrange(groups, {}) for name in panel.members)
    if drawn < len(groups):
        page.notice(f"Figures show {drawn} of the {len(groups)} conditions. Tables and CSV files have all.")


def _add_legend(page: Page, kind: str, settings: dict[str, dict[str, Any]]) -> None:
    """Add a table of each label with its values at the keys in which the labels differ."""
    first, *others = settings.values()
    keys = dict.fromkeys(key for other in others for key, _, _ in differences(first, other))
    rows = []
    for label, own in settings.items():
        values = dict(leaves(own))
        rows.append((label, ", ".join(_brief(key, values[key]) for key in keys if key in values)))
    page.table((kind, "Settings that set it apart"), rows)


def _unlike(first: dict[str, Any], other: dict[str, Any]) -> str:
    """Return the settings in which `other` differs from `first`, as `key=value` text."""
    return ", ".join(_brief(key, now) for key, _, now in differences(first, other) if now is not None)


def _brief(key: str, value: Any) -> str:
    """Return `key=value`, or only the key if that would be too long for a table."""
    return text if len(text := f"{key}={value}") < 80 else key
