"""The map of leads over hidden size and batch size."""

import pytest
from made_up_results import cell, report, result, svg_texts


def on(device, *arguments, **keys):
    return cell(*arguments, **keys) | {"facts": {"device": device}}


def tiles(folder):
    lines = (folder / "out/lead_figure.tsv").read_text().splitlines()[3:]
    fields = [line.split("\t") for line in lines]
    return {(int(f[0]), int(f[1])): (float(f[2]), f[5].strip('"')) for f in fields}


def test_each_tile_has_the_lead_over_the_fastest_peer_of_its_own_shape(mlpbench, folder):
    report(
        mlpbench,
        result(
            on("cpu", "mine", "fp32", 8, 1, hidden=1000),
            on("cpu", "openblas", "fp32", 8, 0.5, hidden=1000),
            on("cpu", "jax", "fp32", 8, 0.75, hidden=1000),
            on("cpu", "mine", "fp32", 100, 2, hidden=24),
            on("cpu", "openblas", "fp32", 100, 50, hidden=24),
            on("cpu", "jax", "bf16", 100, 25, hidden=24),
            on("cpu", "pytorch", "fp32", 100, 1, hidden=24, status="wrong"),
            on("cpu", "mine", "fp32", 8, 3, hidden=24),
            on("cpu", "jax", "fp32", 8, 9, hidden=24),
            on("cpu", "mine", "fp32", 100, 1, hidden=1000),  # no peer ran beside it
            on("cpu", "mine", "fp32", 8, 1, hidden=24, epochs=9),  # another workload
            on("cpu", "jax", "fp32", 8, 77, hidden=24, epochs=9),
        ),
    )
    assert tiles(folder) == {
        (1000, 8): (0.5, "openblas"),
        (24, 100): (12.5, "jax"),
        (24, 8): (3, "jax"),
    }
    texts = svg_texts(folder / "out/lead_figure.svg")
    assert {"0.50×", "12.5×", "3.00×", "openblas", "24", "1000", "8", "100"} <= set(texts)
    assert not any("interval" in text or "hidden units" in text for text in texts)
    assert "Lead over the fastest peer, by hidden" in (folder / "out/report.html").read_text()


@pytest.mark.parametrize(("gpu_sizes", "drawn"), [((16, 32), "card"), ((16,), "host")])
def test_a_gpus_map_comes_first_unless_it_has_one_hidden_size(mlpbench, folder, gpu_sizes, drawn):
    sides = ("cpu", "host", "openblas", (16, 32, 64)), ("Some GPU", "card", "jax", gpu_sizes)
    cells = [
        on(device, variant, "fp32", 8, time, hidden=hidden)
        for device, ours, peer, sizes in sides
        for hidden in sizes
        for variant, time in ((ours, 1), (peer, 2))
    ]
    report(mlpbench, result(*cells))
    title = f"{drawn} fp32: lead over the fastest peer"
    assert title in svg_texts(folder / "out/lead_figure.svg")


def test_one_hidden_size_makes_no_map(mlpbench, folder):
    cells = [on("cpu", name, "fp32", batch, 1) for name in ("mine", "jax") for batch in (1, 8)]
    report(mlpbench, result(*cells))
    assert (folder / "out/peer_chart.svg").exists() and not list(folder.glob("out/lead_figure.*"))
