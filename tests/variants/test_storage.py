"""Codecs, as the keys storage and activation_storage select them."""

import shutil
import subprocess

import pytest
from driver import ROOT, dataset_files, idx, write_files
from made_up_results import cell, lines, report, result, stored
from on_gpu import SANITIZER_TOOLS, assert_sanitizer_is_clean, require_gpu

EXACT = ["fp32", "zero_suppressed", "zero_runs"]
HOLD_PIXELS = ["fp16", "bf16", "u8"]
LOSSY = ["u4", "block_scaled"]
ALL = ",".join(EXACT + HOLD_PIXELS + LOSSY)


@pytest.fixture(params=["openblas", "cublas"])
def variant(request):
    return request.param


@pytest.fixture
def harness(variant, mlpbench, optimized):
    if variant == "openblas":
        return mlpbench
    require_gpu(optimized, variant)
    return optimized


def by_codec(cells, key):
    return {each["options"][key]: each for each in cells}


def weights_of(each):
    return each["samples"][0]["weights_checksum"]


def metric(each, name):
    return each["samples"][0]["metrics"][name]


@pytest.mark.parametrize(
    ("key", "lossy"), [("storage", LOSSY), ("activation_storage", HOLD_PIXELS + LOSSY)]
)
def test_lossless_codecs_give_the_same_weights_and_lossy_ones_depart(harness, variant, key, lossy):
    cells = by_codec(harness.run(variant, f"{key}=none,auto,{ALL}", "precision=fp32"), key)
    plain = cells.pop("none")
    assert len(cells) == 9 and key not in plain["facts"]
    for codec, each in cells.items():
        assert (weights_of(each) != weights_of(plain)) == (codec in lossy), codec
        assert each["status"] == ("departs" if codec in lossy else "ok")
        assert each["test_loss"] == pytest.approx(plain["test_loss"], rel=0.1)
    assert cells["u4"]["reason"] == f"{key} = u4 is lossy"
    assert cells["auto"]["facts"][key] in cells.keys() - lossy - {"auto"}


def test_a_cell_with_two_lossy_codecs_names_both(mlpbench):
    (both,) = mlpbench.run("openblas", "storage=u4", "activation_storage=u8")
    assert both["reason"] == "storage = u4 is lossy; activation_storage = u8 is lossy"


def test_every_kind_passes_verify_in_both_buffers(harness, variant):
    done = harness(
        "verify",
        variant,
        "storage=u8,zero_suppressed,zero_runs",
        "activation_storage=" + ",".join(EXACT),
        "precision=fp32",
        "hidden=1,40",
    )
    assert "passed" in done.stdout


@pytest.mark.parametrize("batch", [7, 300, 1500])
def test_a_global_codec_goes_through_many_chunks_in_bounded_scratch(harness, variant, batch):
    keys = ("dataset=mnist", "train_samples=3001", "epochs=2", f"batch={batch}")
    plain, chunked = harness.run(variant, "storage=none,zero_runs", *keys)
    assert weights_of(chunked) == weights_of(plain)
    bound = 256 << 10 if variant == "openblas" else 4 << 20
    assert 0 < metric(chunked, "storage_scratch_bytes") <= max(bound, batch * 784 * 4)


def test_on_mnist_u8_and_zero_suppression_are_as_small_as_promised(harness, variant, optimized):
    keys = ("dataset=mnist", "epochs=1", "batch=256")
    cells = optimized.run(variant, "storage=fp32,u8,zero_suppressed", *keys)
    assert [metric(each, "storage_bytes") for each in cells[:2]] == [188_160_000, 47_040_000]
    plain, u8, suppressed = (metric(each, "storage_measured_bytes") for each in cells)
    assert plain / u8 >= 3.5 and plain / suppressed >= 10
    assert len({weights_of(each) for each in cells}) == 1


def test_whether_a_codec_is_lossless_depends_on_the_data(mlpbench, folder):
    files = dataset_files()
    pixels = files["train-images-idx3-ubyte"][16:]
    files["train-images-idx3-ubyte"] = idx((40, 4, 5), bytes(255 * (p > 127) for p in pixels))
    write_files(folder / "two-tone", files)
    plain, small = mlpbench.run("openblas", "storage=none,u4", "dataset=two-tone")
    assert small["status"] == "ok" and weights_of(small) == weights_of(plain)


