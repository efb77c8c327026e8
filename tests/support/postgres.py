"""A throwaway Postgres server, from the binaries that are installed."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.server import free_port


def find_binaries():
    on_path = shutil.which("initdb")
    packaged = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    found = on_path or (packaged and packaged[-1])
    return Path(found).resolve().parent if found else None


class Postgres:
    """`synced=False` skips the disk syncs, for tests that never crash it. What is in `keep_in` outlasts it."""

    def __init__(self, *, synced=True, keep_in=None):
        self.port = free_port()
        self._binaries = find_binaries()
        self._kept = keep_in is not None
        self._folder = Path(keep_in or tempfile.mkdtemp(prefix="answercache-postgres-"))
        self._options = f"-p {self.port} -k {self._folder} -h 127.0.0.1 -c fsync={'on' if synced else 'off'}"
        self._numbers = itertools.count()
        # Postgres refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        if not (self._folder / "data").exists():
            self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        if self._kept:
            self._run("pg_ctl", "stop", "--wait", "--mode=fast")
        else:
            self.stop(check=False)
            shutil.rmtree(self._folder)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", str(self._folder / "log"), "--options", self._options)

    def stop(self, check=True):
        """As a crash would: with no checkpoint."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate", check=check)

    def url(self, database):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def new_database(self, template="template0"):
        name = f"test_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program, *arguments, check=True):
        command = [self._binaries / program, "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=check, stdout=subprocess.DEVNULL)
