"""Real servers on loopback, for tests and benchmarks."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    client: httpx.Client
    log: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def listening(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.client.get("/healthz")
        except httpx.TransportError:
            return None


@contextlib.contextmanager
def running(command, port, environment=None):
    with (
        tempfile.NamedTemporaryFile() as log,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client,
        subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | (environment or {})) as process,
    ):
        try:
            server = Server(process, port, client, Path(log.name))
            wait_until(server.listening)
            yield server
        finally:
            process.terminate()


def serve(command=BIN / "conjugate-api", environment=None, **settings):
    port = free_port()
    variables = {f"CONJUGATE_API_{name.upper()}": str(value) for name, value in settings.items()}
    return running([command, "serve", "--port", str(port)], port, variables | (environment or {}))
