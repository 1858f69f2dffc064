"""bisect, in small repositories. A build copies a ready plugin, whose time is a pause."""

import json
import os
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from driver import BUILD, SANITIZED, Harness, compile_wrapper, wait_until
from repository import Repository

KINDS = {"fast": {"pause_ms": 4}, "slow": {"pause_ms": 40}, "broken": {"broken": 1}}


@pytest.fixture(scope="module")
def plugins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    for kind, differences in KINDS.items():
        compile_wrapper("sequential", folder / f"{kind}.so", **differences)
    (folder / "junk.so").write_text("not a plugin")
    return folder


@pytest.fixture
def repo(folder):
    return Repository(folder / "my repo's place")


class Bisect:
    def __init__(self, prefix, repo, plugins):
        self.harness, self.plugins = Harness(prefix, repo.folder), plugins
        self.dataset, self.scratch = repo.folder.parent / "tiny", repo.folder.parent / "scratch pad"
        self.scratch.mkdir(exist_ok=True)
        self.harness.env["TMPDIR"] = str(self.scratch)

    def words(self, good, bad, *more, plugin="out/mine.so", kind="$(cat kind)", build=None):
        copy = f"mkdir -p out && cp {shlex.quote(str(self.plugins))}/{kind}.so out/mine.so"
        keys = (f"dataset={self.dataset}", "hidden=8", "epochs=1", "--threshold", "100")
        return ("bisect", good, bad, plugin, "--build", build or copy, *keys, *more)

    def text(self, *words, status=0, **options):
        done = self.harness(*self.words(*words, **options), status=status)
        assert not list(self.scratch.iterdir())
        return " ".join((done.stdout + done.stderr).split())

    def __call__(self, *words, status=0, **options):
        done = self.harness(*self.words(*words, "--json", **options), status=status)
        return json.loads(done.stdout)


@pytest.fixture
def bisect(repo, plugins):
    return Bisect(SANITIZED, repo, plugins)


@pytest.fixture
def quick_bisect(repo, plugins):
    """Without the sanitizers, for cases that differ only in what git does."""
    return Bisect(BUILD, repo, plugins)


def line_of(repo, *kinds):
    return [repo.commit(f"make it {kind}", kind=kind) for kind in kinds]


def test_it_names_the_commit_and_leaves_a_dirty_checkout_as_it_was(bisect, repo):
    commits = line_of(repo, "fast", "fast", "absent", "junk", "fast", "slow", "broken", "slow")
    repo("bisect", "start", "--no-checkout", commits[-1], commits[0])
    repo.commit(staged="1")
    (repo.folder / "kind").write_text("fast")
    (repo.folder / "untracked").write_text("mine")
    before = repo.snapshot()
    found = bisect(commits[0], "HEAD")
    assert found["commit"] == commits[5] and found["ratio"] > 2 and repo.snapshot() == before
    last = found["steps"][-1]
    assert (last["role"], last["commit"], last["against"]) == ("confirming", commits[5], commits[4])
    skipped = {step["commit"] for step in found["steps"] if step["role"] == "skipped"}
    assert skipped and skipped <= {commits[2], commits[3], commits[6]}


def test_commits_that_do_not_build_before_the_culprit_stay_suspects(bisect, repo):
    commits = line_of(repo, "fast", "absent", "absent", "slow")
    found = bisect(commits[0], "HEAD", status=1)
    assert (found["commit"], found["outcome"]) == (None, "several")
    assert found["suspects"] == commits[:0:-1] and found["steps"][-1]["against"] == commits[0]
    assert all("absent.so" in step["reason"] for step in found["steps"][1:-1])


def test_it_follows_the_worst_cell_and_names_the_commit_that_broke_it(bisect, repo):
    commits = line_of(repo, "fast", "broken", "broken")
    printed = bisect.text(commits[0], "HEAD", "batch=7,8")
    assert f"{commits[1][:12]} (make it broken) broke sequential" in printed
    assert "this build is broken" in printed


def test_without_a_slowdown_it_names_no_commit(quick_bisect, repo):
    line_of(repo, "slow", "slow", "fast")
    assert "BAD is not 100% slower" in quick_bisect.text("HEAD~2", "HEAD", status=1)


