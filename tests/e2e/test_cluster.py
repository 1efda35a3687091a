"""Three servers on a real PostgreSQL."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from harness import BUILD, TICKD, run, run_json, wait_for

REDIRECTED = 17


@pytest.fixture
def cluster(serve, postgres, tmp_path):
    url = postgres.new_database()

    def start(*settings, game="realm"):
        servers = [serve(f"game.name={game}", "admin=127.0.0.1:0", f"store={url}", f"data_dir={tmp_path / name}",
                         "cluster.lease_seconds=3", *settings, program=TICKD) for name in "abc"]
        for server in servers:
            wait_for(lambda: server.metric("tickd_cluster_servers") == 3)
        return servers
    return start


def owner_of(room, servers):
    def listed():
        rooms = servers[-1].http("/directory")[1].get("rooms", [])
        return [entry["server"] for entry in rooms if entry["name"] == room]
    [address] = wait_for(listed)
    return next(server for server in servers if server.address == address)


class Player:
    """The real client, which follows redirects."""

    def __init__(self, server, name):
        self.process = subprocess.Popen([TICKD, "client", server.address, "--json", "--room", "town", "--name", name],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def wait_for_bag(self, kinds):
        for line in self.process.stdout:
            update = json.loads(line)
            heroes = [entity for entity in update["entities"] if entity["id"] == update["you"]]
            if heroes and [item["kind"] for item in heroes[0]["character"]["bag"]] == kinds:
                return
        pytest.fail("the client has given up")


def give(server, kind):
    def attempt():
        status, reply = server.http("/rooms/town/commands", "POST", {"Gift": {"player": "ada", "kind": kind}},
                                    Idempotency_Key=kind)
        return status == 200 and reply
    assert wait_for(attempt)["done"]


def test_the_suites_of_the_store_pass_on_postgresql_too(postgres):
    suites = "Worlds.*:Clusters.*:Duels.*:Failover.*:Moves.*:StaleOffers.*"
    done = run(f"--gtest_filter={suites}", program=BUILD / "tests/unit_tests",
               env=os.environ | {"POSTGRES_URL": postgres.new_database()})
    assert "[  PASSED  ] 0" not in done.stdout


def test_any_server_leads_to_a_room_that_keeps_moving_and_every_part_verifies(cluster, tmp_path):
    a, b, c = servers = cluster()
    assert b.refusal("town") == (REDIRECTED, f"the room is on the server {a.address}")
    with Player(c, "ada") as ada:
        ada.wait_for_bag([])
        kinds = []
        for to, kind in [(b, "pelt"), (c, "potion"), (a, "sword")]:
            assert b.http("/rooms/town/move", "POST", {"to": to.address})[0] == 200
            assert owner_of("town", servers) is to
            give(c, kind)
            kinds.append(kind)
            ada.wait_for_bag(kinds)
    assert b.http("/rooms/town/move", "POST", {"to": "nowhere:1"})[0] == 409
    for journal in tmp_path.glob("*/town.*.tickd"):
        run("replay", journal, "--verify")


def test_a_server_that_is_stopped_moves_its_rooms_first(cluster):
    a, b, c = cluster()
    with Player(a, "ada") as ada:
        ada.wait_for_bag([])
        a.stop()
        give(b, "sword")
        ada.wait_for_bag(["sword"])


def test_a_paused_servers_rooms_are_taken_over_and_it_gives_them_up(cluster):
    a, b, c = cluster("cluster.shared_storage=true")
    with Player(a, "ada") as ada:
        ada.wait_for_bag([])
        give(b, "pelt")
        a.process.send_signal(signal.SIGSTOP)
        try:
            wait_for(lambda: "is taken over" in b.log + c.log)
            give(b, "sword")
            ada.wait_for_bag(["pelt", "sword"])
        finally:
            a.process.send_signal(signal.SIGCONT)
        wait_for(lambda: a.http("/rooms")[1]["rooms"] == [])


def test_matches_play_on_while_the_database_is_away_and_health_says_what_cannot_be_done(cluster, postgres):
    a, b, c = cluster()
    ada = a.join("town", name="ada")
    postgres.crash()
    try:
        assert "save records" in wait_for(lambda: a.http("/healthz")[1].get("cannot"))
        tick = ada.update().tick
        wait_for(lambda: ada.update().tick > tick + 240)
    finally:
        postgres.start()
    wait_for(lambda: all(server.http("/healthz")[1]["status"] == "ok" for server in (a, b, c)))
    give(c, "sword")


def test_traders_cross_servers_and_leave_every_item_in_one_place(cluster):
    a, b, c = cluster()
    assert a.http("/rooms/field/move", "POST", {"to": b.address})[0] == 200

    def trade():
        report = run_json("load", c.address, "--scenario", "trader", "--clients", 12, "--duration", 8)
        assert report["errors"] == 0
        return report["steps"].get("transfer", {}).get("count")

    wait_for(trade)
    characters = [entry["record"] for entry in a.http("/records")[1]["records"]]
    serials = [item["serial"] for character in characters for item in character["bag"]]
    assert len(set(serials)) == len(serials) > 0


def test_bots_of_any_server_are_matched_and_public_rooms_are_listed(cluster):
    a, b, c = cluster(game="ctf")
    report = run_json("load", b.address, "--find-match", "--scenario", "match", "--clients", 16, "--duration", 1)
    assert (report["clients_connected"], report["errors"]) == (16, 0)
    assert [room["name"].partition("-")[0] for room in c.http("/directory")[1]["rooms"]] == ["matched"] * 2

    for server, name, options in [(a, "open", {"is_public": True}), (b, "hidden", {}),
                                  (b, "range", {"is_public": True, "practice": True})]:
        assert server.http("/rooms", "POST", {"name": name, "options": options})[0] == 201
    assert c.http("/rooms", "POST", {"name": "open"})[0] == 409

    def listed(*flags):
        return [json.loads(line)["name"]
                for line in run("client", c.address, "--list-rooms", "--json", *flags).stdout.splitlines()]
    wait_for(lambda: listed() == ["open", "range"])
    assert listed("--room-options", '{"practice": true}') == ["range"]
    assert "practise" in run("client", c.address, "--list-rooms", "--room-options", '{"practise": 1}', status=1).stderr


def test_the_rooms_of_a_server_that_will_not_return_are_given_up_on_request(cluster):
    a, b, c = cluster()
    own = a.http("/servers")[1]["self"]
    assert b.http(f"/servers/{own}", "DELETE")[0] == 409
    a.kill()
    assert wait_for(lambda: b.http(f"/servers/{own}", "DELETE")[1].get("matches_ended")) == 2
    wait_for(lambda: c.http("/rooms/town")[0] == 200)


def test_a_database_that_cannot_be_reached_stops_the_start_and_its_password_stays_secret(postgres):
    url = f"postgresql://tickd:hunter2@127.0.0.1:{postgres.port}/missing"
    error = run("serve", "--listen", "127.0.0.1:0", "--store", url, status=1).stderr
    assert 'database "missing" does not exist' in error and "hunter2" not in error
    shown = run_json("config", "--store", url + "?password=hunter2&sslmode=require")["store"]
    assert shown == url.replace("hunter2", "***") + "?password=***&sslmode=require"


@pytest.mark.parametrize("setting, cause", [
    ("listen=0.0.0.0:7777", "listens on 0.0.0.0 needs --advertise"),
    ("advertise=0.0.0.0:7777", "advertise: nobody can connect to '0.0.0.0:7777'"),
    ("cluster.advertise_web=[::]:7778", "cluster.advertise_web: nobody can connect to '[::]:7778'")])
def test_a_check_refuses_to_advertise_a_wildcard(setting, cause):
    assert cause in run("config", "--check", "--store", "postgresql://", "--set", setting, status=2).stderr


def test_a_twin_of_a_running_server_is_refused_and_a_preflight_changes_nothing(serve, postgres, tmp_path):
    flags = ["--game", "realm", "--store", postgres.new_database()]
    (tmp_path / "copy").mkdir()
    assert "not a store of tickd's" in run("preflight", *flags, "--data-dir", tmp_path / "copy", status=1).stderr
    server = serve("game.name=realm", f"store={flags[-1]}", f"data_dir={tmp_path / 'own'}", program=TICKD)
    shutil.copy(tmp_path / "own/server-id", tmp_path / "copy")
    for twin, words in [(["--data-dir", tmp_path / "copy"], "the same server-id"),
                        (["--advertise", server.address], f"advertises {server.address}")]:
        assert words in run("serve", "--listen", "127.0.0.1:0", *flags, *twin, status=1).stderr
    assert "give its --store" in run("preflight", *flags[:2], "--data-dir", tmp_path / "own", status=2).stderr
