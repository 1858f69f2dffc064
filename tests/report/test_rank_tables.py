"""The report's tables of scaling and of remote calls."""

from made_up_results import cell, lines, report, result, svg_texts


def ranked(batch, ranks, train_s, **params):
    made = cell("dp", "fp32", batch, train_s, **params, **({"ranks": ranks} if ranks > 1 else {}))
    shares = {"compute_s": 0.7, "communication_s": 0.2, "waiting_s": 0.1}
    made["samples"][0]["metrics"] = {name: share * train_s for name, share in shares.items()}
    return made | {"facts": {"hosts": "1", "device": "cpu"}}


def test_scaling_has_efficiency_and_says_where_ranks_stop_paying(mlpbench, folder):
    cells = [ranked(256, *each) for each in ((8, 2.4), (1, 8), (2, 4), (4, 2.5))]
    cells += [ranked(64, 1, 10), ranked(128, 2, 6.25), ranked(256, 16, 1, seed=2)]
    whole = result(*cells, cell("openblas", "fp32", 256, 7) | {"facts": {"device": "cpu"}})
    whole["machine"]["cores"] = 4
    report(mlpbench, whole)
    shares = "70.0%|20.0%|10.0%"
    assert lines(mlpbench, "strong_table") == [
        f"dp|fp32|256|1|8.00|unknown|1.00×|100%|{shares}|",
        f"dp|fp32|256|2|4.00|unknown|2.00×|100%|{shares}|",
        f"dp|fp32|256|4|2.50|unknown|3.20×|80%|{shares}|more do not pay",
        f"dp|fp32|256|8|2.40|unknown|3.33×|42%|{shares}|too few cores",
    ]
    assert lines(mlpbench, "weak_table") == [
        f"dp|fp32|64|1|10.0|unknown|1.00×|100%|{shares}|",
        f"dp|fp32|128|2|6.25|unknown|1.60×|80%|{shares}|",
        f"dp|fp32|256|4|2.50|unknown|4.00×|100%|{shares}|still pays",
    ]
    assert "More ranks do not pay" in svg_texts(folder / "out/strong_figure.svg")
    assert "More ranks do not pay" not in svg_texts(folder / "out/weak_figure.svg")
    assert len(lines(mlpbench, "peer_table")) == 1  # several ranks do not race one process


def test_remote_calls_have_the_first_transfer_apart(mlpbench):
    remote = cell("omp", "fp32", 64, [2, 2, 2], offload="remote")
    for sample, wait_s in zip(remote["samples"], (0.1, 0.2, 0.9), strict=True):
        copies = {"calls": 3, "bytes": 55e6, "wire_bytes": 11e6, "wait_s": wait_s}
        launches = {"calls": 354, "bytes": 0, "wire_bytes": 0, "wait_s": 1.5}
        sample["offload"] = {"setup": {"to_device": copies}, "train": {"launch": launches}}
    report(mlpbench, result(cell("omp", "fp32", 64, 1.6), remote))
    assert lines(mlpbench, "offload_table") == [
        "omp offload=remote|fp32|64|setup|first transfer|3|55000000|11000000|200|80.0%",
        "omp offload=remote|fp32|64|train|launch|354|||1500|75.0%",
    ]
    assert "|offload=remote|2.00|1.25×|" in lines(mlpbench, "ablation_table")[0]
