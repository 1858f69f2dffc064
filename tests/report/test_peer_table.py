"""The table and the chart of leads over the peers."""

import itertools
import random

import pytest
from made_up_results import cell, report, result, rows, svg_texts

PEERS = ("jax", "openblas", "pytorch")


def on(device, each, **facts):
    return each | {"facts": {"device": device} | facts}


def as_dicts(harness):
    head, *body = rows(harness, "peer_table")
    return [dict(zip(head, row, strict=True)) for row in body]


def test_a_lead_is_over_the_fastest_peer_that_did_the_same_work(mlpbench, folder):
    kernels = {"openblas": "OpenBLAS 9", "kernels": "Zen", "kernels_chosen_by": "someone"}
    printed = report(
        mlpbench,
        result(
            on("cpu", cell("cpu-simd", "fp32", 100, 1.8)),
            on("cpu", cell("openblas", "fp32", 100, 9), **kernels),
            on("cpu", cell("openblas", "fp32", 100, 5.4, w1_layout="by_input"), **kernels),
            on("cpu", cell("openblas", "fp32", 100, 0.1, threads=2)),
            on("Some GPU", cell("mine", "fp32", 100, 0.09)),
            on("Some GPU", cell("cublas", "fp32", 100, 0.01)),
            on("Some GPU", cell("jax", "bf16", 100, 0.36), jax="0.1"),
            on("Some GPU", cell("jax", "fp32", 100, 0.9), jax="0.1"),
            on("Some GPU", cell("pytorch", "fp32", 100, 0.72, threads=8)),
            on("Some GPU", cell("pytorch", "tf32", 100, 0.01, status="wrong")),
            on("Some GPU", cell("pytorch", "fp16", 100, 0.01, status="departs")),
        ),
    )
    assert ["|".join(row) for row in rows(mlpbench, "peer_table")] == [
        "Variant|Precision|Batch|Step (µs)|Spread|n|jax|openblas|pytorch|"
        "Fastest's spread|Lead|At equal precision",
        "cpu-simd|fp32|100|1000|unknown|1||3000||unknown|3.00×|",
        "mine|fp32|100|50.0|unknown|1|200||400|unknown|4.00×|8.00×",
    ]
    assert "openblas: OpenBLAS 9, with Zen kernels, chosen by someone.\n" in printed
    text = (folder / "out/peer_table.txt").read_text()
    assert {word for word in text.split() if word.strip("-")} <= set(printed.split())
    chart = set(svg_texts(folder / "out/peer_chart.svg"))
    assert {"mine fp32", "jax", "pytorch", "4.00×"} <= chart and "openblas" not in chart


def test_a_plugin_that_names_no_device_is_placed_by_the_card_that_it_used(mlpbench):
    silent = cell("mine", "fp32", 8, 1)
    silent["samples"][0]["gpu"] = {"uuid": "GPU-0"}
    peers = on("Some GPU", cell("jax", "fp32", 8, 2)), on("cpu", cell("openblas", "fp32", 8, 7))
    report(mlpbench, result(silent, cell("other", "fp32", 8, 1), *peers))
    assert [row["Lead"] for row in as_dicts(mlpbench)] == ["2.00×", "7.00×"]


def test_with_no_peer_it_is_not_printed_or_drawn_and_its_text_says_why(mlpbench, folder):
    assert "peer" not in report(mlpbench, result(cell("mine", "fp32", 8, 1)))
    assert "ran beside a peer" in (folder / "out/peer_table.md").read_text()
    assert not list(folder.glob("out/peer_*.png"))


@pytest.mark.parametrize("seed", range(3))
def test_random_results_against_the_definition(mlpbench, seed):
    draw = random.Random(seed)
    places = itertools.product((8, 16), (1, 64), (1, 2), ("cpu", "gpu"))
    cells, times = [], {}
    for place, variant in itertools.product(places, (*PEERS, "mine")):
        hidden, batch, threads, device = place
        name = f"mine{len(cells)}" if variant == "mine" else variant
        status, time = draw.choice(["ok", "ok", "wrong"]), draw.uniform(1, 9)
        keys = {"hidden": hidden, "threads": threads, "device": device}
        cells.append(on(device, cell(name, "fp32", batch, time, status=status, **keys)))
        if status == "ok":
            times[name, (hidden, batch, threads if device == "cpu" else 0, device), threads] = time
    expected = {}
    for (name, place, _), time in times.items():
        rivals = [t for (other, at, _), t in times.items() if other in PEERS and at == place]
        if name not in PEERS and rivals:
            expected[name] = min(rivals) / time
    draw.shuffle(cells)
    report(mlpbench, result(*cells))
    shown = {row["Variant"].split()[0]: float(row["Lead"][:-1]) for row in as_dicts(mlpbench)}
    assert expected and shown == pytest.approx(expected, rel=0.006)
