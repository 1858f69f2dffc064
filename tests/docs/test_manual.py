"""The manual's pages: their generated parts, their links and the tutorial."""

import os
import re
import shlex
import shutil
import subprocess

import pytest
from driver import BUILD, ROOT
from made_up_results import svg_texts

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r"(?ms)^(<!-- \S+ \S+ -->\n)(.*?)(?=^<!-- end -->)")


def without_code(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", without_code(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_generated_parts_are_current(tmp_path):
    for name in ("docs", "results"):
        ignored = shutil.ignore_patterns("local", "figures")
        shutil.copytree(ROOT / name, tmp_path / name, ignore=ignored)
    shutil.copy(ROOT / "README.md", tmp_path)
    pages = {path: path.read_text() for path in tmp_path.rglob("*.md")}
    for path, text in pages.items():
        path.write_text(BLOCK.sub(r"\1stale\n", text))
    assert "stale" in (tmp_path / "docs/reference/keys.md").read_text()
    publish = [ROOT / "scripts/publish.sh", BUILD / "bin/mlpbench", "out"]
    subprocess.run(publish, cwd=tmp_path, check=True)
    stale = [path.name for path, text in pages.items() if path.read_text() != text]
    assert stale == [], "run `make report`"
    drawn, kept = (
        {path.relative_to(root) for path in root.glob("docs/figures/*/*")}
        for root in (tmp_path, ROOT)
    )
    assert drawn == kept


def test_each_figure_stands_once_and_each_footnote_once_on_a_page():
    figures = []
    for page in PAGES:
        blocks = BLOCK.findall(page.read_text())
        notes = re.findall(r"^- (?!Measured on).*", "".join(body for _, body in blocks), re.M)
        assert len(notes) == len(set(notes)), page
        figures += [marker for marker, _ in blocks]
        figures += re.findall(r"figures/\S+\.svg", page.read_text())
    assert len(figures) == len(set(figures)) > 20


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", without_code(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_pages_that_the_source_cites_exist():
    sources = [ROOT / "Makefile", *ROOT.glob("*.conf"), *ROOT.glob("results/*.conf")]
    for name in ("harness", "variants", "make", "plots", "scripts", "docs/example"):
        sources += filter(os.path.isfile, (ROOT / name).rglob("*"))
    cited = [
        (str(source.relative_to(ROOT)), page)
        for source in sources
        for page in re.findall(r"\bdocs/[\w/-]+\.md", source.read_text(errors="replace"))
    ]
    assert cited and [each for each in cited if not (ROOT / each[1]).exists()] == []


@pytest.mark.parametrize("result", ["gpu-peers", "cpu-map"])
def test_the_headline_has_the_best_and_the_worst_of_each_map(result):
    texts = svg_texts(ROOT / "docs/figures" / result / "lead_figure.svg")
    worst, *_, best = sorted((text[:-1] for text in texts if text.endswith("×")), key=float)
    assert re.search(rf"\| {best}× \(.*\) \| {worst}× \(", (ROOT / "README.md").read_text())


def test_the_headline_has_the_leads_in_fp32():
    table = (ROOT / "docs/measurements/peers.md").read_text()
    leads = re.findall(r"^\| fused \|  \| fp32 \|.*?([\d.]+)×", table, re.M)
    worst, *_, best = sorted(leads, key=float)
    assert f"by {worst}× to {best}×" in (ROOT / "README.md").read_text()


def test_the_tutorial_runs_and_prints_what_it_shows(optimized):
    """Times differ between runs, and so do widths, wrapping and the verdicts that follow from them.
    So this holds the page to its other words, and to its accuracies."""
    page = (ROOT / "docs/tutorial.md").read_text()
    for text, name in re.findall(r"(?s)```ini\n(# (\S+)\n.*?)```", page):
        (optimized.folder / name).write_text(text)
    steps = re.findall(r"(?m)^\$ mlpbench (.*)\n((?:[^$`].*\n)*)", page)
    assert {"run", "sweep", "report", "compare"} <= {command.split()[0] for command, _ in steps}
    for command, shown in steps:
        process = optimized.command(*shlex.split(command))
        done = subprocess.run(
            process, cwd=optimized.folder, env=optimized.env, capture_output=True, text=True
        )
        printed = done.stdout + done.stderr
        is_slower = command.startswith("compare") and re.search(r"Failed: \d+ slower", printed)
        assert done.returncode == (1 if is_slower else 0), printed
        words = set(re.findall(r"[A-Za-z][\w.-]*|\b\d\d\.\d\d%", shown)) - {"inconclusive"}
        assert [word for word in words if word not in printed] == [], printed


def test_no_figure_has_a_point_of_size_zero():
    """librsvg 2.54 refuses the whole file. `pointtype -1` draws whiskers with no point."""
    figures = list(ROOT.glob("docs/figures/*/*.svg"))
    assert figures and [path for path in figures if "scale(0.00)" in path.read_text()] == []
