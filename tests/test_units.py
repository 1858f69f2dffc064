"""Runs the cmocka programs in unit/."""

import os
import subprocess

import pytest
from driver import ROOT, SANITIZED


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/unit/test_*.c")))
def test_unit_program_passes(name, tmp_path):
    done = subprocess.run(
        SANITIZED / "tests/unit" / name,
        cwd=tmp_path,
        env=dict(os.environ, MNIST_FOLDER=str(ROOT / "datasets/mnist")),
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "[  PASSED  ]" in done.stdout + done.stderr
