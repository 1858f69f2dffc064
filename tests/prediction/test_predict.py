import json
import math
import random

import pytest
from driver import small
from made_up_results import cell, report, result, rows


def seconds(batch, hidden=128, epochs=3, train_samples=60000, ranks=1, **_):
    step_s = 2e-5 + 1e-4 * math.log2(ranks)
    return epochs * (
        math.ceil(train_samples / batch) * step_s + train_samples * hidden * 3e-8 / ranks
    )


def timed(batch, variant="a", factor=1, **params):
    return cell(variant, "fp32", batch, factor * seconds(batch, **params), **params)


GRID = [timed(batch, hidden=hidden) for batch in (8, 32, 128, 512) for hidden in (32, 128, 512)]
RANKS = [timed(batch, ranks=ranks) for batch in (64, 256, 4096) for ranks in (1, 2, 4, 8)]


def predict(harness, cells, *keys, status=0, cores=16):
    made = result(*cells)
    made["machine"]["cores"] = cores
    (harness.folder / "r.json").write_text(json.dumps(made))
    return json.loads(harness("predict", "r.json", *keys, "--json", status=status).stdout)


def test_cells_that_never_ran_get_times_and_intervals(mlpbench):
    keys = ("batch=48,1024", "hidden=96", "epochs=3,10", "train_samples=all,5000")
    cells = predict(mlpbench, GRID, *keys)["cells"]
    assert len(cells) == 8
    for each in cells:
        params = each["params"]
        assert params.keys() == GRID[0]["params"].keys()
        assert each["train_s"] == pytest.approx(seconds(**params), rel=1e-3)
        assert each["low_s"] < each["train_s"] < each["high_s"] and each["measured_s"] is None
        outside = {"batch": 1024, "train_samples": 5000, "epochs": 10}
        assert each["extrapolated"] == [key for key in outside if params[key] == outside[key]]
    widths = [each["high_s"] / each["train_s"] for each in cells]
    assert widths[0] == min(widths) < widths[-1]


def test_the_tables_mark_extrapolation_and_give_the_error(mlpbench):
    predict(mlpbench, GRID)
    lines = mlpbench("predict", "r.json", "batch=32,1024").stdout.splitlines()
    measured, *_, beyond, model = (line for line in lines if line.startswith("a fp32"))
    assert measured.split()[8] == "0.804" and " ".join(lines).split().count("0.804") >= 2
    assert beyond.endswith("extrapolated in batch") and model.split()[2:5] == ["12", "0.0%", "0.0%"]
    assert "2.00e-05  step" in mlpbench("predict", "r.json").stdout


def scattered():
    draw = random.Random(1)
    return [timed(batch, factor=10 ** draw.uniform(-1, 1)) for batch in range(10, 100, 10)]


@pytest.mark.parametrize(
    ("cells", "key", "reason"),
    [
        (GRID[:3], "batch=8", "only 3 cells of this kind ran"),
        ([timed(64, seed=seed) for seed in range(9)], "epochs=2", "only 1 cell of this kind ran"),
        (GRID, "threads=2", "every measured cell has threads=1"),
        (GRID, "hidden=8192", "hidden is over 8 times outside the measured 32 to 512"),
        (RANKS, "ranks=32", "more threads in all than the machine's 16 cores"),
        ([each for each in RANKS if each["params"]["ranks"] < 3], "ranks=8", "cannot tell"),
        ([timed(size, hidden=size) for size in (16, 32, 64, 128)], "batch=16", "cannot tell"),
        (scattered(), "batch=15", "the model misses held-out cells by"),
    ],
)
def test_it_declines_what_the_data_cannot_support(mlpbench, cells, key, reason):
    (answer,) = predict(mlpbench, cells, key, status=1)["cells"]
    assert (answer["status"], answer["train_s"]) == ("declined", None)
    assert reason in answer["reason"]


def test_it_learns_only_from_timed_cells_of_the_same_kind(mlpbench):
    others = [timed(batch, factor=9, fast="no") for batch in (8, 16, 32, 64)]
    others += [timed(48, factor=9, status="wrong"), timed(48, "b"), timed(24, target_accuracy=0.9)]
    answer = predict(mlpbench, GRID + others, "batch=48")
    assert [model["name"] for model in answer["models"]] == ["a fp32", "a fp32 fast=no"]
    assert [each["train_s"] / seconds(48) for each in answer["cells"]] == pytest.approx([1, 9])
    answer = predict(mlpbench, GRID + others, "batch=48", "variant=B,a")
    assert [each["status"] for each in answer["cells"]] == ["predicted", "predicted", "declined"]


def test_machines_stay_apart_and_the_newer_copy_of_a_cell_stands(mlpbench):
    slow = [each | {"samples": [{"train_s": 5 * each["samples"][0]["train_s"]}]} for each in GRID]
    files = {
        "new": result(*GRID),
        "old": result(*slow, started="2025"),
        "x": result(*slow, gpu="X"),
    }
    for name, made in files.items():
        (mlpbench.folder / name).write_text(json.dumps(made))
    answer = json.loads(mlpbench("predict", *files, "batch=48", "--json").stdout)
    assert [each["train_s"] / seconds(48) for each in answer["cells"]] == pytest.approx([1, 5])
    assert answer["machines"][answer["models"][1]["machine"]].startswith("X")


