"""Seats, matchmaking, spectators, and what each client may see."""

import random
import resource
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import (FULL, KICKED, NOT_FOUND, ROOM_FINISHED, ROOM_STATE, SANITIZED, UNAUTHORISED, apply, closing,
                     of_type, until, wait_for)
from tickd_client import Closed


@pytest.mark.parametrize("joins", [100, 8])
def test_simultaneous_joins_fill_the_seats_exactly(serve, joins):
    server = serve("rooms.seats=8")
    admitted, refusals = [], []
    for client in [server.hello() for _ in range(joins)]:
        try:
            admitted.append(client.join())
        except Closed as closed:
            refusals.append(closed.code)
    assert len(admitted) == 8 and refusals == [FULL] * (joins - 8)
    assert until(admitted[0], lambda seen: len(of_type(seen, "Avatar")) == 8)[ROOM_STATE]["joins"] == 8


def test_any_room_means_one_with_a_free_seat_the_same_options_and_no_lock(serve):
    server = serve("rooms.count_max=4")
    pair = {"seats": 2}
    first, second, third = (server.join("", pair) for _ in range(3))
    assert first.room == second.room != third.room
    other = server.join("", {"seats": 2, "motes": 1})
    assert other.room not in (first.room, third.room)
    apply(third, "Order", {"deed": "lock"})
    assert server.join("").room == other.room
    assert server.join("", pair).room not in (first.room, third.room, other.room)
    assert server.join(third.room, {"seats": "ignored, since the room exists"}).room == third.room
    assert server.refusal("fifth") == (FULL, "the server has its limit of 4 rooms")


def test_the_game_refuses_a_join_and_ends_a_match(serve):
    server = serve("rooms.seats=1")
    assert server.refusal(name="banned") == (KICKED, "you are banned")
    client = server.join()
    client.send("Order", {"deed": "finish"})
    assert closing(client) == (ROOM_FINISHED, "the match is over")


def test_spectating_is_a_permission_and_takes_no_seat(serve):
    assert serve().refusal(spectate=True)[0] == UNAUTHORISED
    server = serve("access.spectators=true", "rooms.seats=1", "rooms.spectators_max=1")
    assert server.refusal(spectate=True)[0] == NOT_FOUND
    apply(server.join(), "Hide", {"hidden": True, "secret": "mine"})
    spectator = server.join(spectate=True)
    [avatar] = of_type(spectator.view.entities(), "Avatar")
    assert "secret" not in avatar and spectator.view.you == 0
    assert server.refusal(spectate=True)[0] == FULL
    spectator.send("Count", {"number": 1})
    assert closing(spectator)[0] == UNAUTHORISED


def test_stealth_and_owner_only_fields_are_in_no_byte(serve):
    server = serve()
    sneak, bold = server.join(name="the sneak"), server.join(name="the bold")
    assert apply(sneak, "Hide", {"hidden": True, "secret": "first secret"})["secret"] == "first secret"
    apply(bold, "Hide", {"hidden": False, "secret": "second secret"})
    outsider = server.hello().join()
    received = b"".join(outsider.next_frame()[1] for _ in range(5))
    assert b"the bold" in received and b"the sneak" not in received and b" secret" not in received


def test_deltas_equal_a_fresh_snapshot_at_every_update(serve):
    """The checksum is taken from whole records, and a newcomer at the same place is sent those records."""
    server = serve("replication.checksum_interval=1", "seed=5")
    choose = random.Random(5)
    steady = server.join(options={"motes": 400})
    history = {}
    for _ in range(15):
        newcomer = server.join()
        while steady.view.tick < newcomer.view.tick + 3 * choose.randrange(4):
            history[steady.view.tick] = steady.view.entities()
            steady.update()
        history[steady.view.tick] = steady.view.entities()
        assert of_type(history[newcomer.view.tick], "Mote") != []
        assert ({mote["id"]: mote for mote in of_type(history[newcomer.view.tick], "Mote")}
                == {mote["id"]: mote for mote in of_type(newcomer.view.entities(), "Mote")})
        newcomer.leave()
    assert steady.view.checksums_verified == len(history) and steady.view.resets == 1
    assert any(entity_id >> 32 > 1 for seen in history.values() for entity_id in seen), "no id was reused"


