"""The built-in variants. Those that need a GPU are skipped without one."""

import json
import shutil
import subprocess

import pytest
from driver import dataset_files, write_files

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
    1024: (0.7874, 1.101486, 2.028116),
}


@pytest.fixture(params=["cuda-optimized", "cublas"])
def gpu_variant(request, optimized):
    listed = json.loads(optimized("list", "--json").stdout)["variants"]
    (variant,) = (each for each in listed if each["name"] == request.param)
    if not variant["available"]:
        assert "no GPU" in variant["reason"] or "NVIDIA driver" in variant["reason"]
        pytest.skip(variant["reason"])
    return request.param


def assert_known_answers(harness, variant, batches):
    keys = ("dataset=mnist", "precision=all")
    for cell in harness.run(variant, *keys, "hidden=128", f"batch={batches}"):
        accuracy, loss, first_loss = KNOWN[cell["params"]["batch"]]
        points, share = (0.005, 0.15) if cell["params"]["batch"] == 1 else (0.002, 0.01)
        assert cell["status"] == "ok"
        assert cell["test_accuracy"] == pytest.approx(accuracy, abs=points)
        assert cell["test_loss"] == pytest.approx(loss, rel=share)
        assert cell["epochs"][0]["loss"] == pytest.approx(first_loss, rel=0.01)
    for cell in harness.run(
        variant, *keys, "hidden=40", "batch=48", "epochs=1", "train_samples=1000"
    ):
        assert cell["test_accuracy"] == pytest.approx(0.2170, abs=0.002)
        assert cell["test_loss"] == pytest.approx(2.192805, rel=0.01)


def test_sequential_gives_the_known_answers(optimized):
    assert_known_answers(optimized, "sequential", "1,64")


@pytest.mark.parametrize("variant", ["cpu-simd", "openblas"])
def test_fast_cpu_variant_gives_the_known_answers(optimized, variant):
    assert_known_answers(optimized, variant, "1,64")


def test_gpu_variant_gives_the_known_answers(optimized, gpu_variant):
    assert_known_answers(optimized, gpu_variant, ",".join(map(str, KNOWN)))


def test_gpu_variant_passes_verify(optimized, gpu_variant):
    assert "skipped" not in optimized("verify", gpu_variant, "--full").stdout


def test_gpu_variant_takes_large_and_odd_shapes(optimized, gpu_variant, folder):
    write_files(folder / "many", dataset_files((33,), 300, train=2500, test=2100))
    write_files(folder / "dot", dataset_files((1,), 2, train=2500))
    done = optimized(
        "verify", gpu_variant, "dataset=many,dot", "hidden=3,1024", "batch=33,2049", "epochs=1"
    )
    assert "skipped" not in done.stdout


def test_gpu_variant_repeats_exactly_and_records_the_card(optimized, gpu_variant):
    (cell,) = optimized.run(gpu_variant, "dataset=mnist", "hidden=128", "batch=64", "repeats=3")
    assert len({sample["weights_checksum"] for sample in cell["samples"]}) == 1
    assert cell["facts"]["device"] == optimized.result()["machine"]["gpu"]
    assert all(sample["gpu"]["after"]["sm_mhz"] > 0 for sample in cell["samples"])


@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "initcheck", "synccheck"])
def test_gpu_variant_is_clean_under_compute_sanitizer(optimized, gpu_variant, tool):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("needs compute-sanitizer")
    sanitizer = [
        "compute-sanitizer",
        "--tool",
        tool,
        "--target-processes",
        "all",
        "--error-exitcode",
        "9",
    ]
    sanitizer += ["--leak-check", "full"] * (tool == "memcheck")
    verify = optimized.command("verify", gpu_variant, "epochs=1", "train_samples=20")
    done = subprocess.run(sanitizer + verify, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "SUMMARY: 0 " in done.stdout and "passed" in done.stdout
