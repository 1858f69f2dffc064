import copy
import json
import random
import re
import subprocess

import pytest
from driver import ROOT
from made_up_results import AWKWARD_NAMES, cell, everything, report, result, rows, svg_texts

TABLES = ["speedup_table", "batch_table", "cell_table"]
FIGURES = ["speedup_chart", "batch_figure"]


RESULT = result(
    cell("cublas", "tf32", 64, [0.9, 1, 1, 1, 1, 1.05], 0.9124),
    cell("cublas", "bf16", 64, 0.001, status="wrong"),
    cell("cublas", "fp16", 64, 0.001, status="from a later version"),
    cell("sequential", "fp64", 1, 19, 0.9749),
    cell("sequential", "fp64", 64, 12, 0.9123),
    cell("cuda-optimized", "fp32", 4, 6, 0.96),
    cell("cuda-optimized", "fp32", 16, 6.1, 0.94),
    cell("cuda-optimized", "fp32", 64, 3, 0.91),
    cell("cuda-optimized", "fp32", 128, 5, 0.89),
    cell("cuda-optimized", "fp32", 1024, 0.6, 0.78),
)


def test_speed_ups(mlpbench):
    printed = report(mlpbench, RESULT)
    assert ["|".join(row) for row in rows(mlpbench, "speedup_table")] == [
        "Variant|Precision|Batch|Published|Report's way|Same work|Accuracy|"
        "Total (s)|Train (s)|Spread|n",
        "V1 sequential|fp64|1|1.00×|1.00×|1.00×|97.49%|20.0|19.0|unknown|1",
        "V1 sequential|fp64|64|–|1.54×|1.00×|91.23%|13.0|12.0|unknown|1",
        "V3 cuda-optimized|fp32|64|34.79×|5.00×|4.00×|91.00%|4.00|3.00|unknown|1",
        "V6 cublas|tf32|64|22.73×|10.0×|12.0×|91.24%|2.00|1.00|±10.0%|6",
    ]
    assert "Left out as wrong: cublas bf16 batch=64" in printed
    assert "Left out as from a later version: cublas fp16 batch=64" in printed


def test_batch_sizes_and_their_notes(mlpbench):
    report(mlpbench, RESULT)
    table = rows(mlpbench, "batch_table")
    assert table[1][:6] == ["V3 cuda-optimized fp32", "4", "6.00", "96.00%", "7.00", "2.00"]
    assert [row[-1] for row in table[1:6]] == [
        "most accurate",
        "not clearly faster than batch 4, 2.0 points lower",
        "2.0× the speed of batch 4, 5.0 points lower",
        "batch 64 is faster and no less accurate",
        "fastest: 10.0× the speed of batch 4, 18.0 points lower",
    ]


def test_no_ratio_spans_two_workloads_or_machines(mlpbench):
    baseline = result(cell("sequential", "fp64", 64, 8), cell("cublas", "tf32", 64, 1, hidden=64))
    report(mlpbench, baseline, result(cell("cublas", "tf32", 64, 1), gpu="Another GPU"))
    assert [row[6] for row in rows(mlpbench, "speedup_table")] == ["Same work", "1.00×", "–", "–"]


def test_results_of_one_machine_combine_and_the_newest_wins(mlpbench):
    newer = result(cell("cublas", "tf32", 64, 2), started="2026-02-01T00:00:00Z")
    report(mlpbench, newer, RESULT)
    assert rows(mlpbench, "speedup_table")[-1][5] == "6.00×"


def test_nothing_empty_is_drawn_or_printed(mlpbench, folder):
    shapes = [{"hidden": h, "threads": t, "epochs": 1} for h in (64, 128) for t in (1, 2)]
    printed = report(mlpbench, result(*(cell("mine", "fp32", 64, 1, **each) for each in shapes)))
    drawn = {path.stem for path in folder.glob("out/*.svg")}
    tables = {"ablation_table", "cell_table", "machine_table"}
    assert drawn == tables | {"by_hidden_figure", "by_threads_figure"}
    assert not re.search("Speed-up|batch size|Ranking|peer|–", printed)
    assert "Workload, except as a row says: MNIST, 1 epoch, rate 0.01, seed 1." in printed
    assert [row[1] for row in rows(mlpbench, "cell_table")[1::2]] == ["hidden=64", "hidden=128"]


def test_columns_of_dashes_stay_only_in_the_text_files(mlpbench, folder):
    cells = [
        cell(name, "fp64", batch, 1 / batch) for name in ("sequential", "b") for batch in (48, 84)
    ]
    printed = report(mlpbench, result(*cells))
    assert "Published" in rows(mlpbench, "speedup_table")[0] and "Same work" in printed
    shown = [(folder / f"out/{name}").read_text() for name in ("report.html", "speedup_table.svg")]
    assert not any("Published" in text for text in [printed, *shown])
    assert {"48", "84"} <= set(svg_texts(folder / "out/batch_figure.svg"))


def test_every_format_agrees(mlpbench, folder):
    printed = report(mlpbench, RESULT)
    for table in TABLES:
        assert {text for row in rows(mlpbench, table) for text in row} <= set(
            svg_texts(folder / f"out/{table}.svg")
        )
    for table in TABLES[:2]:
        text = (folder / f"out/{table}.txt").read_text()
        assert {word for word in text.split() if word.strip("-")} <= set(printed.split())
    for name in TABLES + FIGURES:
        assert (folder / f"out/{name}.png").read_bytes().startswith(b"\x89PNG")
    assert {"34.8×", "5.00×", "12.0×"} <= set(svg_texts(folder / "out/speedup_chart.svg"))


