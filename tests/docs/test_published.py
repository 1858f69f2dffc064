"""The result files in results/, from which the manual's figures come."""

import json
from statistics import median

import pytest
from driver import ROOT, kept_samples
from known_answers import KNOWN, assert_is_known_answer

STANDARD = {"hidden": 128, "epochs": 3, "learning_rate": 0.01, "seed": 1, "dataset": "mnist"}
OTHER_WORKLOADS = ["link", "predicted", "gpu-predicted", "tuned", "cpu-map", "gpu-peers", "rates"]
OTHER_WORKLOADS += ["together", "gpu-together", "gpu-targets", "cpu-inference", "gpu-inference"]
LEAST_STANDARD_CELLS = {"codecs": 9, "gpu-codecs": 9, "offload": 2, "threads": 15}
LEAST_STANDARD_CELLS |= dict.fromkeys(OTHER_WORKLOADS, 0)


def cells_of(name):
    return json.loads((ROOT / f"results/{name}.json").read_text())["cells"]


def is_standard(cell):
    params = cell["params"]
    is_other_work = "rate_scaling" in params or cell["status"] == "departs"
    is_other_work |= "task" in params
    is_other_work |= cell["reason"] == "it does not use several ranks"
    return STANDARD.items() <= params.items() and not is_other_work


@pytest.mark.parametrize("path", sorted(ROOT.glob("results/*.json")), ids=lambda path: path.stem)
def test_it_is_complete_and_has_the_known_answers(path):
    result = json.loads(path.read_text())
    cells = [cell for cell in result["cells"] if is_standard(cell)]
    assert result["complete"] and len(cells) >= LEAST_STANDARD_CELLS.get(path.stem, 30)
    assert not {"failed", "wrong", "timeout"} & {cell["status"] for cell in result["cells"]}
    for cell in cells:
        assert_is_known_answer(cell)


def test_the_standard_model_among_others_has_the_known_answer():
    one, two = cells_of("together")
    assert one["models"] == two["models"]
    for cell in one, *cells_of("gpu-together"):
        first, known = cell["models"][0], KNOWN[cell["params"]["batch"]]
        assert first["seed"] == 1
        assert (first["test_accuracy"], first["test_loss"]) == pytest.approx(known[:2], rel=0.002)


def test_one_epoch_on_a_gpu_has_the_known_loss():
    cells = [cell for cell in cells_of("gpu-peers") if cell["params"]["hidden"] == 128]
    known = [KNOWN[cell["params"]["batch"]][2] for cell in cells]
    assert len(cells) > 30
    assert [cell["epochs"][0]["loss"] for cell in cells] == pytest.approx(known, rel=0.01)


@pytest.mark.parametrize(
    "name", ["gpu-peers", "gpu-together", "cpu-peers", "cpu-map", "cpu-inference", "gpu-inference"]
)
def test_a_published_lead_rests_on_three_samples_of_each_side(name):
    timed = [cell for cell in cells_of(name) if cell["status"] != "skipped"]
    assert min(len(kept_samples(cell)) for cell in timed) >= 3


def test_the_rates_page_has_the_median_time_to_97_percent():
    samples = [
        cell["samples"][0] for cell in cells_of("gpu-targets") if cell["params"]["batch"] == 256
    ]
    assert len(samples) == 5 and all(sample["reached_target"] for sample in samples)
    median_ms = 1000 * median(sample["train_s"] for sample in samples)
    assert f"97% in {median_ms:.2f} ms" in (ROOT / "docs/measurements/rates.md").read_text()


def test_the_papers_page_has_the_registers_of_one_kernel_for_both_passes():
    profiles = [cell["profile"] for cell in cells_of("paper") if cell.get("profile")]
    kernels = {kernel["name"]: kernel for each in profiles for kernel in each["kernels"]}
    both, forward = kernels["forward_backward<usual>"], kernels["hidden_forward<usual, 4u, 4u>"]
    page = (ROOT / "docs/measurements/paper.md").read_text()
    assert f"{both['registers']} registers and {both['occupancy']:.0%} occupancy" in page
    assert f"alone has {forward['registers']} and {forward['occupancy']:.0%}" in page


def test_the_remote_run_has_the_local_weights():
    cells = cells_of("offload")
    assert [cell["options"]["offload"] for cell in cells] == ["local", "remote"]
    assert len({sample["weights_checksum"] for cell in cells for sample in cell["samples"]}) == 1


def test_the_intervals_from_1_to_8_ranks_cover_the_times_of_16(mlpbench):
    result = json.loads((ROOT / "results/ranks.json").read_text())
    cells = [cell for cell in result["cells"] if "overlap" not in cell["params"]]
    most = [cell for cell in cells if cell["params"].get("ranks") == 16 and cell["samples"]]
    fewer = [cell for cell in cells if cell["params"].get("ranks") != 16]
    (mlpbench.folder / "r.json").write_text(json.dumps(result | {"cells": fewer}))
    keys = ("variant=data-parallel", "ranks=16", "batch=64,128,256,512,1024")
    answer = json.loads(mlpbench("predict", "r.json", *keys, "--json").stdout)
    for cell, predicted in zip(most, answer["cells"], strict=True):
        measured_s = median(sample["train_s"] for sample in cell["samples"])
        assert predicted["low_s"] < measured_s < predicted["high_s"]
