"""sweep --slurm, against a real Slurm."""

import json
import signal
import time

import pytest
from driver import SANITIZED, compile_wrapper, dataset_files, small, wait_until, write_files
from network import HarnessIn, mpi_harness
from slurm import running_slurm

KEYS = small("seed=1..3", "batch=5,7", "epochs=1")


@pytest.fixture(scope="module")
def slurm():
    with running_slurm() as running:
        yield running


@pytest.fixture
def cluster(slurm, tmp_path):
    """In a folder whose name a shell or a file name pattern of Slurm's would spoil."""
    folder = tmp_path / "it's $(touch run) `x` 50%j"
    write_files(folder / "tiny", dataset_files())
    (folder / "s.conf").write_text("[a]\nvariant = sequential, ./slow.so\n")
    compile_wrapper("cpu-simd", folder / "slow.so", pause_ms=300)
    harness = HarnessIn(slurm.namespace, SANITIZED, folder)
    harness.env |= slurm.env
    yield harness
    slurm.clear()


def sweep(*more):
    return ("sweep", "s.conf", *KEYS, "-o", "r.json", "--slurm", *more)


def outcomes(result):
    return [(cell["params"], cell["status"], cell["test_loss"]) for cell in result["cells"]]


def has_a_sample(cluster, shard):
    log = cluster.folder / f"r-shards/{shard}.log"
    return log.exists() and "sample 1" in log.read_text()


@pytest.mark.parametrize("how", [[], ["--signal=KILL", "--full"]], ids=["cancelled", "killed"])
def test_resuming_submits_only_a_lost_task_and_matches_a_local_sweep(cluster, slurm, how):
    running = cluster.start(*sweep())
    wait_until(lambda: has_a_sample(cluster, 1))
    job = json.loads((cluster.folder / "r-shards/tasks.json").read_text())["job"]
    slurm("scancel", *how, f"{job}_1")
    printed = running.communicate()[1]
    assert running.returncode == 1, printed
    assert "Shard 1 is unfinished" in printed and "Slurm says" in printed
    assert "2 of 3 shards done" in printed and not cluster.result()["complete"]
    kept = [cell["samples"][0] for cell in cluster.result()["cells"] if cell.get("samples")]

    assert "Started 1 of 3 shards" in cluster(*sweep("--resume")).stderr
    merged = cluster.result()
    cluster("sweep", "s.conf", *KEYS, "-o", "local.json")
    assert merged["complete"] and outcomes(merged) == outcomes(cluster.result("local.json"))
    assert all(sample in [cell["samples"][0] for cell in merged["cells"]] for sample in kept)
    assert all(cell["machine"]["host"] for cell in merged["cells"])
    assert not (cluster.folder / "r-shards").exists() and not list(cluster.folder.rglob("run"))
    assert "Started" not in cluster(*sweep("--resume")).stderr


def test_a_task_that_is_requeued_as_by_preemption_goes_on_by_itself(cluster, slurm):
    running = cluster.start(*sweep("--shards=1"))
    wait_until(lambda: has_a_sample(cluster, 0))
    (task,) = slurm.queue()
    slurm("scontrol", "requeue", task)
    wait_until(lambda: slurm.queue("%T") == ["PENDING"])
    saved = cluster.result("r-shards/0.json")["cells"]
    time.sleep(1)  # slurmd refuses a second start in the second of the first one's end
    slurm("scontrol", "update", f"JobId={task}", "StartTime=now")
    printed = running.communicate()[1]
    assert running.returncode == 0, printed
    for old, new in zip(saved, cluster.result()["cells"], strict=True):
        assert new["status"] == "ok" and old.get("samples", []) in ([], new["samples"])


def test_options_reach_sbatch_and_ctrl_c_cancels_the_job(cluster, slurm):
    options = ("--shards", "2%1", "--", "-p", "closed", "--comment=a b; $c")
    cluster.env |= {"SQUEUE_PARTITION": "main", "SCANCEL_NAME": "other", "SBATCH_WAIT": "1"}
    running = cluster.start(*sweep(*options))
    assert "Started 2" in running.stderr.readline() and "2 waiting" in running.stderr.readline()
    assert slurm.queue("%P|%k") == ["closed|a b; $c"] * 2
    assert "ArrayTaskThrottle=1" in slurm("scontrol", "show", "job", slurm.queue("%F")[0])
    running.send_signal(signal.SIGINT)
    assert "--resume" in running.communicate()[1]
    assert running.returncode == -signal.SIGINT and not slurm.queue()


def test_a_job_that_outlives_its_command_is_waited_for_and_not_submitted_again(cluster, slurm):
    running = cluster.start(*sweep("--", "--hold"))
    assert "Started 3" in running.stderr.readline()
    running.kill()
    running.communicate()
    assert "--resume" in cluster.refuses(*sweep())
    assert "is still writing" in cluster.refuses(*sweep("--force"))
    assert "another sweep" in cluster.refuses(*sweep("--resume", "learning_rate=0.1"))
    running = cluster.start(*sweep("--resume"))
    assert "is still under way" in running.stderr.readline()
    slurm("scontrol", "release", slurm.queue("%F")[0])
    assert "Started" not in running.communicate()[1] and running.returncode == 0


def test_retry_submits_only_the_shards_of_a_merged_result_that_have_failures(cluster):
    command = ("run", "unruly", *small("mishap=none,wait", "timeout=2"), "-o", "r.json")
    cluster.env["UNRULY_GATE"] = "gate"
    cluster(*command, "--split", "--slurm", status=1)
    kept, late = cluster.result()["cells"]
    (cluster.folder / "gate").touch()
    assert "Started 1 of 2" in cluster(*command, "--split", "--slurm", "--resume", "--retry").stderr
    first, second = cluster.result()["cells"]
    assert (first, late["status"], second["status"]) == (kept, "timeout", "ok")


def test_what_sbatch_refuses_is_explained_and_can_be_tried_again(cluster):
    for _ in range(2):
        assert "invalid partition" in cluster.refuses(*sweep("--", "--partition=none")).lower()
    assert "--shards 8%2" in cluster.refuses(*sweep("--", "--array=0-3"))
    assert "goes after --" in cluster.refuses(*sweep("--partition=main"))


def test_srun_can_be_the_launcher_of_ranks(cluster, slurm):
    harness = mpi_harness(slurm.namespace, SANITIZED, cluster.folder)
    harness.env |= slurm.env
    (cell,) = harness.run("data-parallel", "ranks=2", "launcher=srun --mpi=pmix")
    assert cell["status"] == "ok" and not slurm.queue()


def test_without_slurm_it_says_so(mlpbench, folder):
    mlpbench.env["PATH"] = str(folder)
    assert "cannot run sbatch" in mlpbench.refuses("run", "sequential", *KEYS, "--slurm")
