"""A run's champion and its `summary.json`: whether they belong together, and whether the run has left them behind."""

import hashlib
import json
import logging
from pathlib import Path
from typing import Any

from modevo_ros.errors import ModevoError
from modevo_ros.files.formats import check_format
from modevo_ros.files.reading import parse_json, read_bytes
from modevo_ros.files.writing import write_file
from modevo_ros.networks.controller import CHAMPION, Controller
from modevo_ros.resources import is_run
from modevo_ros.runs.folder import ARCHIVE, EARLIER, SUMMARY, read_summary
from modevo_ros.runs.history import history_rows


def read_champion(folder: Path) -> dict[str, Any]:
    """Return the content of a folder's `champion.json` as plain data, which needs no task and builds no network."""
    path = folder / CHAMPION
    return check_format(parse_json(read_bytes(path), str(path)), "controller", str(path))


def genome_digest(champion: dict[str, Any]) -> str:
    """Return the SHA-256 of a champion's network and genome, given as `read_champion` returns them."""
    return hashlib.sha256(json.dumps([champion.get("network"), champion.get("genome")]).encode()).hexdigest()


def describes(summary: dict[str, Any], champion: dict[str, Any]) -> bool:
    """Return whether the summary was written of this champion. One of version 1 gives only the generation."""
    if "champion" in summary:
        return summary["champion"] == genome_digest(champion)
    return champion.get("origin", {}).get("generations") == summary["generations"]


def retire_result(folder: Path) -> None:
    """Make way for a later champion. The present one, its archive and its summary are kept in `earlier/`."""
    summary = read_summary(folder)
    if summary and (folder / CHAMPION).exists():
        for name in (CHAMPION, *[ARCHIVE] * (folder / ARCHIVE).exists(), SUMMARY):
            write_file(folder / EARLIER / f"{summary['generations']}-generations" / name, read_bytes(folder / name))
    (folder / SUMMARY).unlink(missing_ok=True)


def result_folders(folder: Path) -> list[Path]:
    """Return each folder in which a run keeps a summary: those that it has retired, and then its own."""
    return [path.parent for path in (*sorted(folder.glob(f"{EARLIER}/*/{SUMMARY}")), folder / SUMMARY) if path.exists()]


def caveats(folder: Path) -> list[str]:
    """Return what a reader must know before taking the champion in a run's folder for the result of that run."""
    summary = read_summary(folder)
    if not (summary and (folder / CHAMPION).exists()):
        return []
    if not describes(summary, read_champion(folder)):
        return [f"{folder / CHAMPION} has been replaced: it is not the champion that this run chose and tested."]
    if (scored := len(history_rows(folder))) > (chosen := summary["generations"]):
        return [
            f"The champion in {folder} was chosen after {chosen} generations. The run has since gone on to "
            f"{scored}, and has no later champion until it finishes."
        ]
    return []


def run_of(controller: Controller) -> Path | None:
    """Return the folder of the run that a controller was read from, if it was."""
    file = Path(controller.source)
    return file.parent if file.name == CHAMPION and is_run(file.parent) else None


def summary_of(controller: Controller) -> dict[str, Any]:
    """Return the summary of the run that a controller was read from. It is empty if there is none to read."""
    try:
        return ((folder := run_of(controller)) and read_summary(folder)) or {}
    except ModevoError:  # a damaged summary must not keep a whole controller from use
        return {}


def mention_caveats(controller: Controller) -> None:
    """Log the `caveats` of the run that a controller was read from."""
    if (folder := run_of(controller)) and summary_of(controller):
        for caveat in caveats(folder):
            logging.getLogger(__name__).warning(caveat)
