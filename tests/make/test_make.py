"""The Makefile's targets, and what they make."""

import os
import re
import shutil
import subprocess

import pytest
from driver import BUILD, ROOT, Harness


def make(*arguments):
    outer = ("MAKEFLAGS", "MAKELEVEL", "MFLAGS")
    env = {name: value for name, value in os.environ.items() if name not in outer}
    done = subprocess.run(
        ["make", f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments],
        cwd=ROOT,
        env=env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_does_the_main_job(harness):
    done = harness(
        "sweep", "train_samples=64", "hidden=4", "repeats=1", "precision=fp64", "--figures"
    )
    assert "V1 sequential" in done.stdout
    assert list(harness.folder.glob("results/local/*/speedup_table.png"))
    return done


def test_help_lists_the_targets():
    targets = {line.split()[0] for line in make("help").splitlines()}
    assert {
        "all",
        "setup",
        "setup-all",
        "sweep",
        "test",
        "report",
        "install",
        "bundle",
        "lint",
        "format",
    } <= targets


def test_the_example_builds_against_an_installation_and_sweeps(folder):
    prefix = folder / "a prefix"
    make("install", f"PREFIX={prefix}")
    installed = Harness(prefix, folder)
    assert_does_the_main_job(installed)
    shutil.copytree(prefix / "share/mlpbench/examples", folder, dirs_exist_ok=True)
    build = ["make", "NVCC=", "CFLAGS=-O2 -Wall -Werror", "-B"]
    for name, value in (("PKG_CONFIG_PATH", "lib/pkgconfig"), ("PATH", "bin")):
        env = {"PATH": os.defpath} | {name: f"{prefix / value}:{os.defpath}"}
        assert "prefix" in subprocess.check_output(build, cwd=folder, env=env, text=True)
    assert installed("--man").stdout == (prefix / "share/man/man1/mlpbench.1").read_text()
    assert (prefix / "share/bash-completion/completions/mlpbench").exists()
    results = prefix / "share/mlpbench/results"
    assert "cuda-optimized fp32" in installed("predict", results / "paper.json", "batch=48").stdout
    assert " 18      18 " in installed("verify", "./tiny.so").stdout
    (folder / "mine.conf").write_text(
        "[mine]\nvariant = ./tiny.so, v1\ndataset = tiny\nbatch = 1, 7\nrepeats = 1\n"
    )
    assert re.search(
        r"\ntiny +fp64 +7 +– +[\d.]+× +[\d.]+×", installed("sweep", "mine.conf").stdout
    )


def test_a_bundle_runs_anywhere_on_its_own_libraries(folder):
    archive = re.search(r"Made (\S+):", make("bundle"))[1]
    (folder / "node").mkdir()
    subprocess.run(
        ["tar", "xzf", ROOT / archive, "-C", folder / "node", "--strip-components=1"], check=True
    )
    node = Harness(folder / "node", folder)
    assert_does_the_main_job(node)
    check = [folder / "node/bin/mlpbench-check-gpu", "cpu-simd"]
    assert re.match(r"cpu-simd +passed", subprocess.check_output(check, text=True))
    node.env.update(LD_DEBUG="libs", LD_DEBUG_OUTPUT=str(folder / "loaded"))
    assert node.run("openblas")[0]["status"] == "ok"
    loaded = "".join(path.read_text() for path in folder.glob("loaded.*"))
    paths = re.findall(r"calling init: (\S*(?:openblas.so.0|gfortran|quadmath)\S*)", loaded)
    assert paths and all(path.startswith(str(folder)) for path in paths)
    linked = subprocess.check_output(["ldd", folder / "node/bin/mlpbench"], text=True)
    from_system = {
        name
        for name, path in re.findall(r"(\w+)\.so\S* => (\S+)", linked)
        if not path.startswith(str(folder))
    }
    assert "libjansson" in linked and from_system <= {"libc", "libm", "libdl"}


def copy_c_objects(to):
    """Starts another build folder, in which make compiles only what other tools change."""
    for part in ("generated", "objects/harness", "objects/variants"):
        shutil.copytree(BUILD / part, to / part)
    for path in to.rglob("*.d"):
        path.write_text(path.read_text().replace(f"{os.path.relpath(BUILD, ROOT)}/", f"{to}/"))


def test_it_works_without_nvcc_and_mpi(folder):
    copy_c_objects(folder / "plain")
    make("NVCC=", "MPICC=", f"BUILD={folder / 'plain'}")
    built = {path.stem for path in folder.glob("plain/lib/mlpbench/*.so")}
    assert built == {
        "sequential",
        "cpu-simd",
        "openblas",
        "libxsmm",
        "jax",
        "pytorch",
        "onnxruntime",
    }
    harness = Harness(folder / "plain", folder)
    done = harness("sweep", "dataset=tiny", "hidden=4", "repeats=1", "-o", "r.json")
    assert (done.stdout + done.stderr).count("made without nvcc") == 1
    assert harness.result()["build"]["nvcc"] is None
    assert harness.listed("data-parallel")["reason"] == "this build was made without MPI"


def test_the_fuzzers_build_and_run():
    if not shutil.which("clang-14") and not shutil.which("clang"):
        pytest.skip("needs clang")
    printed = make("-j2", "fuzz", "FUZZ_FLAGS=-seed=1 -runs=500")
    assert set(re.findall(r"(\w+): Done \d+ runs", printed)) == {"dataset", "result", "sweep_file"}