def test_a_script_runs_by_hand(mlpbench, folder):
    report(mlpbench, RESULT)
    scripts = [ROOT / f"plots/{name}.gp" for name in TABLES + FIGURES]
    for script in [*scripts, folder / "out/by_batch_figure.gp"]:
        picture = folder / f"out/{script.stem}.svg"
        drawn = picture.read_bytes()
        picture.unlink()
        subprocess.run(["gnuplot", script], cwd=folder / "out", check=True)
        assert picture.read_bytes() == drawn


@pytest.mark.parametrize("name", [" ".join(AWKWARD_NAMES[:5]), " ".join(AWKWARD_NAMES[5:])])
def test_a_name_appears_as_typed_and_is_never_run(mlpbench, folder, name):
    cells = cell(name, "fp32", 4, 2), cell(name, "fp32", 64, 1), cell("jax", "fp32", 64, 3)
    report(mlpbench, result(*cells, cell("sequential", "fp64", 64, 9), gpu=name))
    assert f"\n{name}  " in (folder / "out/speedup_table.txt").read_text()
    in_markdown = rows(mlpbench, "speedup_table")[2][0]
    assert re.sub(r"\\(.)", r"\1", in_markdown) == name
    assert not re.search(r"[<`*_|&]", re.sub(r"\\.", "", in_markdown))
    for picture in [*TABLES, *FIGURES, "peer_chart", "by_batch_figure", "by_variant_figure"]:
        texts = svg_texts(folder / f"out/{picture}.svg")
        assert sum(name in text for text in texts) >= 2, (picture, texts)
    assert not list(folder.rglob("ran"))


@pytest.mark.parametrize(
    "cells",
    [
        [],
        [cell("cublas", "tf32", 64, [], status="skipped")],
        [cell("mine", "fp32", 5, 0.5)],
        [cell("sequential", "fp64", 1, 0, None)],
        [
            cell("sequential", "fp64", 1, 1),
            cell("slow", "fp32", 1, 5000),
            cell("fast", "fp32", 1, 1e-5),
        ],
        [cell("mine", "fp32", 1, 0), cell("mine", "fp32", 2, 1), cell("jax", "fp32", 1, 0)],
        [cell("mine", "fp32", 1, 1e-5), cell("jax", "fp32", 1, 5000)],
        [cell("sequential", "fp64", 64, 1, seed=seed) for seed in range(150)],
    ],
    ids=["none", "skipped", "one", "zero", "far apart", "zero peer", "far peer", "many"],
)
def test_unusual_results_still_draw(mlpbench, folder, cells):
    report(mlpbench, result(*cells))
    assert len(rows(mlpbench, "cell_table")) == 1 + sum(c["status"] == "ok" for c in cells)
    assert all((folder / f"out/{name}.md").exists() for name in [*TABLES, "peer_table"])
    assert all(svg_texts(picture) for picture in folder.glob("out/*.svg"))
    drawn = {picture.stem for picture in folder.glob("out/*.svg")} - {"machine_table"}
    assert bool(drawn) == bool(cells)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(RESULT, indent=1)[:200], "not an mlpbench result: invalid JSON"),
        ("[]", "not an mlpbench result"),
        (json.dumps(RESULT | {"format": 3}), "it has format 3, and this mlpbench reads format 2"),
        (json.dumps(result({"status": "ok"})), "cell 1: its params lack"),
        (
            json.dumps(result(cell("a", "fp32", 1, -1))),
            "cell 1: a sample's train_s is not a number",
        ),
    ],
    ids=range(5),
)
def test_a_bad_result_is_named(mlpbench, folder, text, message):
    (folder / "r.json").write_text(text)
    error = mlpbench.refuses("report", "r.json", "-o", "out")
    assert "r.json" in error and message in error


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_result_saved_on_windows(mlpbench, folder, encoding):
    (folder / "w.json").write_text(json.dumps(RESULT, indent=2), encoding, newline="\r\n")
    assert mlpbench("report", "w.json", "-o", "w").stdout == report(mlpbench, RESULT)


def test_a_mangled_result_is_shown_or_refused(mlpbench, folder):
    def places(value):
        keys = value if isinstance(value, dict) else range(len(value))
        for key in keys:
            yield value, key
            if isinstance(value[key], dict | list):
                yield from places(value[key])

    draw = random.Random(5)
    mlpbench.env["PATH"] = str(folder)
    for _ in range(120):
        mangled = copy.deepcopy(RESULT)
        peer = cell("openblas", "fp32", 8, 2) | {"facts": {"device": "cpu", "kernels": "Zen"}}
        mangled["cells"] += [peer, cell("mine", "fp32", 8, 1), *everything("x")[0]["cells"]]
        for holder, key in draw.sample(list(places(mangled)), 8):
            holder[key] = draw.choice([None, True, 0, -1, 1e308, "", "x\n" * 3000, [], {}])
        (folder / "r.json").write_text(json.dumps(mangled))
        error = mlpbench("report", "r.json", "-o", "out", status=2).stderr
        assert error.startswith(("mlpbench: r.json: ", "mlpbench: cannot run gnuplot"))


def test_without_gnuplot_the_tables_are_still_printed(mlpbench, folder):
    (folder / "r.json").write_text(json.dumps(RESULT))
    mlpbench.env["PATH"] = str(folder)
    done = mlpbench("report", "r.json", "-o", "out", status=2)
    assert "34.79×" in done.stdout and "install gnuplot-nox" in done.stderr
    assert (folder / "out/speedup_table.tsv").exists()
