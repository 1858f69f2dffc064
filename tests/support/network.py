"""Network namespaces, in which servers can listen without being open to any real network."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from driver import Harness, wait_until


class Namespace:
    """Has only a loopback. It lasts as long as a process that waits for its stdin."""

    def __init__(self):
        if not shutil.which("ip") or subprocess.run(["unshare", "-n", "true"]).returncode != 0:
            pytest.skip("needs iproute2, and root for a network namespace")
        self.holder = subprocess.Popen(["unshare", "-n", "cat"], stdin=subprocess.PIPE)
        self.path = f"/proc/{self.holder.pid}/ns/net"
        wait_until(lambda: os.readlink(self.path) != os.readlink("/proc/self/ns/net"))
        self.prefix = ["nsenter", f"--net={self.path}"]
        self.run("ip link set lo up")

    def run(self, command):
        subprocess.run([*self.prefix, *command.split()], check=True)

    def members(self):
        """The ids of the live processes in it, and their command lines."""
        found = {}
        for name in filter(str.isdigit, os.listdir("/proc")):
            try:
                if os.readlink(f"/proc/{name}/ns/net") == os.readlink(self.path):
                    with open(f"/proc/{name}/cmdline") as file:
                        found[int(name)] = file.read().replace("\0", " ")
            except OSError:
                continue
        del found[self.holder.pid]
        return found

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.holder.communicate()


class HarnessIn(Harness):
    def __init__(self, namespace, prefix, folder):
        super().__init__(prefix, folder)
        self.namespace = namespace

    def command(self, *arguments):
        return self.namespace.prefix + super().command(*arguments)


def mpi_harness(namespace, prefix, folder):
    harness = HarnessIn(namespace, prefix, folder)
    if not harness.listed("data-parallel")["available"] or not shutil.which("mpirun"):
        pytest.skip("needs Open MPI")
    # Open MPI leaks from modules that it has unloaded by then, which no suppression can name.
    harness.env["ASAN_OPTIONS"] += ":detect_leaks=0"
    return harness


def kill_during_a_sample(harness, arguments, is_victim):
    """Kills one process of a sample that would take minutes. Returns the seconds to the end."""

    def victims():
        return [pid for pid, line in harness.namespace.members().items() if is_victim(pid, line)]

    running = harness.start(*arguments, "epochs=10000", "repeats=1", "-o", "r.json")
    wait_until(lambda: any(cpu_seconds(pid) > 2 for pid in victims()))
    os.kill(victims()[0], signal.SIGKILL)
    start = time.monotonic()
    printed = running.communicate(timeout=60)[1]
    assert running.returncode == 1, printed
    assert not harness.namespace.members()
    return time.monotonic() - start


def cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def has_rank(pid, rank):
    try:
        variables = Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")
    except OSError:
        return False
    return f"OMPI_COMM_WORLD_RANK={rank}".encode() in variables


@contextlib.contextmanager
def second_host(first, folder, rate=None):
    """Another namespace with a host name of its own, behind a link. Gives the launcher for both."""
    with Namespace() as second:
        first.run(f"ip link add name near type veth peer name far netns {second.holder.pid}")
        for namespace, end, address in ((first, "near", 1), (second, "far", 2)):
            namespace.run(f"ip addr add 10.0.0.{address}/24 dev {end}")
            namespace.run(f"ip link set {end} up")
            if rate:
                namespace.run(f"tc qdisc add dev {end} root tbf rate {rate} burst 256k latency 1s")
        agent = folder / "agent"  # in the place of ssh
        enter = " ".join(second.prefix)
        agent.write_text(f'#!/bin/sh\nshift\nexec {enter} unshare -u sh -c "hostname far; $*"\n')
        agent.chmod(0o755)
        yield "mpirun --host 10.0.0.1,10.0.0.2 --mca plm_rsh_agent ./agent --mca btl tcp,self"
        wait_until(lambda: not second.members())
