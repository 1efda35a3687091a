"""Measures the release build on loopback, and prints one line of JSON. docs/performance.md describes each scene."""

import argparse
import contextlib
import json
import os
import random
import re
import signal
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

TICKD = str(Path(__file__).resolve().parents[2] / "build/release/tickd")
SMALL_ROOMS = ["--set", "game.side=64", "--set", "game.view=64", "--set", "game.npcs=40"]
TURNS = 20
Figures = dict[str, Any]


class Server:
    """Runs on the first CPU, and leaves the last to the clients."""

    def __init__(self, flags: list[str], log: Path) -> None:
        self.log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(pinned(0, "serve", "--listen", "127.0.0.1:0", *flags), stderr=output)
        while not (found := re.search(r"; listening on (\S+):(\d+)\n", log.read_text())):
            if self.process.poll() is not None:
                raise SystemExit(log.read_text())
            time.sleep(0.01)
        self.address = (found[1], int(found[2]))

    def load(self, clients: int, seconds: float, *flags: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen(pinned(-1, "load", "%s:%d" % self.address, "--json", "--clients", str(clients),
                                       "--duration", str(seconds), *flags), stdout=subprocess.PIPE)

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def memory_mb(self) -> float:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return round(pages * os.sysconf("SC_PAGE_SIZE") / 1e6, 1)

    def stop(self) -> str:
        self.process.terminate()
        self.process.wait()
        return self.log.read_text()


def pinned(cpu: int, *arguments: str) -> list[str]:
    return ["taskset", "-c", str(sorted(os.sched_getaffinity(0))[cpu]), TICKD, *arguments]


@contextlib.contextmanager
def serving(*flags: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(list(flags), Path(folder) / "log")
        try:
            yield server
        finally:
            server.stop()


def under_load(clients: int, serve_flags: list[str], load_flags: list[str]) -> Figures:
    with serving("--game", "crowd", "--set", "log.stats_seconds=5", *serve_flags) as server:
        load = server.load(clients, 11, *load_flags)
        time.sleep(2)
        began, cpu_began = time.monotonic(), server.cpu_seconds()
        time.sleep(8)
        cores = (server.cpu_seconds() - cpu_began) / (time.monotonic() - began)
        memory_mb = server.memory_mb()
        report: Figures = json.loads(load.communicate()[0])
        tick_ms = re.findall(r"tick_ms_p50=(\S+) tick_ms_p99=(\S+)", server.stop())[1]
    return {"server_cores": round(cores, 3), "memory_mb": memory_mb, "tick_ms_p50_p99": tick_ms} | report


def crowd(players: int) -> Figures:
    return under_load(players, [], [])


def rooms(count: int) -> Figures:
    return under_load(8 * count, SMALL_ROOMS, ["--room-size", "8"])


def signal_all(processes: Iterable[subprocess.Popen[bytes]], number: int) -> None:
    for process in processes:
        process.send_signal(number)


def journal(count: int) -> Figures:
    """The cost of journals in the rooms scene, and the time to restore it after a kill.

    Two servers, one of them journalling, take turns of a second each, so that the machine's noise falls on both.
    """
    flags = ["--game", "crowd", *SMALL_ROOMS, "--set", "clock.catch_up_ticks_max=2"]
    with tempfile.TemporaryDirectory() as folder, serving(*flags) as plain, \
            serving(*flags, "--data-dir", folder) as journalling:
        pairs = []
        for server in (plain, journalling):
            pairs.append((server.process, server.load(8 * count, 60, "--room-size", "8")))
            time.sleep(3)
            signal_all(pairs[-1], signal.SIGSTOP)
        began = plain.cpu_seconds(), journalling.cpu_seconds()
        for pair in pairs * TURNS:
            signal_all(pair, signal.SIGCONT)
            time.sleep(1)
            signal_all(pair, signal.SIGSTOP)
        cores = (plain.cpu_seconds() - began[0]) / TURNS, (journalling.cpu_seconds() - began[1]) / TURNS
        for process, load in pairs:
            load.kill()
            load.wait()
            process.send_signal(signal.SIGCONT)
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--game", "crowd", "--data-dir", folder, *SMALL_ROOMS]
        with serving(*flags) as server:
            load = server.load(8 * count, 60, "--room-size", "8")
            time.sleep(9.5)  # just before the next checkpoint, when there is most to replay
            server.process.kill()
            load.kill()
            load.wait()
        with serving(*flags) as server:
            restored = re.findall(r"restored \d+ rooms in .*", server.stop())
    return {"cores_without": round(cores[0], 3), "cores_with": round(cores[1], 3),
            "ratio": round(cores[1] / cores[0], 3), "restore": restored}


def offline(behaviour: str, npcs: int, ticks: int) -> Figures:
    def sim(workers: int) -> Figures:
        result: Figures = json.loads(subprocess.check_output([
            TICKD, "sim", "--json", "--game", "crowd", "--ticks", str(ticks), "--workers", str(workers),
            "--set", f"game.behaviour={behaviour}", "--set", f"game.npcs={npcs}",
            "--set", f"game.side={1024 * (npcs / 10_000) ** 0.5}"]))
        return result

    pairs = [(sim(1), sim(2)) for _ in range(3)]
    return {"ns_per_entity_tick": round(statistics.median(one["ns_per_entity_tick"] for one, _ in pairs), 1),
            "speed_up_on_two": round(statistics.median(one["wall_s"] / two["wall_s"] for one, two in pairs), 2),
            "state_hashes": sorted({run["state_hash"] for pair in pairs for run in pair})}


def clock(seconds: int) -> Figures:
    with serving() as steady, serving() as stalled:
        stalled.process.send_signal(signal.SIGSTOP)
        time.sleep(10)
        stalled.process.send_signal(signal.SIGCONT)
        time.sleep(max(seconds - 10, 1))
        return {name: re.findall(r"(?:fell behind|stopped after).*", server.stop())
                for name, server in (("steady", steady), ("stalled", stalled))}


def soak(seconds: int) -> Figures:
    """2,000 clients, of which 200 misbehave, and a trickle of connections that send garbage or nothing."""
    choose = random.Random(1)
    # At 20 updates a second, the loopback traffic of this many clients alone fills a small machine.
    with serving("--game", "crowd", "--set", "game.side=64", "--set", "game.npcs=10",
                 "--set", "replication.state_rate=10") as server:
        load = server.load(2000, seconds, "--room-size", "10", "--ramp", "2", "--slow-readers", "60",
                           "--reconnecters", "70", "--churners", "70", "--min-tick-rate", "59.9")
        memory_mb = []
        for _ in range(10):
            until = time.monotonic() + seconds / 10
            with contextlib.ExitStack() as pests:
                while time.monotonic() < until:
                    pest = pests.enter_context(socket.create_connection(server.address))
                    pest.sendall(choose.randbytes(choose.choice([0, 1, 500])))
                    time.sleep(0.2)
            memory_mb.append(server.memory_mb())
        report: Figures = json.loads(load.communicate()[0])
        last_stats = re.findall(r"stats: (.*)", server.stop())[-1:]
    flat = max(memory_mb[5:]) <= 1.05 * memory_mb[4]
    return {"passed": load.returncode == 0 and flat, "memory_mb": memory_mb, "server": last_stats} | report


SCENES: dict[str, Callable[[int], Figures]] = {
    "crowd": crowd,
    "rooms": rooms,
    "journal": journal,
    "swarm": lambda npcs: offline("wander", npcs, max(50_000_000 // npcs, 10)),
    "flock": lambda npcs: offline("flock", npcs, max(5_000_000 // npcs, 10)),
    "clock": clock,
    "soak": soak,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", choices=SCENES)
    parser.add_argument("size", type=int, help="players, rooms or entities; seconds for clock and soak")
    arguments = parser.parse_args()
    figures = SCENES[arguments.scene](arguments.size)
    print(json.dumps(figures))
    return 0 if figures.get("passed", True) else 1


if __name__ == "__main__":
    raise SystemExit(main())
