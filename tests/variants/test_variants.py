"""The built-in variants. Those that need a GPU are skipped without one."""

import pytest
from driver import dataset_files, write_files
from known_answers import KNOWN, assert_known_answers
from on_gpu import SANITIZER_TOOLS, assert_sanitizer_is_clean, require_gpu

# These wait for the device at every sample, so all of MNIST takes them most of a minute.
SLOW = ["cuda-naive", "openacc"]
ANSWERING = ["cuda-optimized", "wmma", "cublas", "fused"]


@pytest.fixture(params=[*ANSWERING, *SLOW])
def gpu_variant(request, optimized):
    require_gpu(optimized, request.param)
    return request.param


def test_sequential_gives_the_known_answers(optimized):
    assert_known_answers(optimized, "sequential", "1,64")


@pytest.mark.parametrize("variant", ["cpu-simd", "openblas", "libxsmm"])
def test_fast_cpu_variant_gives_the_known_answers(optimized, variant):
    assert_known_answers(optimized, variant, "1,64")


def test_gpu_variant_gives_the_known_answers(optimized, gpu_variant):
    batches = "1" if gpu_variant in SLOW else ",".join(map(str, KNOWN))
    assert_known_answers(optimized, gpu_variant, batches)


def test_gpu_variant_passes_verify(optimized, gpu_variant):
    full = [] if gpu_variant in SLOW else ["--full"]
    assert "skipped" not in optimized("verify", gpu_variant, *full).stdout


def test_gpu_variant_takes_large_and_odd_shapes(optimized, gpu_variant, folder):
    write_files(folder / "many", dataset_files((33,), 300, train=2500, test=2100))
    write_files(folder / "dot", dataset_files((1,), 2, train=2500))
    done = optimized(
        "verify", gpu_variant, "dataset=many,dot", "hidden=3,1024", "batch=33,2049", "epochs=1"
    )
    assert "skipped" not in done.stdout


def test_gpu_variant_repeats_exactly_and_records_the_card(optimized, gpu_variant):
    keys = ["train_samples=1000"] * (gpu_variant in SLOW) + ["hidden=128", "batch=64", "repeats=3"]
    (cell,) = optimized.run(gpu_variant, "dataset=mnist", *keys)
    assert len({sample["weights_checksum"] for sample in cell["samples"]}) == 1
    assert cell["facts"]["device"] == optimized.result()["machine"]["gpu"]
    assert all(sample["gpu"]["after"]["sm_mhz"] > 0 for sample in cell["samples"])


@pytest.mark.parametrize("gpu_variant", ANSWERING, indirect=True)
def test_gpu_variant_answers_requests_of_any_shape(optimized, gpu_variant, folder):
    write_files(folder / "many", dataset_files((33,), 300, train=600, test=700))
    keys = ("task=infer", "input=host,device")
    for shapes in (
        ("dataset=mnist", "hidden=128", "batch=1,17,14001"),
        ("dataset=many", "hidden=300", "batch=3,2500", "precision=all"),
    ):
        cells = optimized.run(gpu_variant, *keys, *shapes)
        assert {cell["status"] for cell in cells} == {"ok"}


@pytest.mark.parametrize("tool", SANITIZER_TOOLS)
def test_gpu_variant_is_clean_under_compute_sanitizer(optimized, gpu_variant, tool):
    keys = ["dataset=tiny", "hidden=40", "batch=1,7"] * (gpu_variant in SLOW)
    if (gpu_variant, tool) == ("wmma", "racecheck"):  # every operand goes through shared memory
        keys = ["hidden=40", "batch=18"]
    assert_sanitizer_is_clean(optimized, tool, gpu_variant, "epochs=1", "train_samples=20", *keys)


def test_gpu_variant_stays_inside_buffers_of_odd_sizes(optimized, gpu_variant, folder):
    """No buffer is a whole number of vectors, or of words."""
    write_files(folder / "odd", dataset_files((201,), 7, train=41, test=21))
    keys = (gpu_variant, "dataset=odd", "hidden=33", "epochs=1")
    assert_sanitizer_is_clean(optimized, "memcheck", *keys, "batch=7")
    if gpu_variant in ANSWERING:
        requests = ("task=infer", "input=host,device", "batch=37")
        assert_sanitizer_is_clean(optimized, "memcheck", *keys, *requests)
