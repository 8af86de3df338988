"""Policies: run, convert and train ACT."""

import ctypes as c
import functools
import os
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import arrays_to_c, float_views
from ._call import (
    Array,
    InputError,
    Owner,
    PathLike,
    Watch,
    WazaError,
    address,
    call,
    call_for_json,
    doubles,
    options_for,
)
from ._native import core, table
from .controller import Controller
from .skill import Skill

Observation = Mapping[str, ArrayLike]
"""By feature name. An image is [3, height, width] or [height, width, 3]: floats from 0 to 1, or bytes."""

_KINDS = {"observation.state": 0, "observation.environment_state": 1, "action": 3}
_CAMERA = 2


class Feature(NamedTuple):
    shape: tuple[int, ...]
    """(size,), or (3, height, width) for a camera."""
    mean: ArrayLike
    std: ArrayLike
    """Both have one number, or one for each of `shape[0]`."""


class QuantizeReport(NamedTuple):
    error: float
    """The largest difference from fp32, as a share of that action's spread."""
    layers: tuple[int, int, int]
    """How many have weights of 8, 16 and 32 bits."""


class StepReport(NamedTuple):
    loss: float
    l1_loss: float
    kl_loss: float
    gradient_norm: float
    learning_rate: float


class Predictor(Owner):
    """A policy made ready to run; call it with an observation. Get one from `Policy.predictor`."""

    _release = core.waza_predictor_destroy

    def __init__(self, policy: "Policy", **options: Any) -> None:
        super().__init__()
        self._shape, self._lock = (policy._info.chunk_size, policy._info.action_size), threading.Lock()
        call(
            core.waza_predictor_create, policy._handle, options_for(table("predictor"), options), c.byref(self._handle)
        )

    def __call__(self, observation: Observation) -> Array:
        actions = np.empty(self._shape)
        with self._lock:
            call(core.waza_predictor_run, self._handle, c.byref(arrays_to_c(observation)), address(actions))
        return actions

    def profile(self) -> dict[str, Any]:
        """Each operation's time and speed on the last observation."""
        with self._lock:
            return call_for_json(core.waza_predictor_profile, self._handle)


class Policy(Skill):
    """A network from observations to chunks of actions, in the robot's own units."""

    report: QuantizeReport | None = None
    """Of the call to `quantize` that made this policy."""

    @functools.cached_property
    def _info(self) -> Any:
        info = _native.PolicyInfo()
        call(core.waza_policy_inspect, self._handle, c.byref(info))
        return info

    @functools.cached_property
    def _predictor(self) -> Predictor:
        return self.predictor()

    def __repr__(self) -> str:
        return f"<waza.Policy: {self.method}, chunks of {self._info.chunk_size} × {self._info.action_size}>"

    @property
    def weights(self) -> dict[str, NDArray[np.float32]]:
        """Under LeRobot's names."""
        return float_views(core.waza_policy_weights(self._handle), self)

    def predict(self, observation: Observation) -> Array:
        """The next actions [chunk_size, action_size]. The first call also prepares the network."""
        return self._predictor(observation)

    def predictor(self, **options: Any) -> Predictor:
        """Options: `precision`, `backend`."""
        return Predictor(self, **options)

    def controller(self, rate: float, **settings: ArrayLike) -> Controller:
        """Settings: `min`, `max`, `max_speed`, `n_action_steps`, `temporal_ensemble_coeff`."""
        inputs = self._info.features[: self._info.feature_count - 1]
        layout = [(f.name.decode(), f.alias and f.alias.decode(), (f.size, f.height, f.width)) for f in inputs]
        controller = Controller(self._handle, rate, functools.partial(_lay_out, layout))
        for name, values in settings.items():
            controller.set(name, values)
        return controller

    def quantize(self, observations: Observation, tolerance: float = 0.01) -> "Policy":
        """The same policy for integer arithmetic, calibrated on a batch of observations."""
        result, report = Policy(), _native.QuantizeReport()
        with Watch() as watch:
            call(
                core.waza_policy_quantize,
                self._handle,
                c.byref(arrays_to_c(observations)),
                c.c_double(tolerance),
                watch.monitor,
                c.byref(result._handle),
                c.byref(report),
            )
        result.report = QuantizeReport(report.error, tuple(report.layers))
        return result

    def export(self, folder: PathLike) -> None:
        """Writes a new checkpoint folder that LeRobot loads."""
        call(core.waza_policy_export, self._handle, os.fsencode(folder))


