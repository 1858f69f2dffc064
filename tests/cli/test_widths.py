"""What is printed fits the terminal, or 100 columns in a pipe, and loses nothing to fit."""

import contextlib
import fcntl
import json
import os
import pty
import re
import shutil
import struct
import subprocess
import termios
import unicodedata
from collections import Counter

import pytest
from driver import ROOT, small
from made_up_results import cell, result

PIPE = None


def printed(mlpbench, columns, *arguments):
    """Without gnuplot, which is slow and has no part in this."""
    env = mlpbench.env | {"PATH": str(mlpbench.folder)}
    ours, theirs = os.pipe() if columns is PIPE else pty.openpty()
    if columns is not PIPE:
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    command, quiet, text = mlpbench.command(*arguments), subprocess.DEVNULL, b""
    with subprocess.Popen(
        command, cwd=mlpbench.folder, env=env, stdout=theirs, stderr=quiet
    ) as run:
        os.close(theirs)
        with contextlib.suppress(OSError):  # a terminal's end
            while block := os.read(ours, 1 << 16):
                text += block
    os.close(ours)
    assert text and run.returncode in (0, 1, 2), arguments
    return text.decode().replace("\r", "")


def width(line):
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in line)
    return len(line) + wide - sum(map(bool, map(unicodedata.combining, line)))


def assert_fits(mlpbench, *arguments):
    def pieces(text):
        return Counter(re.findall(r"\d+(?:\.\d+)?|[^\s-]", text))

    whole = pieces(printed(mlpbench, 5000, *arguments))
    for columns in 80, PIPE:
        text = printed(mlpbench, columns, *arguments)
        assert [line for line in text.splitlines() if width(line) > (columns or 100)] == []
        assert not whole - pieces(text) and set(pieces(text)) == set(whole)


@pytest.mark.parametrize("path", sorted(ROOT.glob("results/*.json")), ids=lambda path: path.stem)
def test_reports_fit(mlpbench, path):
    assert_fits(mlpbench, "report", path, "-o", "out")


def test_other_commands_fit(mlpbench):
    commands = re.findall(r"^  (\w+) ", mlpbench("--help").stdout, re.M)
    assert "tune" in commands
    for arguments in [
        *([command, "--help"] for command in commands),
        ["--help"],
        ["list"],
        ["history", shutil.copytree(ROOT / "results/nightly/cpu", mlpbench.folder / "nights")],
        ["verify", "sequential,cublas", *small()],
        ["compare", ROOT / "results/paper.json", ROOT / "results/cpu-peers.json", "--any-machine"],
        ["predict", ROOT / "results/predicted.json", "variant=cpu-simd", "batch=48,96"],
    ]:
        assert_fits(mlpbench, *arguments)


def test_a_wide_table_goes_on_with_the_columns_that_name_its_rows(mlpbench, folder):
    cells = [cell("mine", "fp32", batch, 1 / batch) for batch in (4, 64)]
    (folder / "r.json").write_text(json.dumps(result(*cells)))
    table = printed(mlpbench, 60, "report", "r.json", "-o", "out").split("by batch size")[1]
    blocks = len(re.findall(r"^-+$", table, re.M))
    assert len(re.findall(r"^mine fp32 +64 ", table, re.M)) == blocks > 1


def test_wide_letters_take_two_columns(mlpbench, folder):
    names = ["漢字" * 30, "e\u0301" * 9, "plain"]
    (folder / "r.json").write_text(json.dumps(result(*(cell(n, "fp32", 64, 1) for n in names))))
    text = printed(mlpbench, 80, "compare", "r.json", "r.json")
    assert max(map(width, text.splitlines())) <= 80 and text.count("漢") % 30 == 0 < text.count(
        "漢"
    )
    starts = [line.split("train_s")[0] for line in text.splitlines() if "train_s" in line]
    assert len(starts) == 3 and len(set(map(width, starts))) == 1
