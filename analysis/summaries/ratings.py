"""Plackett-Luce ratings from finishing orders, with intervals whose unit is the set.

In that model, each place in turn goes to one of those who are left, with a chance in proportion to
the exponential of their rating. choix fits it (Maystre and Grossglauser, 2015).
"""

from typing import NamedTuple

import choix
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from daifugo.analysis.games.sets import Array


class Ratings(NamedTuple):
    """Each array has an entry for each person."""

    # People are in one group if each has beaten the other, at least by way of others. Only then is
    # the gap between them finite. The largest group is 0, and a group of one has no rating.
    group: Array
    rating: Array  # The mean of each group's ratings is 0.
    standard_error: Array


def fit_ratings(orders: Array, sets: Array, people: int) -> Ratings:
    """`orders` has a row for each game, with its people from first to last. `sets` numbers their sets."""
    winners, losers = orders[:, :-1].ravel(), orders[:, 1:].ravel()
    beats = coo_array((np.ones(len(winners)), (winners, losers)), shape=(people, people))
    _, component = connected_components(beats, connection="strong")
    sizes = np.bincount(component)
    group = np.argsort(np.argsort(-sizes, kind="stable"))[component]

    rating, error = np.full((2, people), np.nan, dtype=np.float64)
    for number in range(np.count_nonzero(sizes > 1)):
        members = np.flatnonzero(group == number)
        # Leaving people out of an order changes nothing for the others, in this model.
        own_orders = np.where(group[orders] == number, np.searchsorted(members, orders), -1)
        counts = (own_orders >= 0).sum(axis=1) > 1
        own_orders = own_orders[counts]
        rankings = [[person for person in order if person >= 0] for order in own_orders.tolist()]
        rating[members] = choix.ilsr_rankings(len(members), rankings, max_iter=1000, tol=1e-7)
        error[members] = _standard_errors(rating[members], own_orders, sets[counts])
    return Ratings(group, rating, error)


def _standard_errors(rating: Array, orders: Array, sets: Array) -> Array:
    """The jackknife's over sets, by one Newton step each. In `orders`, -1 is someone left out.

    Few sets can agree by chance, so no error is less than if all the games were independent.
    """
    people = len(rating)
    scores, informations = _score_and_information(np.append(np.exp(rating), 0)[orders])
    # A set has the same people in every game, so listing them by number lets its games be added.
    games, by_number = np.arange(len(orders), dtype=np.int64)[:, None], np.argsort(orders, axis=1)
    informations = informations[games[..., None], by_number[:, :, None], by_number[:, None, :]]
    _, set_of_game = np.unique(sets, return_inverse=True)
    in_sets = coo_array((np.ones(len(orders)), (set_of_game, games[:, 0]))).tocsr()
    scores = in_sets @ scores[games, by_number]
    informations = (in_sets @ informations.reshape(len(orders), -1)).reshape(*scores.shape, -1)
    members = np.zeros(scores.shape, np.int64)
    members[set_of_game] = orders[games, by_number]
    pairs = members[:, :, None], members[:, None, :]

    def by_people(blocks: Array) -> Array:
        total = np.zeros((people, people))
        np.add.at(total, pairs, blocks)
        return total

    # Only gaps between ratings are known. Adding a constant fixes their mean, for the inversion.
    covariance = np.linalg.inv(by_people(informations) + 1 / people) - 1 / people
    # Without a set, the ratings would move by `covariance` times its `pulls` (Woodbury's identity).
    leverage = informations @ covariance[pairs]
    pulls = np.linalg.pinv(np.eye(orders.shape[1]) - leverage, 1e-8) @ scores[..., None]
    jackknife = covariance @ by_people(pulls @ pulls.swapaxes(1, 2)) @ covariance
    return np.sqrt(np.maximum(jackknife.diagonal(), covariance.diagonal()))


def _score_and_information(strengths: Array) -> tuple[Array, Array]:
    """The gradient of each game's log-likelihood in its people's ratings, and minus its Hessian."""
    players = strengths.shape[1]
    scores, informations = np.zeros(strengths.shape), np.zeros((*strengths.shape, players))
    for place in range(players - 1):
        is_taken = strengths[:, place] > 0
        left = strengths * (np.arange(players, dtype=np.int64) >= place) * is_taken[:, None]
        chances = left / np.where(is_taken, left.sum(axis=1), 1)[:, None]
        scores[:, place] += is_taken
        scores -= chances
        informations += chances[:, :, None] * (np.eye(players) - chances[:, None, :])
    return scores, informations
