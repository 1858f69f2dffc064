"""The report as one HTML page, as LaTeX and as PDF."""

import base64
import json
import re
import shutil
import subprocess
from statistics import median

import pytest
from driver import ROOT
from made_up_results import (
    AWKWARD_NAMES,
    Page,
    cell,
    everything,
    lines,
    report,
    result,
    rows,
    svg_texts,
)

SCRIPTS = sorted(re.findall(r"X\((\w+), \"", (ROOT / "harness/report/exhibits.h").read_text()))
TABLES = [name for name in SCRIPTS if name.endswith("_table")]


def filled(row):
    return [text for text in row if text not in ("", "–")]


def need(program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}: make setup-all")


def test_the_page_has_every_part_and_needs_no_other_file(mlpbench, folder):
    report(mlpbench, *everything("mine"))
    page = Page(folder / "out/report.html")
    assert page.all_of("h2") == page.all_of("a") and len(page.all_of("h2")) >= 17
    for name in TABLES:
        head, *body = (
            [re.sub(r"\\(.)", r"\1", text) for text in row] for row in rows(mlpbench, name)
        )
        shown = page.tables[name][1:] + page.tables.get(f"{name}-rest", [])[1:]
        assert list(map(filled, shown)) == list(map(filled, body))
        assert set(page.tables[name][0]) <= set(head)
    ids = {f"#{value}" for name, value in page.attributes if name == "id"}
    assert {value for name, value in page.attributes if name == "href"} <= ids
    figures = {path.stem for path in folder.glob("out/*.svg")} - set(TABLES)
    assert figures >= {*SCRIPTS, "by_batch_figure", "by_option_figure"} - set(TABLES)
    pictures = [value for name, value in page.attributes if name == "src"]
    assert {
        base64.b64decode(each.removeprefix("data:image/svg+xml;base64,")) for each in pictures
    } == {(folder / f"out/{name}.svg").read_bytes() for name in figures}
    assert all((folder / f"out/{name}.pdf").read_bytes().startswith(b"%PDF") for name in SCRIPTS)
    assert "Left out as failed: mine fp32 batch=5: mine." in page.all_of("li")


def test_the_page_opens_with_the_findings_and_folds_what_is_long(mlpbench, folder):
    published = json.loads((ROOT / "results/paper.json").read_text())
    published["cells"][-1] |= {"status": "wrong", "reason": "its loss is off"}
    (folder / "r.json").write_text(json.dumps(published))
    mlpbench.env["PATH"] = str(folder)  # the pictures take long, and have no part in this
    mlpbench("report", "r.json", "-o", "out", status=2)
    page = Page(folder / "out/report.html")
    assert list(page.tables)[:2] == ["speedup_table", "batch_table"]
    assert page.open_rows < 160 < sum(map(len, page.tables.values())) / 3
    opening = (folder / "out/report.html").read_text().split("<table>")[0]
    times = {
        median(sample["train_s"] for sample in each["samples"]): each["params"]["variant"]
        for each in published["cells"]
        if each["status"] == "ok"
    }
    assert f"Fastest cell: {times[min(times)]} " in opening and f"{min(times):.3g} s" in opening
    assert "its loss is off" in opening and "Nothing went wrong" not in opening


def test_names_appear_as_typed_everywhere_and_are_never_run(mlpbench, folder):
    name = " ".join(AWKWARD_NAMES[:5]) + " </td>"
    report(mlpbench, *everything(name))
    page = Page(folder / "out/report.html")
    assert not {"b", "script"} & set(page.tags) and not list(folder.rglob("ran"))
    for table in TABLES:
        assert any(name in text for row in page.tables[table] for text in row), table
    for script in set(SCRIPTS) - {"curve_figure"}:
        assert any(name in text for text in svg_texts(folder / f"out/{script}.svg")), script


