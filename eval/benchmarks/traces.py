"""Skewed request logs made from public questions. The questions are real; their popularity and answers are not."""

import math
import random
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate

from eval.benchmarks.harness import read_lines

SYSTEM_PROMPT_TOKENS = 200
MEDIAN_ANSWER_TOKENS = 250


@dataclass(frozen=True)
class Recipe:
    """Question number r in a shuffled order is asked in proportion to 1 / r ** `zipf`."""

    files: tuple
    questions: int
    zipf: float
    # Of the log-normal length of a question's answer.
    sigma: float = 0.8
    # How many times over the log some of the questions swap their popularity among themselves, and what share.
    shifts: int = 0
    shifted: float = 1 / 3


RECIPES = {
    "Search": Recipe(("prompts/nq_open_dev.jsonl",), questions=3_000, zipf=0.8),
    "Paraphrases": Recipe(("dev/spider_pairs.jsonl", "dev/qqp.jsonl"), questions=1_500, zipf=1.0),
    "Drifting chat": Recipe(
        ("prompts/arena_hard.jsonl", "prompts/humaneval.jsonl", "prompts/mt_bench.jsonl"), 1_400, zipf=0.8, shifts=5
    ),
    "Japanese, long tail": Recipe(("prompts/jcommonsenseqa.jsonl",), questions=4_000, zipf=0.6, sigma=1.2),
    "Changing topics": Recipe(("prompts/nq_open_dev.jsonl",), questions=1_500, zipf=1.0, shifts=3, shifted=1),
}


def build(recipe, data, requests, seed):
    """Rows for `eval trace`, five seconds apart. A question's popularity says nothing of its length."""
    chance = random.Random(seed)
    questions = chance.sample(_questions(data, recipe.files), recipe.questions)
    lengths = [math.ceil(chance.lognormvariate(math.log(MEDIAN_ANSWER_TOKENS), recipe.sigma)) for _ in questions]
    ranking = list(range(len(questions)))
    popularity = list(accumulate(1 / rank**recipe.zipf for rank in range(1, len(questions) + 1)))
    for number in range(requests):
        if number and number % math.ceil(requests / (recipe.shifts + 1)) == 0:
            _shift(ranking, recipe.shifted, chance)
        (asked,) = chance.choices(ranking, cum_weights=popularity)
        wording = chance.choice(questions[asked])
        yield {
            "time": 1_767_225_600 + 5 * number,
            "query": wording,
            "answer_id": asked,
            "input_tokens": SYSTEM_PROMPT_TOKENS + len(wording.encode()) // 4,
            "output_tokens": min(lengths[asked], 8_000),
        }


def _questions(data, files):
    """Each question as the list of its wordings. No wording stands in two of them."""
    group_of = {}
    for row in (row for name in files for row in read_lines(data / name)):
        wordings = [row["text"]] if "text" in row else [row["a"], row["b"]] if row["same"] else []
        group = next((group_of[wording] for wording in wordings if wording in group_of), len(group_of))
        for wording in wordings:
            group_of.setdefault(wording, group)
    groups = defaultdict(list)
    for wording, group in group_of.items():
        groups[group].append(wording)
    return list(groups.values())


def _shift(ranking, share, chance):
    places = chance.sample(range(len(ranking)), round(len(ranking) * share))
    moved = chance.sample([ranking[place] for place in places], len(places))
    for place, question in zip(places, moved, strict=True):
        ranking[place] = question
