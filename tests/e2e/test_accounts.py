"""Accounts, claims, sets of keys, and the manual's recipes for identity providers."""

import base64
import json
import os
import re
import time
from urllib.parse import quote, urlsplit

import jwt
import pytest

from harness import BUILD, KICKED, REPLACED, ROOT, TIMED_OUT, UNAUTHORISED, apply, closing, run, wait_for
from issuer import Key, KeyServer, jwks

WITH_CLAIMS = BUILD / "tests/lab_upgraded"
SECRET = "a secret of well over thirty-two bytes"
ADMIN = "admin=127.0.0.1:0"
UUID = "123e4567-e89b-12d3-a456-426614174000"
OLD, NEW, CURVE = Key("old"), Key("new"), Key("curve", "ES256")


def signed(claims, secret=SECRET, **headers):
    return jwt.encode({"exp": int(time.time()) + 600} | claims, secret, headers=headers)


def seats(server):
    return [(seat["name"], seat["account"]) for seat in server.http("/rooms/r")[1]["roster"]]


def assert_refused(server, token, why):
    code, reason = server.refusal(token=token)
    assert code == UNAUTHORISED and why in reason, reason


@pytest.fixture
def keyed(tmp_path):
    """Writes the key file, if it has any content, and returns the settings that name it."""
    def write(content=SECRET, algorithm="HS256"):
        (tmp_path / "keys").write_text(content)
        file = tmp_path / "keys" if content else ""
        return [f"access.token_algorithm={algorithm}", f"access.token_key_file={file}", ADMIN]
    return write


def test_the_roster_shows_whole_accounts_and_kicks_by_one(serve, keyed):
    server = serve(*keyed())
    accounts = ["google-oauth2|104758924428036663951", "google-oauth2|104758924428036663007", "a/é b?" + "x" * 121]
    players = [server.join(token=signed({"sub": account})) for account in accounts]
    server.join(token=signed({"sub": 76561197960287930, "player_name": "ada"}))
    server.join(token=signed({"sub": None, "room": None, "spectate": None, "nbf": None}), name="guest")
    assert [account for _, account in seats(server)[:3]] == accounts
    assert seats(server)[3:] == [("ada", "76561197960287930"), ("guest", None)]
    assert_refused(server, signed({"sub": "x" * 129}), "more than 128 bytes")

    path = "/rooms/r/accounts/" + quote(accounts[2], safe="")
    assert server.http(path, "DELETE")[0] == 200 and closing(players[2])[0] == KICKED
    assert server.http(path, "DELETE")[0] == 404 and len(seats(server)) == 4


def test_the_audience_and_issuer_are_checked_or_else_warned_of(serve, keyed):
    careless = serve(*keyed())
    assert "access.token_audience is not set" in careless.log and "access.token_issuer is not set" in careless.log
    assert careless.join(token=signed({"aud": "password-reset", "iss": ["odd"]})).player == 1

    server = serve(*keyed(), "access.token_audience=game", "access.token_issuer=login")
    assert "is not set" not in server.log
    assert server.join(token=signed({"aud": ["shop", "game"], "iss": "login"})).player == 1
    for audience in ("gam", ["shop"], [["game"]], {"game": "game"}, None):
        assert_refused(server, signed({"aud": audience, "iss": "login"}), "audience")
    for issuer in ("login/", None):
        assert_refused(server, signed({"aud": "game", "iss": issuer}), "issuer")
    assert_refused(server, signed({"aud": "game", "iss": "login"}, crit=["exotic"], exotic=1), "'crit'")


def test_clocks_may_differ_by_the_leeway(serve, keyed):
    usual, lenient, strict = (serve(*keyed(), *more) for more in (
        [], ["access.token_leeway_seconds=600"], ["access.token_leeway_seconds=0"]))
    usual.join(token=signed({"nbf": time.time() + 25}))
    assert_refused(usual, signed({"nbf": time.time() + 300}), "not valid yet")
    lenient.join(token=signed({"nbf": time.time() + 300, "exp": time.time() - 300}))
    assert_refused(lenient, signed({"exp": time.time() - 601}), "has expired")
    strict.join(token=signed({"nbf": time.time()}))
    assert_refused(strict, signed({"nbf": time.time() + 25}), "not valid yet")


