"""The report that any run of Daifugo gives."""

from collections.abc import Hashable, Mapping

from daifugo.analysis.base import SetsAnalysis, Tallies, interval_method
from daifugo.analysis.estimates import Features
from daifugo.analysis.figures import Figures
from daifugo.analysis.render.page import Section
from daifugo.analysis.render.words import Words
from daifugo.analysis.sets import Blocks
from daifugo.analysis.topics import first_player, miyako_ochi, places, play, results

_TOPICS = (results, miyako_ochi, first_player, places, play)


class Overview(SetsAnalysis):
    def features(self, blocks: Blocks) -> Mapping[Hashable, Features]:
        sets = blocks[0]
        return {topic.__name__: topic.features(sets) for topic in _TOPICS}

    def figures(self, out: Figures, tallies: Tallies) -> None:
        for topic in _TOPICS:
            topic.figures(out, tallies[topic.__name__], self.arms[0])

    def title(self, say: Words) -> str:
        return say("Daifugo simulation", "大富豪シミュレーション")

    def sections(self, figures: Figures, say: Words) -> list[Section]:
        sections = (topic.section(figures, self.arms[0], say) for topic in _TOPICS)
        return [section for section in sections if section]

    def method(self, level: str, say: Words) -> list[str]:
        return [
            say(
                "Players are seated at random for each set, and carry their places through it.",
                "席はセットごとに無作為に決め、順位はセット内で持ち越します。",
            ),
            interval_method(level, say),
        ]
