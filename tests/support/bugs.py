"""The C example with one more function, which it calls in each epoch."""

import shutil
import subprocess

import pytest
from driver import ROOT, example_source

HEADERS = "#include <stdio.h>\n#include <unistd.h>\n"
CALL = "    epoch->loss = epoch->accuracy = 0;\n"

BAD_WRITE = "*(volatile int *)(H - H % 4 + 8) = 1;"
OVERFLOW = "volatile char *block = malloc(10); block[10 + (H > 99999)] = 1; free((void *)block);"


def compile_with(folder, statement, *flags, before="", hooks=""):
    """Builds mine.so. Returns how a backtrace names the statement and its caller."""
    function = f"{before}\n__attribute__((noinline)) static void culprit(void) {{ {statement} }}\n"
    source = HEADERS + example_source().replace(CALL, f"    culprit();\n{CALL}")
    source = source.replace("static uint32_t forward(", f"{function}static uint32_t forward(")
    source = source.replace(".destroy = free", f".destroy = free, {hooks}")
    (folder / "mine.c").write_text(source)
    command = ["gcc", "-O1", "-g", "-shared", "-fPIC", f"-I{ROOT / 'harness/include'}", *flags]
    subprocess.run([*command, "mine.c", "-o", "mine.so", "-lm"], cwd=folder, check=True)
    lines = [source[: source.index(text)].count("\n") + 1 for text in (statement, "culprit();")]
    return "culprit (mine.c:{}) < train_epoch (mine.c:{})".format(*lines)


def require(program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
