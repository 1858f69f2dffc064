"""openmp-target and remote offloading, on a test device that runs the regions' host code."""

import re
import shutil
import subprocess

import pytest
from driver import BUILD, ROOT
from known_answers import assert_is_known_answer
from network import kill_during_a_sample, second_host
from on_gpu import require_gpu

PLUGIN = BUILD / "lib/mlpbench/openmp-target.so"
DEVICE = BUILD / "tests/mocks/device"
MNIST = ("dataset=mnist", "hidden=8", "batch=100", "train_samples=2050")


def give_a_test_device(harness):
    if not all(path.exists() for path in (PLUGIN, DEVICE, harness.prefix / "lib/mlpbench/remote")):
        pytest.skip("needs gcc-offload-nvptx, Open MPI and zstd")
    if subprocess.check_output(["gcc", "-dumpversion"], text=True).strip() != "12":
        pytest.skip("needs GCC 12")
    shutil.copy(PLUGIN, harness.folder / "device-code.so")
    harness.env["LD_LIBRARY_PATH"] = str(DEVICE)
    harness.env["MOCK_DEVICE_CODE"] = str(harness.folder / "device-code.so")
    harness.env["OMP_NUM_THREADS"] = "1"  # a server's, which would fight its client for the cores
    harness.env.pop("CUDA_VISIBLE_DEVICES", None)
    return harness


@pytest.fixture
def remote(with_mpi):
    return give_a_test_device(with_mpi)


@pytest.fixture
def run_program(remote, folder):
    """Runs plugins/omp_program.c as the manual says to."""
    tools = (BUILD / "generated/build_tools.h").read_text()
    flags = re.search(r'BUILD_OFFLOAD_FLAGS "(.*)"', tools)[1].split()
    source, library = ROOT / "tests/plugins/omp_program.c", folder / "program.so"
    compiler = ["gcc", "-O2", "-fopenmp", *flags, "-Wl,-z,notext"]
    subprocess.run([*compiler, "-shared", "-fPIC", source, "-o", library], check=True)
    subprocess.run(["gcc", library, "-o", folder / "program"], check=True)

    def run(*arguments, servers=1, **variables):
        client = ["env", f"LD_LIBRARY_PATH={BUILD}/lib/mlpbench/remote", "./program", *arguments]
        server = remote.prefix / "libexec/mlpbench/mlpbench-offload-server"
        command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "1", *client]
        command += [":", "-n", str(servers), server] * (servers > 0)
        return subprocess.run(
            remote.namespace.prefix + command,
            env=remote.env | {"MOCK_DEVICE_CODE": str(library)} | variables,
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=300,
        )

    return run


def test_the_regions_pass_verify(remote):
    assert " 18      18 " in remote("verify", PLUGIN).stdout


def test_a_remote_run_gives_the_local_weights_and_counts_its_calls(remote):
    keys = ("offload=local,remote", "offload_compression=none,zstd", *MNIST)
    local, plain, packed = cells = remote.run(PLUGIN, *keys)
    assert [cell["status"] for cell in cells] == ["ok"] * 3
    assert len({cell["samples"][0]["weights_checksum"] for cell in cells}) == 1
    assert "offload" not in local["samples"][0] and plain["facts"]["device"] == "Test device 0"
    assert list(plain["floor"]) == ["note"] and "server" in plain["floor"]["note"]
    (sample,), data_bytes = plain["samples"], 784 * (2050 + 10000) + 4 * 2050
    first, train = sample["offload"]["setup"]["to_device"], sample["offload"]["train"]
    assert data_bytes <= first["bytes"] == first["wire_bytes"] < data_bytes + 1000
    assert train["launch"]["calls"] == 2 * 21 * 3 and train["from_device"]["bytes"] == 3 * 1600
    assert 0 < sum(kind["wait_s"] for kind in train.values()) < sample["train_s"]
    squeezed = packed["samples"][0]["offload"]["setup"]["to_device"]
    assert squeezed["bytes"] == first["bytes"] > 3 * squeezed["wire_bytes"]


def test_the_server_can_be_on_another_host_and_be_the_only_one_with_a_card(
    remote, namespace, folder
):
    device = remote.env.pop("LD_LIBRARY_PATH")
    with second_host(namespace, folder) as launcher:
        launcher += f" -x LD_LIBRARY_PATH={device} -x MOCK_DEVICE_CODE -x ASAN_OPTIONS"
        local, far = remote.run(PLUGIN, "offload=local,remote", f"launcher={launcher}")
    assert local["status"] == "skipped" and far["status"] == "ok"
    assert far["facts"]["offload_servers"] == "Test device 0 on far"


