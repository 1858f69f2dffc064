"""What the tests of GPU variants share."""

import re
import shutil
import subprocess

import pytest
from turns import be_alone

SANITIZER_TOOLS = ["memcheck", "racecheck", "initcheck", "synccheck"]


LISTED = {}  # `list` loads every plugin, which would be most of a skipped test's time


def require_gpu(harness, name):
    key = harness.prefix, harness.env.get("LD_LIBRARY_PATH"), name
    variant = LISTED[key] = LISTED.get(key) or harness.listed(name)
    if not variant["available"]:
        assert re.match("no GPU|the NVIDIA driver|this build", variant["reason"])
        pytest.skip(variant["reason"])
    be_alone()  # processes take turns on a GPU, and each marks the others' samples as disturbed


def assert_sanitizer_is_clean(harness, tool, *to_verify):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("needs compute-sanitizer")
    command = ["compute-sanitizer", "--tool", tool, "--target-processes", "all"]
    command += ["--error-exitcode", "9"] + ["--leak-check", "full"] * (tool == "memcheck")
    # The room that it would guess is too little to track the mailboxes of fused's cluster.
    command += ["--num-cuda-barriers", "4096"] * (tool == "synccheck")
    command += harness.command("verify", *to_verify)
    done = subprocess.run(command, cwd=harness.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "SUMMARY: 0 " in done.stdout and "passed" in done.stdout
