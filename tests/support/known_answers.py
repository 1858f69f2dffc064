"""What the workload comes to on MNIST."""

import pytest

# Batch size -> test accuracy, test loss and the first epoch's loss, from NumPy in fp64.
KNOWN = {
    1: (0.9749, 0.080704, 0.216698),
    4: (0.9676, 0.106484, 0.316100),
    8: (0.9555, 0.149067, 0.387119),
    16: (0.9402, 0.205560, 0.483608),
    32: (0.9270, 0.259197, 0.623167),
    64: (0.9123, 0.314417, 0.829454),
    128: (0.8966, 0.386748, 1.117783),
    256: (0.8761, 0.507080, 1.467763),
    512: (0.8441, 0.726653, 1.797377),
    1024: (0.7874, 1.101486, 2.028116),
}


def assert_is_known_answer(cell):
    accuracy, loss, first_loss = KNOWN[cell["params"]["batch"]]
    points, share = (0.005, 0.15) if cell["params"]["batch"] == 1 else (0.002, 0.01)
    assert cell["status"] == "ok"
    assert cell["test_accuracy"] == pytest.approx(accuracy, abs=points)
    assert cell["test_loss"] == pytest.approx(loss, rel=share)
    assert cell["epochs"][0]["loss"] == pytest.approx(first_loss, rel=0.01)


def assert_known_answers(harness, variant, batches, *others):
    keys = ("dataset=mnist", "precision=all", *others)
    for cell in harness.run(variant, *keys, "hidden=128", f"batch={batches}"):
        assert_is_known_answer(cell)
    for cell in harness.run(
        variant, *keys, "hidden=40", "batch=48", "epochs=1", "train_samples=1000"
    ):
        assert cell["test_accuracy"] == pytest.approx(0.2170, abs=0.002)
        assert cell["test_loss"] == pytest.approx(2.192805, rel=0.01)
