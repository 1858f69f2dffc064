"""The result files in results/, from which the manual's figures come."""

import json

import pytest
from driver import ROOT
from known_answers import assert_is_known_answer

STANDARD = {"hidden": 128, "epochs": 3, "learning_rate": 0.01, "seed": 1, "dataset": "mnist"}


@pytest.mark.parametrize("path", sorted(ROOT.glob("results/*.json")), ids=lambda path: path.stem)
def test_it_is_complete_and_has_the_known_answers(path):
    result = json.loads(path.read_text())
    cells = [cell for cell in result["cells"] if STANDARD.items() <= cell["params"].items()]
    assert result["complete"] and len(cells) >= 30
    for cell in cells:
        assert_is_known_answer(cell)
