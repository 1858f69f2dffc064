"""The options of wmma. test_variants.py has what every GPU variant must pass."""

import pytest
from driver import dataset_files, write_files
from on_gpu import require_gpu


@pytest.fixture
def wmma(optimized):
    require_gpu(optimized, "wmma")
    return optimized


def test_turning_either_safeguard_off_departs(wmma):
    cells = wmma.run("wmma", "master_weights=on,off", "loss_scaling=on,off")
    assert {(cell["status"], cell["reason"]) for cell in cells} == {
        ("ok", None),
        ("departs", "no loss scaling"),
        ("departs", "no fp32 master weights"),
        ("departs", "no fp32 master weights or loss scaling"),
    }


def test_without_master_weights_small_updates_are_lost(wmma):
    keys = ("dataset=mnist", "train_samples=6400", "hidden=128", "batch=64", "precision=bf16")
    kept, lost = wmma.run("wmma", *keys, "learning_rate=0.001", "master_weights=on,off")
    assert kept["status"] == "ok" and lost["test_loss"] > 1.05 * kept["test_loss"]
    assert lost["check_after"]["against"] == "reference" and lost["check_after"]["fault"]


def test_without_loss_scaling_fp16_loses_small_errors(wmma, folder):
    """Over so large a batch, the mean's errors are among fp16's subnormal numbers."""
    write_files(folder / "long", dataset_files((4,), 3, train=1_000_000))
    keys = ("dataset=long", "batch=1000000", "epochs=1", "loss_scaling=on,off")
    scaled, unscaled = (cell["samples"][0]["check_error"] for cell in wmma.run("wmma", *keys))
    assert unscaled > 5 * scaled
