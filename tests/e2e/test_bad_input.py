"""Whatever one connection sends, it alone is closed, with a reason."""

import json
import struct

import pytest

import tickd_wire as wire
from harness import (BAD_DATA, MISMATCH, ROOM_FAILED, TOO_FAST, apply, closing, until)
from tickd_client import Client


def raw(server, data, piece=None):
    """A client that has sent these bytes in place of a hello."""
    sock = server.connect()
    client = Client(type("Muted", (), {"sendall": lambda *_: None})())
    client.sock = sock
    for start in range(0, len(data), piece or len(data)):
        sock.sendall(data[start:start + (piece or len(data))])
    return client


def input_frame(sequence, name, body):
    return wire.frame(wire.INPUT, bytes([sequence, 0, 0]) + struct.pack("<I", wire.fnv32(name.encode())) + body)


BAD_STREAMS = [
    (b"GET / HTTP/1.1\r\n\r\n", BAD_DATA, "not the tickd protocol"),
    (b"\xff\xff\xff\x7f", BAD_DATA, "over the limit of 262144"),
    (b"\x00", BAD_DATA, "a frame is empty"),
    (wire.frame(wire.HELLO, b"tickd\x07"), MISMATCH, "protocol version: server has 1, client has 7"),
    (wire.frame(wire.HELLO, b"tickd\x01\x02\xc3\x28"), BAD_DATA, "not valid UTF-8"),
    (wire.hello("r" * 65), BAD_DATA, "the length of the room's name is 65"),
    (wire.hello("new", room_options='{"motes": 9999}'), BAD_DATA, "options.motes: 9999 is out of range"),
    (wire.hello("r") + wire.frame(77, b""), BAD_DATA, "kind 77"),
    (wire.hello("r") + input_frame(1, "Move", b"\x00" + struct.pack("<f", float("nan"))), BAD_DATA,
     "Move.bias: the number is not finite"),
    (wire.hello("r") + input_frame(1, "Order", b"\x09"), BAD_DATA, "Order.deed: the enum value is 9"),
    (wire.hello("r") + input_frame(1, "Teleport", b""), BAD_DATA, "no input with the id"),
    (wire.hello("r") + input_frame(2, "Count", b"\x01"), BAD_DATA, "input 2 came where input 1 was due"),
    (wire.hello("r") + wire.frame(wire.PING, b"\x00") * 3000, TOO_FAST, "messages a second"),
]


def test_each_kind_of_garbage_closes_only_its_own_connection(serve):
    server = serve()
    bystander = server.join()
    for number, (data, code, reason) in enumerate(BAD_STREAMS, 1):
        got_code, got_reason = closing(raw(server, data))
        assert got_code == code and reason in got_reason, got_reason
        assert apply(bystander, "Count", {"number": number})["counted"] == number
    assert bystander.view.resets == 1


def test_too_many_bytes_close_a_connection(serve):
    client = serve("session.bytes_per_second_max=1024").join()
    client.sock.sendall(wire.frame(wire.PING, bytes(20_000)))
    assert closing(client) == (TOO_FAST, "more than 1024 bytes a second")


@pytest.mark.parametrize("piece", [1, None])
def test_messages_mean_the_same_in_one_write_or_a_byte_at_a_time(serve, piece):
    data = wire.hello("r", "ada") + b"".join(input_frame(number, "Count", bytes([number])) for number in (1, 2, 3))
    client = raw(serve(), data, piece).join()
    avatar = until(client, lambda _: client.view.last_input == 3)[client.view.you]
    assert (avatar["name"], avatar["counted"], avatar["miscounted"]) == ("ada", 3, 0)


def test_a_hash_mismatch_is_refused_with_the_field_named_on_both_ends(serve):
    server = serve()
    mine = {"kind": "struct", "name": "Count", "fields": [{"name": "number", "type": {"kind": "u8"}}]}
    client = server.hello(claims=[(1, "Count", wire.type_hash(mine))])
    assert client.next_frame()[0] == wire.SCHEMA_REQUEST
    schema = {"format": 1, "game": "", "entities": [], "inputs": [{"type": mine}], "events": []}
    client.sock.sendall(wire.frame(wire.SCHEMA, json.dumps(schema).encode()))
    assert closing(client) == (MISMATCH, "Count.number: server has u32, client has u8")
    server.wait_for_log("warning closed .*: Count.number: server has u32, client has u8")


@pytest.mark.parametrize("deed, logged", [
    ("fail", r"error room 'doomed' stops: tick \d+, Lab 4294967296: ordered to fail"),
    ("overflow", r"error room 'doomed' stops: tick \d+, Avatar \d+ cannot be sent: speed: 30000 is out of range"),
])
def test_a_fault_in_the_game_stops_only_its_room(serve, deed, logged):
    server = serve()
    bystander, victim, culprit = server.join("safe"), server.join("doomed"), server.join("doomed")
    culprit.send("Order", {"deed": deed})
    assert closing(victim)[0] == closing(culprit)[0] == ROOM_FAILED
    server.wait_for_log(logged)
    assert apply(bystander, "Count", {"number": 1})["counted"] == 1


def test_names_stay_text_in_the_log(serve):
    server = serve()
    server.join("a\nb", name="\x1b[2J{}\nforged")
    server.wait_for_log(r"room 'a\\x0ab', tick 1, Lab \d+: welcome \\x1b\[2J{}\\x0aforged\n")