def _lay_out(layout: list[tuple[str, str | None, tuple[int, int, int]]], observation: Observation, out: Array) -> None:
    """End to end, as a controller takes them."""
    for name, alias, (size, height, width) in layout:
        key = alias if alias and alias in observation else name
        if key not in observation:
            raise InputError(f"{name} is missing")
        given, shape = np.asarray(observation[key]), (size, height, width) if height else (size,)
        if height and given.shape != shape and given.shape == (height, width, size):
            given = given.transpose(2, 0, 1)
        if given.shape != shape:
            raise InputError(f"{name} is {list(given.shape)}, but the policy takes {list(shape)}")
        np.divide(given, 255 if height and given.dtype == np.uint8 else 1, out=out[: given.size].reshape(shape))
        out = out[given.size :]


def _feature_to_c(name: str, feature: Feature) -> Any:
    kind = _CAMERA if len(feature.shape) == 3 else _KINDS.get(name)
    if kind is None or len(feature.shape) not in (1, 3):
        raise InputError(f"{name} must be a camera [3, height, width], or one row called {' or '.join(_KINDS)}")
    statistics = [doubles(np.broadcast_to(np.ravel(part), feature.shape[:1])) for part in (feature.mean, feature.std)]
    result = _native.Feature(name.encode(), kind, 0, *feature.shape)
    result.statistics[:] = [part.ctypes.data for part in statistics]
    result.kept = statistics
    return result


def create_act(
    features: Mapping[str, Feature], *, backbone: Mapping[str, ArrayLike] | None = None, seed: int = 0, **options: Any
) -> Policy:
    """An untrained ACT. The options are those of LeRobot's config.json.

    `backbone` holds a ResNet's weights under torchvision's names, to start from.
    """
    given, result = [_feature_to_c(name, Feature(*feature)) for name, feature in features.items()], Policy()
    call(
        core.waza_act_create,
        (_native.Feature * len(given))(*given),
        c.c_size_t(len(given)),
        options_for(table("act"), options),
        None if backbone is None else c.byref(arrays_to_c(backbone)),
        c.c_uint64(seed),
        c.byref(result._handle),
    )
    return result


class Trainer(Owner):
    """Trains its own copy of a policy. Use it from one thread at a time."""

    _release = core.waza_trainer_destroy

    def __init__(self, policy: Policy, **options: Any) -> None:
        """Options: batch_size, seed, clip, schedule, steps, warm_up, average, beta1, beta2, epsilon."""
        super().__init__()
        call(core.waza_trainer_create, policy._handle, options_for(table("trainer"), options), c.byref(self._handle))

    def step(self, batch: Observation) -> StepReport:
        """A batch of observations, with "action" [batch, chunk_size, size] and perhaps "action_is_pad"."""
        report = (c.c_double * len(StepReport._fields))()
        call(core.waza_trainer_step, self._handle, c.byref(arrays_to_c(batch)), report)
        return StepReport(*report)

    @property
    def gradients(self) -> dict[str, NDArray[np.float32]]:
        """Of the latest step, before clipping. The next step writes over them."""
        gradients = core.waza_trainer_gradients(self._handle)
        if not gradients:
            raise WazaError("the GPU has failed; the next step says how")
        return float_views(gradients, self)

    def policy(self) -> Policy:
        """As trained so far; with `average`, the average."""
        result = Policy()
        call(core.waza_trainer_skill, self._handle, c.byref(result._handle))
        return result

    def profile(self) -> dict[str, Any]:
        """Each operation's time and speed in the forward and backward pass."""
        return call_for_json(core.waza_trainer_profile, self._handle)
