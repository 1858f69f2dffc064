"""The paths of fused. test_variants.py has what every GPU variant must pass."""

import os
import signal
import time

import pytest
from driver import dataset_files, write_files
from known_answers import assert_known_answers
from on_gpu import SANITIZER_TOOLS, assert_sanitizer_is_clean, require_gpu

NARROW = ("precision=fp16,bf16", "hidden=128", "epochs=1")


@pytest.fixture
def fused(optimized):
    require_gpu(optimized, "fused")
    return optimized


@pytest.fixture
def with_clusters(fused):
    (cell,) = fused.run("fused")
    if cell["facts"]["path"] != "cluster":
        pytest.skip("this card or build has no clusters of 9 blocks")
    return fused


def paths_of(cells):
    assert {cell["status"] for cell in cells} == {"ok"}
    return [cell["facts"]["path"] for cell in cells]


def test_a_machine_with_no_gpu_knows_its_precisions_and_paths(mlpbench):
    cells = mlpbench.cells_of("[a]\nvariant = fused\nprecision = all\npath = auto, cluster, grid\n")
    assert sum("fused" in line for line in cells) == 9
    assert "cluster" in mlpbench.refuses("run", "fused", "path=warp")


def test_the_grid_can_be_forced_and_gives_the_known_answers(fused):
    assert paths_of(fused.run("fused", "path=grid")) == ["grid"]
    assert_known_answers(fused, "fused", "4,64", "path=grid", "precision=fp16")


def test_the_grid_passes_verify(fused):
    assert "skipped" not in fused("verify", "fused", "path=grid").stdout


def test_the_grid_takes_every_size_of_task(fused, folder):
    write_files(folder / "wide", dataset_files((1100,), 17, train=2300))
    write_files(folder / "narrow", dataset_files((31,), 16, train=2300))
    keys = ("dataset=wide,narrow", "hidden=128,129", "batch=256,257,1025", "epochs=1")
    assert "skipped" not in fused("verify", "fused", "path=grid", *keys).stdout


def test_the_grid_takes_every_cut_and_order_of_its_tasks(fused, folder):
    write_files(folder / "long", dataset_files((200,), 10, train=700))
    keys = ("dataset=long", "hidden=100,400", "batch=300", "epochs=1", "precision=fp16")
    tasks = ("forward_side=16,32,64", "update_rows=128,256,1024", "update_order=w1_first,w2_first")
    cells = fused.run("fused", *keys, *tasks)
    assert paths_of(cells) == ["grid"] * 36
    for first, second in zip(cells[::2], cells[1::2], strict=True):
        assert first["samples"][0]["weights_checksum"] == second["samples"][0]["weights_checksum"]


def test_a_smaller_cluster_gives_the_same_weights(with_clusters):
    keys = ("dataset=mnist", "train_samples=2000", "hidden=32", "epochs=1", "batch=5,32,96")
    cells = with_clusters.run("fused", *keys, "cluster_size=3,5,7,9")
    assert paths_of(cells) == ["cluster"] * 12
    assert len({cell["samples"][0]["weights_checksum"] for cell in cells}) == 3


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        (("cluster_size=3", "hidden=257"), "fewer with a smaller cluster_size"),
        (("cluster_size=3", "update_rows=128"), "cannot take both paths"),
        (("path=cluster", "update_order=w2_first"), "cannot take both paths"),
    ],
)
def test_an_option_that_could_have_no_effect_is_declined(with_clusters, keys, reason):
    (cell,) = with_clusters.run("fused", *keys, status=1)
    assert cell["status"] == "skipped" and reason in cell["reason"]


def test_the_cluster_takes_every_layout_of_steps_in_windows(with_clusters, folder):
    write_files(folder / "full", dataset_files((1039,), 48, train=1000))
    batches = "batch=1,2,3,5,8,9,16,17,32,33,64,65,127,128"
    done = with_clusters("verify", "fused", "path=cluster", "dataset=full,tiny", batches, *NARROW)
    assert "skipped" not in done.stdout


def test_the_cluster_takes_wide_networks_and_fp32(with_clusters, folder):
    write_files(folder / "long", dataset_files((200,), 16, train=700))
    keys = ("dataset=long", "hidden=128,129,1024", "batch=3,20,48,80,100", "epochs=1")
    assert "skipped" not in with_clusters("verify", "fused", "path=cluster", *keys).stdout


@pytest.mark.parametrize(
    ("keys", "need"),
    [
        (["batch=129"], "at most 128"),
        (["hidden=1025"], "1024 hidden units"),
        (["dataset=classes"], "48 classes"),
        (["dataset=inputs"], "1039 inputs"),
        (["dataset=some", "precision=fp32"], "16 classes in fp32"),
    ],
)
def test_just_past_a_limit_of_the_cluster_it_takes_the_grid(with_clusters, folder, keys, need):
    write_files(folder / "rows", dataset_files(train=300))
    write_files(folder / "classes", dataset_files(classes=49, train=200))
    write_files(folder / "some", dataset_files(classes=17))
    write_files(folder / "inputs", dataset_files((1040,)))
    automatic, forced = with_clusters.run("fused", "dataset=rows", *keys, "path=auto,cluster")
    assert paths_of([automatic]) == ["grid"]
    assert forced["status"] == "skipped" and need in forced["reason"]


@pytest.mark.parametrize("path", ["auto", "grid"])
def test_every_kernel_repeats_exactly(fused, path):
    batches = "batch=3,32,64" if path == "auto" else "batch=200,1000"
    keys = ("dataset=mnist", "hidden=128,300", "epochs=1", "repeats=2", f"path={path}", batches)
    keys += ("train_samples=6000",)
    for cell in fused.run("fused", *keys):
        first, second = cell["samples"]
        assert cell["status"] == "ok" and first["weights_checksum"] == second["weights_checksum"]


