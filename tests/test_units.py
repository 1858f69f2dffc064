"""Runs the cmocka programs, which are the C files among the tests."""

import os
import subprocess

import pytest
from driver import ROOT, SANITIZED

PROGRAMS = sorted(f"{path.parent.name}/{path.stem}" for path in ROOT.glob("tests/*/test_*.c"))


@pytest.mark.parametrize("name", PROGRAMS)
def test_unit_program_passes(name, tmp_path):
    done = subprocess.run(
        SANITIZED / "tests" / name,
        cwd=tmp_path,
        env=dict(os.environ, MNIST_FOLDER=str(ROOT / "datasets/mnist")),
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "[  PASSED  ]" in done.stdout + done.stderr