def test_auto_keeps_to_the_limit_and_to_lossless_codecs(harness, variant):
    keys = ("dataset=mnist", "train_samples=40", "storage=auto")
    cells = harness.run(variant, *keys, "storage_limit=12K,6 KiB")
    assert cells[0]["facts"]["storage"] == "zero_suppressed"
    assert metric(cells[0], "storage_bytes") <= 12 << 10
    assert cells[1]["status"] == "skipped"
    assert "no lossless codec that fits, with storage_limit = 6144 bytes" in cells[1]["reason"]
    # Of the small dataset, only u4 would fit in this.
    (tight,) = harness.run(variant, "storage=auto", "storage_limit=0.5k", status=1)
    assert tight["status"] == "skipped"


def test_a_named_codec_over_the_limit_is_skipped(mlpbench):
    over, within = mlpbench.run("openblas", "storage=fp32", "storage_limit=3.12kb,3.125K")
    assert (
        over["reason"]
        == "storage = fp32 needs 3200 bytes, which is over storage_limit = 3194 bytes"
    )
    assert (over["status"], within["status"]) == ("skipped", "ok")


def test_a_limit_that_is_no_size_says_so(mlpbench):
    texts = ["64", "M", "0M", "-1M", "1.2.3M", "4 apples", "4MM", "%s"]
    for text in texts:
        error = mlpbench.refuses("run", "openblas", "dataset=tiny", f"storage_limit=1M,{text}")
        assert "argument 'storage_limit=" in error and ": storage_limit " in error


def test_an_unknown_codec_is_refused_with_the_choices(mlpbench):
    assert "zero_suppressed" in mlpbench.refuses("run", "openblas", "storage=zip")


def test_a_new_codec_is_one_file(optimized, folder):
    tree = folder / "tree"
    for part in ("make", "variants", "harness/include"):
        shutil.copytree(ROOT / part, tree / part)
    shutil.copy(ROOT / "Makefile", tree)
    codecs = tree / "variants/common/storage/element"
    (codecs / "mine.h").write_text((codecs / "u8.h").read_text().replace("u8_", "mine_"))
    subprocess.run(
        ["make", "-s", "NVCC=", "BUILD=b", "b/lib/mlpbench/openblas.so"], cwd=tree, check=True
    )
    plain, mine = optimized.run(tree / "b/lib/mlpbench/openblas.so", "storage=none,mine")
    assert mine["facts"]["storage"] == "mine" and weights_of(mine) == weights_of(plain)


@pytest.mark.parametrize("tool", SANITIZER_TOOLS)
def test_the_kernels_are_clean(optimized, tool):
    require_gpu(optimized, "cublas")
    shapes = ("precision=fp16", "batch=7", "hidden=40", "epochs=1")
    assert_sanitizer_is_clean(
        optimized,
        tool,
        "cublas",
        *shapes,
        "storage=u8,zero_suppressed,zero_runs",
        "activation_storage=u4,block_scaled,zero_suppressed,zero_runs",
    )


def test_the_table_sets_each_codec_against_fp32(mlpbench):
    def made(codec, train_s, size, asked=None, **more):
        plain = cell("mine", "fp32", 100, train_s, storage=asked or codec, **more)
        figures = {"bytes": 0.9 * size, "encode_s": 0.25, "upload_s": size / 1e9}
        return stored(plain, "storage", codec, 80e6, size, **figures)

    cells = [
        cell("mine", "fp32", 100, 1.8),
        made("fp32", 3.6, 80e6),
        made("u8", 2.7, 20e6, asked="auto", storage_limit="30M"),
        made("u4", 5.4, 10e6, accuracy=0.85, status="departs"),
    ]
    report(mlpbench, result(*cells))
    assert lines(mlpbench, "storage_table") == [
        "mine|fp32|100|storage=none|||–|||1000|0.50×|90.00%|ok",
        "mine|fp32|100|storage=fp32|72.0|80.0|1.00×|250|80.0|2000|1.00×|90.00%|ok",
        "mine storage\\_limit=30M|fp32|100|storage=auto: u8|"
        "18.0|20.0|4.00×|250|20.0|1500|0.75×|90.00%|ok",
        "mine|fp32|100|storage=u4|9.00|10.0|8.00×|250|10.0|3000|1.50×|85.00%|departs",
    ]
    assert len(lines(mlpbench, "speedup_table")) == 1
    assert not (mlpbench.folder / "out/ablation_table.md").exists()
