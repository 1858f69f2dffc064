"""Writes the tables of docs/measurements/checks.md into a folder, from results/."""

import gzip
import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median
from typing import Any

Cell = dict[str, Any]
RESULTS = Path(__file__).resolve().parent.parent / "results"
STAGES = {
    "before the clock": "before the clock",
    "after the clock": "after the clock",
    "in an untimed run at rate": "calm run",
}


def cells_of(*patterns: str) -> list[Cell]:
    """Those that ran."""
    cells = []
    for path in sorted(path for pattern in patterns for path in RESULTS.glob(pattern)):
        data = path.read_bytes()
        cells += json.loads(gzip.decompress(data) if path.suffix == ".gz" else data)["cells"]
    return [cell for cell in cells if cell["status"] not in ("skipped", "pending")]


def grouped(cells: Iterable[Cell], key: Callable[[Cell], str]) -> dict[str, list[Cell]]:
    groups = defaultdict(list)
    for cell in cells:
        groups[key(cell)].append(cell)
    return groups


def table(headings: list[str], rows: Iterable[list[Any]], text_columns: int = 1) -> str:
    rule = [":--" if i < text_columns else "--:" for i in range(len(headings))]
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [headings, rule, *rows])


def stage_of(cell: Cell) -> str:
    if cell["status"] != "wrong":
        return "missed"
    return next((s for start, s in STAGES.items() if cell["reason"].startswith(start)), "signs")


def fault_table(cells: list[Cell]) -> str:
    stages = [*STAGES.values(), "signs", "missed"]
    groups = grouped(cells, lambda cell: f"`{cell['params'].get('fault', 'precision=fp64')}`")
    groups[f"All {len(groups)}"] = cells
    rows = (
        [name, len(group), *(sum(stage_of(cell) == stage for cell in group) for stage in stages)]
        for name, group in groups.items()
    )
    return table(["Fault", "Cells", *(stage.capitalize() for stage in stages)], rows)


def honest_table(cells: list[Cell]) -> str:
    groups = grouped(cells, lambda cell: str(cell["params"]["variant"])) | {"All": cells}
    rows = []
    for name, group in groups.items():
        samples = [sample for cell in group for sample in cell["samples"]]
        rows.append(
            [
                name,
                ", ".join(sorted({cell["params"]["precision"] for cell in group})),
                len(samples),
                sum("gpu" in sample for sample in samples),
                sum("set_aside" in sample for sample in samples),
                sum(cell["status"] not in ("ok", "departs") for cell in group),
            ]
        )
    return table(["Variant", "Precisions", "Samples", "On a GPU", "Set aside", "Blamed"], rows, 2)


def resolution_table(cells: list[Cell]) -> str:
    """A faulty cell has had all the perturbed runs, so its bound is the widest that any gets."""
    late = [cell for cell in cells if cell["params"].get("fault") in ("order_reused", "rows_lost")]

    def shape(cell: Cell) -> str:
        params = cell["params"]
        size = "the default" if params["hidden"] == 128 else "6,000 rows, hidden 16 or 72"
        return f"{size} | {params['precision']}"

    rows = []
    for name, group in sorted(grouped(late, shape).items(), reverse=True):
        for batch, alike in grouped(group, lambda cell: str(cell["params"]["batch"])).items():
            bound = median(
                min(
                    cell[check]["bound"] for check in ("check_after", "check_calm") if check in cell
                )
                for cell in alike
            )
            caught = sum(cell["status"] == "wrong" for cell in alike)
            rows.append([name, batch, f"{bound:.2g}", f"{caught} of {len(alike)}"])
    return table(["Workload", "Precision", "Batch", "Distance allowed", "Faults caught"], rows, 2)


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    faulty = cells_of("checks/faults*.json.gz")
    (folder / "fault_table.md").write_text(fault_table(faulty))
    (folder / "resolution_table.md").write_text(
        resolution_table(faulty + cells_of("checks/resolution*.json.gz"))
    )
    honest = cells_of("checks/honest*.json.gz", "paper.json")
    (folder / "honest_table.md").write_text(honest_table(honest))


if __name__ == "__main__":
    main()
