"""The manual's example plugin, with a statement of the test's own at the start of each epoch."""

from driver import compile_plugin, example_source

HEADERS = "#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <stdio.h>\n#include <unistd.h>\n"
START = "    epoch->loss = epoch->accuracy = 0;"
KEYS = ("dataset=tiny", "hidden=8", "batch=7", "epochs=1")


def paced_source(statement, name="tiny"):
    source = example_source().replace(START, f"{statement}\n{START}")
    return HEADERS + "void work(void);\n" + source.replace('"tiny"', f'"{name}"')


def build_plugin(path, statement, *flags, name="tiny"):
    path.parent.mkdir(parents=True, exist_ok=True)
    compile_plugin(paced_source(statement, name), path, *flags)


def build_library(path, pause_ms):
    """It has work(), which sleeps."""
    path.parent.mkdir(parents=True, exist_ok=True)
    compile_plugin(f"#include <unistd.h>\nvoid work(void) {{ usleep({pause_ms}000); }}", path)
