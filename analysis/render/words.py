"""English or Japanese. Each sentence stands beside its translation, where it is used."""

from daifugo.sim.rules.spelling import find_name

LANGUAGES = {"en": "english 英語", "ja": "japanese jp 日本語"}


class Words:
    def __init__(self, lang: str) -> None:
        self.lang = find_name("language", lang, LANGUAGES)

    def __call__(self, english: str, japanese: str) -> str:
        return japanese if self.lang == "ja" else english

    def place(self, place: int, players: int) -> str:
        if players == 3:
            title = ("富豪", "平民", "貧民")[place - 1]
        else:
            titles = {1: "大富豪", 2: "富豪", players - 1: "貧民", players: "大貧民"}
            title = titles.get(place, "平民")
        english = {1: " (champion)", players: " (poorest)"}.get(place, "")
        return self(f"{place}{english}", f"{place}位 {title}")