def test_accounts_and_claims_are_journalled_and_outlast_a_kill(serve, keyed, tmp_path):
    settings = [*keyed(), "access.one_seat_per_account=true", f"data_dir={tmp_path}/data"]
    server = serve(*settings, program=WITH_CLAIMS)
    token = signed({"sub": UUID, "player_name": "ada", "team": "red", "rank": 3})
    first = server.join(token=token)
    apply(first, "Count", {"number": 1})
    second = server.join(token=token)
    assert closing(first)[0] == REPLACED
    assert_refused(server, signed({}), "names no account in 'sub'")
    assert_refused(server, signed({"sub": "bob", "rank": 256}), "claims that the game cannot take: rank")
    server.kill()

    server = serve(*settings, program=WITH_CLAIMS)
    assert seats(server) == [("ada", UUID)]
    third = server.join("", token=token)
    assert third.view.you == second.view.you and apply(third, "Count", {"number": 2})["miscounted"] == 0
    server.stop()
    journal, = (tmp_path / "data").glob("*.tickd")
    run("replay", journal, "--verify", program=WITH_CLAIMS)
    # This build of the game has no claims.
    assert seats(serve(*settings)) == [("ada", UUID)]


def test_the_token_command_mints_for_the_settings_that_it_is_given(serve, keyed, tmp_path):
    settings = [*keyed(jwks(OLD, NEW), "RS256"), "access.token_audience=game", "access.token_issuer=login",
                "access.token_account_claim=uid", "access.token_game_claim=/app/game"]
    (tmp_path / "private").write_text(NEW.private_pem())

    def mint(*flags, status=0):
        given = [part for setting in settings for part in ("--set", setting)]
        return run("token", *given, "--key-file", tmp_path / "private", *flags, status=status)

    token = mint("--key-id", "new", "--account", UUID, "--name", "ada", "--claims", '{"team": "red"}',
                 "--room-options", '{"seats": 3}').stdout.strip()
    assert jwt.decode(token, NEW.public_pem(), ["RS256"], audience="game", issuer="login")["uid"] == UUID
    server = serve(*settings, program=WITH_CLAIMS)
    server.join(token=token, options={"seats": 9})
    server.wait_for_log(f"{UUID} is in team red with rank 0")
    assert seats(server) == [("ada", UUID)] and server.http("/rooms/r")[1]["seats"] == 3
    assert_refused(server, mint("--name", "ada", "--audience", "shop").stdout.strip(), "audience")
    assert_refused(server, mint("--name", "ada", "--issuer", "other").stdout.strip(), "issuer")
    assert_refused(server, mint("--name", "ada", "--key-id", "old").stdout.strip(), "signature")
    assert "the claims: expected an object" in mint("--claims", "[]", status=2).stderr
    assert "at most 128 bytes" in mint("--account", "x" * 129, status=2).stderr


@pytest.mark.parametrize("form", [
    lambda keys: "".join(key.public_pem() for key in keys),
    lambda keys: "".join(key.certificate() for key in keys),
    lambda keys: json.dumps({key.kid: key.certificate() for key in keys}),
    lambda keys: jwks(CURVE, *keys),
], ids=["keys", "certificates", "certificates by id", "jwks"])
def test_keys_in_a_file_rotate_through_a_reload(serve, keyed, form):
    server = serve(*keyed(form([OLD]), "RS256"))
    assert_refused(server, NEW.sign(), "signature")
    keyed(form([OLD, NEW]))
    assert server.http("/reload", "POST")[0] == 200
    assert [server.join(token=key.sign()).player for key in (OLD, NEW)] == [1, 2]
    keyed(form([NEW]))
    assert server.http("/reload", "POST")[0] == 200
    assert_refused(server, OLD.sign(), "signature")
    keyed('{"keys": []}')
    assert server.http("/reload", "POST")[0] == 409
    assert server.join(token=NEW.sign()).player == 3