def test_libgomps_real_plugin_gives_the_driver_the_same_work_through_a_server(remote, folder):
    remote.env["LD_LIBRARY_PATH"] = str(BUILD / "tests/mocks/idle")
    for offload in ("local", "remote"):
        remote.env["MOCK_LOG"] = str(folder / offload)
        (cell,) = remote.run(PLUGIN, f"offload={offload}", "batch=20", status=1)
        assert "never updated" in cell["reason"] and cell["facts"]["device"] == "Idle card"
    work = (folder / "local").read_bytes()
    assert work == (folder / "remote").read_bytes() and b".entry regions_update" in work
    assert b"launch regions_find_errors$_omp_fn$0: 3 teams of 8 warps of 32" in work


def test_a_killed_server_fails_the_cell_and_leaves_no_process(remote):
    command = ("run", PLUGIN, "offload=remote", *MNIST)
    assert kill_during_a_sample(remote, command, lambda _, line: "offload-server" in line) < 15
    (cell,) = remote.result()["cells"]
    assert cell["status"] == "failed"
    assert "an offload server" in cell["reason"] and "rank 1 " in cell["reason"]


def test_an_error_on_the_servers_card_is_the_cells_reason(remote):
    remote.env["MOCK_FAIL_AT_LAUNCH"] = "20"
    (cell,) = remote.run(PLUGIN, "offload=remote", status=1)
    assert cell["status"] == "failed" and "an illegal memory access" in cell["reason"]


def test_nothing_falls_back_to_the_host(remote):
    remote.env["MOCK_CARDS"] = "0"
    cells = remote.run(f"{PLUGIN},sequential,data-parallel", "offload=remote", status=1)
    reasons = ("no GPU for the offload server", "no OpenMP regions", "uses MPI itself")
    assert all(words in cell["reason"] for words, cell in zip(reasons, cells, strict=True))
    remote.env |= {"MOCK_CARDS": "1", "OMP_DEFAULT_DEVICE": "1"}
    for cell in remote.run(PLUGIN, "offload=local,remote", status=1):
        assert cell["status"] == "skipped" and "ran on the CPU" in cell["reason"]


def test_any_program_sees_a_device_for_each_server(run_program):
    done = run_program(servers=3, MLPBENCH_OFFLOAD_COMPRESSION="zstd")
    lines = [f"device {d}: added {300000 * (d + 1)}, launches {101 + d}" for d in range(3)]
    assert (done.stdout.splitlines(), done.returncode) == (lines, 0), done.stderr


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_a_copy_of_over_2_gib_arrives_whole(run_program, compression):
    done = run_program("huge", MLPBENCH_OFFLOAD_COMPRESSION=compression)
    assert done.stdout == "failed 0, wrong 0, copied within 1, too large 1\n", done.stderr


def test_a_program_with_no_usable_server_stops(run_program):
    for done, words in (
        (run_program(servers=0), "no offload server was launched"),
        (run_program(MOCK_CARDS="0"), "no GPU for the offload server"),
        (run_program(LD_LIBRARY_PATH=f"{BUILD}/lib/mlpbench/remote"), "must be only on the"),
        (run_program(MLPBENCH_OFFLOAD_COMPRESSION="gzip"), "must be none or zstd"),
    ):
        assert done.returncode != 0 and done.stdout == "" and words in done.stderr


def test_on_a_gpu_it_passes_verify(optimized):
    require_gpu(optimized, "openmp-target")
    assert " 18      18 " in optimized("verify", "openmp-target").stdout


def test_on_a_gpu_a_remote_run_gives_the_local_weights(optimized_with_mpi):
    require_gpu(optimized_with_mpi, "openmp-target")
    keys = ("offload=local,remote", "dataset=mnist", "hidden=128", "batch=1024")
    cells = optimized_with_mpi.run("openmp-target", *keys)
    assert len({cell["samples"][0]["weights_checksum"] for cell in cells}) == 1
    for cell in cells:
        assert_is_known_answer(cell)
        assert cell["facts"]["device"] == optimized_with_mpi.result()["machine"]["gpu"]
