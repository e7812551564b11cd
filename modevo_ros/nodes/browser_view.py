"""The view node: it shows in a browser what rviz would get, with the manager's progress. It only subscribes."""

import json
import time
from typing import Any

import rclpy
from std_msgs.msg import String

from modevo_ros.errors import ModevoError
from modevo_ros.graphs.jobs import JOBS
from modevo_ros.nodes import contract
from modevo_ros.nodes.base import ModevoNode
from modevo_ros.nodes.markers import MARKERS, ReceivedMarkers
from modevo_ros.view.address import announce, check_view, listen
from modevo_ros.view.curve import Curve

# Ours, in seconds.
POLL_SECONDS = 0.1
DRAIN_SECONDS = 0.15  # for the messages that are still on their way when the launch ends


class BrowserView(ModevoNode):
    """Serves the live view. If it cannot, it says why and ends, which does not fail the launch."""

    def __init__(self) -> None:
        super().__init__("browser_view")
        self._page: Any = None
        try:
            check_view()
        except ModevoError as error:
            self.get_logger().warning(f"Running unwatched: {error}")
            return
        announce(listener := listen())
        from modevo_ros.view.page import Page  # it imports viser

        self._page = Page(listener)
        self._panel, self._heard = self._page.panel, ReceivedMarkers()
        self._markers: Any = None  # the subscription
        contract.DESCRIPTION.subscribe(self, self._on_description)
        contract.STATUS.subscribe(self, self._on_status)
        contract.CURVE.subscribe(self, self._on_curve)
        contract.TEST_RESULTS.subscribe(self, self._on_results)
        for manager in {job.nodes[-1] for job in JOBS.values()}:
            self.create_subscription(String, f"{manager}/state", self._on_state, contract.LATCHED)
        self.create_wall_timer(POLL_SECONDS, self._follow_tabs)

    def spin(self, poll: float) -> None:
        if self._page:
            super().spin(poll)
            deadline = time.monotonic() + DRAIN_SECONDS
            while self._page.is_watched and time.monotonic() < deadline:
                rclpy.spin_once(self, timeout_sec=poll)

    def close(self) -> None:
        if self._page:
            self._page.close()

    def _follow_tabs(self) -> None:
        """Take markers only while a tab is open, since a world draws them only for a subscriber."""
        if self._page.is_watched and not self._markers:
            self._markers = MARKERS.subscribe(self, self._on_markers)
        elif self._markers and not self._page.is_watched:
            self.destroy_subscription(self._markers)
            self._markers = None

    def _on_markers(self, message: Any) -> None:
        self._heard.take(message)
        self._panel.caption, self._panel.modules = self._heard.caption(), self._heard.modules()
        self._page.show(self._heard.shapes())

    def _on_description(self, message: String) -> None:
        world = contract.Description.read(message)
        self._panel.title = world.task
        self._panel.source = f"{world.node}, in the {world.world} world" if world.lock_step else world.node

    def _on_status(self, message: String) -> None:
        self._panel.note = message.data

    def _on_state(self, message: String) -> None:
        self._panel.state = message.data

    def _on_curve(self, message: String) -> None:
        self._panel.curve = Curve.from_json(message.data)

    def _on_results(self, message: String) -> None:
        self._panel.results = json.loads(message.data)
