"""The casino games' reports: each simulated figure, and beside it the exact one where it is known."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
import pyarrow as pa

from daifugo.analysis.base import Analysis, Tallies
from daifugo.analysis.render.page import (
    Cell,
    IntervalChart,
    Section,
    TextTable,
    number_text,
    shown,
    table_cell,
)
from daifugo.analysis.render.tables import by_label
from daifugo.analysis.stats.estimates import Quantity, Tally
from daifugo.analysis.stats.figures import Figure, Figures, Style
from daifugo.analysis.stats.intervals import return_interval
from daifugo.sim.casino import baccarat, double_up
from daifugo.sim.casino.blackjack import BUST, dealer_odds, full_shoe, less
from daifugo.sim.casino.options import FAMILIES
from daifugo.sim.language import tr, translatable
from daifugo.sim.runner.arrow import to_numpy
from daifugo.sim.runner.manifest import Manifest

_BETS = {
    "banker": translatable("Banker"),
    "player": translatable("Player"),
    "tie": translatable("Tie"),
}


def _add_return(
    figures: Figures, mean: Quantity, payouts: Iterable[tuple[float, float]], **by: str
) -> None:
    interval = return_interval(mean, payouts, figures.critical()) if figures.units > 1 else None
    figures.add_estimated("expected_return", mean, interval, figures.units, by)


class _Casino(Analysis):
    """What the three games' analyses share. The independent unit is the round."""

    game_name: str

    def __init__(self, manifest: Manifest) -> None:
        super().__init__(manifest)
        self.family = FAMILIES[manifest.kind.removeprefix("casino ")]
        self.rules = self.family.change(self.family.model(), manifest.rules)

    @property
    def columns(self) -> None:
        return None

    def title(self) -> str:
        return tr(self.game_name)

    def setting(self, units: int) -> list[tuple[str, str]]:
        seed = self.manifest.seed
        return [
            (tr("Rules"), self.family.describe(self.rules)),
            *((tr("Strategy"), player.spec) for player in self.manifest.strategies),
            (
                tr("Sample"),
                tr("{rounds:,} rounds, seed {seed}", rounds=units, seed=seed),
            ),
        ]

    def method(self, level: str) -> list[str]:
        return [
            tr("A return is the net gain for each unit first staked."),
            tr(
                "Brackets hold {level} intervals. The shoe is reshuffled for each round, which "
                "is the unit.",
                level=level,
            ),
        ]

    def _table(
        self,
        figures: Figures,
        metric: str,
        style: Style,
        label: Callable[[Figure], str],
        corner: str,
    ) -> TextTable:
        """A row for each of a metric's figures, with its exact value where that is known."""
        header = [corner, tr("Simulated")]
        rows: list[list[str | Cell]] = [
            [label(figure), table_cell(figure, style)] for figure in figures.select(metric)
        ]
        if exact_figures := figures.select(f"exact_{metric}"):
            header.append(tr("Exact"))
            for row, exact in zip(rows, exact_figures, strict=True):
                row.append(number_text(exact.estimate or 0, style, 4))
        return TextTable(header, rows)

    def _returns(self, figures: Figures, label: Callable[[Figure], str]) -> Section:
        returns, title = figures.select("expected_return"), tr("Return")
        best = max(returns, key=lambda figure: figure.estimate or 0)
        name, amount = label(best), shown(best, "percent")
        if len(returns) > 1:
            answer = tr(
                "{name} returns {amount} of the stake, the best of them.", name=name, amount=amount
            )
        else:
            answer = tr("{name} returns {amount} of the stake.", name=name, amount=amount)
        if bets := tr(", ").join(label(f) for f in returns if f.low is None):
            answer += tr(
                " No interval can be given for {bets}: the sample is too small to see the top "
                "payout often enough, so its mean may be far from the true return.",
                bets=bets,
            )
        return Section(
            title,
            answer,
            [self._table(figures, "expected_return", "percent", label, "")],
            [IntervalChart("expected_return", title, {"": by_label(returns, label)}, "percent", 0)],
        )

    def _strategy(self, figure: Figure) -> str:
        return self.manifest.strategies[0].spec


class Baccarat(_Casino):
    game_name = translatable("Baccarat")

    def tally(self, table: pa.Table) -> Tallies:
        banker_lead = to_numpy(table["banker_total"]) - to_numpy(table["player_total"])
        return {
            "": Tally(
                {
                    "rounds": 1,
                    "banker": banker_lead > 0,
                    "player": banker_lead < 0,
                    "tie": banker_lead == 0,
                },
                len(table),
            )
        }

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        tally, counts = tallies[""], baccarat.exact_counts(self.rules)
        chances = {bet: count / sum(counts.values()) for bet, count in counts.items()}
        # For each winner, this is what each bet gains or loses.
        paid = {
            winner: baccarat.nets(self.rules, *(float(bet == winner) for bet in _BETS))
            for winner in _BETS
        }
        for bet, net in baccarat.nets(self.rules, *(tally[bet] for bet in _BETS)).items():
            payouts = [(paid[winner][bet], chance) for winner, chance in chances.items()]
            _add_return(figures, net / tally["rounds"], payouts, bet=bet)
            figures.add(
                "exact_expected_return",
                baccarat.nets(self.rules, **chances)[bet],
                0,
                {"bet": bet},
            )
            figures.share("win_rate", tally[bet], tally["rounds"], bet=bet)
            figures.add("exact_win_rate", chances[bet], sum(counts.values()), {"bet": bet})

    def sections(self, figures: Figures) -> list[Section]:
        def bet(figure: Figure) -> str:
            return tr(_BETS[figure.by["bet"]])

        ties = shown(figures.one("win_rate", bet="tie"), "percent")
        table = self._table(figures, "win_rate", "percent", bet, "")
        answer = tr("{ties} of rounds are ties.", ties=ties)
        return [self._returns(figures, bet), Section(tr("Who wins"), answer, [table])]


