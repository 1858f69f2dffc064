"""export. Each format is read back, and compared with the result."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path
from statistics import median

import pytest
from driver import ROOT
from made_up_results import AWKWARD_NAMES, cell, result

GOOGLES_COMPARE = Path("/usr/share/benchmark/compare.py")
PUBLISHED = json.loads((ROOT / "results/paper.json").read_text())
MIXED = result(
    cell("a", "fp32", 64, [1, 2, 3, 4, 5, 6]),
    cell("b", "fp32", 64, [], status="skipped") | {"reason": 'no "GPU",\nat all'},
    cell("c", "fp32", 64, 0.5, status="wrong"),
    cell("d", "fp32", 64, 0.5, status="departs"),
)


@pytest.fixture
def export(mlpbench, folder):
    def run(content, kind):
        (folder / "r.json").write_text(json.dumps(content))
        return mlpbench("export", "r.json", "--format", kind)

    return run


def table(done):
    return list(csv.DictReader(io.StringIO(done.stdout), strict=True))


def times(each):
    return [sample["train_s"] for sample in each["samples"]]


def test_every_format_agrees_with_a_published_result(export):
    cells = PUBLISHED["cells"]
    ok = [each for each in cells if each["status"] == "ok"]
    for row, each in zip(table(export(PUBLISHED, "csv")), cells, strict=True):
        assert {name: row[name] for name in each["params"]} == {
            name: str(value) for name, value in each["params"].items()
        }
        assert float(row["train_s"]) == pytest.approx(median(times(each)))
        assert float(row["test_accuracy"]) == each["test_accuracy"]
    entries = json.loads(export(PUBLISHED, "gbench").stdout)["benchmarks"]
    seconds = [entry["real_time"] / 1e9 for entry in entries]
    assert seconds == pytest.approx([t for each in ok for t in times(each)], rel=1e-12)
    measures = json.loads(export(PUBLISHED, "bmf").stdout)
    assert list(measures) == list(dict.fromkeys(entry["name"] for entry in entries))
    latencies = [each["latency"]["value"] / 1e9 for each in measures.values()]
    assert latencies == pytest.approx([median(times(each)) for each in ok])
    lines = export(PUBLISHED, "markdown").stdout.splitlines()[2 : 2 + len(cells)]
    shown = [float(line.split(" | ")[2]) for line in lines]
    assert shown == pytest.approx([median(times(each)) for each in cells], rel=1e-3)


def test_a_cell_with_no_checked_time_never_gets_one(export):
    rows = table(export(MIXED, "csv"))
    assert [(row["status"], row["train_s"]) for row in rows] == [
        ("ok", "3.5"),
        ("skipped", ""),
        ("wrong", ""),
        ("departs", "0.5"),
    ]
    assert rows[1]["reason"] == 'no "GPU",\nat all'
    assert "| c fp32 batch=64 | wrong | – |" in export(MIXED, "markdown").stdout
    done = export(MIXED, "bmf")
    latency = {"value": 3.5e9, "lower_value": 1e9, "upper_value": 6e9}
    assert json.loads(done.stdout) == {
        "a fp32 batch=64": {"latency": latency, "test-accuracy": {"value": 0.9}}
    }
    assert "Left out: 3 cells" in done.stderr
    assert len(json.loads(export(MIXED, "gbench").stdout)["benchmarks"]) == 6


def test_csv_keeps_names_as_text(export):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1"]
    names = [name for name in AWKWARD_NAMES if name[0] != "@"]
    cells = [cell(name, "fp32", 1, 1) for name in names + formulas]
    cells[0]["params"] |= {"=x": "y", "status": "mine"}
    rows = table(export(result(*cells), "csv"))
    harmless = ["'" + each.replace("\r", "\n") for each in formulas]
    assert [row["variant"] for row in rows] == names + harmless
    assert (rows[0]["'=x"], rows[0]["option.status"], rows[0]["status"]) == ("y", "mine", "ok")


def test_csv_has_the_medians_of_a_plugins_metrics(export):
    cells = [cell("a", "fp32", 1, [1, 2, 3]), cell("b", "fp32", 1, 1, status="wrong")]
    for each in cells:
        for number, sample in enumerate(each["samples"]):
            sample["metrics"] = {"tiles": number**2, "batch": 7, "=x": 1, "peak_device_bytes": 9}
    first, wrong, silent = table(export(result(*cells, cell("c", "fp32", 1, 1)), "csv"))
    assert list(first)[-4:] == ["floor_multiple", "tiles", "metric.batch", "'=x"]
    columns = "tiles", "batch", "metric.batch", "peak_device_bytes"
    assert [float(first[name]) for name in columns] == [1, 1, 7, 9]
    assert wrong["tiles"] == silent["tiles"] == ""


def test_cells_with_one_label_get_different_names(export):
    twins = result(cell("a", "fp32", 1, 1, note="x\ty"), cell("a", "fp32", 1, 2, note="x y"))
    assert len(json.loads(export(twins, "bmf").stdout)) == 2


def test_googles_compare_reads_it(export, folder):
    pytest.importorskip("scipy")
    if not GOOGLES_COMPARE.exists():
        pytest.skip("needs libbenchmark-tools")
    for name, factor in (("base", 1), ("new", 1.5)):
        slow = cell("a", "fp32", 64, [factor * (1 + i / 100) / 1250 for i in range(9)])
        (folder / name).write_text(export(result(slow, *MIXED["cells"][1:]), "gbench").stdout)
    command = [sys.executable, GOOGLES_COMPARE, "--no-color", "benchmarks", "base", "new"]
    printed = subprocess.check_output(command, cwd=folder, text=True)
    assert printed.count("+0.5000") >= 18 and "U Test, Repetitions: 9 vs 9" in printed
    assert ["800000", "1200000"] * 2 in [line.split()[-4:] for line in printed.splitlines()]


def test_bad_usage(mlpbench):
    assert "one of csv, markdown, gbench, bmf" in mlpbench.refuses("export", "r.json")
    assert "r.json: No such file" in mlpbench.refuses("export", "r.json", "--format=csv")
