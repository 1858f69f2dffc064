"""Git repositories for the tests and the benchmark of bisect."""

import os
import subprocess

IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "test"), ("EMAIL", "test@example.org"))
} | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class Repository:
    def __init__(self, folder, *flags):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self("init", "-b", "main", *flags)

    def __call__(self, *words):
        command = ["git", "-c", "protocol.file.allow=always", *map(str, words)]
        environment = os.environ | IDENTITY
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, subject="change", **files):
        """Writes those files, commits everything, and returns the hash."""
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(str(text))
        self("add", "-A")
        self("commit", "--allow-empty", "-m", subject)
        return self("rev-parse", "HEAD")

    def snapshot(self):
        """Every file and folder, git's own included."""
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}
