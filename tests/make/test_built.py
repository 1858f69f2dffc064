"""What any build must pass. `make toolchains` runs these on each of its own."""

import os
import re
import subprocess

import pytest
from driver import BUILD, ROOT

PLUGINS = BUILD / "lib/mlpbench"


def test_every_plugin_has_all_its_symbols_and_libraries():
    plugins = [*PLUGINS.glob("*.so"), *PLUGINS.glob("unavailable/*.so")]
    assert len(plugins) >= len(list(ROOT.glob("variants/*/about.c")))
    for plugin in plugins:
        said = subprocess.check_output(["ldd", "-r", plugin], text=True, stderr=subprocess.STDOUT)
        assert "undefined symbol" not in said and "not found" not in said, said


def test_nothing_seeks_its_libraries_in_the_working_folder():
    files = [*BUILD.glob("bin/mlpbench"), *BUILD.glob("libexec/*/*"), *PLUGINS.rglob("*.so*")]
    dynamic = subprocess.check_output(["readelf", "-d", *files], text=True)
    paths = re.findall(r"\((?:RPATH|RUNPATH)\).*\[(.*)\]", dynamic)
    folders = {folder for path in paths for folder in path.split(":")}
    assert folders and all(folder.startswith(("/", "$ORIGIN")) for folder in folders), folders


def test_a_small_sweep_measures_what_can_run_and_explains_the_rest(optimized, folder):
    names = [path.parent.name for path in ROOT.glob("variants/*/about.c")]
    native = [name for name in names if not list(ROOT.glob(f"variants/{name}/*.py"))]
    native.remove("data-parallel")  # its launcher belongs in a network namespace
    cells = {cell["params"]["variant"]: cell for cell in optimized.run(",".join(native))}
    assert cells.keys() == set(native)
    assert {cells[name]["status"] for name in ("sequential", "cpu-simd")} == {"ok"}
    for name, cell in cells.items():
        if not (PLUGINS / f"{name}.so").exists():
            assert cell["status"] == "skipped" and cell["reason"].startswith("this build "), name
        assert cell["status"] == "ok" or (cell["status"] == "skipped" and cell["reason"]), name


def test_only_what_is_expected_was_left_out():
    if "MLPBENCH_LEFT_OUT" not in os.environ:
        pytest.skip("MLPBENCH_LEFT_OUT does not say what these tools cannot build")
    stand_ins = PLUGINS.glob("unavailable/*.so")
    left_out = {path.stem for path in stand_ins if not (PLUGINS / path.name).exists()}
    tools = (BUILD / "generated/build_tools.h").read_text()
    if 'BUILD_LACKS_mpi ""' not in tools:
        left_out.remove("data-parallel")
    if b"libcupti.so" not in (BUILD / "libexec/mlpbench/mlpbench-worker").read_bytes():
        left_out.add("cupti")
    assert left_out == set(os.environ["MLPBENCH_LEFT_OUT"].split())
