"""The contest client, against a small server of our own on loopback."""

import socket

import numpy as np
import pytest

import daifugo
from contest_server import RULES, Server, serving
from daifugo.sim.engine import entry_points
from daifugo.sim.records.notation import play_text
from daifugo.uecda.server_game import ServerGame


def play_match(spec, quirky, rules=RULES):
    def serve(connection):
        server = Server(connection, quirky, rules)
        with server.reader:
            return server.match(20)

    with serving(serve) as (port, served):
        try:
            match = daifugo.uecda_client(spec, port=port)
        finally:
            server = served.result()
    assert match.points == [server.points[:10], server.points[10:]]
    assert (match.rejected, server.name) == (0, spec.partition(":")[0])


@pytest.mark.parametrize("quirky", [False, True])
@pytest.mark.parametrize("spec", ["random", "counter", "montecarlo:playouts=20"])
def test_any_strategy_plays_a_match(spec, quirky):
    play_match(spec, quirky)


@pytest.mark.parametrize(
    "setting",
    [
        {"jack_back": True},
        {"revolution": False},
        {"revolution_min": 2},
        {"suit_lock": "off"},
        {"eight_cut": False},
    ],
    ids=str,
)
def test_the_client_follows_a_server_with_other_settings(setting, monkeypatch):
    """At each of its turns the client has the server's legal plays, no more and no fewer."""
    ours, theirs = [], []
    choose, turn = ServerGame.choose, Server.turn

    def noting_ours(server_game):
        plays = np.zeros(10_000, np.int64)
        number = entry_points.legal_plays(server_game._seating.sessions, plays)
        ours.append({play_text(int(play)) for play in plays[:number]} - {"pass"})
        return choose(server_game)

    def noting_theirs(server, judge, me):
        if judge.turn == me:
            theirs.append(set(judge.legal()) - {"pass"})
        turn(server, judge, me)

    monkeypatch.setattr(ServerGame, "choose", noting_ours)
    monkeypatch.setattr(Server, "turn", noting_theirs)
    play_match("random", False, daifugo.rules(RULES, **setting))
    assert ours == theirs


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (b"", "closed the connection before the match was over"),
        (b"\0\0\0\2" + bytes(100), "after 100 of a message's 480 bytes. Games finished: 0"),
        (b"HTTP", "does not speak protocol 20070"),
        (b"\0\0\0\2" + bytes(480), "seats or classes that are not one for each player"),
    ],
    ids=["gone", "short", "other", "nonsense"],
)
def test_a_broken_server_gets_a_clear_message(cli, reply, message):
    def serve(connection):
        connection.recv(480, socket.MSG_WAITALL)
        connection.sendall(reply)

    with serving(serve) as (port, _):
        assert message in cli("uecda-client", "--strategy", "random", "--port", port, code=1).stderr


def test_a_refused_connection(cli):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Held, but not listening.
        error = cli("uecda-client", "--strategy", "random", "--port", ours.getsockname()[1], code=1)
    assert "Connection refused. Is the server running?" in error.stderr
