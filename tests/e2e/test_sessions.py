"""Clients that stall, vanish and return."""

import json
import select
import socket
import subprocess
import threading

import tickd_wire as wire
from harness import (NOT_FOUND, REPLACED, ROOM_STATE, SANITIZED, TICKD, TIMED_OUT, TOO_SLOW, apply, closing, of_type,
                     run, until, wait_for)
from tickd_client import Closed

# Enough change in view to fill a socket's buffers within a few updates.
NOISY = {"motes": 1000}


def test_a_resume_works_while_the_old_socket_still_looks_open(serve):
    server = serve()
    old = server.join()
    apply(old, "Count", {"number": 1})
    new = server.join(resume_token=old.resume_token)
    assert (new.player, new.view.you, new.last_input_received) == (old.player, old.view.you, 1)
    assert closing(old)[0] == REPLACED
    assert apply(new, "Count", {"number": 2})["miscounted"] == 0


def test_two_racing_resumes_leave_one_session_and_one_avatar(serve):
    server = serve("session.resume_seconds=0.2", "log.stats_seconds=0.1")
    first = server.join()
    racers = [server.hello(resume_token=first.resume_token) for _ in range(2)]
    standing = []
    for racer in racers * 2:  # the one that won its first turn may be replaced before its second
        try:
            if racer.sock.fileno() != -1:
                (racer if racer in standing else racer.join()).update()
                standing.append(racer)
                until(racer, lambda seen: seen[ROOM_STATE]["returns"] == 2)
        except Closed as closed:
            assert closed.code == REPLACED
            racer.sock.close()
    first.sock.close()
    [winner] = [racer for racer in racers if racer.sock.fileno() != -1]
    wait_for(lambda: server.stats()["connections"] == 1)
    apply(winner, "Count", {"number": 1})
    past_the_grace = winner.view.tick + 30
    seen = until(winner, lambda _: winner.view.tick > past_the_grace)
    assert [avatar["id"] for avatar in of_type(seen, "Avatar")] == [first.view.you]
    assert seen[ROOM_STATE]["leaves"] == 0


def test_the_game_hears_of_drops_and_leaves_and_a_lapsed_seat_is_gone(serve):
    server = serve("session.resume_seconds=0.3")
    witness, vanisher, leaver = server.join(), server.join(), server.join()
    leaver.leave()
    vanisher.sock.close()
    seen = until(witness, lambda seen: seen[ROOM_STATE]["leaves"] == 2)
    assert (seen[ROOM_STATE]["drops"], len(of_type(seen, "Avatar"))) == (1, 1)
    for token in (vanisher.resume_token, leaver.resume_token, bytes(16)):
        assert server.refusal(resume_token=token) == (NOT_FOUND, "the seat is no longer held")


def test_sending_faster_gains_nothing_and_loses_nothing(serve):
    client = serve().join()
    start = client.view.tick
    client.sock.sendall(b"".join(client.input_frame("Count", {"number": number}) for number in range(1, 61)))
    avatar = until(client, lambda _: client.view.last_input == 60)[client.view.you]
    assert (avatar["counted"], avatar["miscounted"]) == (60, 0)
    assert client.view.tick - start >= 60


def test_inputs_for_the_rules_and_for_the_avatar_keep_their_order(serve):
    client = serve().join()
    client.sock.sendall(client.input_frame("Order", {"deed": "count"}) + client.input_frame("Count", {"number": 2}))
    avatar = until(client, lambda _: client.view.last_input == 2)[client.view.you]
    assert (avatar["counted"], avatar["miscounted"]) == (2, 0)


class FlakyNetwork(threading.Thread):
    """Forwards to a server, and cuts each connection part-way through the client's bytes."""

    def __init__(self, port, bytes_per_connection):
        super().__init__(daemon=True)
        self.port, self.allowance = port, bytes_per_connection
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.start()

    def run(self):
        for _ in range(100):
            with self.listener.accept()[0] as client, socket.create_connection(("127.0.0.1", self.port)) as server:
                left = self.allowance
                while left > 0:
                    source = select.select([client, server], [], [])[0][0]
                    if not (data := source.recv(left if source is client else 65536)):
                        break
                    (server if source is client else client).sendall(data)
                    left -= len(data) if source is client else 0


