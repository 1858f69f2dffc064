"""Varying one option at a time, the ways of loading, and their tables."""

import pytest
from made_up_results import cell, lines, report, result


def changes(harness, sweep, *keys):
    return [line.partition("batch=64")[2].strip() for line in harness.cells_of(sweep, *keys)]


def test_all_varies_each_option_alone_over_its_choices(mlpbench):
    found = changes(mlpbench, "[a]\nvariant = unruly\nmishap = slow, hang\nvary = ALL\n")
    assert found == ["", "mishap=slow", "mishap=hang", "when=create", "when=destroy"]


def test_what_is_not_varied_is_still_crossed(mlpbench):
    sweep = "[a]\nvariant = unruly\nvary = When threads\nthreads = 2\nmishap = slow\nseed = 1, 2\n"
    ways = ["mishap=slow", "threads=2 mishap=slow", "mishap=slow when=create"]
    ways += ["mishap=slow when=destroy"]
    assert sorted(changes(mlpbench, sweep)) == sorted(ways + [f"seed=2 {way}" for way in ways])


def test_a_varied_option_applies_to_the_variants_that_have_it(mlpbench):
    sweep = "[defaults]\nvary = planted.departs\n[a]\nvariant = planted\n[b]\nvariant = v1\n"
    assert changes(mlpbench, sweep) == ["", "departs=yes", ""]
    assert changes(mlpbench, sweep, "vary=none") == ["", ""]


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("depart", "unknown key 'depart'; did you mean 'departs'?"),
        ("batch", "give batch a list instead"),
        ("rate_scaling", "give rate_scaling a list instead"),
        ("note", "note has no choices to vary over"),
        ("threads", "threads has no choices to vary over"),
    ],
)
def test_what_cannot_be_varied_is_named(mlpbench, folder, item, message):
    (folder / "s.conf").write_text(f"[a]\nvariant = planted\nvary = {item}\n")
    error = mlpbench.refuses("sweep", "s.conf")
    assert "s.conf:3" in error and message in error


def test_each_effect_has_its_interval_and_the_reports_claim(mlpbench):
    def v3(times, **options):
        return cell("cuda-optimized", "fp32", 64, times, **options)

    usual = [1.0, 1.0, 1.0, 1.25]
    base = v3(usual) | {"options": {"pinned": "on", "streams": "3"}}
    cells = [base, v3([2.0] * 4, pinned="off"), v3(usual, streams="8"), v3([0.5] * 4, threads=2)]
    cells += [v3(0.1, mine="x"), v3(0.1, texture="on", status="wrong"), v3(0.1, a="1", b="2")]
    assert "The effect of one option" in report(mlpbench, result(*cells))
    assert [line.split("|64|")[1] for line in lines(mlpbench, "ablation_table")] == [
        "pinned=off|on|2.00|2.00×|1.600 to 2.000|slower|pinned memory helps",
        "streams=8|3|1.00|1.00×|0.800 to 1.250|not clear|more than 3 streams do not help",
        "threads=2||0.500|0.50×|0.400 to 0.500|faster|",
        "mine=x||0.100|0.10×|unknown|too few samples|",
    ]
    assert not any("pinned" in line for line in lines(mlpbench, "speedup_table"))


def test_each_sample_loads_for_itself_in_the_way_asked(mlpbench):
    cells = mlpbench.run("sequential", "load=once,read,mmap", "load_threads=1,7", "repeats=3")
    loads = [{sample["load_s"] for sample in each["samples"]} for each in cells]
    assert len(loads[0]) == 1 and all(len(times) > 1 for times in loads[1:])
    assert len({each["test_loss"] for each in cells}) == 1
    mlpbench("report", "r.json", "-o", "out")
    ways = [line.split("|")[1:3] for line in lines(mlpbench, "loading_table")]
    assert ways == [["read", "7"], ["read", "1"], ["read", "7"], ["mmap", "1"], ["mmap", "7"]]
    assert not (mlpbench.folder / "out/ablation_table.md").exists()


def test_loading_leaves_no_copy_and_names_a_folder_that_it_cannot_use(mlpbench, folder):
    mlpbench.env["TMPDIR"] = str(folder / "scratch")
    done = mlpbench("run", "v1", "dataset=tiny", "load=mmap", status=2)
    assert "scratch: No such file or directory; TMPDIR" in done.stderr
    (folder / "scratch").mkdir()
    assert mlpbench.run("v1", "load=mmap")[0]["status"] == "ok"
    assert not list((folder / "scratch").iterdir())
