"""Each folder of the harness includes only those before it."""

import re

from driver import ROOT

LAYERS = [
    "include",
    "base",
    "analysis",
    "cell",
    "dataset",
    "workload",
    "worker",
    "offload",
    "process",
    "plan",
    "check",
    "results",
    "limits",
    "sweep",
    "regression",
    "prediction",
    "tuning",
    "cluster",
    "report",
    "cli",
]


def test_no_folder_includes_a_later_one():
    for path in ROOT.glob("harness/**/*.[ch]"):
        own = LAYERS.index(path.relative_to(ROOT / "harness").parts[0])
        for folder in re.findall(r'#include "(\w+)/', path.read_text()):
            assert LAYERS.index(folder) <= own, f"{path} includes {folder}/"
