"""The result files in results/, from which the manual's figures come."""

import json
from statistics import median

import pytest
from driver import ROOT
from known_answers import KNOWN, assert_is_known_answer

STANDARD = {"hidden": 128, "epochs": 3, "learning_rate": 0.01, "seed": 1, "dataset": "mnist"}
LEAST_STANDARD_CELLS = {"codecs": 9, "offload": 2, "link": 0, "predicted": 0, "tuned": 0}
LEAST_STANDARD_CELLS |= {"cpu-map": 0, "rates": 0, "together": 0}  # these are other workloads
LEAST_STANDARD_CELLS |= {"cpu-inference": 0, "threads": 15}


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
    least = LEAST_STANDARD_CELLS.get(path.stem.removeprefix("gpu-"), 30)
    assert result["complete"] and len(cells) >= least
    assert not {"failed", "wrong", "timeout"} & {cell["status"] for cell in result["cells"]}
    for cell in cells:
        assert_is_known_answer(cell)


def test_the_standard_model_among_others_has_the_known_answer():
    one, two = json.loads((ROOT / "results/together.json").read_text())["cells"]
    first = one["models"][0]
    assert first["seed"] == 1 and one["models"] == two["models"]
    assert (first["test_accuracy"], first["test_loss"]) == pytest.approx(KNOWN[64][:2], rel=0.002)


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
    page = (ROOT / "docs/measurements/predictions.md").read_text()
    assert f"from 1 to 4 with a mean error of {model['most_ranks_error']:.1%}" in page
