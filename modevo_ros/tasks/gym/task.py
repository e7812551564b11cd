"""The task `gym`: get the most reward in a Gymnasium environment."""

import copy
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

from modevo_ros.files.schema import SettingError, plain, setting
from modevo_ros.networks.ports import Ports
from modevo_ros.tasks.gym.registry import find_spec, import_gymnasium, registration_of
from modevo_ros.tasks.gym.spaces import input_ports, output_ports
from modevo_ros.tasks.task import MAX_STEPS, Task

STEPS_IF_UNLIMITED = 1000  # ours, for an environment that is registered with no time limit
_NOT_KEYWORDS = {
    "max_episode_steps": "Set steps instead.",
    "disable_env_checker": "Remove it.",
    "render_mode": "To watch a champion, play it in Gymnasium's own loop, as docs/gymnasium.md shows.",
}


class _Interface(NamedTuple):
    """What an environment must be built to learn."""

    spec: Any
    inputs: Ports
    outputs: Ports
    period: float


_INTERFACES: dict[tuple[int, str], _Interface] = {}  # by the identity of the spec, which each keeps alive, and keywords


@dataclass(frozen=True)
class Gym(Task):
    """An episode's fitness is its return. The episode's seed goes to the environment's `reset`."""

    name: ClassVar[str] = "gym"
    measures: ClassVar[tuple[str, ...]] = ("reward",)
    weights: ClassVar[dict[str, float]] = {"reward": 1.0, "steps": 0.0}
    worlds: ClassVar[Mapping[str, str | type]] = {"gymnasium": "modevo_ros.tasks.gym.world:GymWorld"}

    steps: int = setting(0, "Most steps in an episode; 0 for the environment's own limit.", low=0, high=MAX_STEPS)
    env: str = setting("CartPole-v1", "The environment's id, or `module:id` to import the module that registers it.")
    env_kwargs: dict[str, Any] = field(default_factory=dict, metadata={"doc": "Its keyword arguments."})

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, fix in _NOT_KEYWORDS.items():
            if name in self.env_kwargs:
                raise SettingError(f"env_kwargs.{name}", f"cannot be used. {fix}")
        try:
            keywords = json.dumps(plain(self.env_kwargs), allow_nan=False, sort_keys=True)
        except (TypeError, ValueError) as error:
            raise SettingError("env_kwargs", f"cannot be stored ({error}). Give numbers, text and lists.") from None
        spec = find_spec(self.env)
        object.__setattr__(self, "steps", self.steps or spec.max_episode_steps or STEPS_IF_UNLIMITED)
        if (key := (id(spec), keywords)) not in _INTERFACES:
            _INTERFACES[key] = self._inspect(spec)
        object.__setattr__(self, "_interface", _INTERFACES[key])

    def _inspect(self, spec: Any) -> _Interface:
        try:
            env = self._make(spec)
        except Exception as error:
            key = "env_kwargs" if self.env_kwargs and isinstance(error, TypeError) else "env"
            raise SettingError(key, f"gives no {spec.id} ({type(error).__name__}: {error}).") from None
        with env:
            stated = (getattr(env.unwrapped, name, None) for name in ("dt", "tau"))
            period = next((float(each) for each in stated if isinstance(each, float) and each > 0), None)
            period = period or 1 / (env.metadata.get("render_fps") or 1)
            return _Interface(spec, input_ports(env.observation_space), output_ports(env.action_space), period)

    def _make(self, spec: Any) -> Any:
        """Leave out the two wrappers that only watch how they are called."""
        bare = replace(spec, order_enforce=False, disable_env_checker=True)
        return import_gymnasium().make(bare, max_episode_steps=self.steps, **copy.deepcopy(plain(self.env_kwargs)))

    def make(self) -> Any:
        """Return a new `gymnasium.Env` with these settings."""
        return self._make(self.spec)

    @property
    def _known(self) -> _Interface:
        return vars(self)["_interface"]

    @property
    def spec(self) -> Any:
        """The environment's `EnvSpec`."""
        return self._known.spec

    @property
    def period(self) -> float:
        """The environment's `dt` or `tau`; or else one frame at its `render_fps`; or else 1."""
        return self._known.period

    @property
    def inputs(self) -> Ports:
        return self._known.inputs

    @property
    def outputs(self) -> Ports:
        return self._known.outputs

    @property
    def threshold(self) -> float | None:
        """The environment's reward threshold, which holds only for episodes of its own length."""
        return self.spec.reward_threshold if self.spec.max_episode_steps in (None, self.steps) else None

    def for_test(self) -> Self:
        """Return these settings with episodes no shorter than the environment's own."""
        return replace(self, steps=max(self.steps, self.spec.max_episode_steps or 0))

    def preparation(self) -> Callable[[], None]:
        return registration_of(self.spec)
