"""The real service and the real command line, in processes of their own."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2

ADMIN_KEY = "ac_admin-key-for-the-tests-only"
SECRET = "a-secret-for-the-tests-only-0123456789"
WEBHOOK_SECRET = "whsec_YS13ZWJob29rLXNlY3JldC1mb3ItdGhlLXRlc3RzLW9ubHk="

_SOURCE = Path(__file__).parents[2] / "service"
_COMMAND = [sys.executable, "-m", "answercache"]


def free_port():
    """A closed connection lingers on it, so for a minute the system gives it only to one who asks for it by number."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


def environment(data_dir, database_url=None, **settings):
    """Variables for a process. A setting of None is left out."""
    defaults = {"secret": SECRET, "admin_key": ADMIN_KEY, "webhook_secret": WEBHOOK_SECRET}
    settings = {"data_dir": data_dir, "database_url": database_url, **defaults, **settings}
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("ANSWERCACHE_") or name == "ANSWERCACHE_ENCODER_DIR"
    }
    ours = {f"ANSWERCACHE_{name.upper()}": str(value) for name, value in settings.items() if value is not None}
    return inherited | ours | {"PYTHONPATH": str(_SOURCE)}


def run_command(env, *arguments, stdin=""):
    return subprocess.run([*_COMMAND, *map(str, arguments)], env=env, input=stdin, capture_output=True, text=True)


class Server:
    """`http` is a client for it that sends the admin key."""

    def __init__(self, env, *arguments):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx2.Client(base_url=self.url, headers={"Authorization": f"Bearer {ADMIN_KEY}"}, timeout=120)
        self.env = env
        self.process = None
        self._arguments = [str(argument) for argument in arguments]
        self._log = tempfile.NamedTemporaryFile("a", prefix="answercache-log-")  # noqa: SIM115

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        self.http.close()
        self._log.close()

    @property
    def output(self):
        return Path(self._log.name).read_text()

    @property
    def log(self):
        """The structured lines of the output, but for one that is still being written."""
        return [json.loads(line) for line in self.output.split("\n")[:-1] if line.startswith("{")]

    def start(self, wait_for="/readyz"):
        command = [*_COMMAND, "serve", "--port", str(self.port), *self._arguments]
        self.process = subprocess.Popen(
            command, env=self.env, stdout=self._log, stderr=self._log, start_new_session=True
        )
        return self.wait_for(wait_for) if wait_for else self

    def wait_for(self, path, seconds=120):
        deadline = time.monotonic() + seconds
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(httpx2.TransportError):
                if self.http.get(path).status_code == 200:
                    return self
            time.sleep(0.02)
        self.kill()
        raise RuntimeError(f"{path} never answered:\n{self.output}")

    def wait_until_refused(self):
        with contextlib.suppress(ConnectionError):
            while True:
                socket.create_connection(("127.0.0.1", self.port)).close()
                time.sleep(0.02)

    def stop(self):
        """Gracefully. Returns the exit status."""
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        """`kill -9`, workers included."""
        if self.process is not None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            # A worker can hold the port for a moment after its parent has gone.
            self.wait_until_refused()
            self.process = None
