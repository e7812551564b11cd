"""Follow a run folder that another process may be writing. It takes no lock, and writes nothing."""

import time
from pathlib import Path
from typing import Any

from modevo_ros.networks.controller import CHAMPION, Controller, load_controller
from modevo_ros.resources import CONFIG
from modevo_ros.runs.config import Config, parse_config
from modevo_ros.runs.folder import CHECKPOINTS, HISTORY, SUMMARY, read_checkpoint, read_config, read_summary
from modevo_ros.runs.normalising import inputs_in
from modevo_ros.view.curve import CurveRecorder
from modevo_ros.view.panel import Panel

QUIET_SECONDS = 60.0  # ours: a run that has saved nothing for so long may have been stopped


class FollowedRun:
    """What a run has saved so far. One thread may call `update` while another asks for the `leader`.

    Attributes:
        version: It changes whenever `update` finds that the run has saved more.
        finished: Whether the run has chosen a champion from all its generations.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.finished = folder, False
        self.version: list[int] = []
        self._recorder = CurveRecorder()
        self._settings: dict[str, Any] = {}
        self._config: tuple[dict[str, Any], Config] | None = None

    def update(self, panel: Panel) -> None:
        """Give the panel the run's curve, result and state. Files are read only when one has changed."""
        times = {name: self._changed_at(name) for name in (CONFIG, HISTORY, CHECKPOINTS[0], SUMMARY)}
        if (version := list(times.values())) != self.version:
            if not self.version or version[0] != self.version[0]:  # the run has begun, been resumed or been replaced
                self._settings, self._recorder = read_config(self.folder), CurveRecorder()
            self._recorder.read(self.folder)
            summary = read_summary(self.folder) or {}
            self.finished = summary.get("generations", -1) >= self._recorder.generations
            panel.curve = self._recorder.curve(self._settings["generations"], self._settings.get("stages") or ())
            panel.results = summary["test"] if self.finished else {}
            self.version = version
        is_quiet = time.time() - max(version) / 1e9 > QUIET_SECONDS
        panel.state = "finished" if self.finished else "unfinished" if is_quiet else "evolving"

    def config(self) -> Config:
        """Return the run's config, as `update` last found it."""
        settings = self._settings
        if self._config is None or self._config[0] != settings:
            self._config = settings, parse_config(settings, str(self.folder / CONFIG))
        return self._config[1]

    def leader(self) -> Controller | None:
        """Return the champion, or until there is one the best of the latest checkpoint; None before the first."""
        if self.finished:
            return load_controller(self.folder / CHAMPION)
        saved = read_checkpoint(self.folder)
        if not (saved and saved["candidates"]):
            return None
        config = self.config()
        task, source = config.final_task, str(self.folder / CHECKPOINTS[0])
        network = config.network.build(inputs_in(saved, source) or task.inputs, task.outputs)
        genome = network.parse(saved["candidates"][0], source)
        origin = {"seed": config.seed, "generations": saved["latest"][0] + 1}
        return Controller(network, genome, period=task.period, task=task.to_plain(), test=config.test, origin=origin)

    def _changed_at(self, name: str) -> int:
        """Return when a file was last written, in nanoseconds since 1970, or 0 if there is none."""
        try:
            return (self.folder / name).stat().st_mtime_ns
        except FileNotFoundError:
            return 0
