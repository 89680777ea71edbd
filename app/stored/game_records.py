"""Stored games with their turns, as the game records that `verify` reads."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

from daifugo.sim.records.notation import cards_text
from daifugo.sim.records.stored_hands import hand_from_stored
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.manifest import ManifestArm

Row = dict[str, Any]


def rules_keys(rules: Rules) -> Row:
    """How a record names its rules: the nearest preset, and the options that differ from it."""
    preset, options = DAIFUGO.nearest_preset(rules)
    as_json = {
        name: list(value) if isinstance(value, tuple) else value for name, value in options.items()
    }
    return {"rules": preset, "options": as_json}


def block_records(block: list[Row], arms: list[ManifestArm], rules: list[Row]) -> Iterator[Row]:
    """A record for each game of a block. `rules` has each arm's `rules_keys`."""
    for arm, arm_rules in zip(arms, rules, strict=True):
        # A replay's games start from the places of the arm that it replays.
        source_arm = arm if arm.replay_of is None else arms[arm.replay_of]
        previous_rows = [None, *block[source_arm.rows]]
        for row, before in zip(block[arm.rows], previous_rows, strict=False):
            yield {
                **copy.deepcopy(arm_rules),
                "set": row["set"],
                **({"arm": arm.number, "label": arm.label} if "arm" in row else {}),
                # Given the deal, `verify` checks who leads, so a forced leader leaves it out.
                **game_keys(row, before, arm.lineup, with_deal=arm.leader is None),
            }


def game_keys(row: Row, before: Row | None, lineup: Sequence[str], *, with_deal: bool) -> Row:
    """What a record says of a stored game. `before` is the game whose places it starts from, if any.

    Stored columns go by player, and a record's lists go by seat.
    """
    seats = range(len(lineup))
    players = sorted(seats, key=lambda player: row[f"seat_{player}"])

    def by_seat(column: str) -> list[Any]:
        return [row[f"{column}_{player}"] for player in players]

    def cards_by_seat(column: str) -> list[str]:
        return [cards_text(hand_from_stored(hand)) for hand in by_seat(column)]

    place, finish = by_seat("place"), by_seat("finish")
    deal = {"dealt": cards_by_seat("dealt"), "gave": cards_by_seat("gave")} if with_deal else {}
    by_place = sorted(seats, key=place.__getitem__)
    return {
        "game": row["game"],
        "players": players,
        "strategies": [lineup[player] for player in players],
        "previous": before and [before[f"place_{player}"] for player in players],
        **deal,
        "hands": cards_by_seat("hand"),
        "first": players.index(row["leader"]),
        "turns": [record_turn(turn) for turn in row["record"]],
        "finish": by_place,
        "fouled": [seat for seat in reversed(by_place) if finish[seat] == "foul"],
        "fell": finish.index("fell") if "fell" in finish else None,
    }


def record_turn(stored: Row) -> Row:
    """A stored turn without its empty fields, and with its events as a list."""
    turn = {key: value for key, value in stored.items() if value not in ("", None)}
    return {key: value.split() if key == "events" else value for key, value in turn.items()}
