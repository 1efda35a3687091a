"""Runs the release build on loopback, with the server on the first CPU and the clients on the last."""

import contextlib
import ctypes
import json
import os
import re
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[2] / "build/release"
TICKD = str(BUILD / "tickd")
CPUS = sorted(os.sched_getaffinity(0))
Figures = dict[str, Any]


def settings(**game: object) -> list[str]:
    """The flags for `crowd`, with these of its settings."""
    return ["--game", "crowd", *(part for key, value in game.items() for part in ("--set", f"game.{key}={value}"))]


def pinned(cpus: list[int]) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, cpus))]


class Server:
    def __init__(self, launcher: list[str], flags: list[str], log: Path, program: str = TICKD,
                 listen: str = "127.0.0.1:0", admin_token: str = "", command: str = "serve") -> None:
        self.log, self.admin_token = log, admin_token
        began = time.monotonic()
        with log.open("w") as output:
            self.process = subprocess.Popen([*launcher, program, command, "--listen", listen, *flags],
                                            stdout=subprocess.DEVNULL, stderr=output)
        while not (found := re.search(r"; listening on (\S+):(\d+)\n", log.read_text())):
            if self.process.poll() is not None:
                raise SystemExit(log.read_text())
            time.sleep(0.002)
        self.start_ms = (time.monotonic() - began) * 1000
        self.address = (found[1], int(found[2]))

    def url(self) -> str:
        """For WebSocket or datagrams, if the server has either."""
        if web := re.search(r"WebSocket on http(\S+)", self.log.read_text()):
            return f"ws{web[1]}"
        return ("udp://%s:%d" if "datagrams on" in self.log.read_text() else "%s:%d") % self.address

    def load(self, clients: int, seconds: float, *flags: str, url: str = "") -> subprocess.Popen[bytes]:
        command = [TICKD, "load", url or self.url(), "--json", "--clients", str(clients), "--duration", str(seconds)]
        return subprocess.Popen([*pinned(CPUS[-1:]), *command, *flags], stdout=subprocess.PIPE,
                                stderr=subprocess.DEVNULL)

    def admin(self, path: str, body: Figures | None = None) -> str:
        base = re.findall(r"admin on (\S+)/", self.log.read_text())[0]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        if self.admin_token:
            direct.addheaders = [("Authorization", f"Bearer {self.admin_token}")]
        with direct.open(base + path, None if body is None else json.dumps(body).encode()) as response:
            return str(response.read().decode())

    def metric(self, *names: str) -> list[float]:
        text = self.admin("/metrics")
        return [float(re.findall(rf"^{name} (\S+)$", text, re.MULTILINE)[0]) for name in names]

    def cpu_seconds(self) -> float:
        """Of all its threads, those that have ended too."""
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(self.process.pid, ctypes.byref(clock))
        return time.clock_gettime(clock.value)

    def main_thread_cpu_seconds(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/schedstat").read_text().split()[0]) / 1e9

    def cores_over(self, seconds: float) -> float:
        began, cpu_began = time.monotonic(), self.cpu_seconds()
        time.sleep(seconds)
        return (self.cpu_seconds() - cpu_began) / (time.monotonic() - began)

    def memory_mb(self) -> float:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return round(pages * os.sysconf("SC_PAGE_SIZE") / 2**20, 1)

    def own_memory_mb(self) -> float:
        """Leaves out the pages of the program's files, which the kernel drops and reads again as it sees fit."""
        sizes = re.findall(r"(?:RssAnon|VmSwap):\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())
        return round(sum(map(int, sizes)) / 1024, 1)

    def stop(self) -> str:
        self.process.terminate()
        self.process.wait()
        return self.log.read_text()


@contextlib.contextmanager
def serving(*flags: str, launcher: list[str] | None = None, program: str = TICKD,
            listen: str = "127.0.0.1:0") -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(launcher or pinned(CPUS[:1]), list(flags), Path(folder) / "log", program, listen)
        try:
            yield server
        finally:
            server.stop()


def json_from(*command: object) -> Figures:
    """The last line of JSON that a program prints."""
    output = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True).stdout
    figures: Figures = json.loads([line for line in output.splitlines() if line.startswith("{")][-1])
    return figures
