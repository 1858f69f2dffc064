"""history, on folders of results with chosen times."""

import json
import os
import random
import shutil
from html.parser import HTMLParser

from driver import ROOT, compile_wrapper
from made_up_results import AWKWARD_NAMES, cell, result


def write_nights(folder, series, **machine):
    """`series` maps a variant to its level on each night. They get 2% of drift."""
    draw = random.Random(1)
    (folder / "h").mkdir(exist_ok=True)
    for night, levels in enumerate(zip(*series.values(), strict=True)):
        cells = [
            cell(name, "fp32", 64, level * draw.lognormvariate(0, 0.02))
            for name, level in zip(series, levels, strict=True)
        ]
        whole = result(*cells, started=f"{2000 + night}-01-01T00:00:00Z", **machine)
        whole["build"]["commit"] = f"c{night}"
        name = f"{draw.random():.9f}{''.join(machine.values())}.json"
        (folder / "h" / name).write_text(json.dumps(whole))


def changes(mlpbench, *flags):
    cells = json.loads(mlpbench("history", "h", "--json", *flags).stdout)["cells"]
    return [
        [(change["before"]["commit"], change["after"]["commit"]) for change in each["changes"]]
        for each in cells
    ]


def test_it_names_the_commits_around_each_change(mlpbench, folder):
    steps, spike = [1] * 20 + [1.2] * 25 + [0.8] * 15, [1] * 30 + [3] + [1] * 29
    write_nights(folder, {"steps": steps, "flat": [1] * 60, "spike": spike})
    assert changes(mlpbench) == [[("c19", "c20"), ("c44", "c45")], [], []]
    assert changes(mlpbench, "--threshold", "30") == [[("c44", "c45")], [], []]
    first = json.loads(mlpbench("history", "h", "--json").stdout)["cells"][0]
    assert first["params"] == cell("steps", "fp32", 64, 1)["params"]
    printed = mlpbench("history", "h").stdout
    assert "c19 (2019-01-01)  c20 (2020-01-01)" in printed and "2 change points, in 3" in printed


def test_machines_are_kept_apart(mlpbench, folder):
    write_nights(folder, {"a": [1] * 12}, gpu="One")
    write_nights(folder, {"a": [2] * 12}, gpu="Two")
    assert changes(mlpbench) == [[], []]


def test_a_damaged_night_is_named_and_left_out_even_after_it_was_read(mlpbench, folder):
    write_nights(folder, {"a": [1] * 6})
    assert json.loads(mlpbench("history", "h", "--json").stdout)["nights"] == 6
    torn, altered, unfinished, *_ = sorted(folder.glob("h/*.json"))
    torn.write_text(torn.read_text()[:100])
    before = altered.stat()
    altered.write_text(altered.read_text().replace('"format"', '"formax"'))
    os.utime(altered, ns=(before.st_atime_ns, before.st_mtime_ns))
    unfinished.write_text(unfinished.read_text().replace('"complete": true', '"complete": false'))
    os.mkfifo(folder / "h/pipe.json")
    found = json.loads(mlpbench("history", "h", "--json").stdout)
    assert found["nights"] == 3 and len(found["left_out"]) == 4
    printed, page = mlpbench("history", "h").stdout, (folder / "h/history.html").read_text()
    assert all(path.name in printed and path.name in page for path in (torn, altered, unfinished))


def test_the_cache_changes_nothing(mlpbench, folder):
    write_nights(folder, {"a": [1] * 9 + [2] * 9})
    first = mlpbench("history", "h", "--json").stdout
    summaries = sorted(folder.glob("h/cache/*"))
    summaries[0].write_text("{")
    summaries[1].unlink()
    assert len(summaries) == 18 and mlpbench("history", "h", "--json").stdout == first


def test_the_page_has_a_chart_for_each_cell_and_names_as_typed(mlpbench, folder):
    write_nights(folder, {name: [1] * 8 + [2] * 8 for name in AWKWARD_NAMES})
    mlpbench("history", "h", "-o", "page.html")
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.handle_data = texts.append
    parser.feed((folder / "page.html").read_text())
    assert tags.count("svg") == tags.count("b") == len(AWKWARD_NAMES) and "script" not in tags
    assert all(texts.count(f"{name} fp32 batch=64") == 2 for name in AWKWARD_NAMES)


