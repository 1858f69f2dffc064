"""Network namespaces, in which servers can listen without being open to any real network."""

import os
import shutil
import subprocess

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