def test_secrets_rotate_in_a_key_set(serve, keyed):
    secrets = {"a": SECRET, "b": SECRET.upper()}
    server = serve(*keyed(json.dumps({"keys": [
        {"kty": "oct", "kid": kid, "k": base64.urlsafe_b64encode(secret.encode()).decode()}
        for kid, secret in secrets.items()]})))
    server.join(token=signed({}, secrets["a"], kid="a"))
    server.join(token=signed({}, secrets["b"]))
    assert_refused(server, signed({}, secrets["b"], kid="a"), "signature")
    assert_refused(server, signed({}, secrets["b"], kid="c"), "no key has its 'kid'")


@pytest.mark.parametrize("content, algorithm, settings, cause", [
    (jwks(CURVE), "RS256", [], "has no key for RS256"),
    (jwks(OLD), "HS256", [], "has no key for HS256"),
    (jwks(OLD)[:-1], "HS256", [], "looks like a JWKS, but is not valid JSON"),
    (jwks(OLD)[:-1], "RS256", [], "looks like a JWKS, but is not valid JSON"),
    (f'{{"result": {jwks(OLD)}}}', "HS256", [], 'has no "keys" at its top'),
    (json.dumps({"keys": [OLD.jwk() | {"use": "enc"}, OLD.jwk() | {"e": "AQ"}, OLD.jwk() | {"n": "AQAB"}, 7]}), "RS256",
     [], "has no key for RS256"),
    (json.dumps({"keys": [CURVE.jwk() | {"y": CURVE.jwk()["x"]}]}), "ES256", [], "has no key for ES256"),
    (OLD.public_pem() * 33, "RS256", [], "more than 32 keys"),
    (OLD.private_pem(), "RS256", [], "is not a public PEM key"),
    (SECRET, "HS256", ["access.token_game_claim=/a~b"], "is not a JSON pointer"),
    (SECRET, "RS256", ["access.token_key_url=https://127.0.0.1/"], "set only one of"),
    ("", "RS256", ["access.token_key_url=ftp://127.0.0.1/"], "expected an https://"),
    ("", "HS256", ["access.token_key_url=https://127.0.0.1/"], "of ES256 or RS256"),
    ("", "off", ["access.one_seat_per_account=true"], "needs join tokens"),
], ids=range(14))
def test_unfit_keys_and_settings_stop_start_up(keyed, content, algorithm, settings, cause):
    flags = [part for setting in keyed(content, algorithm) + settings for part in ("--set", setting)]
    assert cause in run("config", "--check", *flags, status=2).stderr


def test_a_slow_issuer_holds_up_only_the_tokens_that_need_its_new_key(serve):
    with KeyServer(jwks(OLD)) as issuer:
        server = serve("access.token_algorithm=RS256", f"access.token_key_url={issuer.origin}/keys?key=a%2Bb", ADMIN)
        server.join(token=OLD.sign())
        issuer.answering.clear()
        issuer.document = jwks(OLD, NEW)
        waiting = [server.hello(token=NEW.sign()) for _ in range(20)]
        wait_for(lambda: len(issuer.paths) >= 2)
        assert server.http("/reload", "POST")[0] == 200
        assert server.join(token=OLD.sign()).player == 2
        issuer.answering.set()
        assert sorted(client.join().player for client in waiting) == list(range(3, 23))
        assert set(issuer.paths) == {"/keys?key=a%2Bb"} and "a%2Bb" not in server.log


@pytest.mark.parametrize("host, is_trusted, status, document, cause", [
    ("127.0.0.1", False, 200, jwks(OLD), "its certificate is not trusted"),
    ("127.0.0.2", True, 200, jwks(OLD), "is for another host"),
    ("127.0.0.1", True, 302, jwks(OLD), "the status 302"),
    ("127.0.0.1", True, 200, "<html>", "is not a public PEM key, certificate or JWKS"),
    ("127.0.0.1", True, 200, jwks(OLD) + " " * 300_000, "is longer than 262144 bytes"),
], ids=range(5))
def test_a_server_starts_without_its_keys_and_says_why(serve, tmp_path, host, is_trusted, status, document, cause):
    (tmp_path / "identity").write_text(CURVE.certificate(host) + CURVE.private_pem())
    with KeyServer(document, tmp_path / "identity") as issuer:
        issuer.status = status
        server = serve("access.token_algorithm=RS256", f"access.token_key_url={issuer.origin}",
                       "session.handshake_seconds=0.3",
                       env=os.environ | ({"SSL_CERT_FILE": f"{tmp_path}/identity"} if is_trusted else {}))
        server.wait_for_log(f"cannot fetch the token keys from {issuer.origin}.*{cause}")
        assert server.refusal(token=OLD.sign())[0] == TIMED_OUT


