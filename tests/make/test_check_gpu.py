"""mlpbench-check-gpu, on plugins that only say that they need a card."""

import re
import shutil
import subprocess

import pytest
from driver import BUILD, compile_plugin, example_source

NEEDS_A_CARD = """
#include <mlpbench/variant.h>
#include <stdlib.h>
static int find_card(const struct mlpbench_services *services) {
    const char *cards = getenv("CUDA_VISIBLE_DEVICES");
    return cards && *cards ? MLPBENCH_OK : services->decline("no card here");
}
"""


@pytest.fixture
def check(optimized, folder):
    """Runs it in an installation whose only variant is sequential."""
    for part in ("bin", "libexec"):
        shutil.copytree(BUILD / part, folder / part)
    (folder / "share").symlink_to(BUILD / "share")
    (folder / "lib/mlpbench").mkdir(parents=True)
    shutil.copy(BUILD / "lib/mlpbench/sequential.so", folder / "lib/mlpbench")
    del optimized.env["MLPBENCH_PLUGIN_PATH"]

    def run(cards):
        env = optimized.env | {"CUDA_VISIBLE_DEVICES": cards}
        done = subprocess.run(folder / "bin/mlpbench-check-gpu", env=env, capture_output=True)
        lines = re.findall(r"^(\S+) +(\w+) +[\d.]+ s  (.*)", done.stdout.decode(), re.M)
        return done.returncode, {name: (verdict, detail) for name, verdict, detail in lines}

    return run


def install(folder, name, fault=""):
    """The manual's example. `fault` is a statement at the start of each epoch."""
    source = example_source().replace('.name = "tiny"', f'.name = "{name}", .probe = find_card')
    source, count = re.subn(r"(static int train_epoch\([^{]*\{)", rf"\1{fault}", source)
    assert count == 1 and "find_card" in source
    compile_plugin(NEEDS_A_CARD + source, folder / f"lib/mlpbench/{name}.so")


def test_it_finds_what_needs_a_card_and_passes_only_if_something_ran(check, folder):
    assert check("0") == (1, {})
    install(folder, "right")
    assert check("") == (1, {"right": ("skipped", "no card here")})
    assert check("0") == (0, {"right": ("passed", "fp64")})


def test_a_fault_in_either_part_or_a_broken_plugin_fails_it(check, folder):
    install(folder, "on-mnist", "if (count > 1000) rate /= 2;")
    install(folder, "in-verify", "if (count == 150) return MLPBENCH_FAILED;")
    (folder / "lib/mlpbench/broken.so").write_text("no library")
    status, lines = check("0")
    assert status == 1 and [verdict for verdict, _ in lines.values()] == ["FAILED"] * 3
    assert lines["on-mnist"][1].startswith("fp64 is wrong")
    assert lines["in-verify"][1] == "verify did not pass"
