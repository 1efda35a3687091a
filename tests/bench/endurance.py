"""The scenes that take minutes, and are not in the table: another build, 3D, journals, the clock and the soak."""

import contextlib
import json
import random
import re
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from rig import CPUS, TICKD, Figures, Server, json_from, pinned, serving, settings
from scenes import ADMIN, SMALL_ROOMS, open_rooms

TURNS = 20
SECONDS_BETWEEN_STALLS = 30
NO_CATCHING_UP = ["--set", "clock.catch_up_ticks_max=2"]


def signal_all(processes: Iterable[subprocess.Popen[bytes]], number: int) -> None:
    for process in processes:
        process.send_signal(number)


def cores_in_turns(servers: list[Server], clients: int, *load_flags: str) -> list[float]:
    """The servers take turns of a second each, so that the machine's noise falls on all alike."""
    pairs = []
    for server in servers:
        pairs.append((server.process, server.load(clients, 600, *load_flags)))
        time.sleep(3)
        signal_all(pairs[-1], signal.SIGSTOP)
    began = [server.cpu_seconds() for server in servers]
    for pair in pairs * TURNS:
        signal_all(pair, signal.SIGCONT)
        time.sleep(1)
        signal_all(pair, signal.SIGSTOP)
    cores = [(server.cpu_seconds() - before) / TURNS for server, before in zip(servers, began)]
    for process, load in pairs:
        load.kill()
        load.wait()
        process.send_signal(signal.SIGCONT)
    return cores


def against(other: Path) -> Figures:
    """The CPU time of this build and of another, in crowd 1,000 and in rooms 125."""
    figures = {}
    for scene, flags, room_size in (("crowd", settings(), 1000), ("rooms", SMALL_ROOMS, 8)):
        with serving(*flags, *NO_CATCHING_UP) as ours, serving(*flags, *NO_CATCHING_UP, program=str(other)) as theirs:
            cores, other_cores = cores_in_turns([ours, theirs], 1000, "--room-size", str(room_size))
        figures[scene] = {"cores": round(cores, 3), "other": round(other_cores, 3),
                          "ratio": round(cores / other_cores, 3)}
    return figures


def crowd3d(players: int) -> Figures:
    """The CPU time, the bytes and the entities in view, in three dimensions and in two."""
    with serving(*settings(), *NO_CATCHING_UP) as flat, serving("--game", "crowd3d", *NO_CATCHING_UP) as cube:
        reports = [json.loads(server.load(players, 20).communicate()[0]) for server in (flat, cube)]
        pairs = {key: [report[key] for report in reports] for key in ("bytes_per_client_per_s", "entities_visible")}
        pairs["cores"] = cores_in_turns([flat, cube], players)
    return {key: {"2d": round(two, 4), "3d": round(three, 4), "ratio": round(three / two, 3)}
            for key, (two, three) in pairs.items()}


def journal(count: int) -> Figures:
    """The cost of journals in the rooms scene, and the time to restore it after a kill."""
    flags = [*SMALL_ROOMS, *NO_CATCHING_UP]
    with tempfile.TemporaryDirectory() as folder, serving(*flags) as plain, \
            serving(*flags, "--data-dir", folder) as journalling:
        cores = cores_in_turns([plain, journalling], 8 * count, "--room-size", "8")
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--data-dir", folder, *SMALL_ROOMS]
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


def clock(seconds: int) -> Figures:
    """Each server has a room, since one with none runs no ticks."""
    with serving(*ADMIN) as steady, serving(*ADMIN) as stalled:
        for server in (steady, stalled):
            open_rooms(server, 1)
        stalled.process.send_signal(signal.SIGSTOP)
        time.sleep(10)
        stalled.process.send_signal(signal.SIGCONT)
        time.sleep(max(seconds - 10, 1))
        return {name: re.findall(r"(?:fell behind|stopped after).*", server.stop())
                for name, server in (("steady", steady), ("stalled", stalled))}


def soak(seconds: int) -> Figures:
    """Two servers with data directories. One has 400 clients, half of them over UDP, and the other 30 traders.

    A fifth of the clients misbehave, a trickle of connections sends garbage or nothing, and each server is stopped for
    a second twice a minute. Memory is flat if the second half stays within 5% of where the first ended.
    """
    choose = random.Random(1)
    faults = ["--slow-readers", "12", "--reconnecters", "14", "--churners", "14"]
    with tempfile.TemporaryDirectory() as folder, \
            serving(*settings(side=64, npcs=10), "--set", "datagrams=true", "--data-dir", f"{folder}/crowd") as crowd, \
            serving("--game", "realm", "--data-dir", f"{folder}/realm") as realm:
        servers = {"crowd": crowd, "realm": realm}
        rooms = ["--room-size", "10", "--ramp", "2", *faults]
        loads = {"udp": crowd.load(200, seconds, *rooms),
                 "tcp": crowd.load(200, seconds, *rooms, "--generator", "1", url="%s:%d" % crowd.address),
                 "traders": realm.load(30, seconds, "--scenario", "trader", "--reconnecters", "3", "--churners", "3")}
        memory_mb: dict[str, list[float]] = {name: [] for name in servers}
        began = next_stall = time.monotonic()
        for tenth in range(1, 11):
            with contextlib.ExitStack() as pests:
                while time.monotonic() < began + seconds * tenth / 10:
                    if time.monotonic() >= next_stall:
                        next_stall += SECONDS_BETWEEN_STALLS
                        signal_all([crowd.process, realm.process], signal.SIGSTOP)
                        time.sleep(1)
                        signal_all([crowd.process, realm.process], signal.SIGCONT)
                    pest = pests.enter_context(socket.create_connection(choose.choice([crowd, realm]).address))
                    pest.sendall(choose.randbytes(choose.choice([0, 1, 500])))
                    time.sleep(0.5)
            for name, server in servers.items():
                memory_mb[name].append(server.own_memory_mb())
        reports = {name: json.loads(load.communicate()[0]) for name, load in loads.items()}
    is_flat = all(max(sizes[5:]) <= 1.05 * sizes[4] for sizes in memory_mb.values())
    keys = ("clients_connected", "errors", "tick_rate", "resumes", "rejoins", "checksums_verified")
    return {"passed": is_flat and all(load.returncode == 0 for load in loads.values()), "memory_mb": memory_mb,
            **{name: {key: report.get(key) for key in keys} for name, report in reports.items()}}


def seeks(minutes: int) -> Figures:
    """Records so long a match of `ctf`, shows it, and times 200 seeks to random ticks, from request to answer.

    Its eight players press keys at random, since the scripted ones would win the longest match within the hour.
    """
    ticks = minutes * 60 * 60
    choose = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        journal = f"{folder}/match.tickd"
        played = json_from(TICKD, "sim", "--game", "ctf", "--bots", 8, "--ticks", ticks, "--json",
                           "--set", "game.rounds_to_win=100", "--record", journal)
        server = Server(pinned(CPUS[:1]), [journal, "--view"], Path(folder) / "log", command="replay")
        try:
            times = []
            for _ in range(200):
                tick, began = choose.randrange(ticks), time.monotonic()
                if json.loads(server.admin("/replay", {"tick": tick}))["tick"] != tick:
                    raise SystemExit(f"the match has no tick {tick}: {played}")
                times.append(round((time.monotonic() - began) * 1000))
        finally:
            server.stop()
        return {"journal_bytes": Path(journal).stat().st_size, "start_ms": round(server.start_ms),
                "seek_ms_p50": sorted(times)[100], "seek_ms_max": max(times)}
