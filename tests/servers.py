"""Real servers on loopback, for tests and benchmarks."""

import contextlib
import json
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
CHROMIUM_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
SLOW_PLAN = {
    "prior": {"name": "uniform"},
    "rule": {"direction": "above", "threshold": 0.3, "probability": 0.9},
    "target": 0.5,
    "max_size": 1e6,
}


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


def ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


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

    def job_processes(self):
        """Only they lower their priority."""
        usual, found = psutil.Process(self.process.pid).nice(), []
        for child in self.children():
            with contextlib.suppress(psutil.NoSuchProcess):
                if child.nice() > usual and child.status() != psutil.STATUS_ZOMBIE:
                    found.append(child)
        return found

    def lines(self):
        return [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]

    def statuses(self, operation):
        return [line["status"] for line in self.lines() if line.get("operation") == operation]

    def connect(self, sent=b""):
        connection = socket.socket()
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)  # so that an unread answer stays unsent
        connection.settimeout(60)
        connection.connect(("127.0.0.1", self.port))
        connection.sendall(sent)
        return connection

    def post_without_reading(self, path, body, length=None):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        head = f"POST {path} HTTP/1.1\r\nHost: a\r\nContent-Length: {length or len(content)}\r\n\r\n"
        return self.connect(head.encode() + content)

    def listening(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.client.get("/healthz")
        except httpx.TransportError:
            return None


@contextlib.contextmanager
def running(command, port, environment=None, stdout=None):
    with (
        tempfile.NamedTemporaryFile() as log,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client,
        subprocess.Popen(command, stdout=stdout or log, stderr=log, env=os.environ | (environment or {})) as process,
    ):
        try:
            server = Server(process, port, client, Path(log.name))
            wait_until(server.listening)
            yield server
        finally:
            process.terminate()


def serve(command=BIN / "conjugate-api", environment=None, stdout=None, **settings):
    port = free_port()
    variables = {f"CONJUGATE_API_{name.upper()}": str(value) for name, value in settings.items()}
    return running([command, "serve", "--port", str(port)], port, variables | (environment or {}), stdout)
