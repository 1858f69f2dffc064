"""The commands of the crontab, service and workflow in docs/example, as a scheduler runs them."""

import re
import shutil
import subprocess

import pytest
from driver import BUILD, ROOT, compile_wrapper

EXAMPLES = ROOT / "docs/example"


@pytest.fixture
def checkout(folder):
    """A clone in a home folder, whose `make` has nothing left to do."""
    origin, clone = folder / "origin", folder / "mlpbench"
    origin.mkdir()
    (origin / "Makefile").write_text("all:\n")
    sweep = "[a]\nvariant = ../mine.so\ndataset = ../tiny\nhidden = 8\nepochs = 1\nrepeats = 2\n"
    (origin / "sweep.conf").write_text(sweep)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"], ["clone", ".", clone]):
        subprocess.run(git + words, cwd=origin, check=True, capture_output=True)
    (clone / "build").symlink_to(BUILD)
    compile_wrapper("sequential", folder / "mine.so", pause_ms=10)
    return clone


def run_bare(command, checkout):
    home = checkout.parent
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin", "GITHUB_STEP_SUMMARY": str(home / "summary")}
    return subprocess.run(["sh", "-ec", command], cwd=checkout, env=env, capture_output=True)


def slow_down(checkout):
    compile_wrapper("sequential", checkout.parent / "mine.so", pause_ms=40)


def test_the_cron_line_is_silent_until_something_fails(checkout):
    command = (EXAMPLES / "crontab").read_text().splitlines()[-1].split(maxsplit=5)[5]
    assert "%" not in command  # cron would end the command there
    done = run_bare(command, checkout)
    assert done.stdout + done.stderr == b""
    slow_down(checkout)
    assert b"Failed: 1 slower" in run_bare(command, checkout).stdout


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
    workflow = (EXAMPLES / "nightly.yml").read_text()
    build, accept, check, draw = re.findall(r"^ +run: (.*)", workflow, re.M)
    assert run_bare(f"{build}; {check}; {draw}", checkout).returncode == 0
    slow_down(checkout)
    assert run_bare(check, checkout).returncode == 1
    assert "**Failed: 1 slower.**" in (checkout.parent / "summary").read_text()
    assert run_bare(f"{accept}; {check}", checkout).returncode == 0
    assert "<svg" in (checkout / "history.html").read_text()
