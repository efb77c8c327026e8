"""Reads WordNet 3.0's database files, as Debian's `wordnet-base` installs them."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

PARTS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_PART_OF_SENSE_KEY = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}

SynsetId = tuple[str, str]


@dataclass(frozen=True)
class Pointer:
    symbol: str
    target: SynsetId
    source_word: int
    """From 1; 0 when the pointer joins whole synsets."""
    target_word: int


@dataclass(frozen=True)
class Synset:
    words: list[str]
    capitalised: bool
    pointers: list[Pointer]


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.synsets: dict[SynsetId, Synset] = {}
        self.senses: dict[str, dict[str, list[SynsetId]]] = defaultdict(dict)
        """By word, then part of speech; the commonest sense first."""
        self.irregular: dict[str, dict[str, str]] = {}
        self.uses: Counter[tuple[str, str]] = Counter()
        for part, name in PARTS.items():
            for fields in _records(folder / f"data.{name}"):
                self.synsets[part, fields[0]] = _synset(fields)
            for fields in _records(folder / f"index.{name}"):
                self.senses[_plain(fields[0])][part] = [(part, offset) for offset in fields[-int(fields[2]) :]]
            self.irregular[part] = {fields[0]: fields[1] for fields in _records(folder / f"{name}.exc")}
        for key, _, count in _records(folder / "cntlist.rev"):
            word, _, sense = key.partition("%")
            self.uses[_plain(word), _PART_OF_SENSE_KEY[sense[0]]] += int(count)

    def parts(self, word: str) -> dict[str, list[SynsetId]]:
        return self.senses.get(word, {})

    def total_uses(self, word: str) -> int:
        return sum(self.uses[word, part] for part in PARTS)

    def usual_part(self, word: str) -> str | None:
        parts = self.parts(word)
        return max(parts, key=lambda part: (self.uses[word, part], len(parts[part])), default=None)

    def usual_senses(self, word: str, count: int) -> list[SynsetId]:
        """The first `count` senses in each part of speech that has a fair share of the word's uses."""
        floor = self.total_uses(word) / 20
        return [
            s for part, senses in self.parts(word).items() if self.uses[word, part] >= floor for s in senses[:count]
        ]


def _records(file: Path) -> list[list[str]]:
    return [line.partition(" | ")[0].split() for line in file.read_text().splitlines() if not line.startswith(" ")]


def _plain(word: str) -> str:
    return word.partition("(")[0].lower().replace("_", " ").replace("-", " ")


def _synset(fields: list[str]) -> Synset:
    end = 4 + 2 * int(fields[3], 16)
    words, rest = fields[4:end:2], fields[end + 1 : end + 1 + 4 * int(fields[end])]
    pointers = [
        Pointer(symbol, (part.replace("s", "a"), offset), int(ends[:2], 16), int(ends[2:], 16))
        for symbol, offset, part, ends in zip(rest[::4], rest[1::4], rest[2::4], rest[3::4], strict=True)
    ]
    return Synset([_plain(word) for word in words], words[0][0].isupper(), pointers)
