"""Runs a variant's script, and reads what it declares."""

import ctypes
import os
import platform
import signal
import sys
from pathlib import Path
from types import ModuleType

import mlpbench
import mlpbench_files
import mlpbench_structs as structs

MFD_CLOEXEC = 1  # some builds of Python have no os.memfd_create
CAUSE_MESSAGE = "mlpbench, the cause of the failure: "  # as in harness/worker/protocol.h
METHODS = {
    "Trainer": ("set_weights", "train_epoch", "get_weights", "evaluate"),
    "MLPBENCH_INFER": ("set_weights", "answer"),
}

MAIN_OF_CHILDREN = """
import sys, types
for name, source in {modules!r}.items():
    exec(source, vars(sys.modules.setdefault(name, types.ModuleType(name))))
sys.modules["mlpbench_script"].run_in_child({path!r}, {source!r}, {worker})
"""


class Misuse(Exception):
    """The script breaks the interface. The message is the whole explanation."""


def _open_libraries_by_their_real_paths() -> None:
    """conda's PyTorch opens a library through a link in another folder. Its dependencies are then
    found only by the search path in Python's executable, which is not the one that runs here."""
    dlopen = vars(ctypes)["_dlopen"]

    def follow_links(name: str | None, *flags: int) -> object:
        is_path = isinstance(name, str) and "/" in name
        return dlopen(os.path.realpath(mlpbench_files.kept(str(name))) if is_path else name, *flags)

    vars(ctypes)["_dlopen"] = follow_links


def _execute(path: str, source: bytes, name: str = "mlpbench_variant") -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = path
    exec(compile(source, path, "exec"), vars(module))
    return module


def _execute_built_in(modules_at: int) -> ModuleType:
    """The variant has the names of all its modules, which lie in memory as embed.h says."""
    variant = ModuleType("mlpbench_variant")
    while path := ctypes.string_at(modules_at).decode():
        source = ctypes.string_at(modules_at + len(path) + 1)
        vars(variant).update(vars(_execute(path, source, Path(path).stem)))
        modules_at += len(path) + len(source) + 2
    return variant


def _prepare_for_children(path: str, source: bytes) -> None:
    """A process that multiprocessing spawns finds functions by importing their modules, and these
    have no files to import. It first runs the file of __main__, so that is given one, in memory."""
    names = ("mlpbench", "mlpbench_structs", "mlpbench_files", __name__)
    modules = {name: sys.modules[name].__source__ for name in names}
    main = MAIN_OF_CHILDREN.format(modules=modules, path=path, source=source, worker=os.getpid())
    file = ctypes.CDLL(None, use_errno=True).memfd_create(b"main", MFD_CLOEXEC)
    if file < 0:
        raise OSError(os.strerror(ctypes.get_errno()))
    os.write(file, main.encode())
    sys.modules["__main__"].__file__ = f"/proc/{os.getpid()}/fd/{file}"


def run_in_child(path: str, source: bytes, worker: int) -> None:
    """Ends the worker if the script fails here, since a Pool would start new processes for ever."""
    try:
        _execute(path, source)
    except BaseException as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        line = f"\n{CAUSE_MESSAGE}a process spawned by multiprocessing cannot run {path}: {cause}\n"
        os.write(2, line.encode(errors="replace"))
        os.kill(worker, signal.SIGKILL)
        os._exit(1)


def _execute_file(path: str) -> ModuleType:
    source = Path(path).read_bytes()
    # Last, so that a script called torch.py does not hide the package that it wraps.
    sys.path.append(os.path.dirname(os.path.abspath(path)))
    _prepare_for_children(path, source)
    return _execute(path, source)


def run(path: str, modules_at: int) -> ModuleType:
    """A built-in variant has modules in memory, and its path is only a name."""
    sys.argv = [path]
    _open_libraries_by_their_real_paths()
    module = _execute_built_in(modules_at) if modules_at else _execute_file(path)
    classes = [name for name in METHODS if callable(getattr(module, name, None))]
    if not classes:
        raise Misuse("it is not an mlpbench plugin: it has no class Trainer")
    for name in classes:
        for method in METHODS[name]:
            if not hasattr(getattr(module, name), method):
                raise Misuse(f"its {name} has no method {method}")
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
    role = getattr(module, "MLPBENCH_ROLE", structs.ROLES[0])
    if role not in structs.ROLES:
        raise Misuse(f"its MLPBENCH_ROLE {role!r} is none of {', '.join(structs.ROLES)}")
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
        role=structs.ROLES.index(role),
    )
