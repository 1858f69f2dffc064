"""Profiles. Without a GPU, CUPTI is the mock in mocks/cupti.c, which says what a step is."""

import csv
import json
import shutil
import signal
import subprocess

import pytest
from driver import kept_samples, small
from made_up_results import lines, report
from on_gpu import require_gpu


def profile(harness, variant, *keys, status=0):
    done = harness("profile", variant, *small(*keys), "-o", "r.json", "--force", status=status)
    return harness.result()["cells"][0].get("profile"), done


def tallies(profile, kind, phase="train", field="calls"):
    return {each["name"]: each[field] for each in profile[kind] if each["phase"] == phase}


def slices(harness, profile):
    events = json.loads((harness.folder / profile["timeline"]).read_text())["traceEvents"]
    return [event for event in events if event["ph"] == "X"]


@pytest.fixture
def traced(optimized):
    mocks = optimized.prefix / "tests/mocks"
    tracer = next(mocks.glob("libcupti.so.[1-9]*"), None)
    if not tracer:
        pytest.skip("built without CUPTI, which comes with the CUDA toolkit")
    optimized.env |= {"LD_LIBRARY_PATH": str(mocks), "UNRULY_TRACER": str(tracer)}
    optimized.env.pop("CUDA_VISIBLE_DEVICES", None)
    return optimized


def test_a_cpu_variant_gets_its_ranges_and_a_timeline(mlpbench):
    found, done = profile(mlpbench, "unruly", "mishap=slow")
    epochs = {"epoch 1": 1, "epoch 2": 1, "epoch 3": 1}
    assert tallies(found, "ranges") == epochs | {"train": 1, "left open": 3}
    assert tallies(found, "ranges", "setup") == {"setup": 1}
    assert tallies(found, "ranges", field="time_s")["left open"] >= 0.06
    assert found["kernels"] == [] and not {"gpu_busy_s", "error"} & set(found)
    assert done.stdout.count("left open") == 1  # with those of the check
    assert "Profile analysis: ranges" in done.stdout and "API" not in done.stdout
    assert found["timeline"].startswith("r-timelines/") and found["timeline"] in done.stderr
    by_name = {event["name"]: event for event in slices(mlpbench, found)}
    train, last = by_name["train"], by_name["epoch 3"]
    assert train["ts"] < last["ts"] < last["ts"] + last["dur"] <= train["ts"] + train["dur"]


def test_the_profiled_run_is_in_no_timing(mlpbench):
    plain, profiled = (
        mlpbench.run("sequential", "repeats=2", f"profile={wanted}")[0] for wanted in ("no", "YES")
    )
    assert "profile" not in plain and profiled["params"] == plain["params"]
    assert len(kept_samples(profiled)) == 2
    assert profiled["profile"]["test_loss"] == plain["test_loss"]


def test_a_cell_with_no_time_gets_no_profile(mlpbench):
    assert profile(mlpbench, "planted", "fault=stale", status=1)[0] is None


def test_more_names_than_the_log_holds_are_still_counted(mlpbench):
    found, _ = profile(mlpbench, "sequential", "epochs=700", "batch=40")
    calls = tallies(found, "ranges")
    assert sum(calls.values()) == 701 and len(calls) <= 501 and calls["(other names)"] > 200


def test_an_interrupted_profile_is_made_on_resuming(mlpbench, folder):
    command = ("run", "unruly", *small("mishap=slow", "epochs=30", "profile=yes"), "-o", "r.json")
    running = mlpbench.start(*command)
    for line in running.stderr:
        if line.startswith("Profiling"):
            running.send_signal(signal.SIGINT)
    assert running.wait() == -signal.SIGINT and not mlpbench.result()["complete"]
    mlpbench(*command, "--resume")
    (cell,) = mlpbench.result()["cells"]
    assert len(kept_samples(cell)) == 1 and tallies(cell["profile"], "ranges")["left open"] == 30


