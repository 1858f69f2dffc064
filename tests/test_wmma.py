"""The options of wmma. test_variants.py has what every GPU variant must pass."""

import pytest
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


def test_loss_scaling_matters_only_in_fp16(wmma):
    """Here it is a power of two, and so changes nothing but what underflows."""
    keys = ("dataset=mnist", "train_samples=640", "hidden=128", "batch=64", "loss_scaling=on,off")
    for precision, outcomes in (("fp16", 2), ("bf16", 1)):
        cells = wmma.run("wmma", *keys, f"precision={precision}")
        assert len({cell["samples"][0]["weights_checksum"] for cell in cells}) == outcomes
