"""What `report` and `history` do to the files that are there, and when they meet a mishap."""

import base64
import json
import os
import resource
import shutil
import signal
import subprocess

import pytest
from made_up_results import Page, cell, report, result, svg_texts

FIRST = result(
    *(cell("first", "fp32", 64, 2, hidden=hidden) for hidden in (8, 16)),
    cell("first", "fp32", 5, [], status="failed"),
)
SECOND = result(cell("second", "fp32", 64, 1))
AGAIN = ("report", "second.json", "-o", "out")


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def wrap_gnuplot(mlpbench, afterwards):
    """Puts a gnuplot on the PATH that runs the real one, and then that shell text."""
    script = mlpbench.folder / "bin/gnuplot"
    script.parent.mkdir(exist_ok=True)
    script.write_text(f'#!/bin/sh\n{shutil.which("gnuplot")} "$@" || exit\n{afterwards}\n')
    script.chmod(0o755)
    mlpbench.env["PATH"] = f"{script.parent}:{os.environ['PATH']}"


@pytest.fixture
def out(mlpbench, folder):
    """A folder with the report of FIRST."""
    (folder / "second.json").write_text(json.dumps(SECOND))
    report(mlpbench, FIRST)
    return folder / "out"


def test_a_report_that_cannot_finish_leaves_the_earlier_one(mlpbench, out):
    before = files(out)
    for afterwards, status in [
        ("truncate -s 300 ./*.png", 2),  # as on a full disk, of which gnuplot says nothing
        ("kill -TERM $PPID", -signal.SIGTERM),
        ("kill -KILL $PPID", -signal.SIGKILL),
    ]:
        wrap_gnuplot(mlpbench, afterwards)
        mlpbench(*AGAIN, status=status)
        assert files(out) == before
        assert (out / ".mlpbench-draft").exists() == (status == -signal.SIGKILL)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    assert "File too large" in mlpbench(*AGAIN, status=2, preexec_fn=limit).stderr
    assert files(out) == before and sorted(os.listdir(out)) == sorted(before)


def test_two_reports_at_once_leave_one(mlpbench, out):
    (out.parent / "second.json").write_text(json.dumps(FIRST).replace("first", "second"))
    both = [mlpbench.start("report", name, "-o", "out") for name in ("0.json", "second.json")]
    assert [(each.communicate(), each.returncode)[1] for each in both] == [0, 0]
    texts = [text for name, text in files(out).items() if not name.endswith(".gp")]
    assert sum(any(word in text for text in texts) for word in (b"first", b"second")) == 1
    page = Page(out / "report.html")
    shown = {
        base64.b64decode(value.split(",")[1]) for name, value in page.attributes if name == "src"
    }
    assert shown and shown <= set(files(out).values())
    subprocess.run(["sha256sum", "--check", "--quiet", ".mlpbench-files"], cwd=out, check=True)


def test_a_closed_pipe_does_not_stop_a_report(mlpbench, folder):
    (folder / "second.json").write_text(json.dumps(SECOND))
    reader, writer = os.pipe()
    os.close(reader)
    subprocess.run(mlpbench.command(*AGAIN), cwd=folder, stdout=writer, check=True)
    os.close(writer)
    assert "second" in (folder / "out/report.html").read_text()
    with open("/dev/full", "w") as full:
        assert subprocess.run(mlpbench.command("--help"), stdout=full, check=False).returncode == 2


@pytest.mark.parametrize("name", ["cell_table.png", "peer_table.md", "report.html"])
def test_a_users_file_is_not_replaced(mlpbench, folder, name):
    (folder / "second.json").write_text(json.dumps(SECOND))
    (folder / "out").mkdir()
    (folder / "out" / name).write_text("the user's")
    assert f"out/{name} is not from a report" in mlpbench(*AGAIN, status=2).stderr
    assert os.listdir(folder / "out") == [name] and files(folder / "out")[name] == b"the user's"


@pytest.mark.parametrize("has_list", [True, False])
def test_an_earlier_report_goes_but_nothing_of_the_users(mlpbench, out, has_list):
    own = ["gpu_table.md", "gpu_table.tsv", "batch_figure.txt"]
    for name in [*own, "peer_table.md", "untimed_table.png"]:
        (out / name).write_text("the user's")
    if not has_list:
        (out / ".mlpbench-files").unlink()
    said = mlpbench(*AGAIN).stderr
    (aside,) = out.glob("earlier-*")
    assert aside.name in said
    assert sorted(name for name, data in files(out).items() if data == b"the user's") == sorted(own)
    assert not any(b"first" in data for data in files(out).values())
    assert not list(out.glob("untimed*"))
    assert files(aside)["peer_table.md"] == files(aside)["untimed_table.png"] == b"the user's"
    assert (len(files(aside)) == 2) == has_list


def test_any_text_leaves_the_xml_valid(mlpbench, folder):
    name = "a]]>b&#x0;\\U+FFFF\uffff\ufffe\x01\x85c"
    cells = [cell(name, "fp32", batch, 1) for batch in (4, 64)] + [cell("jax", "fp32", 64, 3)]
    report(mlpbench, result(*cells, gpu="]]>" * 40 + "é" * 900))
    shown = "a]]>b&#x0;\\U+FFFF??  c"
    assert shown in (folder / "out/speedup_table.txt").read_text()
    assert any(shown in text for text in Page(folder / "out/report.html").all_of("td"))
    for picture in folder.glob("out/*.svg"):
        text = "".join(svg_texts(picture)).replace("\u2060", "")
        assert shown in text or picture.stem in ("machine_table", "frontier_figure"), picture


@pytest.fixture
def nights(folder):
    (folder / "nights").mkdir()
    (folder / "nights/0.json").write_text(json.dumps(SECOND))
    return folder / "nights"


def test_history_replaces_only_its_own_page(mlpbench, folder, nights):
    for _ in range(2):
        mlpbench("history", "nights", "-o", "page.html")
    (folder / "mine.html").write_text("<!DOCTYPE html>\n<title>Mine</title>")
    (folder / "link.html").symlink_to("mine.html")
    for name in "nights/0.json", "mine.html", "link.html":
        before = (folder / name).read_bytes()
        assert f"{name} is not a page" in mlpbench("history", "nights", "-o", name, status=2).stderr
        assert (folder / name).read_bytes() == before


def test_history_prints_json_where_it_cannot_write(mlpbench, nights):
    def limit():  # which binds root too
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)

    done = mlpbench("history", "nights", "--json", preexec_fn=limit)
    assert json.loads(done.stdout)["nights"] == 1 and "not drawn" in done.stderr
    mlpbench("history", "nights", "--json", "-o", "page.html", status=2, preexec_fn=limit)
    assert not list(nights.parent.rglob("*.html*"))