def test_kernels_calls_and_copies_are_summed_by_phase(traced):
    found, _ = profile(traced, "unruly", "mishap=gpu")
    assert tallies(found, "kernels") == {"update": 30, "product<2>": 30}
    assert tallies(found, "kernels", "setup") == {"update": 10, "product<2>": 10}
    assert tallies(found, "api_calls", field="time_s") == {"cudaLaunchKernel": 120e-6}
    copied = {"host to device": 1_500_000, "device to host": 120_000}
    assert tallies(found, "copies", field="bytes") == copied
    assert found["gpu_busy_s"] == 30 * 17 / 1e6
    traced("report", "r.json", "-o", "out")
    assert lines(traced, "gpu_table")[:2] == [
        r"unruly mishap=gpu|fp32|7|product\<2\>|30|0.300|10.0|52.6%",
        "unruly mishap=gpu|fp32|7|update|30|0.210|7.00|36.8%",
    ]
    assert lines(traced, "api_table") == [
        "unruly mishap=gpu|fp32|7|cudaLaunchKernel|30|0.120|4.00|100.0%"
    ]
    assert lines(traced, "profile_table")[0].endswith("|0.000510|0.000120|2.00|0.160")


def test_it_gives_each_kernels_needs_and_says_what_they_come_to(traced):
    found, done = profile(traced, "unruly", "mishap=gpu")
    assert tallies(found, "kernels", field="occupancy") == {"product<2>": 0.25, "update": 1}
    traced("report", "r.json", "-o", "out")
    assert lines(traced, "kernel_table")[0].endswith(r"|product\<2\>|128|3.0|25%|registers")
    assert "lack the GPU's counters" in " ".join(done.stdout.split()) and found["no_counters"]

    result = traced.result()
    del result["cells"][0]["profile"]["no_counters"]
    result["cells"][0]["profile"] |= {"train_s": 0.001, "tensor_active_s": 0.000102}
    report(traced, result)
    assert [line.split("|")[-1] for line in lines(traced, "insight_table")] == [
        "Launches take 12% of a step.",
        "The GPU is idle for 49% of a step.",
        r"product\<2\> takes 59% of the kernels' time, and its registers hold it to 25% occupancy.",
        "The card's tensor cores are at work for 20% of its busy time.",
    ]

    result["cells"][0]["profile"]["tensor_active_s"] = 0.0000056  # as V3 reads, with no product
    report(traced, result)
    assert lines(traced, "insight_table")[-1].endswith("tensor cores are all but idle.")


def test_a_run_of_requests_is_profiled_too(mlpbench):
    found, done = profile(mlpbench, "cpu-simd", "task=infer")
    assert tallies(found, "ranges", "infer") == {"requests": 1} and found["requests"] > 10
    assert "times its floor" in " ".join(done.stdout.split())


def test_slices_that_overlap_are_on_different_tracks(traced):
    found, _ = profile(traced, "unruly", "mishap=gpu")
    tracks = {event["name"]: (event["pid"], event["tid"]) for event in slices(traced, found)}
    names = ("train", "update", "product<2>", "cudaLaunchKernel", "host to device")
    assert len({tracks[name][1] for name in names}) == len(names)


def test_millions_of_records_are_all_counted_in_bounded_memory(traced):
    traced.env["MOCK_STEPS"] = "1000000"
    found, done = profile(traced, "unruly", "mishap=gpu", "max_memory=80M")
    assert tallies(found, "api_calls") == {"cudaLaunchKernel": 3_000_000}
    assert found["gpu_busy_s"] == 3 * 17 and found["dropped_records"] == 0
    kinds = ("ranges", "kernels", "api_calls", "copies")
    events = sum(each["calls"] for kind in kinds for each in found[kind])
    shown = slices(traced, found)
    assert len(shown) + found["events_not_in_timeline"] == events and len(shown) < 301_000
    assert "evaluate" in {event["name"] for event in shown} and "lacks" in done.stdout


def test_dropped_records_are_reported(traced):
    traced.env["MOCK_DROPPED"] = "7"
    found, done = profile(traced, "unruly", "mishap=gpu")
    assert found["dropped_records"] == 6 * 7 and "42 records of unruly" in done.stdout


def test_a_gpu_variant_that_cannot_be_traced_is_a_finding(traced):
    traced.env["MOCK_CUPTI_IS_TAKEN"] = "yes"
    found, done = profile(traced, "unruly", "mishap=gpu", "epochs=1", status=1)
    assert "another profiler has it" in found["error"] and "gpu_busy_s" not in found
    assert "The profile of unruly" in done.stdout and tallies(found, "ranges")["train"] == 1
    assert traced.result()["cells"][0]["status"] == "ok"
    assert "error" not in profile(traced, "sequential")[0]