def test_a_light_room_ticks_on_while_others_are_in_the_middle_of_a_tick(serve):
    server = serve("workers=1", "admin=127.0.0.1:0", "clock.stuck_seconds=3600")
    light = server.join("light")
    for number in range(5):
        server.hello(f"heavy {number}", {"tick_ms": 10_000})
    wait_for(lambda: server.metric("tickd_stand_ins") >= 4)
    for number in range(1, 6):
        assert apply(light, "Count", {"number": number})["counted"] == number
    assert [room["tick"] for room in server.http("/rooms")[1]["rooms"] if room["name"] != "light"] == [0] * 5
    server.kill()


def test_clients_are_read_and_written_in_parallel(serve):
    """This is where ThreadSanitizer reaches those paths."""
    server = serve("workers=4", "replication.chunk_clients=1", "replication.checksum_interval=1", "admin=127.0.0.1:0",
                   "access.spectators=true")
    players = [server.join(options={"motes": 50}) for _ in range(12)]
    spectators = [server.join(spectate=True) for _ in range(3)]
    with ThreadPoolExecutor(1) as pool:
        parallel = set()
        number = 0
        while not {"receive", "replicate"} <= parallel:
            trace = pool.submit(server.http, "/trace?seconds=0.5")
            while not trace.done():
                number += 1
                for player in players:
                    player.send("Move", {"speed": number, "bias": 0})
                for client in players + spectators:
                    client.update()
            parallel |= {event["name"] for event in trace.result()[1]["traceEvents"]
                         if event.get("cat") == "phase" and event["args"]["parallel"]}
            assert number < 2000, parallel
    for client in players + spectators:
        until(client, lambda _: len(client.events) == number * len(players))


def test_abandoned_rooms_give_everything_back(serve):
    server = serve("rooms.empty_seconds=0.1", "session.resume_seconds=0.1", "log.stats_seconds=0.1",
                   "session.silence_seconds=3")

    def make_and_abandon(count):
        endings = [
            lambda client: client.sock.close(),
            lambda client: client.join().sock.close(),
            lambda client: client.join().update(),  # and then says nothing more
            lambda client: client.join().send("Order", {"deed": "fail"}),
            lambda client: client.join().leave(),
        ]
        for first in range(0, count, 20):
            clients = [server.hello(f"room {first + number}", {"motes": 20}) for number in range(20)]
            for client, ending in zip(clients, endings * 4):
                ending(client)
        wait_for(lambda: (stats := server.stats())["rooms"] == stats["connections"] == 0)
        server.hang_up()
        server.stats()
        return server.descriptors(), server.memory_kb()

    # Each thread keeps some memory once it has had work, and on a busy machine more threads may start in any round. A
    # leak shows in all of them.
    descriptors, memory_kb = make_and_abandon(100)
    for _ in range(3):
        before_kb = memory_kb
        _, memory_kb = make_and_abandon(200)
        wait_for(lambda: server.descriptors() <= descriptors)
        if SANITIZED or memory_kb < before_kb + 1000:  # a sanitizer keeps freed memory, and checks for leaks itself
            return
    pytest.fail(f"the memory keeps growing, to {memory_kb} kB")


@pytest.mark.skipif(SANITIZED, reason="the sanitizers need descriptors of their own")
def test_with_no_descriptors_left_play_goes_on_and_accepting_resumes(serve):
    server = serve("log.stats_seconds=0.5", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
    player = server.join()
    crowd = [server.connect() for _ in range(60)]
    server.wait_for_log("cannot accept connections for now: Too many open files")
    waiting = server.hello()
    for number in range(1, 21):
        assert apply(player, "Count", {"number": number})["counted"] == number
    assert server.stats()["cores"] < 0.5 and server.log.count("cannot accept") == 1
    for sock in crowd:
        sock.close()
    assert waiting.join().player == 2


@pytest.mark.skipif(SANITIZED, reason="the sanitizers have allocators of their own")
def test_the_memory_of_ended_rooms_is_given_back_while_others_play(serve):
    server = serve("rooms.empty_seconds=0.1", "rooms.seats=1")
    before = server.memory_kb()
    players = [server.join(f"room{number}") for number in range(100)]
    taken = server.memory_kb() - before
    for player in players[:-1]:
        player.send("Order", {"deed": "finish"})
        closing(player)
    until(players[-1], lambda _: server.memory_kb() - before < taken / 2)
