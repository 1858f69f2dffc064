"""`mlpbench limits`, and the floors that sweeps make of them."""

import json
import subprocess

import pytest
from driver import dataset_files, idx, write_files
from made_up_results import lines, svg_texts
from on_gpu import require_gpu


@pytest.fixture
def alone(optimized, folder):
    """With a cache of its own."""
    optimized.env["XDG_CACHE_HOME"] = str(folder / "cache")
    return optimized


def cached(harness):
    (path,) = harness.folder.glob("cache/mlpbench/limits/*.json")
    return path


def change_cache(harness, **values):
    path = cached(harness)
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


def test_it_measures_the_cpu(alone):
    found = json.loads(alone("limits", "--json").stdout)
    cpu = found["cpu"]
    assert 1e8 < cpu["fp64_operations_per_s"] < cpu["fp32_operations_per_s"] < 1e12
    assert 1e8 < cpu["memory_bytes_per_s"] < cpu["cache_bytes_per_s"] < 2e12
    assert bool(found["gpu"]) != bool(found.get("no_gpu"))
    assert "fp32 arithmetic" in alone("limits").stdout and "no arguments" in alone.refuses(
        "limits", "x"
    )


def test_the_program_links_no_cuda_library(alone):
    needed = subprocess.check_output(["ldd", alone.command()[0]], text=True)
    assert "libjansson" in needed and "libcu" not in needed and "nvidia" not in needed


def test_a_sweep_records_them_from_the_cache(alone):
    alone.run("sequential")
    change_cache(alone, measured="2020-01-01T00:00:00Z")
    alone.run("sequential")
    assert alone.result()["limits"] == {"cpu": pytest.approx(json.loads(cached(alone).read_text()))}
    assert alone.result()["limits"]["cpu"]["measured"].startswith("2020")


@pytest.mark.parametrize("damage", ["", "[]", '{"cores": "two"}', "{\0"])
def test_a_damaged_cache_is_measured_again(alone, damage):
    alone.run("sequential")
    cached(alone).write_text(damage)
    (cell,) = alone.run("sequential")
    assert cell["floor"]["multiple"] > 1 and json.loads(cached(alone).read_text())["cores"] >= 1


def test_a_floor_counts_only_the_pixels_that_are_not_zero(alone, folder):
    files = dataset_files()
    files["train-images-idx3-ubyte"] = idx((40, 4, 5), bytes([0, 0, 0, 200] * 200))
    write_files(folder / "sparse", files)
    (cell,) = alone.run("sequential", "dataset=sparse", "epochs=2")
    floor = cell["floor"]
    assert floor["operations"] == 2 * 40 * (2 * 2 * 5 * 8 + 3 * 2 * 8 * 3)
    assert floor["multiple"] == pytest.approx(cell["samples"][0]["train_s"] / floor["floor_s"])
    assert floor["floor_s"] > 0.999 * floor["operations"] / floor["operations_per_s"]


def test_a_cell_below_its_floor_has_the_limits_measured_again_and_stays_ok(alone):
    alone.run("sequential")
    change_cache(alone, fp64_operations_per_s=1000)
    (cell,) = alone.run("sequential")
    assert cell["status"] == "ok" and "until the limits were measured" in cell["floor"]["note"]
    assert alone.result()["limits"]["cpu"]["fp64_operations_per_s"] > 1e8
    assert cell["floor"]["multiple"] > 1


def test_the_report_has_the_floors_and_a_roofline(alone, folder):
    alone.run("sequential,cpu-simd,openblas", "batch=1,20")
    alone("report", "r.json", "-o", "out")
    assert len(lines(alone, "floor_table")) == 6
    named = [text for text in svg_texts(folder / "out/roofline_figure.svg") if ", batch " in text]
    assert len(named) == 2 and "V1 sequential fp64, batch 1" in named


def test_a_merge_keeps_each_devices_limits_and_each_cells_floor(alone, folder):
    cells = []
    for variant, device in (("sequential", "cpu"), ("cpu-simd", "gpu")):
        cells += alone.run(variant)
        limits = {device: alone.result()["limits"]["cpu"]}
        (folder / f"{device}.json").write_text(json.dumps(alone.result() | {"limits": limits}))
    alone("merge", "cpu.json", "gpu.json", "-o", "all.json")
    merged = alone.result("all.json")
    assert set(merged["limits"]) == {"cpu", "gpu"}
    assert [cell["floor"] for cell in merged["cells"]] == [cell["floor"] for cell in cells]


def test_a_gpu_that_cannot_be_measured_costs_only_the_floor(with_mock_gpu):
    (cell,) = with_mock_gpu.run("unruly", "mishap=gpu")
    assert cell["status"] == "ok" and list(cell["floor"]) == ["note"]


def test_on_the_gpu_it_measures_every_limit_and_no_cell_is_below_its_floor(alone):
    require_gpu(alone, "fused")
    gpu = json.loads(alone("limits", "--json").stdout)["gpu"]
    assert gpu["fp16_operations_per_s"] > 2 * gpu["fp32_operations_per_s"] > 1e12
    assert gpu["cache_bytes_per_s"] > gpu["memory_bytes_per_s"] > gpu["bus_bytes_per_s"]
    assert gpu["block_barrier_s"] < gpu["grid_barrier_s"] < 1e-5
    assert gpu["graph_node_s"] < gpu["launch_s"] < 1e-4 and gpu["round_trip_s"] < 1e-4
    for cell in alone.run("fused", "dataset=mnist", "hidden=128", "batch=1024", "task=train,infer"):
        assert cell["floor"]["device"] == "gpu" and cell["floor"]["multiple"] > 1