def rewrite(folder, night, change):
    for path in folder.glob("h/*.json"):
        whole = json.loads(path.read_text())
        if whole["build"]["commit"] == f"c{night}":
            change(whole)
            path.write_text(json.dumps(whole))


def sections(folder):
    """Heading -> the HTML under it."""
    parts = (folder / "h/history.html").read_text().split("<h2>")[1:]
    return dict(part.split("</h2>") for part in parts)


def test_a_cell_that_failed_a_night_is_never_steady(mlpbench, folder):
    write_nights(folder, {name: [1] * 20 for name in ("slowed", "crashed", "gone", "calm")})

    def fail(whole):
        slowed, crashed, _, calm = whole["cells"]
        slowed["nightly"] = {"verdict": "slower", "fails": True}
        crashed.update(status="failed", samples=[], nightly={"verdict": "failed", "fails": True})
        whole.update(cells=[slowed, crashed, calm], nightly={"passed": False})
        whole["nightly"]["counts"] = {"missing": 1}

    for night in (17, 18, 19):
        rewrite(folder, night, fail)
    found = json.loads(mlpbench("history", "h", "--json").stdout)
    assert [night["commit"] for night in found["failed"]] == ["c17", "c18", "c19"]
    reasons = [[night["reason"] for night in cell["failed"]] for cell in found["cells"]]
    assert reasons == [["slower"] * 3, ["failed"] * 3, ["missing"] * 3, []]
    page = sections(folder)
    assert page["Cells that failed on a night"].count('class="failed"') == 9
    assert page["Cells that held steady"].count("<svg") == 1
    printed = " ".join(mlpbench("history", "h").stdout.split())
    assert "c17 (2017-01-01) c19 (2019-01-01) 3 failed (slowed fp32 batch=64: slower;" in printed


def test_every_accepted_night_stays_shown(mlpbench, folder):
    (folder / "s.conf").write_text("[a]\nvariant = ./mine.so\ndataset = tiny\nrepeats = 1\n")
    command = ("nightly", "s.conf", "hidden=8", "epochs=1", "--history", "h", "--threshold", "900")
    compile_wrapper("sequential", folder / "mine.so", pause_ms=20)
    for night in (1, 2, 3, 4):
        mlpbench(*command)
        if night in (2, 3):
            mlpbench("accept", "h")
        if night == 2:  # as after the first release's `accept`, which left only the baseline
            next(folder.glob("h/machines/*/accepted.json")).unlink()
    found = json.loads(mlpbench("history", "h", "--json").stdout)
    for accepted in (found["accepted"], found["cells"][0]["accepted"]):
        assert [night["file"][:13] for night in accepted] == ["nights/000002", "nights/000003"]
    assert sections(folder)["Cells that held steady"].count('class="accepted"') == 2


def test_it_names_the_users_commits_and_says_where_it_has_none(mlpbench, folder):
    write_nights(folder, {"a": [1] * 10 + [2] * 10})
    for night in range(10, 20):
        rewrite(folder, night, lambda whole: whole.update(source={"commit": "mine"}))
    (change,) = json.loads(mlpbench("history", "h", "--json").stdout)["cells"][0]["changes"]
    assert (change["before"]["commit"], change["before"]["commit_of"]) == ("c9", "build")
    assert (change["after"]["commit"], change["after"]["commit_of"]) == ("mine", "source")
    assert "mlpbench c9 (2009-01-01)  mine (2010-01-01)" in mlpbench("history", "h").stdout


def test_a_folder_with_no_night_is_refused(mlpbench):
    assert "tiny has no night that can be read" in mlpbench.refuses("history", "tiny")
    assert "cannot read the folder absent" in mlpbench.refuses("history", "absent")


def test_it_finds_the_slowdown_in_the_published_nights_of_which_a_third_were_busy(mlpbench, folder):
    shutil.copytree(ROOT / "results/nightly/cpu", folder / "h")
    cells = json.loads(mlpbench("history", "h", "--json", "--threshold", "5").stdout)["cells"]
    for each in cells:
        found = [(change["before"]["file"], change["after"]["file"]) for change in each["changes"]]
        # At batch 256, the busy night before the slowdown was near enough to pass for its start.
        after = "20-unchanged-busy.json" if "batch=256" in each["label"] else "21-slowed.json"
        assert found == [("19-unchanged.json", after)] * ("cpu-simd" in each["label"])