def test_the_library_reconnects_and_inputs_apply_once_and_in_order(serve, tmp_path):
    network = FlakyNetwork(serve().port, 250)
    (tmp_path / "in").write_text("".join(f'{{"Count": {{"number": {number}}}}}\n' for number in range(1, 61)))
    command = [TICKD, "client", f"127.0.0.1:{network.listener.getsockname()[1]}", "--json", "--updates", "1000"]
    with (tmp_path / "in").open() as inputs:
        client = subprocess.Popen(command, stdin=inputs, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    update = next(update for update in map(json.loads, client.stdout) if update["last_input"] == 60)
    client.terminate()
    assert "resumed" in client.communicate(timeout=60)[1]
    [avatar] = [entity for entity in update["entities"] if entity["type"] == "Avatar"]
    assert (avatar["counted"], avatar["miscounted"], update["room"]["joins"]) == (60, 0, 1)
    assert update["room"]["returns"] >= 2


def test_the_command_keeps_its_seat_in_a_file_and_joins_anew_once_that_is_gone(serve, tmp_path):
    server = serve("rooms.seats=1")
    seat_file = tmp_path / "seat"

    def play(number, at=server):
        done = run("client", at.address, "--json", "--updates", 10, "--room", "r", "--seat-file", seat_file,
                   input=f'{{"Count": {{"number": {number}}}}}')
        return json.loads(done.stdout.splitlines()[-1]), done.stderr

    first, _ = play(1)
    assert seat_file.stat().st_mode & 0o777 == 0o600
    second, _ = play(2)
    assert (second["you"], second["room"]["joins"], second["room"]["returns"]) == (first["you"], 1, 1)
    seat_file.write_text(seat_file.read_text() + "\n", encoding="utf-8-sig", newline="\r\n")
    assert play(3)[0]["room"]["returns"] == 2
    assert "the saved seat is no longer held" in play(1, at=serve())[1]

    seat_file.write_text("my notes\n")
    assert "the seat is not text that" in run("client", server.address, "--seat-file", seat_file, status=1).stderr
    assert seat_file.read_text() == "my notes\n"


def test_the_command_gives_up_on_a_dead_server_when_it_is_told_to(serve):
    server = serve()
    with subprocess.Popen([TICKD, "client", server.address, "--reconnect-seconds", "0.2"], stdin=subprocess.DEVNULL,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as client:
        try:
            assert "joined" in client.stderr.readline()
            server.kill()
            assert client.wait(30) == 1
        finally:
            client.kill()


def test_a_client_that_stops_reading_costs_bounded_memory_and_catches_up(serve):
    server = serve("replication.checksum_interval=1", "log.stats_seconds=0.1", "session.silence_seconds=600",
                   "session.stall_seconds=600", "session.send_queue_bytes_max=65536")
    client = server.join(options=NOISY, receive_buffer=2048)
    skipped = wait_for(lambda: server.stats()["skipped_updates"])
    memory_kb = server.memory_kb()
    wait_for(lambda: server.stats()["skipped_updates"] >= skipped + 40)
    assert SANITIZED or server.memory_kb() < memory_kb + 200
    sequence = client.send("Count", {"number": 1})
    updates = 1
    while client.view.last_input != sequence:
        client.update()
        updates += 1
    assert client.view.resets >= 2 and client.view.checksums_verified == updates


def test_a_client_that_never_reads_is_dropped_after_the_stated_time(serve):
    server = serve("session.stall_seconds=0.5", "session.silence_seconds=600")
    client = server.join(options=NOISY, receive_buffer=2048)
    server.wait_for_log("closed .*: the client could take no update for 0.5 s")
    assert server.join(resume_token=client.resume_token).player == client.player


def test_an_update_that_cannot_fit_the_queue_closes_with_the_setting_named(serve):
    code, reason = serve("session.send_queue_bytes_max=4096").refusal(options={"motes": 4000})
    assert code == TOO_SLOW and "session.send_queue_bytes_max" in reason


def test_a_peer_that_only_drains_and_one_that_never_says_hello_time_out(serve):
    mute = serve("session.handshake_seconds=0.5").connect()
    server = serve("session.silence_seconds=0.5")
    assert closing(server.hello()) == (TIMED_OUT, "the client sent nothing for 0.5 s")
    reason = wire.text("the handshake took more than 0.5 s")
    assert mute.recv(100) == wire.frame(wire.CLOSE, bytes([TIMED_OUT]) + reason)


def test_the_librarys_heartbeat_keeps_an_idle_client_in(serve):
    server = serve("session.silence_seconds=1.5")
    done = subprocess.run([TICKD, "client", server.address, "--json", "--updates", "50"], stdin=subprocess.DEVNULL,
                          capture_output=True, timeout=120)
    assert done.returncode == 0 and json.loads(done.stdout.splitlines()[-1])["room"]["drops"] == 0
