"""A program on a pipe that sets up each position from its line alone, and asks `greedy`."""

import json
import sys

import daifugo
from daifugo.sim.engine import asking, entry_points, events
from daifugo.sim.engine.state import FELL, QUESTIONS
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.records.notation import cards_text, named_text, parse_cards, parse_play, play_text
from daifugo.sim.rules.card_names import SUITS
from daifugo.strategies import find
from daifugo.strategies.search import positions


def set_up(seating, rules, asked):
    state, seats = seating.session.state, slice(rules.players)
    table, seat, history = state.table, asked["seat"], asked["history"]
    table.previous[seats], table.game = asked["previous"], asked["game"]
    entry_points.begin(seating.sessions, seating.players, False, seat)
    state.hands[seat], table.counts[seats] = parse_cards(asked["hand"]), asked["counts"]
    table.revolution, table.jack_back = asked["revolution"], asked["jack_back"]
    table.rank_lock, table.played = asked["rank_lock"], parse_cards(asked["played"])
    table.lock = sum(1 << SUITS.index(suit) for suit in asked["lock"])
    if asked["fallen"] is not None:
        table.finishes[asked["fallen"]] = FELL
    if asked["top"]:
        table.top, table.owner = parse_play(asked["top"]), asked["owner"]
        bits = {event.name: event.bit for event in events.all_events(rules)}
        set_off = sum(bits[name] for name in history[-1].get("events", ()))
        waits = events.CUT_WAITS if set_off & events.EIGHT_CUT else 0
        positions.set_top_play(seating.sessions, set_off | waits)


for line in sys.stdin:
    asked = json.loads(line)
    if "rules" in asked:
        rules = daifugo.rules(daifugo.Rules(), **asked["rules"])
        seating = Seating(rules, [find("greedy")] * rules.players)
    set_up(seating, rules, asked)
    state, seat, question = seating.session.state, asked["seat"], asked["ask"]
    if question == "play":
        answer = play_text(seating.ask())
    elif question == "pass_to":
        answer = "#0"
    elif question == "name_rank":
        offered = parse_cards(" ".join(suit + rank for rank in asked["legal"] for suit in SUITS))
        answer = named_text(asking.ask_for_rank(state, seat, offered, asked["most"]))
    else:
        offered, kind = parse_cards(asked["offered"]), QUESTIONS.index(question)
        answer = cards_text(
            asking.ask_for_cards(state, seat, kind, offered, asked["fewest"], asked["most"])
        )
    print(answer, flush=True)