def recipe(provider):
    """The `access` settings that the manual gives."""
    manual = (ROOT / "docs/access.md").read_text()
    return json.loads(re.search(rf"### {provider}\n.*?```json\n(.*?)```", manual, re.DOTALL)[1])["access"]


NOW = int(time.time())
# For each: the key, what its URL serves, a player's claims, and those of a token that the same key signs for others.
PROVIDERS = {
    "Firebase": (OLD, lambda: json.dumps({key.kid: key.certificate() for key in (NEW, OLD)}), {
        "name": "ada", "team": "red", "rank": 3, "iss": "https://securetoken.google.com/PROJECT", "aud": "PROJECT",
        "auth_time": NOW, "user_id": UUID, "sub": UUID, "iat": NOW,
        "firebase": {"identities": {"google.com": ["1047"]}, "sign_in_provider": "google.com"},
    }, {"iss": "https://securetoken.google.com/other", "aud": "other", "sub": UUID}),
    "Auth0": (OLD, lambda: jwks(NEW, OLD), {
        "https://game.example.com/claims": {"team": "red", "rank": 3}, "https://game.example.com/name": "ada",
        "iss": "https://TENANT.auth0.com/", "sub": UUID, "iat": NOW, "scope": "openid profile", "azp": "K1AUPhZq8mRi",
        "aud": ["https://game.example.com", "https://TENANT.auth0.com/userinfo"],
    }, {"iss": "https://TENANT.auth0.com/", "aud": "K1AUPhZq8mRi", "sub": UUID}),
    "Supabase": (CURVE, lambda: jwks(CURVE), {
        "iss": "https://PROJECT.supabase.co/auth/v1", "sub": UUID, "aud": "authenticated", "iat": NOW, "phone": "",
        "app_metadata": {"provider": "email", "providers": ["email"], "team": "red", "rank": 3},
        "user_metadata": {"name": "ada", "team": "blue"}, "role": "authenticated", "aal": "aal1",
        "amr": [{"method": "password", "timestamp": NOW}], "session_id": UUID[::-1], "is_anonymous": False,
    }, {"iss": "supabase", "ref": "PROJECT", "role": "anon"}),
    "Nakama": (None, None, {
        "tid": UUID[::-1], "uid": UUID, "usn": "ada", "vrs": {"team": "red", "rank": "3"}, "iat": NOW,
    }, {"usn": "ada"}),
}


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_recipe_of_the_manual_takes_its_providers_tokens(serve, tmp_path, provider):
    key, document, player, stranger = PROVIDERS[provider]
    access, sign = recipe(provider), key.sign if key else signed
    (tmp_path / "identity").write_text(CURVE.certificate() + CURVE.private_pem())
    with KeyServer(document() if key else "", tmp_path / "identity") as issuer:
        if key:
            access["token_key_url"] = issuer.origin + urlsplit(access["token_key_url"]).path
        else:
            access["token_key_file"] = tmp_path / "secret"
            access["token_key_file"].write_text(SECRET)
        server = serve(*(f"access.{name}={value}" for name, value in access.items()), ADMIN, program=WITH_CLAIMS,
                       env=os.environ | {"SSL_CERT_FILE": f"{tmp_path}/identity"})
        server.join(token=sign(player), name="impostor")
        assert seats(server) == [("ada", UUID)]
        server.wait_for_log(f"{UUID} is in team red with rank 3")
        assert server.refusal(token=sign(stranger))[0] == UNAUTHORISED
