"""The report that any run of Daifugo gives."""

from collections.abc import Hashable, Mapping

from daifugo.analysis.base import SetsAnalysis, Tallies, interval_method
from daifugo.analysis.games.sets import Blocks
from daifugo.analysis.render.page import Section
from daifugo.analysis.stats.estimates import Measurements
from daifugo.analysis.stats.figures import Figures
from daifugo.analysis.topics import first_player, miyako_ochi, places, play, results
from daifugo.sim.language import tr

_TOPICS = (results, miyako_ochi, first_player, places, play)


class Overview(SetsAnalysis):
    def measure(self, blocks: Blocks) -> Mapping[Hashable, Measurements]:
        sets = blocks[0]
        return {topic.__name__: topic.measure(sets) for topic in _TOPICS}

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        for topic in _TOPICS:
            topic.add_figures(figures, tallies[topic.__name__], self.arms[0])

    def title(self) -> str:
        return tr("Daifugo simulation")

    def sections(self, figures: Figures) -> list[Section]:
        sections = (topic.section(figures, self.arms[0]) for topic in _TOPICS)
        return [section for section in sections if section]

    def method(self, level: str) -> list[str]:
        return [
            tr("Players are seated at random for each set, and carry their places through it."),
            interval_method(level),
        ]