def test_fp32_is_as_exact_as_fp32_arithmetic(fused):
    """Its operands are three bf16s. With one missing it would still pass the harness's check."""
    (cell,) = fused.run("fused", "precision=fp32", "dataset=mnist", "hidden=128", "batch=64")
    assert cell["samples"][0]["check_error"] < 5e-6


def test_a_rate_that_gives_nans_ends_as_diverged_and_does_not_hang(fused):
    keys = ("learning_rate=1e6", "precision=all", "path=auto,grid", "timeout=60")
    cells = fused.run("fused", *keys)
    assert {cell["status"] for cell in cells} == {"diverged"}


def test_a_crowd_of_models_takes_every_shape(with_clusters, folder):
    write_files(folder / "long", dataset_files((799,), 16, train=300))
    keys = ("dataset=long,tiny", "hidden=40,256", "batch=5,64,130", "epochs=2")
    cells = with_clusters.run("fused", *keys, "precision=fp16,bf16", "together=seed", "seed=1..9")
    assert paths_of(cells) == ["crowd"] * 24


def test_more_models_than_the_card_holds_repeat_exactly(with_clusters):
    keys = ("together=seed,learning_rate", "seed=1..70", "learning_rate=0.1, 1e6", "hidden=128")
    first, second = (with_clusters.run("fused", *keys)[0] for _ in range(2))
    assert paths_of([first]) == ["crowd"] and first["models"] == second["models"]
    assert [model["status"] for model in first["models"]] == ["ok"] * 70 + ["diverged"] * 70


@pytest.mark.parametrize("key", ["seed=1..7", "precision=fp32", "hidden=257"])
def test_models_that_a_crowd_does_not_suit_train_in_turn(with_clusters, key):
    assert paths_of(with_clusters.run("fused", "together=seed", "seed=1..8", key)) == ["cluster"]


def test_the_resident_kernel_answers_wherever_its_weights_and_rows_have_room(fused, folder):
    """W1 goes to registers, then to shared memory, and then stays in L2."""
    write_files(folder / "long", dataset_files((30001,), 10, train=40))
    for keys in (
        ("dataset=mnist", "hidden=256,500", "batch=3,1100", "precision=fp16,fp32"),
        ("dataset=long", "hidden=20", "batch=1,19", "precision=bf16"),
    ):
        assert {cell["status"] for cell in fused.run("fused", "task=infer", *keys)} == {"ok"}


def test_the_resident_kernel_ends_with_its_process(fused):
    """Else the next process would share the card with it."""
    running = fused.start("run", "fused", "task=infer", "batch=1", "repeats=1000", "budget=1h")
    assert any("answered" in line for line in running.stderr)
    time.sleep(0.3)
    os.killpg(running.pid, signal.SIGKILL)
    running.wait()
    time.sleep(1)
    (cell,) = fused.run("fused", "task=infer", "batch=1")
    assert cell["status"] == "ok" and cell["samples"][0]["latency_s"] < 1e-3


@pytest.mark.parametrize("tool", SANITIZER_TOOLS)
def test_crowds_and_requests_are_clean_under_compute_sanitizer(with_clusters, tool):
    keys = ("fused", "dataset=tiny", "hidden=70", "precision=fp16", "epochs=1")
    assert_sanitizer_is_clean(with_clusters, tool, *keys, "batch=30", "together=seed", "seed=1..8")
    assert_sanitizer_is_clean(with_clusters, tool, *keys, "batch=1,30", "task=infer")


@pytest.mark.parametrize("tool", SANITIZER_TOOLS)
def test_requests_are_clean_under_compute_sanitizer_when_the_chip_lacks_room(fused, folder, tool):
    """For W1, with few rows and with many, and then for the rows too."""
    write_files(folder / "odd", dataset_files((201,), 20))
    write_files(folder / "long", dataset_files((30001,), 10))
    keys = ("fused", "task=infer", "precision=fp16")
    assert_sanitizer_is_clean(fused, tool, *keys, "dataset=odd", "hidden=700", "batch=3,1100")
    assert_sanitizer_is_clean(fused, tool, *keys, "dataset=long", "hidden=20", "batch=1,19")


def test_launched_requests_stay_inside_buffers_of_odd_sizes(fused, folder):
    write_files(folder / "odd", dataset_files((33,), 7))
    keys = ("task=infer", "input=device", "batch=20001", "precision=fp16", "dataset=odd")
    assert_sanitizer_is_clean(fused, "memcheck", "fused", *keys, "hidden=33")


@pytest.mark.parametrize("tool", SANITIZER_TOOLS)
def test_every_kernel_is_clean_under_compute_sanitizer(fused, folder, tool):
    write_files(folder / "long", dataset_files((200,), 10, train=450))
    keys = ("dataset=long", "hidden=100,130", "batch=12,30,64,260", "precision=fp16")
    assert_sanitizer_is_clean(fused, tool, "fused", *keys, "epochs=1")


@pytest.mark.parametrize("tool", SANITIZER_TOOLS)
def test_the_tunable_kernels_are_clean_under_compute_sanitizer(with_clusters, folder, tool):
    write_files(folder / "long", dataset_files((200,), 10, train=300))
    keys = ("fused", "dataset=long", "batch=30", "precision=fp16", "epochs=1")
    tasks = ("forward_side=32", "update_rows=128", "update_order=w2_first")
    assert_sanitizer_is_clean(with_clusters, tool, *keys, "hidden=130", *tasks)
    assert_sanitizer_is_clean(with_clusters, tool, *keys, "hidden=60", "cluster_size=5")
