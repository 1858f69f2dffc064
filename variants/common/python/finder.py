"""Run by the user's Python, with -c, to learn whether it can be embedded and how.

The arguments are the packages needed. The answer, on descriptor 3, is its executable and its
shared library, or else an empty field and the reason why not. Each field ends in a zero byte.
"""

import sys

if not sys.path[0]:
    del sys.path[0]  # the working folder, which the embedded Python does not search

import importlib.util
import os
import sysconfig

LEAST_VERSION = (3, 10)


def find_library() -> str:
    """conda's and Debian's executables do not use theirs, so sysconfig may not name it."""
    setting = sysconfig.get_config_var
    folders = [setting("LIBDIR"), f"{setting('LIBDIR')}/{setting('MULTIARCH')}"]
    folders.append(f"{sys.base_prefix}/lib")
    paths = [f"{folder}/libpython{setting('LDVERSION')}.so.1.0" for folder in folders]
    return next(filter(os.path.isfile, paths), "")


def find_obstacle() -> str:
    python, version = sys.executable, ".".join(map(str, sys.version_info[:2]))
    if sys.version_info < LEAST_VERSION:
        return f"it needs Python 3.10 or later, and {python} is {version}"
    for package in sys.argv[1:]:
        spec = importlib.util.find_spec(package)
        if not spec or not spec.origin:  # any folder of that name has a spec, but no origin
            return f"it needs the Python package {package}, which {python} does not have"
    if not find_library():
        return f"it needs the shared library of {python}, the package libpython{version}"
    return ""


obstacle = find_obstacle()
for answer in ("", obstacle) if obstacle else (sys.executable, find_library()):
    os.write(3, os.fsencode(answer) + b"\0")