def test_any_table_is_drawn_by_one_script(mlpbench, folder):
    report(mlpbench, result(cell("a", "fp32", 64, 1)))
    shutil.copy(folder / "out/cell_table.tsv", folder / "new.tsv")
    subprocess.run(["gnuplot", "-c", ROOT / "plots/table.gp", "new"], cwd=folder, check=True)
    for suffix in "txt", "md", "svg", "png":
        drawn = (folder / f"out/cell_table.{suffix}").read_bytes()
        assert (folder / f"new.{suffix}").read_bytes() == drawn


def test_latex_sets_every_name_as_typed(mlpbench, folder):
    need("pdflatex")
    need("pdftotext")
    names = [*AWKWARD_NAMES, "[x]", "*x", "a--b", "$x$ {y} ~", r"\input{/nowhere}", "!`"]
    report(mlpbench, result(*(cell(name, "fp32", 64, 1) for name in names)), *everything("a_b"))
    inputs = "".join(rf"\input{{{table}}}\newpage " for table in TABLES)
    start = r"\documentclass{article}\pdfpagewidth=60cm\parindent=0pt\begin{document}"
    (folder / "out/all.tex").write_text(start + inputs + r"\end{document}")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "all.tex"]
    subprocess.run(command, cwd=folder / "out", check=True, stdin=subprocess.DEVNULL)
    text = subprocess.check_output(["pdftotext", "-layout", folder / "out/all.pdf", "-"], text=True)
    for name in set(names) - {"#1 é×"}:  # its accent is a glyph of its own
        assert name.replace(" ", "") in text.replace(" ", "")


def test_machines_stand_side_by_side(mlpbench):
    first = result(cell("a", "fp32", 64, 2), cell("b", "fp32", 64, 5), gpu="One")
    printed = report(mlpbench, first, result(cell("a", "fp32", 64, [3] * 6), gpu="Two"))
    assert lines(mlpbench, "side_by_side_table") == ["a|fp32|64|2.00|unknown|3.00|±0.0%"]
    assert lines(mlpbench, "machine_table")[:2] == ["GPU|One|Two", "CPU|Some CPU|Some CPU"]
    assert "Measured on Two and Some CPU (machine 2)" in printed


def test_the_precision_table_shows_what_each_costs(mlpbench):
    cells = [cell("wmma", "bf16", 64, 1, 0.899), cell("wmma", "tf32", 64, 2, 0.9)]
    cells += [cell("wmma", "fp16", 64, 0.5, 0.6, "departs", master="off") | {"reason": "lossy"}]
    report(mlpbench, result(*cells, cell("sequential", "fp64", 64, 9, 0.9)))
    assert lines(mlpbench, "precision_table") == [
        "V4 wmma|tf32|64|711|unknown|1.00×|90.00%|+0.00 on fp64|0.300000|",
        "V4 wmma|bf16|64|355|unknown|2.00×|89.90%|-0.10 on fp64|0.300000|",
        "V4 wmma master=off|fp16|64|178|unknown|–|60.00%|-30.00 on fp64|0.300000|lossy",
    ]


def test_a_second_report_leaves_nothing_of_the_first(mlpbench, folder):
    report(mlpbench, *everything("mine"))
    (folder / "out/notes.txt").write_text("the user's")
    report(mlpbench, result(cell("other", "fp32", 64, 1)))
    assert (
        not [*folder.glob("out/profile*"), *folder.glob("out/by_*")]
        and (folder / "out/notes.txt").exists()
    )
    assert not any(b"mine" in path.read_bytes() for path in folder.glob("out/*.t*"))


def test_without_gnuplot_the_page_still_has_the_tables(mlpbench, folder):
    report(mlpbench, *everything("mine"))
    mlpbench.env["PATH"] = str(folder)
    mlpbench("report", "0.json", "1.json", "-o", "out", status=2)
    page = Page(folder / "out/report.html")
    assert set(page.tables) >= set(TABLES) and "img" not in page.tags
