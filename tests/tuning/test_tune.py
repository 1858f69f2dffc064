"""`tune` and the key `tuned`, on plugins/tunable.c, whose times are far enough apart to be sure."""

import json
import shutil

import pytest
from driver import ROOT, SANITIZED, compile_plugin

CELL = ("dataset=tiny", "hidden=8", "batch=7", "epochs=1")
SOURCES = ROOT / "tests/plugins"


def tune(harness, *keys, variant="tunable", status=0):
    done = harness("tune", variant, *CELL[:3], *keys, "--json", status=status)
    (tuning,) = json.loads(done.stdout)["cells"]
    return tuning


def rejections(tuning):
    return {each["values"].get("tile"): each["status"] for each in tuning["rejected"]}


def compile_tunable(output, *flags):
    source = (SOURCES / "tunable.c").read_text()
    compile_plugin(source, output, f"-I{SOURCES}", SOURCES / "trainer.c", *flags)


@pytest.fixture
def stored(mlpbench, folder):
    """The file of a tuning that has found order=overlap."""
    assert tune(mlpbench, "tile=90")["values"] == {"order": "overlap"}
    (path,) = (folder / "tunings").iterdir()
    return path


def test_it_finds_the_fastest_values_and_sweeps_use_and_record_them(mlpbench, folder):
    tuning = tune(mlpbench)
    assert tuning["tiling_values"] == {"tile": "20"}
    assert tuning["values"] == {"tile": "20", "order": "overlap"}
    assert rejections(tuning) == {"huge": "skipped", "lossy": "departs"}

    cells = mlpbench.run("tunable", "epochs=2", "seed=5", "tuned=no,tiling,yes")
    assert [(cell["facts"]["tile"], cell["options"]["order"]) for cell in cells] == [
        ("60", "plain"),
        ("20", "plain"),
        ("20", "overlap"),
    ]
    assert "tuning" not in cells[0] and cells[2]["tuning"]["values"] == tuning["values"]
    assert cells[2]["params"] == cells[0]["params"] | {"tuned": "yes"}
    mlpbench("report", "r.json", "-o", "out")
    assert "order=overlap" in (folder / "out/tuning_table.txt").read_text()


@pytest.mark.parametrize("fault", ["half_units", "skip_half_epoch"])
def test_a_wrong_candidate_cannot_win_however_fast(mlpbench, fault):
    mlpbench.env["TUNABLE_FAULT"] = fault
    tuning = tune(mlpbench, "order=overlap", "epochs=2", status=1)  # the second is cut short
    assert rejections(tuning)["90"] == "wrong"
    assert tuning["values"] == {"tile": "20"}


def test_a_lead_that_does_not_last_is_not_kept(mlpbench, folder):
    """The search takes at most 4 samples of each of two candidates."""
    mlpbench.env["TUNABLE_LUCK"] = str(folder / "luck")
    tuning = tune(mlpbench, "tile=20")
    assert tuning["rounds"] >= 6
    assert (tuning["values"], tuning["ordering_gain"]) == ({}, 1)


def test_a_tuning_serves_only_its_shape_options_and_build(mlpbench, folder, stored):
    keys = ("tile=90", "tuned=yes")
    shutil.copy(SANITIZED / "tests/plugins/tunable.so", folder / "moved.so")
    assert mlpbench.run("./moved.so", *keys)[0]["options"]["order"] == "overlap"
    compile_tunable(folder / "rebuilt.so")
    for variant, other in [
        ("./rebuilt.so", "seed=1"),
        ("tunable", "hidden=9"),
        ("tunable", "batch=8"),
        ("tunable", "threads=2"),
        ("tunable", "tile=20"),
    ]:
        (cell,) = mlpbench.run(variant, *keys, other, status=1)
        assert cell["status"] == "skipped" and "has not been tuned" in cell["reason"]


def test_a_variant_with_nothing_to_tune_ignores_the_key_and_is_refused_by_tune(mlpbench):
    (cell,) = mlpbench.run("sequential", "tuned=no,yes")
    assert cell["status"] == "ok" and "tuned" not in cell["params"]
    assert "sequential has no options that are left" in mlpbench.refuses("tune", "sequential")
    assert "no options that are left" in mlpbench.refuses(
        "tune", "tunable", "tile=20", "order=overlap"
    )
    assert "tuned is for sweeps" in mlpbench.refuses("tune", "tunable", "tuned=yes")


def test_a_damaged_file_is_named_and_one_that_was_saved_again_is_read(mlpbench, stored):
    text = stored.read_text()
    keys = (*CELL, "tile=90", "tuned=yes", "--dry-run")
    for damaged, cause in [
        (text[:100], "line "),
        (text.replace('"overlap"', '"sideways"'), "no such value of order"),
        (text.replace('"order"', '"note"'), "no such value of note"),
        (text.replace('"format": 1', '"format": 2'), "not a tuning of format 1"),
    ]:
        stored.write_text(damaged)
        message = mlpbench.refuses("run", "tunable", *keys)
        assert stored.name in message and cause in message
    stored.write_text("\ufeff" + text.replace("\n", "\r\n"))
    assert mlpbench.run("tunable", "tile=90", "tuned=yes")[0]["options"]["order"] == "overlap"


def test_a_resumed_cell_cannot_mix_two_tunings(mlpbench, folder, stored):
    keys = (*CELL, "tile=90", "tuned=yes", "repeats=2", "-o", "r.json")
    mlpbench("run", "tunable", *keys)
    result = mlpbench.result()
    result["cells"][0]["status"] = "pending"
    (folder / "r.json").write_text(json.dumps(result | {"complete": False}))
    stored.write_text(json.dumps(json.loads(stored.read_text()) | {"values": {}}))
    assert "the tuning of tunable has changed" in mlpbench.refuses(
        "run", "tunable", *keys, "--resume"
    )


def test_too_small_a_budget_stores_nothing_and_says_what_is_needed(mlpbench, folder):
    tuning = tune(mlpbench, "budget=0.5", status=1)
    assert tuning["status"] == "timeout" and "need a budget of" in tuning["reason"]
    assert list((folder / "tunings").iterdir()) == []


@pytest.mark.parametrize("names", ["missing", "note", "tile,tile", "order"])
def test_only_an_option_with_choices_can_be_declared_and_only_once(mlpbench, folder, names):
    compile_tunable(folder / "bad.so", f'-DTILING="{names}"')
    assert f"it would tune '{names.split(',')[0]}'" in mlpbench.refuses("tune", "./bad.so", *CELL)


def test_a_script_declares_what_it_tunes(optimized, folder):
    script = (ROOT / "docs/example/tiny.py").read_text()
    script += 'OPTIONS = {"rows": mlpbench.Option("1", ["1", "2"], tunes="ordering")}\n'
    script += """
import time
class Trainer(Trainer):  # a tie would take a long duel to settle
    def __init__(self, job):
        super().__init__(job)
        self.pause = 0.005 * int(job.options["rows"]) ** 3
    def train_epoch(self, order, rate):
        time.sleep(self.pause)
        return super().train_epoch(order, rate)
"""
    (folder / "mine.py").write_text(script)
    tuning = tune(optimized, variant="./mine.py")
    assert (tuning["status"], tuning["tried"]) == ("ok", 2)


@pytest.mark.parametrize("variant", ["cpu-simd", "cuda-optimized", "wmma", "fused"])
def test_built_in_variant_declares_tiles_and_orders_on_any_machine(mlpbench, variant):
    kinds = {option.get("tunes") for option in mlpbench.listed(variant)["options"]}
    assert {"tiling", "ordering"} <= kinds
