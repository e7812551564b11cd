"""The checks that a controller must pass before it may move a robot."""

from modevo_ros.errors import ModevoError
from modevo_ros.networks.controller import Controller
from modevo_ros.tasks.catalog import check_fit
from modevo_ros.tasks.task import Task

TIMELY_ANSWERS = 3  # ours: observations in a row that the controller must answer in time before the robot moves


def controller_problems(controller: Controller | None, task: Task, timely_answers: int) -> list[str]:
    """Return why a controller may not drive, given how many observations in a row it has answered in time."""
    if controller is None:
        return ["No controller has been announced on loaded_controller."]
    try:
        check_fit(controller, task)
    except ModevoError as error:
        return [str(error)]
    if timely_answers < TIMELY_ANSWERS:
        return ["Waiting for the controller to answer each observation in time."]
    return []
