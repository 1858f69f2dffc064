"""The result files in results/, from which the manual's figures come."""

import json
import re
from statistics import median

import pytest
from driver import ROOT
from known_answers import assert_is_known_answer

STANDARD = {"hidden": 128, "epochs": 3, "learning_rate": 0.01, "seed": 1, "dataset": "mnist"}
LEAST_STANDARD_CELLS = {"codecs": 9, "offload": 2, "link": 0, "predicted": 0, "tuned": 0}


def is_standard(cell):
    params = cell["params"]
    is_other_work = "rate_scaling" in params or cell["status"] == "departs"
    is_other_work |= cell["reason"] == "it does not use several ranks"
    return STANDARD.items() <= params.items() and not is_other_work


@pytest.mark.parametrize("path", sorted(ROOT.glob("results/*.json")), ids=lambda path: path.stem)
def test_it_is_complete_and_has_the_known_answers(path):
    result = json.loads(path.read_text())
    cells = [cell for cell in result["cells"] if is_standard(cell)]
    least = LEAST_STANDARD_CELLS.get(path.stem.removeprefix("gpu-"), 30)
    assert result["complete"] and len(cells) >= least
    assert not {"failed", "wrong", "timeout"} & {cell["status"] for cell in result["cells"]}
    for cell in cells:
        assert_is_known_answer(cell)


def test_the_claims_page_has_the_measured_batch_sizes():
    cells = json.loads((ROOT / "results/h100.json").read_text())["cells"]
    page = (ROOT / "docs/claims.md").read_text()
    rows = re.findall(r"^\| `([a-z-]+)`, (accuracy|train) \S+ \| (.*) \|$", page, re.M)
    assert len(rows) == 3
    for variant, measure, figures in rows:
        for batch, figure in zip(
            (4, 8, 16, 32, 64, 128, 256, 1024), figures.split("|"), strict=True
        ):
            precision = "tf32" if variant == "cublas" else "fp32"
            wanted = {"variant": variant, "precision": precision, "batch": batch, "threads": 1}
            wanted |= STANDARD | {"train_samples": 60000}
            (cell,) = (cell for cell in cells if cell["params"] == wanted)
            train_s = median(sample["train_s"] for sample in cell["samples"])
            measured = f"{train_s:.3g}" if measure == "train" else 100 * cell["test_accuracy"]
            assert float(figure) == pytest.approx(float(measured))


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_the_regressions_page_has_the_measured_nights(device):
    paths = sorted(ROOT.glob(f"results/nightly/{device}/*.json"))[1:]  # the first is the baseline
    nights = {path.stem: json.loads(path.read_text()) for path in paths}
    quiet, slowed = (
        [night["nightly"]["passed"] for name, night in nights.items() if kind in name]
        for kind in ("unchanged", "slowed")
    )
    rows = [cell["nightly"] for night in nights.values() for cell in night["cells"]]
    slowdowns = [row["ratio"] - 1 for row in rows if row["fails"]]
    assert (
        f"| {sum(quiet)} of {len(quiet)} | {slowed.count(False)} of {len(slowed)} "
        f"| {min(slowdowns):.1%} to {max(slowdowns):.1%} |"
    ) in (ROOT / "docs/regressions.md").read_text()


def test_the_regressions_page_has_the_simulated_nights():
    quiet, step, creep = json.loads((ROOT / "results/nightly/simulation.txt").read_text()).values()
    page = (ROOT / "docs/regressions.md").read_text()
    assert f"{quiet['with_an_alarm']} of {quiet['nights']:,} nights" in page
    assert f"{step['caught_by_night'][0]:,} of {step['cells']:,} were caught that night" in page
    assert "{5:,} of 5,000 were caught within 6 nights, and {9:,} within 10".format(
        *creep["caught_by_night"]
    ) in " ".join(page.split())


def test_the_regressions_page_has_the_measured_year():
    output = (ROOT / "results/nightly/year.txt").read_text()
    cold, warm = re.findall(r"[0-9.]+ s$", output, re.M)
    page = " ".join((ROOT / "docs/regressions.md").read_text().split())
    assert f"takes {warm} with the summaries" in page and f"no summaries takes {cold}" in page


def test_the_remote_page_has_the_measured_first_transfers():
    cells = json.loads((ROOT / "results/link.json").read_text())["cells"]
    assert [cell["status"] for cell in cells] == ["ok", "ok"]
    for cell in cells:
        copies = [sample["offload"]["setup"]["to_device"] for sample in cell["samples"]]
        size, sent, wait_s = (
            median(each[field] for each in copies) for field in ("bytes", "wire_bytes", "wait_s")
        )
        row = f"| {size / 1e6:.1f} | {sent / 1e6:.1f} | {1e3 * wait_s:.0f} |"
        codec = cell["options"]["offload_compression"]
        assert f"| `{codec}` {row}" in (ROOT / "docs/remote.md").read_text()


def test_the_remote_run_has_the_local_weights():
    cells = json.loads((ROOT / "results/offload.json").read_text())["cells"]
    assert [cell["options"]["offload"] for cell in cells] == ["local", "remote"]
    assert len({sample["weights_checksum"] for cell in cells for sample in cell["samples"]}) == 1


def test_the_predictions_page_has_what_1_to_8_ranks_foretell(mlpbench):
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
    (model,) = answer["models"]
    page = (ROOT / "docs/predictions.md").read_text()
    assert f"from 1 to 4 with a mean error of {model['most_ranks_error']:.1%}" in page
