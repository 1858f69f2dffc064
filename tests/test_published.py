"""The result files in results/, from which the manual's figures come."""

import json
import re
from statistics import median

import pytest
from driver import ROOT
from known_answers import assert_is_known_answer

STANDARD = {"hidden": 128, "epochs": 3, "learning_rate": 0.01, "seed": 1, "dataset": "mnist"}


def is_standard(cell):
    params = cell["params"]
    is_other_work = "rate_scaling" in params or cell["status"] == "departs"
    return STANDARD.items() <= params.items() and not is_other_work


@pytest.mark.parametrize("path", sorted(ROOT.glob("results/*.json")), ids=lambda path: path.stem)
def test_it_is_complete_and_has_the_known_answers(path):
    result = json.loads(path.read_text())
    cells = [cell for cell in result["cells"] if is_standard(cell)]
    assert result["complete"] and len(cells) >= 30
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
