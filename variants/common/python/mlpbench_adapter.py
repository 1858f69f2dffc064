"""Presents a script's Trainer as the hooks of a plugin. embed.c calls load()."""

from __future__ import annotations

import ctypes
import gc
import os
import platform
import sys
import traceback
from collections.abc import Callable
from ctypes import _Pointer
from types import ModuleType
from typing import Any

import mlpbench
import mlpbench_script
import mlpbench_structs as structs
import numpy as np
from mlpbench_script import Misuse
from numpy.typing import NDArray

_kept: list[object] = []  # what C has pointers into


def _explain(error: BaseException, path: str) -> str:
    if isinstance(error, Misuse):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == path]
    place = f"line {lines[-1]} of {os.path.basename(path)}: " if lines else ""
    return f"{place}{type(error).__name__}: {error}"


def _refuse(services: structs.Services, error: BaseException, path: str) -> int:
    """Hands an exception to the harness, as the status and reason of a hook."""
    if isinstance(error, mlpbench.Declined):
        report, reason = services.decline, str(error)
    elif isinstance(error, ModuleNotFoundError) and error.name:
        report = services.decline
        reason = f"it needs the Python package {error.name}, which {sys.executable} does not have"
    else:
        report, reason = services.fail, _explain(error, path)
    return int(report(b"%s", " ".join(reason.split()).encode(errors="replace")))


def _view(pointer: _Pointer[Any], *shape: int, writable: bool = False) -> NDArray[Any]:
    array: NDArray[Any] = np.ctypeslib.as_array(pointer, shape)
    array.flags.writeable = writable
    return array


def _fill(target: NDArray[Any], values: object, what: str) -> None:
    """Refuses to broadcast, which would hide the mistake."""
    array = np.asarray(values)
    if array.shape != target.shape:
        raise Misuse(f"{what} has the shape {array.shape}, and should have {target.shape}")
    target[...] = array


def _unpack(returned: object, count: int, expected: str) -> list[Any]:
    if not isinstance(returned, list | tuple) or len(returned) != count:
        raise Misuse(f"it must return the tuple ({expected})")
    return list(returned)


class Hooks:
    """Those of struct mlpbench_variant. A process has one cell at a time, so needs no context."""

    def __init__(self, module: ModuleType, option_names: list[str]) -> None:
        self.module = module
        self.option_names = option_names
        self.job: mlpbench.Job
        self.trainer: Any = None

    def create(
        self, job_pointer: _Pointer[structs.Job], context: _Pointer[ctypes.c_void_p]
    ) -> None:
        job = job_pointer.contents
        self.job = mlpbench.Job(
            precision={bit: name for name, bit in structs.PRECISIONS.items()}[job.precision],
            inputs=job.inputs,
            hidden=job.hidden,
            classes=job.classes,
            batch=job.batch,
            threads=job.threads,
            train_pixels=_view(job.train_pixels, job.train_count, job.inputs),
            train_labels=_view(job.train_labels, job.train_count),
            test_pixels=_view(job.test_pixels, job.test_count, job.inputs),
            counts=tuple(job.counts[: job.count_count]),
            options={
                name: os.fsdecode(job.option_values[i]) for i, name in enumerate(self.option_names)
            },
            _services=job.services.contents,
        )
        self.job.report_fact("python", platform.python_version())
        context[0] = id(self)
        self.trainer = self.module.Trainer(self.job)

    def _views(self, weights: structs.Weights) -> mlpbench.Weights:
        job = self.job
        return mlpbench.Weights(
            _view(weights.w1, job.hidden, job.inputs, writable=True),
            _view(weights.b1, job.hidden, writable=True),
            _view(weights.w2, job.classes, job.hidden, writable=True),
            _view(weights.b2, job.classes, writable=True),
        )

    def set_weights(self, _: int, weights: _Pointer[structs.Weights]) -> None:
        copies = (view.copy() for view in self._views(weights.contents))
        self.trainer.set_weights(mlpbench.Weights(*copies))

    def train_epoch(
        self, _: int, order: _Pointer[Any], count: int, rate: float, epoch: _Pointer[structs.Epoch]
    ) -> None:
        returned = self.trainer.train_epoch(_view(order, count), rate)
        epoch[0].loss, epoch[0].accuracy = map(float, _unpack(returned, 2, "loss, accuracy"))

    def get_weights(self, _: int, weights: _Pointer[structs.Weights]) -> None:
        returned = _unpack(self.trainer.get_weights(), 4, "w1, b1, w2, b2")
        views = self._views(weights.contents)
        for name, view, values in zip(views._fields, views, returned, strict=True):
            _fill(view, values, name)

    def evaluate(self, _: int, predictions: _Pointer[Any]) -> None:
        view = _view(predictions, len(self.job.test_pixels), writable=True)
        _fill(view, self.trainer.evaluate(), "the array of predicted classes")

    def destroy(self, _: int) -> None:
        self.trainer = None
        gc.collect()


def _guard(hook: Callable[..., None], services: structs.Services, path: str) -> Callable[..., int]:
    def call(*arguments: object) -> int:
        try:
            hook(*arguments)
        except BaseException as error:  # sys.exit() too: ctypes would only print it
            return _refuse(services, error, path)
        return structs.OK

    return call


def load(services_at: int, path_bytes: bytes, source: bytes | None, about_at: int, out: int) -> int:
    """Stores the address of the script's variant at `out`, and returns a status.

    A built-in script is described by the struct at `about_at`, and any other describes itself.
    """
    services, path = structs.Services.from_address(services_at), os.fsdecode(path_bytes)
    try:
        module = mlpbench_script.run(path, source)
        variant = mlpbench_script.describe(module, path)
    except BaseException as error:
        return _refuse(services, error, path)
    about = structs.Variant.from_address(about_at) if about_at else variant
    hooks = Hooks(module, [option.name.decode() for option in about.options[: about.option_count]])
    for name, signature in structs.HOOKS.items():
        if name != "probe":
            setattr(variant, name, signature(_guard(getattr(hooks, name), services, path)))
    _kept.append(variant)
    ctypes.c_void_p.from_address(out).value = ctypes.addressof(variant)
    return structs.OK
