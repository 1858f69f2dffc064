"""A real one-node Slurm, run from a folder, in a network namespace of its own."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from driver import wait_until
from network import Namespace

SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,requeue_delay=1
SlurmdParameters=config_overrides
MpiDefault=none
MailProg=/bin/true
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=main Nodes=ALL Default=YES State=UP
PartitionName=closed Nodes=ALL State=DOWN
"""
PATH = os.environ["PATH"] + ":/usr/sbin"


class Slurm:
    def __init__(self, namespace, folder):
        self.namespace = namespace
        self.env = {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": PATH}

    def __call__(self, *command):
        """What it prints."""
        words = [*self.namespace.prefix, *command]
        return subprocess.run(words, env=self.env, capture_output=True, text=True).stdout.strip()

    def queue(self, form="%i"):
        return self("squeue", "--noheader", "--array", f"--format={form}").splitlines()

    def clear(self):
        self("scancel", "--user=root")
        wait_until(lambda: not self.queue())


@contextlib.contextmanager
def daemon(slurm, *command):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*slurm.namespace.prefix, *command], env=slurm.env, **quiet)
    try:
        yield
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def running_slurm():
    if not all(shutil.which(name, path=PATH) for name in ("slurmctld", "slurmd", "munged")):
        pytest.skip("needs slurmctld, slurmd, slurm-client and munge")
    with contextlib.ExitStack() as stack:
        namespace = stack.enter_context(Namespace())
        namespace.run("ip addr add 127.0.0.2/8 dev lo")  # or getaddrinfo() finds no IPv4
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        host = socket.gethostname().split(".")[0]
        (folder / "slurm.conf").write_text(SETTINGS.format(host=host, folder=folder))
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        slurm = Slurm(namespace, folder)
        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        flags = (f"--{flag}={folder}/munge.{name}" for flag, name in files.items())
        stack.enter_context(daemon(slurm, "munged", "--foreground", "--force", *flags))
        wait_until((folder / "munge.socket").exists)
        stack.enter_context(daemon(slurm, "slurmctld", "-D", "-c"))
        stack.enter_context(daemon(slurm, "slurmd", "-D"))
        wait_until(lambda: slurm("sinfo", "--noheader", "-p", "main", "--format=%t") == "idle")
        stack.callback(slurm.clear)
        yield slurm