def test_a_commit_that_new_samples_do_not_confirm_is_not_named(quick_bisect, repo, folder):
    line_of(repo, "fast", "slow")
    repo.commit(kind="slow")
    # Building its parent replaces the last commit's plugin with a fast one.
    spoil = f"[ $(git rev-parse HEAD) = {repo('rev-parse', 'HEAD~')} ] && cp"
    fast = shlex.quote(str(quick_bisect.plugins / "fast.so"))
    kind = f"$({spoil} {fast} ../{repo('rev-parse', 'HEAD')}/out/mine.so && echo fast || cat kind)"
    found = quick_bisect("HEAD~2", "HEAD", kind=kind, status=1)
    assert (found["commit"], found["outcome"], found["suspects"]) == (None, "unconfirmed", [])


def test_it_looks_into_a_merged_branch_from_a_good_commit_on_another(quick_bisect, repo):
    (fork,) = line_of(repo, "fast")
    repo("checkout", "-b", "release")
    repo.commit(notes="1")
    repo("checkout", "-b", "topic", fork)
    culprit, _ = line_of(repo, "slow", "slow")
    repo("checkout", "main")
    repo.commit(other="1")
    repo("merge", "topic")
    found = quick_bisect("release", "main")
    assert found["commit"] == culprit and found["good"] == fork


def test_a_branch_that_forked_before_a_gain_is_not_blamed(quick_bisect, repo):
    (fork,) = line_of(repo, "slow")
    (good,) = line_of(repo, "fast")
    repo("checkout", "-b", "topic", fork)
    side = [repo.commit(other=number) for number in range(3)]
    repo("checkout", "main")
    repo("merge", "topic")
    (culprit,) = line_of(repo, "slow")
    found = quick_bisect(good, "main")
    assert found["commit"] == culprit
    assert {step["against"] for step in found["steps"] if step["commit"] in side} == {fork}


def test_it_builds_in_the_subfolder_with_each_commits_submodule(quick_bisect, repo, folder):
    library = Repository(folder / "library")
    fast, slow = line_of(library, "fast", "slow")
    repo("submodule", "add", library.folder, "a b/lib")
    commits = []
    for pinned in (fast, fast, slow):
        repo("-C", "a b/lib", "checkout", pinned)
        commits.append(repo.commit())
    library.folder.rename(folder / "out of reach")
    quick_bisect.harness.folder = repo.folder / "a b"
    before, plugin = repo.snapshot(), repo.folder / "a b/out/mine.so"
    found = quick_bisect(commits[0], "HEAD", plugin=plugin, kind="$(cat lib/kind)")
    assert found["commit"] == commits[2] and repo.snapshot() == before


def is_running(process):
    status = Path(f"/proc/{process}/stat")
    try:
        return status.read_text().rsplit(")")[-1].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_search_ends_its_build_and_leaves_nothing(bisect, repo, folder, ending):
    line_of(repo, "fast", "slow")
    before, mark = repo.snapshot(), folder / "pid"
    build = f"sleep 600 & echo $! > {mark}.new; mv {mark}.new {mark}; wait"
    words = bisect.words("HEAD~", "HEAD", build=build)
    running = bisect.harness.start(*words, stderr=subprocess.DEVNULL)
    wait_until(mark.exists)
    os.killpg(running.pid, ending)
    assert running.wait() == -ending
    wait_until(lambda: not is_running(int(mark.read_text())) and not list(bisect.scratch.iterdir()))
    assert repo.snapshot() == before


def test_bad_input_is_refused_with_its_cause(bisect, repo, folder):
    line_of(repo, "absent", "fast", "slow")
    for words, options, cause in (
        (("HEAD", "HEAD~"), {}, "name the older one first"),
        (("main", "HEAD"), {}, "the same commit"),
        (("nothing", "HEAD"), {}, "has no commit 'nothing'"),
        (("HEAD~2", "HEAD"), {}, "does not build: cp:"),
        (("HEAD~", "HEAD"), {"plugin": "../mine.so"}, "is not inside the repository"),
        (("HEAD~", "HEAD"), {"plugin": "other.so"}, "has no other.so after its build"),
        (("HEAD~", "HEAD", "bach=7"), {}, "did you mean 'batch'"),
    ):
        assert cause in bisect.text(*words, status=2, **options)
    assert "after --build" in bisect.harness.refuses("bisect", "HEAD~", "HEAD", "mine.so")
    bisect.harness.folder, bisect.harness.env["GIT_CEILING_DIRECTORIES"] = (
        folder,
        str(folder.parent),
    )
    assert "in the plugin's git repository" in bisect.text("HEAD~", "HEAD", status=2)
