"""cpu-simd: each instruction set, any number of threads, and shapes around its tiles."""

import random
from pathlib import Path

import pytest
from driver import BUILD, compile_variant, dataset_files, write_files

FLAGS = set(Path("/proc/cpuinfo").read_text().split())
NEEDS = {
    "avx512": {"avx512bw", "avx512dq", "avx512vl"},
    "avx2": {"avx2", "fma", "bmi1"},
    "portable": set(),
}
# One row, the two ways to update, a full group, and several groups with a short one.
SHAPES = ("hidden=33,130", "batch=1,4,5,64,131", "epochs=1")
SCHEDULES = "by_rows,by_units,overlap_slabs,overlap_tiles"


def write_sparse(folder, inputs, zero_share):
    """Includes blank images, and inputs that are always zero."""
    draw = random.Random(inputs)
    files = dataset_files((inputs,), 5, train=270, test=70)
    for name, data in files.items():
        if "images" in name:
            files[name] = data[:12] + bytes(
                0 if i % inputs % 7 == 3 or i // inputs == 9 or draw.random() < zero_share else byte
                for i, byte in enumerate(data[12:])
            )
    write_files(folder, files)


def assert_all_pass(harness, variant, *keys):
    done = harness("verify", variant, *keys)
    assert "passed" in done.stdout and "skipped" not in done.stdout


@pytest.mark.parametrize("isa", NEEDS)
def test_each_instruction_set_is_right_around_the_edges_of_tiles(mlpbench, folder, isa):
    if not NEEDS[isa] <= FLAGS:
        pytest.skip(f"this CPU lacks {isa}")
    write_sparse(folder / "whole", 64, 0)
    write_sparse(folder / "over", 129, 0.8)
    assert_all_pass(mlpbench, "cpu-simd", f"isa={isa}")
    assert_all_pass(mlpbench, "cpu-simd", f"isa={isa}", "dataset=whole,over", *SHAPES)


def test_every_schedule_gives_the_same_bits_at_every_width(mlpbench, folder):
    write_sparse(folder / "wide", 200, 0.7)
    isas = ",".join(isa for isa, needs in NEEDS.items() if needs <= FLAGS)
    keys = ("dataset=wide", "hidden=100", "batch=3,131", "epochs=1", "threads=2", f"isa={isas}")
    weights = {}
    for cell in mlpbench.run("cpu-simd", *keys, "slab=4,6,8,12", f"schedule={SCHEDULES}"):
        assert cell["status"] == "ok"
        kind = tuple(cell["options"][key] for key in ("isa", "slab", "batch"))
        weights.setdefault(kind, set()).add(cell["samples"][0]["weights_checksum"])
    assert {len(checksums) for checksums in weights.values()} == {1}
    assert_all_pass(mlpbench, "cpu-simd", "slab=12", "block_rows=4,64", "schedule=overlap_tiles")


def test_the_layout_of_avx512_is_right_on_any_cpu(optimized, folder):
    other_widths = BUILD.glob("objects/variants/cpu-simd/*.slab*.o")
    flags = ("-Wno-psabi", "-DPORTABLE_VECTOR_BYTES=64", *other_widths)
    compile_variant("cpu-simd", folder / "wide.so", *flags)
    write_sparse(folder / "over", 129, 0.8)
    assert_all_pass(optimized, "./wide.so", "isa=portable", "dataset=over", "threads=2", *SHAPES)


def test_it_takes_the_widest_instructions_and_declines_those_that_are_missing(mlpbench):
    present = [isa for isa, needs in NEEDS.items() if needs <= FLAGS]
    for cell in mlpbench.run("cpu-simd", "isa=auto,avx512,avx2,portable"):
        isa = cell["options"]["isa"]
        if isa == "auto" or isa in present:
            assert cell["facts"]["kernels"] == (present[0] if isa == "auto" else isa)
        else:
            assert (cell["status"], cell["reason"]) == ("skipped", f"this CPU lacks {isa}")


def test_threads_do_the_same_work_and_repeat_exactly(mlpbench, folder):
    write_sparse(folder / "wide", 400, 0.7)
    keys = ("dataset=wide", "hidden=70", "batch=67", "epochs=1", "threads=1,2,3,4096", "repeats=3")
    cells = mlpbench.run("cpu-simd", *keys)
    assert [cell["facts"]["threads"] for cell in cells] == ["1", "2", "3", "7"]
    for cell in cells:
        assert cell["status"] == "ok" and cell["check_after"]["against"] == "reference"
        assert len({sample["weights_checksum"] for sample in cell["samples"]}) == 1


def test_a_step_that_is_too_small_for_barriers_gets_one_thread(mlpbench):
    assert mlpbench.run("cpu-simd", "threads=8")[0]["facts"]["threads"] == "1"
