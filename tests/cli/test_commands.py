import json
import os
import pty
import re

import pytest
from driver import small

COMMANDS = ["sweep", "run", "list", "verify", "report"]
COMMANDS += ["profile", "compare", "nightly", "accept", "history", "export"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_and_version(mlpbench, command):
    assert f"\n  {command} " in mlpbench("--help").stdout
    assert mlpbench(command, "--help").stdout.startswith(f"Usage: mlpbench {command} ")
    assert re.fullmatch(r"mlpbench [\d.]+ \(commit \S+\)\n", mlpbench("--version").stdout)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Usage: mlpbench COMMAND"),
        (["swep"], "did you mean 'sweep'?"),
        (["run"], "name the variants first"),
        (["run", "v1", "--dryrun"], "did you mean '--dry-run'?"),
        (["run", "v1", "--batch=4"], "a key takes no dashes: batch=4"),
        (["run", "v1", "batch", "4"], "'batch' is not of the form KEY=LIST"),
        (["run", "v1", "-o"], "-o needs a RESULT"),
        (["run", "v1", "--resume"], "--resume needs -o"),
        (["run", "v1", "batch=1", "batch=2"], "batch is already set"),
        (["run", "v1", *small(), "-o", "tiny"], "not a regular file"),
        (["sweep", "absent.conf"], "absent.conf: No such file"),
        (["report", "r.json"], "a folder after -o"),
    ],
)
def test_bad_usage(mlpbench, arguments, message):
    assert message in mlpbench.refuses(*arguments)


@pytest.mark.parametrize(
    ("arguments", "meant"),
    [
        (["run", "v1", "momentum=0.9"], None),
        (["run", "v1", "precision=int8"], None),
        (["run", "v1", "--jobs"], None),
        (["run", "resnet"], None),
        (["train"], None),
        (["compare", "a", "b", "--gate", "energy"], None),
        (["run", "v1", "batch_size=4"], "batch"),
        (["run", "v1", "sede=4"], "seed"),
        (["list", "-json"], "--json"),
    ],
)
def test_only_a_close_name_is_suggested(mlpbench, arguments, meant):
    offered = re.findall(r"did you mean '(.*)'", mlpbench.refuses(*arguments))
    assert offered == ([meant] if meant else [])


def test_list(mlpbench):
    variants = {v["name"]: v for v in json.loads(mlpbench("list", "--json").stdout)["variants"]}
    assert variants["sequential"]["precisions"] == ["fp64", "fp32"]
    assert variants["sequential"]["available"]
    assert variants["cublas"]["precisions"] == ["tf32", "fp32", "fp16", "bf16"]
    assert variants["planted"]["options"][1]["values"] == ["no", "yes"]
    assert "  departs = no, yes (default no): whether to own up\n" in mlpbench("list").stdout


def test_results_get_new_names_and_dry_runs_none(mlpbench, folder):
    mlpbench("run", "v1", *small(), "--dry-run")
    assert not (folder / "results").exists()
    for running in [mlpbench.start("run", "v1", *small()) for _ in range(3)]:
        assert "The result is in results/local/" in running.communicate()[1]
    assert [path.suffix for path in (folder / "results/local").iterdir()] == [".json"] * 3


def test_default_sweep_prints_its_tables_and_explains_skipping_once(mlpbench, folder):
    done = mlpbench("sweep", "dataset=tiny", "hidden=8", "repeats=1", "--figures", "-o", "r.json")
    assert "Speed-up over V1" in done.stdout
    assert "Time and test accuracy by batch size" in done.stdout
    assert (done.stdout + done.stderr).count("no GPU") == 1
    assert "The tables and figures are in r; open report.html there\n" in done.stderr
    assert (folder / "r/batch_figure.png").exists()
    statuses = {(c["params"]["variant"], c["status"]) for c in mlpbench.result()["cells"]}
    assert "peer_table" in done.stdout and "142 cells: 27 ok, 115 skipped" in done.stdout
    on_gpu = ("cuda-naive", "cuda-optimized", "wmma", "openacc", "cublas", "fused")
    assert statuses == {
        (name, "ok") for name in ("sequential", "cpu-simd", "openblas", "libxsmm")
    } | {(name, "skipped") for name in on_gpu}


def test_a_sweep_in_which_nothing_runs_is_a_finding(mlpbench):
    (cell,) = mlpbench.run("sequential", "precision=bf16", status=1)
    assert (cell["status"], cell["reason"]) == ("skipped", "it does not offer bf16")


def test_a_log_gets_plain_lines(mlpbench):
    log = mlpbench("run", "v1", *small("repeats=2")).stderr
    assert "\r" not in log and "\033" not in log
    assert "[1/1 cells] sequential fp64 batch=7 hidden=8 dataset=tiny: sample 2 trained in" in log


def test_a_terminal_gets_progress_and_time_left(mlpbench):
    ours, theirs = pty.openpty()
    mlpbench.env["TERM"] = "xterm"
    running = mlpbench.start("run", "unruly", *small("mishap=slow", "repeats=5"), stderr=theirs)
    assert running.wait() == 0
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert re.search(r"\r\[\.+\] 0/1 cells, about 0m \d\ds left: unruly", shown)
    assert "trained in" not in shown