class DoubleUp(_Casino):
    game_name = translatable("Double Up")

    def tally(self, table: pa.Table) -> Tallies:
        measurements = {
            "rounds": 1,
            "net": to_numpy(table["net"]),
            "first": to_numpy(table["wins"]) > 0,
        }
        return {"": Tally(measurements, len(table))}

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        tally, player = tallies[""], self.manifest.strategies[0]
        table, exact = double_up.strategy_table(self.rules, player.name, player.parameters)
        _add_return(
            figures, tally["net"] / tally["rounds"], double_up.payouts(self.rules, table).items()
        )
        # Adding 0.0 turns a rounded -0.0 into 0.0.
        figures.add("exact_expected_return", round(exact, 12) + 0.0, 0, {})
        figures.share("win_rate", tally["first"], tally["rounds"])
        # Higher and lower are equally likely, once ties are set aside.
        cards = 52 * self.rules.decks
        chance_of_no_tie = (cards - 4 * self.rules.decks) / (cards - 1)
        figures.add("exact_win_rate", chance_of_no_tie / 2, 0, {})

    def sections(self, figures: Figures) -> list[Section]:
        title, wins = tr("The first pick"), shown(figures.one("win_rate"), "percent")
        table = self._table(figures, "win_rate", "percent", lambda figure: title, "")
        answer = tr("It wins {wins} of the time.", wins=wins)
        return [self._returns(figures, self._strategy), Section(title, answer, [table])]


class Blackjack(_Casino):
    game_name = translatable("Blackjack")
    STIFF_TOTALS = range(12, 17)  # One more card can bust these hard totals.

    def tally(self, table: pa.Table) -> Tallies:
        players, size = range(self.rules.players), len(table)
        nets, starts = (
            np.stack([to_numpy(table[f"{name}_{p}"]) for p in players]) for name in ("net", "start")
        )
        ups, busts = to_numpy(table["up_card"]), to_numpy(table["dealer_total"]) == BUST
        tallies: Tallies = {
            "": Tally(
                {"hands": len(players), "net": nets.sum(axis=0), "rounds": 1, "busts": busts}, size
            )
        }
        for up in range(1, 11):
            tallies["up", up] = Tally({"rounds": ups == up, "busts": busts & (ups == up)}, size)
        for total in self.STIFF_TOTALS:
            dealt = starts == total
            tallies["start", total] = Tally(
                {"hands": dealt.sum(axis=0), "net": (nets * dealt).sum(axis=0)}, size
            )
        return tallies

    @cached_property
    def _exact_busts(self) -> dict[int, float]:
        shoe = full_shoe(self.rules)
        return {up: dealer_odds(self.rules, up, less(shoe, up))[BUST] for up in (*range(2, 11), 1)}

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        def add_return(metric: str, tally: Tally, **by: int) -> None:
            """A handful of hands may all end alike, which is no proof that the next will."""
            mean, hands = tally["net"] / tally["hands"], tally["hands"].value
            if hands and figures.units > 1 and not mean.standard_error:
                figures.add(metric, mean.value, hands, by)
            else:
                figures.estimate(metric, mean, hands, **by)

        add_return("expected_return", tallies[""])
        for total in self.STIFF_TOTALS:
            add_return("return_by_start", tallies["start", total], total=total)
        figures.share("dealer_bust_rate", tallies[""]["busts"], tallies[""]["rounds"])
        # Four of the thirteen ranks count as ten.
        overall = sum(bust * (4 if up == 10 else 1) for up, bust in self._exact_busts.items()) / 13
        figures.add("exact_dealer_bust_rate", overall, 0, {})
        for up, bust in self._exact_busts.items():
            figures.share(
                "dealer_bust_rate",
                tallies["up", up]["busts"],
                tallies["up", up]["rounds"],
                up_card=up,
            )
            figures.add("exact_dealer_bust_rate", bust, 0, {"up_card": up})

    def sections(self, figures: Figures) -> list[Section]:
        def up_card(figure: Figure) -> str:
            card = figure.by.get("up_card")
            if card is None:
                return tr("Any")
            return "A" if card == 1 else str(card)

        busts = shown(figures.one("dealer_bust_rate"), "percent")
        twelve, sixteen = (
            shown(figures.one("return_by_start", total=total), "percent") for total in (12, 16)
        )
        return [
            self._returns(figures, self._strategy),
            Section(
                tr("The dealer"),
                tr("Playing every hand out, the dealer busts {busts} of the time.", busts=busts),
                [
                    self._table(
                        figures,
                        "dealer_bust_rate",
                        "percent",
                        up_card,
                        tr("Up-card"),
                    )
                ],
            ),
            Section(
                tr("Hard 12 to 16"),
                tr(
                    "A dealt 12 returns {twelve}, and a 16 returns {sixteen}.",
                    twelve=twelve,
                    sixteen=sixteen,
                ),
                [
                    self._table(
                        figures,
                        "return_by_start",
                        "percent",
                        lambda f: str(f.by["total"]),
                        tr("Dealt"),
                    )
                ],
            ),
        ]
