"""Runs a variant's script, and reads what it declares."""

import ctypes
import os
import platform
import sys
from pathlib import Path
from types import ModuleType

import mlpbench
import mlpbench_structs as structs

METHODS = ("set_weights", "train_epoch", "get_weights", "evaluate")


class Misuse(Exception):
    """The script breaks the interface. The message is the whole explanation."""


def _open_libraries_by_their_real_paths() -> None:
    """conda's PyTorch opens a library through a link in another folder. Its dependencies are then
    found only by the search path in Python's executable, which is not the one that runs here."""
    dlopen = vars(ctypes)["_dlopen"]

    def follow_links(name: str | None, *flags: int) -> object:
        is_path = isinstance(name, str) and "/" in name
        return dlopen(os.path.realpath(str(name)) if is_path else name, *flags)

    vars(ctypes)["_dlopen"] = follow_links


def run(path: str, source: bytes | None) -> ModuleType:
    """`source` is that of a built-in script, whose path is only a name."""
    if source is None:
        source = Path(path).read_bytes()
        # Last, so that a script called torch.py does not hide the package that it wraps.
        sys.path.append(os.path.dirname(os.path.abspath(path)))
    module = sys.modules["mlpbench_variant"] = ModuleType("mlpbench_variant")
    module.__file__ = path
    sys.argv = [path]
    _open_libraries_by_their_real_paths()
    exec(compile(source, path, "exec"), vars(module))
    if not callable(getattr(module, "Trainer", None)):
        raise Misuse("it is not an mlpbench plugin: it has no class Trainer")
    for method in METHODS:
        if not hasattr(module.Trainer, method):
            raise Misuse(f"its Trainer has no method {method}")
    return module


def _text(value: object, what: str) -> bytes:
    if not isinstance(value, str):
        raise Misuse(f"its {what} must be a string, and is {value!r}")
    return value.encode(errors="replace")


def _precisions(names: object) -> list[int]:
    names = [names] if isinstance(names, str) else names
    if not isinstance(names, list | tuple) or not names:
        raise Misuse('its PRECISIONS must be a list such as ["fp32"], with the default first')
    for name in names:
        if name not in structs.PRECISIONS:
            raise Misuse(f"its precision {name!r} is none of {', '.join(structs.PRECISIONS)}")
    return [structs.PRECISIONS[name] for name in names]


def _option(name: str, option: object) -> structs.Option:
    if not isinstance(option, mlpbench.Option) or isinstance(option.values, str):
        raise Misuse(f'its option {name!r} must be like mlpbench.Option("on", ["on", "off"])')
    if option.tunes not in ("", "tiling", "ordering"):
        raise Misuse(f'its option {name!r} may tune "tiling" or "ordering", not {option.tunes!r}')
    values = b",".join(_text(value, f"value of option {name!r}") for value in option.values)
    return structs.Option(
        ctypes.sizeof(structs.Option),
        _text(name, "option's name"),
        values or None,
        _text(option.default, f"default of option {name!r}"),
        _text(option.help, f"help of option {name!r}"),
    )


def _tunable(options: dict[str, mlpbench.Option], kind: str) -> bytes:
    return ",".join(name for name, option in options.items() if option.tunes == kind).encode()


def describe(module: ModuleType, path: str) -> structs.Variant:
    """All but the hooks."""
    precisions = _precisions(getattr(module, "PRECISIONS", ["fp32"]))
    declared = getattr(module, "OPTIONS", {})
    if not isinstance(declared, dict):
        raise Misuse("its OPTIONS must be a dict from names to mlpbench.Option")
    options = [_option(name, option) for name, option in declared.items()]
    return structs.Variant(
        size=ctypes.sizeof(structs.Variant),
        name=_text(getattr(module, "NAME", Path(path).stem), "NAME"),
        summary=_text((module.__doc__ or "").strip().split("\n")[0], "docstring"),
        build=f"Python {platform.python_version()}".encode(),
        precisions=sum(set(precisions)),
        default_precision=precisions[0],
        options=(structs.Option * len(options))(*options),
        option_count=len(options),
        tiling_options=_tunable(declared, "tiling"),
        ordering_options=_tunable(declared, "ordering"),
    )