def test_it_says_how_many_ranks_to_ask_for(mlpbench):
    answer = predict(mlpbench, RANKS, "batch=64,256,4096")
    for advice, batch in zip(answer["ranks"], (64, 256, 4096), strict=True):
        times = {ranks: seconds(batch, ranks=ranks) for ranks in (1, 2, 4, 8, 16)}
        enough = min(ranks for ranks in times if times[ranks] <= 1.1 * min(times.values()))
        assert (advice["params"]["ranks"], advice["most_ranks_tried"]) == (enough, 16)
    assert [advice["params"]["ranks"] for advice in answer["ranks"]] == [1, 4, 16]


def test_cores_that_no_cell_has_used_may_be_hardware_threads(mlpbench):
    half, all_of_them = predict(mlpbench, RANKS, "batch=256", "ranks=8,16")["cells"]
    assert (half["may_share_cores"], all_of_them["may_share_cores"]) == (False, True)
    assert "hardware threads" in mlpbench("predict", "r.json", "ranks=16").stdout
    (roomy,) = predict(mlpbench, RANKS, "batch=256", "ranks=16", cores=32)["cells"]
    assert not roomy["may_share_cores"] and roomy["train_s"] == all_of_them["train_s"]
    assert all_of_them["high_s"] == pytest.approx(2 * roomy["high_s"])


def test_it_gives_the_error_of_the_most_ranks_from_fewer(mlpbench):
    slow = [timed(batch, factor=1.25, ranks=16) for batch in (64, 256, 4096)]
    (model,) = predict(mlpbench, RANKS + slow)["models"]
    assert model["most_ranks_error"] == pytest.approx(0.2, abs=1e-3)
    assert " 20.0%\n" in mlpbench("predict", "r.json").stdout
    assert predict(mlpbench, GRID)["models"][0]["most_ranks_error"] is None


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("variant=c", "no timed cell has variant=c; they have a"),
        ("bach=3", "no timed cell has a key or option called 'bach'"),
        ("repeats=3", "predict does not take repeats"),
        ("batch=0", "batch"),
        ("missing.json", "missing.json: No such file"),
    ],
)
def test_bad_questions_are_refused(mlpbench, key, message):
    predict(mlpbench, GRID)
    assert message in mlpbench.refuses("predict", "r.json", key)


def test_a_prediction_cannot_be_read_as_a_result(mlpbench):
    (mlpbench.folder / "p.json").write_text(json.dumps(predict(mlpbench, GRID, "batch=48")))
    assert "p.json" in mlpbench.refuses("report", "p.json", "-o", "out")
    assert "p.json" in mlpbench.refuses("compare", "r.json", "p.json")


def test_the_report_has_the_held_out_error(mlpbench):
    report(mlpbench, result(*GRID, *(timed(batch, "b") for batch in range(1, 20))))
    assert rows(mlpbench, "prediction_table")[1:] == [
        ["a fp32", "12", "0.0%", "0.0%", "0.0%", "not used"]
    ]


def test_a_dry_run_predicts_the_sweep_from_earlier_results(mlpbench, folder):
    mlpbench.run("sequential", "epochs=1,2")
    earlier = mlpbench.result()
    for each in earlier["cells"]:
        train_s = 10 * each["params"]["epochs"]
        each["samples"][0] |= {"train_s": train_s, "wall_s": train_s + 2}
    (folder / "r.json").write_text(json.dumps(earlier))

    def announced(*words):
        words = ("dataset=tiny", "hidden=8", "batch=7", "epochs=6", "--dry-run", *words)
        return mlpbench("run", "sequential,cpu-simd", *words).stderr.splitlines()[-1]

    assert announced().startswith("To predict the time, name an earlier result")
    assert announced("repeats=2", "--timings", "r.json") == (
        "Predicted time: about 2m 04s, beside 1 cell like none in the earlier results."
    )
    (folder / "results/local").mkdir(parents=True)
    (folder / "results/local/damaged.json").write_text("{")
    (folder / "r.json").rename(folder / "results/local/r.json")
    assert "about 6m 12s, or up to 10m 20s if the times are noisy" in announced("budget=600")
    earlier["machine"]["cpu"] = "Another CPU"
    (folder / "results/local/r.json").write_text(json.dumps(earlier))
    assert announced().startswith("To predict the time")


@pytest.mark.parametrize(
    ("keys", "other"),
    [(("task=infer", "batch=7"), "batch=7,8"), (("together=seed", "seed=1..3"), "hidden=8,9")],
)
def test_a_cell_that_no_model_covers_goes_by_its_newest_time(mlpbench, folder, keys, other):
    mlpbench.run("cpu-simd", *keys)
    earlier = mlpbench.result()
    (folder / "results/local").mkdir(parents=True)

    def keep(name, started, wall_s, status="ok"):
        earlier["started"] = f"2026-01-{started}T00:00:00Z"
        earlier["cells"][0] |= {"status": status}
        for sample in earlier["cells"][0]["samples"]:
            sample["wall_s"] = wall_s
        (folder / "results/local" / name).write_text(json.dumps(earlier))

    def announced(*words):
        words = small(*keys, "repeats=2", *words)
        return mlpbench("run", "cpu-simd", *words, "--dry-run").stderr.splitlines()[-1]

    keep("new.json", 20, 40)
    keep("old.json", 10, 5)
    keep("wrong.json", 25, 1, "wrong")
    earlier["machine"]["cpu"] = "Another CPU"
    keep("elsewhere.json", 30, 2)
    assert announced() == "Predicted time: about 1m 20s."
    assert announced(other).endswith("1m 20s, beside 1 cell like none in the earlier results.")
