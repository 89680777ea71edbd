"""The rows of the network's weights, and the feature that each stands for.

A feature is a fact that holds or does not, such as "the next player has two cards and has passed".
Each block below has a row for every combination of its facts. A rank's strength is 0 to 12 in the
order that a revolution, but not a jack-back, gives. A group is all of a hand's cards of one rank
that are not kept for a sequence, and it is firm if no unseen natural cards could beat it.

Weights files depend on these numbers: add features at the end, and change none.
"""

from math import prod

WIDTH = 64  # Of the first hidden layer, and so of a row.
SECOND_WIDTH = 16
# Each kind of decision has output weights of its own, called a head.
HEADS = 5
FOLLOW, LEAD, FOLLOW_ONE_RIVAL, LEAD_ONE_RIVAL, CHOOSE_CARD = range(HEADS)

_sizes: list[int] = []


def _block(*facts: int) -> int:
    """Reserve a row for each combination of some facts, given how many values each has."""
    _sizes.append(prod(facts))
    return sum(_sizes[:-1])


# The later layers' weights. network.py says how they are used.
SECOND_LAYER = _block(SECOND_WIDTH)
SHORTCUT = _block(HEADS)
OUTPUT = _block(2)  # In quarter rows: each head's output weights, and then the second layer's bias.
FIRST_FEATURE = sum(_sizes)
NOTHING = _block(1)  # It stands for a feature that does not apply.

# The position, which is the same for all the moves of a decision.
QUESTION = _block(6, 4)  # The question, and the cards still to choose or whether it is a lead.
STAGE = _block(8, 3)  # The rivals who are playing, and the best place that is free.
WAITING = _block(8)  # The rivals who may still answer.
SHORTEST = _block(10, 3)  # The shortest rival hand, and the number of rivals.
TOP = _block(5, 16)  # The top play's size or that it is a sequence, and its strength.
OWNER = _block(3, 9)  # Where the top play's owner sits, and their cards.
ORDER = _block(2, 2, 2, 2)  # A rank lock, a suit lock, a jack-back and a revolution.
CHAMPION = _block(11)  # The cards of a champion who may fall; or that it is this player, or gone.
OWN_CLASS = _block(6, 3)  # This player's previous place, and the games left in the set.
JOKERS_UNSEEN = _block(2, 3)  # Whether the counter card is unseen, and the jokers that are.
UNSEEN = _block(13, 5)  # A strength, and the unseen cards that have it.
BEST_GIVEN = _block(13)  # The strength of the best unplayed card that this player gave away.
RIVAL = _block(3, 10, 2)  # For each rival: where they sit, their cards, and whether they passed.
RIVAL_CLASS = _block(6, 6)  # For each rival: their previous place, and their cards.
RIVAL_PASSES = _block(4, 8, 2)  # For each rival: their cards, and the weakest they let pass.
RIVAL_LEAD = _block(4, 8)  # For each rival with few cards: those, and the last single they led.

# The hand, with two rows for each rank that it holds.
RANK_HELD = _block(13, 2, 4)  # Its strength, whether some of it is in a sequence, and its cards.
GROUP_THREAT = _block(4, 6)  # Its group's size, and how many answers there may be.
GROUP_ACTION = _block(11, 4)  # In place of that, if the group sets off an action: which, and size.

# A summary of the hand that a move leaves.
PLAYS_NEEDED = _block(12, 3)  # The plays that would empty it, and the number of rivals.
BALANCE = _block(7, 6)  # The groups that are not firm, and the firm ones with the jokers.
SHAPE = _block(6, 5)  # Of those that are not firm, the singles and the larger groups.
WEAKEST = _block(8, 8)  # The strengths of the two weakest of them.
JOKERS_HELD = _block(3, 2, 3)  # Its jokers, the counter card, and its sequences or near ones.
FOULS = _block(3, 3)  # The cards that would foul as a last play, and the ranks that would not.
CARDS = _block(14)

# A play.
KIND = _block(2, 8)  # Whether it leads; and a pass, a group's size, a sequence or jokers alone.
STRENGTH = _block(2, 2, 16)  # Whether it leads, whether it is several cards, and its strength.
THREAT = _block(12, 2)  # The answers expected, and whether one could be a rival's last cards.
KEEN_THREAT = _block(12, 2)  # The same from rivals who never let such a play pass; and a lead.
EFFECT = _block(3, 3, 2)  # A clear or a lock, whether the hand could top it, and a revolution.
SPLIT = _block(3, 4)  # Its jokers, and the cards of its rank that stay in the hand.
SUIT = _block(2, 3)  # For a single: whether many unseen cards of its suit beat it; the hand's own.
PLAY_ACTION = _block(12, 3)  # The action that it sets off, or that it equals the top; its size.

# A card to give or discard, or a rank to name.
CHOSEN = _block(5, 14)  # The question, and the card's strength.
CHOSEN_FROM = _block(5, 8)  # The question; and the equals kept, or what is special about the card.
BOMBED = _block(5)  # The unseen cards of a rank that is named.

ROWS = sum(_sizes)
# No file has this row. It is all zeros, and fills a slot that must add nothing.
EMPTY = ROWS
