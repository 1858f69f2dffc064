"""The commands of the crontab, service and workflow in docs/example, as a scheduler runs them."""

import re
import shutil
import subprocess

import pytest
from driver import BUILD, ROOT
from paced_plugin import paced_source
from repository import Repository

EXAMPLES = ROOT / "docs/example"
MAKEFILE = "mine.so: mine.c\n\t@cc -shared -fPIC -I$(PREFIX)/include $< -o $@ -lm\n"
SWEEP = "[a]\nvariant = ./mine.so\ndataset = ../tiny\nhidden = 8\nepochs = 1\nrepeats = 2\n"


@pytest.fixture
def checkout(folder):
    """A home folder with an installed mlpbench, and a clone of a plugin's own repository."""
    origin = Repository(folder / "origin")
    files = {"Makefile": MAKEFILE, "sweep.conf": SWEEP, "mine.c": paced_source("usleep(10000);")}
    origin.commit(**files)
    origin("clone", ".", folder / "my-kernels")
    (folder / ".local").symlink_to(BUILD)
    return folder / "my-kernels"


def run_bare(command, checkout):
    home = checkout.parent
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    env |= {"GITHUB_STEP_SUMMARY": str(home / "summary"), "GITHUB_PATH": str(home / "path")}
    return subprocess.run(["sh", "-ec", command], cwd=checkout, env=env, capture_output=True)


def steps_of(workflow):
    """The first step adds to the PATH of the others."""
    find, *others = re.findall(r"^ +run: (.*)", (EXAMPLES / workflow).read_text(), re.M)
    return [f'{find}; PATH="$(tail -1 "$GITHUB_PATH"):$PATH"; {step}' for step in others]


def slow_down(checkout):
    """Returns the commit."""
    origin = Repository(checkout.parent / "origin")
    return origin.commit(**{"mine.c": paced_source("usleep(40000);")})[:12]


def test_the_cron_line_is_silent_until_something_fails(checkout):
    command = (EXAMPLES / "crontab").read_text().splitlines()[-1].split(maxsplit=5)[5]
    assert "%" not in command  # cron would end the command there
    done = run_bare(command, checkout)
    assert done.stdout + done.stderr == b""
    commit = slow_down(checkout)
    mail = run_bare(command, checkout).stdout.decode()
    assert "Failed: 1 slower" in mail and f" {commit} ./mine.so --build make " in mail


def test_the_service_fails_on_a_regression(checkout):
    unit = (EXAMPLES / "mlpbench-nightly.service").read_text().replace("%h", "$HOME")
    commands = "\n".join(re.findall(r"^ExecStart\w*=(.*)", unit, re.M))
    assert run_bare(commands, checkout).returncode == 0
    slow_down(checkout)
    assert run_bare(commands, checkout).returncode == 1


def test_systemd_accepts_the_units(checkout):
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs systemd-analyze")
    done = run_bare(
        f"XDG_RUNTIME_DIR=$HOME systemd-analyze --user verify '{EXAMPLES}'/mlpbench-nightly.*",
        checkout,
    )
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_workflow_checks_draws_and_accepts(checkout):
    build, accept, check, draw = steps_of("nightly.yml")
    assert run_bare(f"{build}; {check}; {draw}", checkout).returncode == 0
    slow_down(checkout)
    assert run_bare(f"git pull; {build}; {check}", checkout).returncode == 1
    assert "**Failed: 1 slower.**" in (checkout.parent / "summary").read_text()
    assert run_bare(f"{accept}; {check}", checkout).returncode == 0
    assert "<svg" in (checkout / "history.html").read_text()


def test_the_workflow_for_a_pull_request_builds_and_compares_both_sides(checkout):
    build, compare = steps_of("pull-request.yml")
    compare = compare.replace("batch=16,256", "dataset=../tiny hidden=8")
    slow_down(checkout)
    sides = "git clone . old; git clone ../origin new"
    assert run_bare(f"{sides}; {build}; {compare}", checkout).returncode == 1
    assert "**Failed: 1 slower.**" in (checkout.parent / "summary").read_text()
