"""SHIM: this goes once Run uses `build_page` and the command line uses `find_language`."""

from daifugo.sim.rules.spelling import find_language


class Words(str):
    """A language's code, which can also choose between two texts."""

    def __new__(cls, lang: str) -> "Words":
        return super().__new__(cls, find_language(lang))

    def __call__(self, english: str, japanese: str) -> str:
        return japanese if self == "ja" else english
