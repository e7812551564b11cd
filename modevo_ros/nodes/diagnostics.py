"""A driver's health on `/diagnostics`, where rqt_runtime_monitor and diagnostic_aggregator look for it."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from modevo_ros.nodes.base import ModevoNode
from modevo_ros.robots.driver import Driver, State

TOPIC = "/diagnostics"  # absolute, as REP 107 has it; a status's name says which robot it is of
PERIOD = 1.0  # seconds, REP 107's usual rate
LEVELS = {
    State.NOT_READY: DiagnosticStatus.WARN,
    State.PAUSED: DiagnosticStatus.WARN,
    State.STOPPED: DiagnosticStatus.ERROR,
}


class Diagnostics:
    """Publishes a driver's state, problems and timing once a second."""

    def __init__(self, node: ModevoNode, driver: Driver) -> None:
        self._node, self._driver = node, driver
        self._publisher = node.create_publisher(DiagnosticArray, TOPIC, 10)
        node.create_wall_timer(PERIOD, self._publish)

    def _publish(self) -> None:
        driver, name = self._driver, self._node.get_fully_qualified_name()
        state, problems = driver.diagnose()
        values = {
            "state": state.value,
            "armed": str(driver.guard.armed).lower(),
            "problems": " ".join(problems),
            "task": driver.task.name,
            "period_s": f"{driver.task.period:g}",
            "cycle_time_s": f"{driver.cycle_seconds:.4f}",
            "reading_time_s": f"{driver.reading_seconds:.4f}",
        }
        status = DiagnosticStatus(
            level=LEVELS.get(state, DiagnosticStatus.OK),
            name=f"{name.lstrip('/')}: driver",
            message=values["problems"] or state.value,
            hardware_id=name,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
