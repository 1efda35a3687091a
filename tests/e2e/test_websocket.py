"""The web port, spoken to frame by frame so that each rule can be broken."""

import socket
import subprocess

import pytest

import tickd_wire as wire
from harness import PATIENCE, TICKD, of_type, run, run_json, until
from tickd_client import Client

WEB = "web=127.0.0.1:0"
CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG = 0, 1, 2, 8, 9, 10
UPGRADE = {"Host": "game.example:7778", "Upgrade": "WebSocket", "Connection": "keep-alive, Upgrade",
           "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==", "Sec-WebSocket-Version": "13"}


def web_address(server):
    return server.wait_for_log(r"WebSocket on \w+://(\S+)/")[1]


def request(headers=None, method="GET"):
    lines = "".join(f"{name}: {value}\r\n" for name, value in (UPGRADE | (headers or {})).items())
    return f"{method} / HTTP/1.1\r\n{lines}\r\n".encode()


def frame(opcode, payload=b"", final=True):
    return bytes([final << 7 | opcode, 0x80 | len(payload)]) + b"\x07" * 4 + bytes(byte ^ 7 for byte in payload)


class Web:
    """Stands in for a socket, and sends each byte as a fragment of its own, with a ping between them."""

    def __init__(self, server, start):
        self.sock = socket.create_connection(web_address(server).split(":"), PATIENCE)
        self.file = self.sock.makefile("rb")
        server.sockets += [self.sock, self.file]
        self.sock.sendall(start)
        self.head = b"".join(iter(self.file.readline, b"\r\n"))
        self.status = int(self.head.split()[1])
        self.pongs = 0

    def next_frame(self):
        opcode, size = self.file.read(2)
        size = int.from_bytes(self.file.read(2), "big") if size == 126 else size
        return opcode & 15, self.file.read(size)

    def sendall(self, data):
        pieces = [frame(CONTINUATION if at else BINARY, bytes([byte]), at == len(data) - 1)
                  for at, byte in enumerate(data)]
        self.sock.sendall(frame(PING, b"?").join(pieces))

    def recv(self, size):
        while (received := self.next_frame()) == (PONG, b"?"):
            self.pongs += 1
        return received[1]


def test_a_fragmented_player_shares_a_room_with_one_on_tcp(serve):
    server = serve(WEB)
    web = Web(server, request())
    assert b"Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=" in web.head
    client = Client(web, room="r", name="web").join()
    client.send("Count", {"number": 1})
    until(server.join(), lambda seen: ("web", 1) in [(one["name"], one["counted"]) for one in of_type(seen, "Avatar")])
    assert web.pongs > 0
    web.sock.sendall(frame(CLOSE, (1001).to_bytes(2, "big")))
    assert server.join(resume_token=client.resume_token).player == client.player


@pytest.mark.parametrize("sent, status", [
    (frame(TEXT, b"hello"), 1003),
    (b"\x82\x01x", 1002),
    (frame(CONTINUATION, b"x"), 1002),
    (frame(PING, final=False), 1002),
    (frame(3), 1002),
    (b"\xc2\x80\0\0\0\0", 1002),
    (b"\x82\xff" + (2**40).to_bytes(8, "big") + bytes(8), 1009),
])
def test_a_bad_frame_is_closed_with_its_status(serve, sent, status):
    assert Web(serve(WEB), request() + sent).next_frame() == (CLOSE, status.to_bytes(2, "big"))


def test_a_refusal_reaches_the_page_before_the_socket_closes(serve):
    web = Web(serve(WEB), request() + frame(BINARY, wire.hello(name="banned")))
    assert b"you are banned" in web.next_frame()[1]
    assert web.next_frame() == (CLOSE, (1000).to_bytes(2, "big"))


def test_each_upgrade_is_answered_with_its_status(serve):
    server = serve(WEB, 'access.web_origins=["https://Shop.example/"]', "session.handshake_seconds=1")
    for sent, status in [(request({"Origin": "http://game.example:3000"}), 101),
                         (request({"Origin": "https://shop.example"}), 101),
                         (request({"Origin": "http://localhost:5173", "Host": "127.0.0.1:7778"}), 101),
                         (request({"Origin": "https://shop.example.evil"}), 403),
                         (request({"Origin": "null"}), 403),
                         (request({"Sec-WebSocket-Version": "8"}), 426),
                         (request({"Sec-WebSocket-Key": "short"}), 400),
                         (request({"Cookie": "x" * 40_000}), 431),
                         (request(method="POST"), 405),
                         (wire.hello(), 400),
                         (request()[:40], 408)]:
        assert Web(server, sent).status == status, sent[:200]


def test_the_viewer_is_served_and_nothing_else(serve):
    server = serve(WEB, "admin=127.0.0.1:0")
    assert "<canvas" in server.http("/?room=a", port="web")[1]
    assert server.http("/viewer/../package.json", port="web")[0] == 404
    assert server.http("/rooms", port="web")[0] == 404
    assert server.http("/viewer.json")[1] == {"web_port": int(web_address(server).split(":")[1]), "tls": False,
                                              "admin": True}


@pytest.mark.parametrize("tls", [False, True])
def test_a_load_test_over_websocket_verifies_its_checksums(serve, tmp_path, tls):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
                   check=True, capture_output=True)
    settings = [f"access.tls_key_file={key}", f"access.tls_certificate_file={certificate}"] * tls
    server = serve(WEB, "replication.checksum_interval=1", *settings, program=TICKD)
    url = f"{'wss' if tls else 'ws'}://{web_address(server)}/play"
    report = run_json("load", url, "--clients", 6, "--duration", 1, *["--tls-ca", certificate] * tls)
    assert report["clients_connected"] == 6 and report["checksums_verified"] > 0
    assert "cannot join" in run("client", f"ws://{server.address}", status=1).stderr
