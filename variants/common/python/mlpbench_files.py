"""The files that a script loads: lists them, and gives an old build its own copies of them."""

import importlib.util
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

# harness/worker/kept_build.h describes these.
ROOT, STAGE = (os.environ.get(f"MLPBENCH_KEPT_{name}", "") for name in ("ROOT", "STAGE"))


def loaded() -> bytes:
    """A path on each line. An installed package has one, and the standard library none."""
    standard, lines = os.path.dirname(os.__file__) + "/", []
    for name, module in list(sys.modules.items()):
        # Past any attribute hook, which in a lazy module would import it.
        is_module = issubclass(type(module), ModuleType)
        path = object.__getattribute__(module, "__dict__").get("__file__") if is_module else None
        if not isinstance(path, str):
            continue
        is_installed = "/site-packages/" in path or "/dist-packages/" in path
        if "." not in name if is_installed else not path.startswith(standard):
            lines.append(os.fsencode(os.path.abspath(path)) + b"\n")
    return b"".join(lines)


def kept(path: str) -> str:
    """The old build's copy of a file, if this is an old build and it has one."""
    real = os.path.realpath(path)
    copy = os.path.realpath(STAGE + real[len(ROOT) :])
    is_kept = ROOT and real.startswith(ROOT + "/") and copy.startswith(STAGE + "/")
    return copy if is_kept and os.path.isfile(copy) else path


class KeptFinder:
    """For modules that are found through PYTHONPATH, an editable install or an absolute path."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        others = (each for each in sys.meta_path if each is not self and hasattr(each, "find_spec"))
        spec = next(filter(None, (each.find_spec(name, path, target) for each in others)), None)
        if spec and spec.has_location and spec.origin and kept(spec.origin) != spec.origin:
            return importlib.util.spec_from_file_location(name, kept(spec.origin))
        return spec


if ROOT:
    sys.meta_path.insert(0, KeptFinder())
