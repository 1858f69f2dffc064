"""`plot`, and the figures that a report draws for the keys that were varied."""

import csv
import itertools
import json
import random
import shutil
import subprocess
from statistics import median

import pytest
from made_up_results import AWKWARD_NAMES, cell, report, result, svg_texts

SIX = [0.9, 0.95, 1, 1, 1.1, 1.2]


def timed(hidden, threads):
    made = cell(
        "mine", "fp32", 64, [k * hidden / threads for k in SIX], hidden=hidden, threads=threads
    )
    for sample in made["samples"]:
        sample["metrics"] = {"tiles": hidden * threads}
    return made


GRID = [timed(hidden, threads) for hidden in (16, 48, 200) for threads in (1, 4)]


def points(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


@pytest.fixture
def plot(mlpbench, folder):
    def run(cells, *words, name="f.svg"):
        (folder / "r.json").write_text(json.dumps(result(*cells)))
        mlpbench("plot", "r.json", *words, "-o", name)
        return points((folder / name).with_suffix(".tsv"))

    return run


def test_times_with_their_intervals_and_a_caption_that_is_true(plot, folder):
    wrong = cell("mine", "fp32", 64, 1, status="wrong", hidden=7)
    drawn = plot([*GRID, wrong], "--x", "hidden", "--by", "threads")
    assert [
        [row[name] for name in ("hidden", "train_s", "low", "high", "series")] for row in drawn[2:4]
    ] == [
        ["200", "200", "180", "240", "threads=1"],
        ["16", "4", "3.6", "4.8", "threads=4"],
    ]
    assert {
        "Train time by hidden",
        "mine fp32; MNIST, batch 64, 3 epochs, rate 0.01, seed 1",
        "Points are medians. Whiskers are 95% intervals.",
        "Not drawn: 1 cell with no checked time.",
        *("16", "48", "200", "threads=1", "threads=4"),
    } <= set(svg_texts(folder / "f.svg"))


def test_metrics_ratios_and_formats(plot, folder):
    drawn = plot(GRID, "hidden=16,48", "--x", "threads", "--y", "tiles", name="m.png")
    assert [row["tiles"] for row in drawn] == ["16", "64", "48", "192"]
    drawn = plot(GRID, "hidden=16", "--x", "threads", "--baseline", "threads=1", name="new/r.PDF")
    assert [float(row["train_s_ratio"]) for row in drawn] == [1, 0.25]
    assert 0.2 < float(drawn[1]["low"]) < 0.25 < float(drawn[1]["high"]) < 0.32
    assert (folder / "m.png").read_bytes().startswith(b"\x89PNG")
    assert (folder / "new/r.PDF").read_bytes().startswith(b"%PDF")
    assert sorted(path.name for path in folder.glob("new/*")) == ["r.PDF", "r.gp", "r.tsv"]


def test_a_variant_is_the_baseline_in_one_precision(plot):
    cells = [cell("sequential", "fp64", batch, 8) for batch in (1, 2)]
    cells += [
        cell("sequential", "fp32", 2, 4),
        *(cell("a", "fp32", b, 2, threads=2) for b in (1, 2, 3)),
    ]
    drawn = plot(cells, "variant=a", "--x", "batch", "--baseline", "variant=v1")
    assert [(row["batch"], row["train_s_ratio"]) for row in drawn] == [("1", "0.25"), ("2", "0.25")]


@pytest.mark.parametrize("seed", range(4))
def test_no_point_stands_for_two_cells_and_no_panel_has_too_many(plot, seed):
    draw = random.Random(seed)
    axes = {"variant": "abcdefghi", "hidden": (8, 32, 64), "tile": ("x", "y")}
    cells, expected = [], []
    for variant, hidden, tile in itertools.product(*axes.values()):
        times = [draw.uniform(1, 9) for _ in range(draw.choice([1, 3, 7]))]
        cells.append(cell(variant, "fp32", 64, times, hidden=hidden, tile=tile))
        expected.append(median(times))
    draw.shuffle(cells)
    x, by = [("hidden", "variant"), ("variant", "tile"), ("tile", "hidden"), ("hidden", None)][seed]
    drawn = plot(cells, "--x", x, *(("--by", by) if by else ()))
    values = [float(row["train_s"]) for row in drawn]
    assert len({(row[x], row["series"], row["panel"]) for row in drawn}) == len(drawn) >= 48
    assert all(pytest.approx(value) in expected for value in values)
    assert all(float(row["low"]) <= float(row["train_s"]) <= float(row["high"]) for row in drawn)
    for _, panel in itertools.groupby(drawn, lambda row: row["panel_number"]):
        assert len({row["series"] for row in panel}) <= 7


def test_the_script_draws_it_again_anywhere_and_an_edit_is_never_lost(plot, folder):
    plot(GRID, "--x", "hidden")
    plot(GRID, "--x", "threads")
    assert not list(folder.glob("earlier-*"))
    script = folder / "f.gp"
    script.write_text(script.read_text().replace("Train time by threads", "Mine"))
    (folder / "moved").mkdir()
    for name in "f.gp", "f.tsv":
        shutil.copy(folder / name, folder / "moved")
    subprocess.run(["gnuplot", "moved/f.gp"], cwd=folder, check=True)
    assert "Mine" in svg_texts(folder / "moved/f.svg")
    plot(GRID, "--x", "hidden")
    (kept,) = folder.glob("earlier-*/f.gp")
    assert '"Mine"' in kept.read_text() and '"Mine"' not in script.read_text()


def test_text_stays_text(mlpbench, folder):
    cells = [cell(name, "fp32", 64, 1, note=name) for name in AWKWARD_NAMES]
    (folder / "r.json").write_text(json.dumps(result(*cells)))
    name = "|touch ran; `touch ran` \"'@x.svg"
    mlpbench("plot", "r.json", "--x", "note", "--by", "variant", "-o", name)
    texts = svg_texts(folder / name)
    assert [each for each in AWKWARD_NAMES if texts.count(each) < 2] == []
    assert not list(folder.rglob("ran"))


def test_what_cannot_be_drawn_is_refused_and_leaves_no_file(mlpbench, folder):
    (folder / "r.json").write_text(json.dumps(result(*GRID)))
    (folder / "own.tsv").write_text("the user's")
    before = set(folder.iterdir())
    for words, message in [
        ("--x hiden", "did you mean 'hidden'"),
        ("--x zzz", "these were varied: hidden, threads"),
        ("--x hidden --y tile", "did you mean 'tiles'"),
        ("--x hidden --by hidden", "both the axis and the split"),
        ("--x hidden --baseline threads=3", "no `ok` cell with threads=3"),
        ("--x hidden --baseline threads=1,4", "takes one value"),
        ("--x hidden --baseline variant=jax", "no cell has the variant 'jax'"),
        ("--x hidden batch=3", "no timed cell has batch=3"),
        ("--x hidden -o f.gif", "must end in .svg, .png or .pdf"),
        ("--x hidden -o own.svg", "own.tsv is not from a plot"),
        ("", "a key after --x"),
    ]:
        assert message in mlpbench.refuses("plot", "r.json", "-o", "f.svg", *words.split())
    assert set(folder.iterdir()) == before


def test_a_report_draws_each_key_that_was_varied(mlpbench, folder):
    more = [cell("mine", "fp32", 64, 1, 0.5, hidden=16, learning_rate=0.1)]
    more += [cell("mine", "fp32", 64, 2, hidden=16, tile="4")]
    report(mlpbench, result(*GRID, *more))
    drawn = {path.stem: points(path) for path in folder.glob("out/by_*.tsv")}
    assert {name: len(rows) for name, rows in drawn.items()} == {
        "by_hidden_figure": 6,
        "by_threads_figure": 6,
        "by_learning_rate_figure": 2,
        "by_tile_figure": 2,
    }
    assert [row["test_accuracy"] for row in drawn["by_learning_rate_figure"]] == ["0.9", "0.5"]
