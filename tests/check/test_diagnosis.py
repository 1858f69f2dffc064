"""What `verify` says of a fault."""

import json

import pytest

ALL = "W1, b1, W2 and b2"


@pytest.mark.parametrize(
    ("fault", "step", "tensors", "cause", "passing"),
    [
        ("w2_transposed", 1, "W1 and b1", "not transposed", "wherever hidden=1."),
        ("no_mean", 1, ALL, "7 times too large, which is the batch size", "wherever batch=1."),
        ("short_by_full", 3, ALL, "which is 4/7", "wherever batch=1 or batch=1000."),
        ("relu_ignored", 1, "W1 and b1", "ReLU's derivative", "No shape passes."),
        ("gradient_kept", 2, ALL, "zero it before each step", "No shape passes."),
        ("pixel_256", 1, ALL, "divides a pixel by 256", "No shape passes."),
        ("drop_last_batch", 1, ALL, "last batch of a call were dropped", "No shape passes."),
        ("order_ignored", 1, ALL, "ignores `order`", "wherever batch=1000."),
        ("stale", 2, ALL, "stale weights", "No shape passes."),
        ("rate_low", 1, ALL, "0.9 times the right one", "No shape passes."),
        ("fp16_operands", 1, ALL, "rounding error of fp16", "No shape passes."),
    ],
)
def test_each_mistake_is_located(mlpbench, fault, step, tensors, cause, passing):
    keys = "precision=fp32", "hidden=1,40", f"fault={fault}"
    answer = json.loads(mlpbench("verify", "planted", *keys, "--json", status=1).stdout)
    (diagnosis,) = answer["diagnoses"]
    assert (diagnosis["step"], diagnosis["tensors"]) == (step, tensors)
    _, _, values, said, shapes = diagnosis["lines"]
    assert "should change by" in values and cause in said and shapes.endswith(passing)
    assert len(answer["cells"]) == 12
    for cell in answer["cells"]:
        assert cell["params"]["fault"] == fault and (cell["status"] == "ok") == (not cell["reason"])


def test_it_is_short_whatever_the_number_of_faulty_cells(mlpbench):
    done = mlpbench("verify", "planted", "hidden=1,40", "fault=no_mean", status=1)
    assert len((done.stdout + done.stderr).splitlines()) <= 20
    assert done.stdout.count("7 times too large") == 1


def test_a_reduced_precision_alone_is_diagnosed_too(mlpbench):
    keys = "precision=bf16", "batch=16", "hidden=24", "fault=no_mean"
    assert "16 times too large" in mlpbench("verify", "planted", *keys, status=1).stdout


def test_a_late_fault_gives_its_reason_once(mlpbench):
    done = mlpbench("verify", "planted", "precision=fp32", "fault=late_nan", status=1)
    assert done.stdout.count("not finite") == 1


@pytest.mark.parametrize("keys", [[], ["dataset=mnist", "batch=64", "hidden=8"]])
def test_full_takes_train_samples(optimized, keys):
    done = optimized("verify", "v1", "--full", "train_samples=2000", *keys, "--json")
    cells = json.loads(done.stdout)["cells"]
    assert {c["params"]["train_samples"] for c in cells if c["params"]["dataset"] == "mnist"} == {
        2000
    }
