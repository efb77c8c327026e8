"""Gathers the training pairs: public sets, the written clusters, and edits of both."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from answercache.matching.analysis import analyse
from answercache.matching.encoders import Encoder
from models.verifier.edits import Editor
from models.verifier.roles import role_pairs

WRITTEN = Path(__file__).parent / "written"
# The least cosine of a pair. One intent does not mean one answer, so Banking77's is high.
_GROUPED = {"advising": 0.75, "graphquestions": 0.75, "tatoeba_en": 0.85, "banking77": 0.9}
# Two families with texts this near are often one question, written twice.
_WRITTEN_TWICE = 0.9
_MINED_TOGETHER = (("written",), ("spider_pairs",), ("lcquad2", "ambigqa"))


class Example(NamedTuple):
    a: str
    b: str
    same: bool
    source: str
    held_out: bool
    """One family of questions in ten is kept from training, to calibrate on."""


def gather(data: Path) -> list[Example]:
    def rows(name: str, count: int | None = None) -> list[dict[str, Any]]:
        return _sample(_read(data / f"{name}.jsonl"), count)

    examples = [
        *_written(),
        *(Example(a, b, same, "roles", _is_held_out(family)) for a, b, same, family in role_pairs(8_000)),
        *_spider(rows("spider_pairs")),
        *_labelled("spider_syn", rows("spider_syn", 2_500), family="db"),
        *_labelled("paws_wiki", rows("paws_wiki")),
        *_labelled("ambigqa", rows("ambigqa"), family="seed"),
        *_labelled("lcquad2", rows("lcquad2", 5_000)),
        *_labelled("cannot_negated", _sample([r for r in rows("cannot_negated") if "wiki" in r["kind"]], 1_000)),
    ]
    for name in ("banking77", "clinc150"):
        questions = [row for row in rows(name, 5_000) if 5 <= len(row["text"].split()) <= 14]
        examples += _nearest_of_other_groups(name, [(row["text"], row["group"]) for row in questions], 0.45, False)
        examples += [e for row in questions[:1_500] for e in _edited([row["text"]], _is_held_out(row["text"]), 1, 1)]
    for row in rows("ambigqa", 1_500):
        examples += _edited([row["a"]], _is_held_out(row["seed"]), 1, 1)
    return examples


def distinct(examples: list[Example]) -> list[Example]:
    """Where a pair comes twice, its first label stands."""
    return list({(min(e.a, e.b), max(e.a, e.b)): e for e in reversed(examples) if e.a != e.b}.values())


def mine(examples: list[Example], encoder: Encoder) -> Iterator[Example]:
    """Pairs each real question with the nearest that no chain of paraphrases joins it to, as a lookup would."""
    for sources in _MINED_TOGETHER:
        chosen = [example for example in examples if example.source in sources]
        held_out = {text: example.held_out for example in chosen for text in example[:2]}
        encoded = {text: encoding.sentence for text in held_out if (encoding := encoder.encode(text))}
        texts, vectors = list(encoded), np.stack(list(encoded.values()))
        places = {text: place for place, text in enumerate(texts)}
        joined = np.array([(places[e.a], places[e.b]) for e in chosen if e.same and e.a in places and e.b in places]).T
        _, families = connected_components(coo_array((np.ones(joined.shape[1]), joined), (len(texts), len(texts))))
        for start in range(0, len(texts), 1_000):
            cosines = vectors[start : start + 1_000] @ vectors.T
            cosines[(families[start : start + 1_000, None] == families) | (cosines > _WRITTEN_TWICE)] = 0
            for place, row in enumerate(cosines, start):
                nearest = int(row.argmax())
                kin = vectors[families == families[place]] @ vectors[families == families[nearest]].T
                if row[nearest] > 0.68 and kin.max() < _WRITTEN_TWICE:
                    a, b = texts[place], texts[nearest]
                    yield Example(a, b, False, "mined", held_out[a] or held_out[b])


def near_pairs(data: Path, encoder: Encoder) -> Iterator[Example]:
    """From the sets that come in groups, each text and its nearest in the group: the pairs that a lookup would meet."""
    for source, floor in _GROUPED.items():
        groups = defaultdict(list)
        for row in _read(data / f"{source}.jsonl"):
            if encoding := encoder.encode(row["text"]):
                groups[row["group"], row.get("alias")].append((row["text"], encoding.sentence))
        for (group, _), members in groups.items():
            vectors = np.stack([vector for _, vector in members])
            cosines = vectors @ vectors.T - np.eye(len(members))
            for (text, _), row in zip(members, cosines, strict=True):
                if row.max() > floor:
                    yield Example(text, members[row.argmax()][0], True, source, _is_held_out(group))


def _read(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]


def _sample(items: list[Any], count: int | None) -> list[Any]:
    return Random(0).sample(items, len(items))[:count]


def _is_held_out(family: object) -> bool:
    return zlib.crc32(str(family).encode()) % 10 == 0


def _labelled(source: str, rows: Iterable[dict[str, Any]], family: str = "a") -> Iterator[Example]:
    return (Example(row["a"], row["b"], bool(row["same"]), source, _is_held_out(row[family])) for row in rows)


def _written() -> Iterator[Example]:
    for cluster in (cluster for file in sorted(WRITTEN.glob("*.jsonl")) for cluster in _read(file)):
        same, held_out = cluster["same"], _is_held_out(cluster["same"][0])
        yield from (Example(a, b, True, "written", held_out) for a, b in combinations(same, 2))
        yield from (Example(a, b, False, "mined", held_out) for a, b in pairwise(cluster["different"]))
        yield from _edited(same, held_out, 0.6, 0.6)
        for text in cluster["different"]:
            random = Random(text)
            # Beside the wording that it most resembles, and beside one other.
            nearest, *others = sorted(same, key=lambda wording: -_overlap(_words(wording), _words(text)))
            yield from (Example(a, text, False, "written", held_out) for a in (nearest, random.choice(others)))
            if random.random() < 0.3 and (kept := Editor(text, set(), random).keeping()):
                yield Example(text, kept, True, "edited", held_out)
                yield Example(random.choice(same), kept, False, "edited", held_out)


def _spider(rows: list[dict[str, Any]]) -> Iterator[Example]:
    yield from _labelled("spider_pairs", rows, family="db")
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for row in rows:
        if row["same"]:
            group = groups[row["db"]]
            group[row["a"]] = group[row["b"]] = group.get(row["a"]) or group.get(row["b"]) or row["a"]
            yield from _edited([row["a"], row["b"]], _is_held_out(row["db"]), 0, 1.5)
    for database, group in groups.items():
        yield from _nearest_of_other_groups("spider_mined", list(group.items()), 0.35, _is_held_out(database))


def _nearest_of_other_groups(source: str, texts: list[tuple[str, str]], floor: float, held_out: bool) -> list[Example]:
    bags = [_words(text) for text, _ in texts]
    examples = []
    for (text, group), bag in list(zip(texts, bags, strict=True))[:1_500]:
        others = [(_overlap(bag, bags[i]), other) for i, (other, its) in enumerate(texts) if its != group]
        overlap, nearest = max(others, default=(0, ""))
        if overlap >= floor:
            examples.append(Example(text, nearest, False, source, held_out))
    return examples


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _overlap(a: set[str], b: set[str]) -> float:
    return len(a & b) / max(len(a | b), 1)


def _edited(same: list[str], held_out: bool, keeping: float, changing: float) -> Iterator[Example]:
    """About so many edits of each kind for each text, set beside the text and beside one of its paraphrases."""
    keys = [{token.key for token in analyse(text).tokens} for text in same]
    for place, text in enumerate(same):
        random = Random(text)
        others = same[:place] + same[place + 1 :]
        editor = Editor(text, set().union(*keys[:place], *keys[place + 1 :]), random)
        kept = [edit for _ in range(int(keeping + random.random())) if (edit := editor.keeping())]
        changed = [edit for _ in range(int(changing + random.random())) if (edit := editor.changing())]
        for edits, is_same in ((kept, True), (changed, False)):
            for edit in edits:
                partners = [text, *random.sample(others, min(len(others), 1))]
                yield from (Example(partner, edit, is_same, "edited", held_out) for partner in partners)
        yield from (Example(a, b, True, "edited", held_out) for a, b in combinations(kept, 2))
        yield from (Example(a, b, False, "edited", held_out) for a, b in zip(kept, changed, strict=False))
        # An odd-sounding text must sometimes be a positive, or oddness alone would give the label away.
        if changed and random.random() < 0.3 and (odd := Editor(changed[0], set(), random).keeping()):
            yield Example(changed[0], odd, True, "edited", held_out)
