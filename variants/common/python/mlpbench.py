"""What the script of a Python variant imports. docs/guides/python.md has the rest."""

import ctypes
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_CAPABILITY_MAJOR = 75  # of the driver's device attributes


class Declined(Exception):
    """Raised with a reason by a script that cannot run here, or cannot run this cell."""


class Option(NamedTuple):
    """A key that sweeps can set. With no `values`, it takes any text."""

    default: str
    values: Sequence[str] = ()
    help: str = ""
    tunes: str = ""  # "tiling" or "ordering", if `mlpbench tune` may search it


class Weights(NamedTuple):
    w1: NDArray[np.float64]  # [hidden, inputs]
    b1: NDArray[np.float64]  # [hidden]
    w2: NDArray[np.float64]  # [classes, hidden]
    b2: NDArray[np.float64]  # [classes]


@dataclass(frozen=True)
class Requests:
    """What a cell with task = infer asks."""

    pixels: NDArray[np.uint8]  # [requests, rows, inputs]
    answers: NDArray[np.uint32]  # [rows]
    on_device: bool  # if so, the pixels never change, and may be copied beforehand
    _pinned: list[int] = field(default_factory=list, repr=False)

    def pin(self) -> None:
        """Makes both arrays pinned memory of the GPU that Job.takes_gpu() chose."""
        arrays: list[NDArray[Any]] = [self.pixels, self.answers]
        for array in arrays:
            call_cuda("cuMemHostRegister_v2", array.ctypes.data, array.nbytes, 0)
            self._pinned.append(array.ctypes.data)

    def unpin(self) -> None:
        while self._pinned:
            call_cuda("cuMemHostUnregister", self._pinned.pop())


@dataclass(frozen=True)
class Job:
    """One cell. Its arrays are read-only, and valid as long as the trainer is in use."""

    precision: str
    inputs: int
    hidden: int
    classes: int
    batch: int
    threads: int
    train_pixels: NDArray[np.uint8]  # [rows, inputs]; an input is pixel / 255
    train_labels: NDArray[np.uint32]
    test_pixels: NDArray[np.uint8]
    counts: tuple[int, ...]  # every length that an order will have
    model_counts: tuple[int, ...]  # every number of models that train together
    requests: Requests | None  # only with task = infer
    options: dict[str, str]
    _services: Any = field(repr=False)

    def report_fact(self, name: str, value: object) -> None:
        self._services.report_fact(_bytes(name), _bytes(value))

    def report_metric(self, name: str, value: float) -> None:
        self._services.report_metric(_bytes(name), float(value))

    def depart(self, reason: str) -> None:
        self._services.depart(_bytes(reason))

    @contextmanager
    def range(self, name: str) -> Iterator[None]:
        self._services.push_range(_bytes(name))
        try:
            yield
        finally:
            self._services.pop_range()

    def takes_gpu(self, device: str = "auto") -> bool:
        """Settles where the cell runs, given "auto", "gpu" or "cpu", and records that.

        The machine decides "auto", and not what a framework happens to support, so that a CPU's
        time cannot pass for the GPU's.
        """
        gpu = None if device == "cpu" else _enter_first_gpu()
        if device == "gpu" and gpu is None:
            raise Declined("no GPU: the NVIDIA driver is missing, or finds no card")
        self.report_fact("device", gpu or "cpu")
        return gpu is not None

    def require_precision(self, on_gpu: bool) -> None:
        """Declines tf32 where a framework that is permitted it would quietly compute in fp32."""
        if self.precision != "tf32":
            return
        if not on_gpu or _major_capability() < 8:
            raise Declined("tf32 needs a GPU of compute capability 8.0 or later")
        if os.environ.get("NVIDIA_TF32_OVERRIDE") == "0":
            raise Declined("NVIDIA_TF32_OVERRIDE=0 turns tf32 off")


def _bytes(value: object) -> bytes:
    return str(value).encode(errors="replace")


@cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def call_cuda(name: str, *arguments: int) -> None:
    """Calls a function of the driver whose arguments are all addresses or whole numbers."""
    error = getattr(_driver(), name)(*map(ctypes.c_uint64, arguments))
    if error:
        raise RuntimeError(f"{name} gave the CUDA driver's error {error}")


def _major_capability() -> int:
    driver, major, device = _driver(), ctypes.c_int(), ctypes.c_int()
    driver.cuCtxGetDevice(ctypes.byref(device))
    driver.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, device)
    return major.value


def _enter_first_gpu() -> str | None:
    """Its name. Makes current the context that frameworks share, for the harness to wait on."""
    try:
        driver = _driver()
    except OSError:
        return None
    device, context = ctypes.c_int(), ctypes.c_void_p()
    name = ctypes.create_string_buffer(256)
    if driver.cuInit(0) or driver.cuDeviceGet(ctypes.byref(device), 0):
        return None
    error = (
        driver.cuDeviceGetName(name, len(name), device)
        or driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)
        or driver.cuCtxSetCurrent(context)
    )
    if error:
        raise RuntimeError(f"cannot create a CUDA context: the driver gave error {error}")
    return name.value.decode()
