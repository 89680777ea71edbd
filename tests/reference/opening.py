"""What comes before the first turn: the seats, the exchange and the lead."""

from collections import Counter

from reference.plays import JK, by_strength, rank, text

THREES = {"spade_three": "S3", "heart_three": "H3", "diamond_three": "D3", "club_three": "C3"}


def check_seats(rules, before, record):
    """Assert that the players of a game sit as they should, given the game before."""
    by_place = [before["players"][seat] for seat in before["finish"]]
    assert record["previous"] == [1 + by_place.index(player) for player in record["players"]]
    if rules.reseat_by_place:
        assert record["players"] == by_place
    elif not rules.reseat_every or before["game"] % rules.reseat_every:
        assert record["players"] == before["players"]


def ranks_of(cards):
    return sorted(by_strength(card)[0] for card in cards)


def check_tribute(rules, hand, given):
    owed = sorted(hand, key=lambda card: (-by_strength(card)[0], by_strength(card)[1]))
    if rules.tribute == "no_jokers":
        owed.sort(key=lambda card: card == JK)
    if rules.tribute != "any":
        assert ranks_of(given) == ranks_of(owed[: len(given)])
        assert rules.exchange_order == "simultaneous" or text(given) == text(owed[: len(given)])


def check_gift(rules, hand, given):
    assert Counter(given) <= Counter(hand)
    assert rules.return_cards == "any" or ranks_of(given) == ranks_of(hand)[: len(given)]


def is_cataclysm(rules, dealt, previous):
    poorest = dealt[previous.index(rules.players)] if previous else [JK]
    return rules.cataclysm and all(card != JK and card[1] in "3456789T" for card in poorest)


def check_exchange(rules, dealt, gave, previous):
    """Assert that the exchange is a legal one, and give the hands after it."""
    hands = [list(hand) for hand in dealt]
    if is_cataclysm(rules, dealt, previous):
        pair = previous.index(1), previous.index(rules.players)
        assert gave == [hand if seat in pair else [] for seat, hand in enumerate(dealt)]
        hands[pair[0]], hands[pair[1]] = hands[pair[1]], hands[pair[0]]
        return hands
    expected = [0] * rules.players
    for pair, number in enumerate(rules.exchange if previous else ()):
        richer, poorer = previous.index(1 + pair), previous.index(rules.players - pair)
        expected[richer] = expected[poorer] = number
        seen = gave[poorer] if rules.exchange_order == "tribute_first" else []
        check_tribute(rules, dealt[poorer], gave[poorer])
        check_gift(rules, dealt[richer] + seen, gave[richer])
        for giver, taker in ((poorer, richer), (richer, poorer)):
            for card in gave[giver]:
                hands[giver].remove(card)
                hands[taker].append(card)
    assert [len(cards) for cards in gave] == expected
    return hands


def leading_card(rules, hands, previous):
    """The card whose holder leads, or None."""
    rule = rules.later_lead if previous else rules.first_lead
    if rule != "lowest_card":
        return THREES.get(rule)
    held = [card for hand in hands for card in hand if card != JK]
    return min(held, key=lambda card: (rank(card), "CDHS".index(card[0])), default=None)


def leader(rules, hands, previous, last_leader=-1):
    rule = rules.later_lead if previous else rules.first_lead
    if rule == "rotate":
        return (last_leader + 1) % rules.players
    if rule in ("poorest", "richest"):
        return previous.index(rules.players if rule == "poorest" else 1)
    card = leading_card(rules, hands, previous)
    return next((seat for seat, hand in enumerate(hands) if card in hand), 0)