@pytest.mark.parametrize(
    "variant", ["cuda-naive", "cuda-optimized", "wmma", "openacc", "cublas", "fused"]
)
def test_on_the_gpu_it_sees_the_work(optimized, variant):
    require_gpu(optimized, variant)
    found, _ = profile(optimized, variant, "dataset=mnist", "train_samples=640", "batch=64")
    kernels_s = sum(tallies(found, "kernels", field="time_s").values())
    assert found["dropped_records"] == 0 and tallies(found, "api_calls")
    assert kernels_s / 4 < found["gpu_busy_s"] <= found["train_s"]
    uploads = (each for each in found["copies"] if each["name"] == "host to device")
    assert sum(each["bytes"] for each in uploads) >= 640 * 784


def under_ncu(harness, metrics, keys):
    """A row for each kernel and metric."""
    if not shutil.which("ncu"):
        pytest.skip("needs ncu")
    command = ["ncu", "--target-processes", "all", "--csv", "--log-file", "ncu.csv"]
    command += ["--clock-control", "none", "--cache-control", "none", "--print-units", "base"]
    command += ["--metrics", metrics, *harness.command("run", *keys)]
    subprocess.run(command, cwd=harness.folder, check=True)
    log = (harness.folder / "ncu.csv").read_text().splitlines()
    return list(csv.DictReader(line for line in log if line.startswith('"')))


def test_on_the_gpu_its_counters_and_occupancy_are_those_of_ncu(optimized):
    require_gpu(optimized, "fused")
    keys = ("dataset=mnist", "hidden=128", "batch=1024", "epochs=1")
    ours = profile(optimized, "fused", *keys)[0]
    if "no_counters" in ours:
        pytest.skip(ours["no_counters"])
    tensor, rate = "sm__pipe_tensor_cycles_active.avg", "sm__cycles_elapsed.avg.per_second"
    moved = "dram__bytes_read.sum", "dram__bytes_write.sum"
    needs = "launch__registers_per_thread", "sm__maximum_warps_per_active_cycle_pct"
    rows = under_ncu(optimized, ",".join((tensor, rate, *moved, *needs)), ("fused", *small(*keys)))

    def last(kernel, metric):
        found = [
            row for row in rows if kernel in row["Kernel Name"] and row["Metric Name"] == metric
        ]
        return float(found[-1]["Metric Value"].replace(",", ""))

    kernel = next(each for each in ours["kernels"] if "train_on_grid" in each["name"])
    theirs = {
        "tensor_active_s": last("train_on_grid", tensor) / last("train_on_grid", rate),
        "memory_bytes": sum(
            last(name, m) for name in ("start_epoch", "train_on_grid") for m in moved
        ),
    }
    print(theirs, {name: ours[name] for name in theirs})
    assert ours["tensor_active_s"] == pytest.approx(theirs["tensor_active_s"], rel=0.1)
    assert ours["memory_bytes"] == pytest.approx(theirs["memory_bytes"], rel=0.3)
    assert [kernel["registers"], 100 * kernel["occupancy"]] == pytest.approx(
        [last("train_on_grid", metric) for metric in needs], abs=0.01
    )


def test_on_the_gpu_its_kernel_totals_are_those_of_ncu(optimized):
    require_gpu(optimized, "cuda-optimized")
    keys = ("dataset=mnist", "train_samples=4096", "batch=1024", "hidden=1024", "epochs=1")
    rows = under_ncu(optimized, "gpu__time_duration.sum", ("v3", *small(*keys)))
    ours = profile(optimized, "v3", *keys)[0]["kernels"]
    assert sum(each["calls"] for each in ours) == len(rows)
    for name in ("hidden_forward", "update_layer"):
        theirs = [row["Metric Value"] for row in rows if name in row["Kernel Name"]]
        total_s = sum(float(value.replace(",", "")) for value in theirs) / 1e9
        own_s = sum(each["time_s"] for each in ours if name in each["name"])
        assert own_s == pytest.approx(total_s, rel=0.15)
