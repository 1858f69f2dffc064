"""The table and the figure of cells that trained their models together."""

from made_up_results import report, result, rows, svg_texts, together


def records(harness, table):
    head, *body = rows(harness, table)
    return [dict(zip(head, row, strict=True)) for row in body]


def test_the_best_rate_has_the_best_mean_of_those_that_do_not_diverge(mlpbench, folder):
    cells = (
        together("mine", 8, 3, {0.5: (0.99, None), 0.1: (0.95, 0.97), 0.01: (0.98, 0.90)}),
        together("mine", 64, 2, {0.5: (0.93, 0.93), 0.1: (0.91, 0.92), 0.01: (0.80, 0.81)}),
    )
    report(mlpbench, result(*cells) | {"format": 2})
    shown = ("Batch", "Best rate", "Accuracy (%)", "Diverged", "Models/s")
    assert [[row[name] for name in shown] for row in records(mlpbench, "rate_table")] == [
        ["8", "0.1", "96.00 ± 1.41", "1", "2.00"],
        ["64", "0.5 (end)", "93.00 ± 0.00", "", "3.00"],
    ]
    texts = svg_texts(folder / "out/rate_figure.svg")
    assert {"batch 8: best 0.1", "batch 64: best 0.5"} <= set(texts)
    assert len(records(mlpbench, "model_table")) == 12
    assert not list(folder.glob("out/seed_table.*")) + list(folder.glob("out/frontier*"))


def test_a_step_is_that_of_one_model(mlpbench):
    report(mlpbench, result(together("mine", 600, 1.2, {0.1: (0.9, 0.9), 0.2: (0.9, 0.9)})))
    assert records(mlpbench, "cell_table")[0]["Step (µs)"] == "1000"
