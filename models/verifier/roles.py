"""Training pairs from templates, in which both texts have the same words and only their parts or order differ.

Real paraphrases seldom reorder their words and nothing else, so without these any reordering would look like a swap.
"""

from collections.abc import Iterator
from random import Random

PARTIES = """manager employee customer seller buyer admin owner tenant landlord bank company contractor supplier client
server teacher student doctor patient driver insurer agent director auditor lender broker guest host parent member user
team vendor recruiter candidate author editor court council browser compiler process service app airline store"""
THINGS = """account invoice order contract report payment refund file request password card loan ticket booking project
policy claim message schedule budget record table branch package license deposit review form device subscription bonus
database list string array image document salary fee tax stock bond fund room vehicle key token cache"""
NAMES = """Google Amazon France Spain Japan Canada Brazil India Python Java Oracle Tesla Boeing Napoleon Einstein Darwin
Maria David Chen Priya London Berlin Tokyo Chicago Visa Docker Redis Netflix Disney Egypt Rome Mozart Newton Sony"""
VERBS = """approve cancel review delete update reject pay sign create block replace verify change audit manage refund
check accept remove close restore invite notify evaluate charge contact support own acquire train monitor call use
send:sent:sent see:saw:seen write:wrote:written hold:held:held sell:sold:sold buy:bought:bought build:built:built
choose:chose:chosen find:found:found beat:beat:beaten lead:led:led keep:kept:kept take:took:taken"""
COMPARATIVES = "faster cheaper bigger older safer better smaller heavier slower larger"
OPERATIONS = "times,plus,minus,divided by,*,+,percent of"
ADVERBS = """automatically manually permanently temporarily quickly safely recursively anonymously remotely locally
partially securely directly privately separately instantly legally"""
PHRASAL_VERBS = (
    "roll back,back up,write off,turn off,set up,look up,shut down,pay off,send back,fill in,lock out,sign off"
)
ENDINGS = ",,,,, without notice, online, automatically, in advance, after a year, in the app, by email"

# Each family lists its meanings; the wordings of one meaning are parted by bars. X and Y are parties, T and U things.
FAMILIES = [
    ["{aux} {X} {v} {Y}{e}?|{aux} {Y} be {ven} by {X}{e}?", "{aux} {Y} {v} {X}{e}?|{aux} {X} be {ven} by {Y}{e}?"],
    ["{aux} {X} {v} {T}{e}?|{aux} {T} be {ven} by {X}{e}?", "{aux} {Y} {v} {T}{e}?", "{aux} {T} be {ven} for {X}{e}?"],
    ["{wh} does {X} {v} {T}?|{wh} is {T} {ven} by {X}?|{wh} does {T} get {ven} by {X}?", "{wh} is {T} {ven} for {X}?"],
    ["{wh} did {X} {v} {Y}?|{wh} was {Y} {ven} by {X}?", "{wh} did {Y} {v} {X}?|{wh} was {X} {ven} by {Y}?"],
    ["does {X} {v} {t}s?|are {t}s {ven} by {X}?|do {t}s get {ven} by {X}?", "does {X} {v} {u}s?"],
    ["who {ved} {X}?|who was {X} {ven} by?|by whom was {X} {ven}?", "who did {X} {v}?|who was {ven} by {X}?"],
    ["who {vs} {T}?|who is {T} {ven} by?|by whom is {T} {ven}?", "who is {T} {ven} for?"],
    ["how do I {v} {T}?|how can {T} be {ven}?|how do I get {T} {ven}?|{t} {v} how to", "how does {T} {v} me?"],
    ["{aux} I {v} {X}?|{aux} {X} be {ven} by me?", "{aux} {X} {v} me?|{aux} I be {ven} by {X}?"],
    ["what if I {v} {X}?|what happens if I {v} {X}?", "what if {X} {vs} me?|what happens if {X} {vs} me?"],
    ["can I {v2} the {t} {X} {ved}?|can I {v2} the {t} that {X} {ved}?", "can {X} {v2} the {t} I {ved}?"],
    ["can I {v} {X}'s {t}?|can I {v} the {t} of {X}?", "can {X} {v} my {t}?|can my {t} be {ven} by {X}?"],
    ["how do I move {T} from {X} to {Y}?|how do I move {T} to {Y} from {X}?", "how do I move {T} from {Y} to {X}?"],
    ["how do I convert {T} to {U}?|how do I convert from {T} to {U}?|how do I turn {T} into {U}?|convert {t} to {u}",
     "how do I convert {U} to {T}?|how do I convert to {T} from {U}?|convert {u} to {t}"],
    ["is {X} {more} than {Y}?|compared with {Y}, is {X} {more}?", "is {Y} {more} than {X}?"],
    ["which is {more}, {X} or {Y}?|which is {more}, {Y} or {X}?|{X} or {Y}: which is {more}?", "why is {X} {more}?"],
    ["what is the difference between {T} and {U}?|what is the difference between {U} and {T}?|{u} vs {t}|"
     "how does {T} differ from {U}?|how is {U} different from {T}?|compare {T} and {U}|how do {U} and {T} differ?",
     "what is the link between {T} and {U}?"],
    ["can I {v} {T} and {U}?|can I {v} {U} and {T}?", "can I {v} {T} or {U}?|can I {v} {U} or {T}?"],
    ["should I {v} {T} before {U}?|before {U}, should I {v} {T}?", "should I {v} {U} before {T}?"],
    ["if {X} {vs} {T}, can I {v2} {U}?|can I {v2} {U} if {X} {vs} {T}?", "if I {v2} {U}, can {X} {v} {T}?"],
    ["what is the {t} of {X}?|what is {X}'s {t}?|{X} {t}", "what is the {u} of {X}?", "who is the {x} of the {t}?"],
    ["what is the {t} {u}?|what is the {u} for {T}?|what is the {u} on {t}s?", "what is the {t} for {U}?"],
    ["what is the fee for {ving} {T}?|what is the fee to {v} {T}?|what are the fees for {ving} {t}s?|fee to {v} {t}",
     "what is the limit for {ving} {T}?"],
    ["in {N}, how do I {v} {T}?|how do I {v} {T} in {N}?|{N} {v} {t}|{v} {t} {N}|{ving} {t}s in {N}",
     "how do I {v} {T}?|{v} {t}"],
    ["do I have to {v} a $500 {t}?|do I have to {v} {T} of $500?", "do I have to {v} {T} under $500?"],
    ["what is {sum}?|calculate {sum}|how much is {sum}?|what does {sum} equal?|compute {sum}|work out {sum}|{sum}|"
     "what is the result of {sum}?|what do you get for {sum}?|what is {sum} equal to?|solve {sum}",
     "estimate {sum}|is {sum} even?|what is {sum} in binary?|what is {sum} squared?|why is {sum} hard?"],
    ["what is your {t} {u}?|what is the {t} {u}?|{t} {u}|tell me about your {t} {u}", "what is my {x}'s {t} {u}?"],
    ["how do I {v} my {t}?|how do you {v} a {t}?|how do you {v} your {t}?|what's the best way to {v} my {t}?",
     "how do I {v} your {t}?|how do you {v} my {t}?|how do I {v} my {x}'s {t}?"],
    ["can {X} {v} {Y}?|can {Y} be {ven} by {X}?|is {X} able to {v} {Y}?", "can {X} be {ven} by {Y}?"],
    ["how do I {ly} {v} {T}{e}?|how do I {v} {T} {ly}{e}?", "how do I {v} {T}{e}?|how do I {v} {T} {ly2}{e}?"],
    ["{aux} {X} {ly} {v} {T}?|{aux} {X} {v} {T} {ly}?|{aux} {T} be {ly} {ven} by {X}?|{aux} {T} be {ven} {ly} by {X}?",
     "{aux} {X} {v} the {ly} {ven2} {t}?|{aux} {X} {v} {T} {ly2}?"],
    ["how do I {pv} {pp} {T}?|how do I {pv} {T} {pp}?", "how do I {pv} {T}?|how do I {v} {T}?"],
    ["does {X} {v} {t}s and {u}s?|does {X} {v} {u}s and {t}s?|does {X} {v} both {u}s and {t}s?",
     "does {X} {v} {t}s?|does {X} {v} {t} {u}s?|does {X} {v} {u}s with {t}s?"],
    ["who can {v} {T} or {U}?|who can {v} {U} or {T}?", "who can {v} {T}?|who can {v} {T} for {U}?"],
    ["what is the difference between {X} and {Y}?|what's the difference between {Y} and {X}?|{Y} vs {X}",
     "what is the difference between {X} and {N}?|what are the similarities between {Y} and {X}?"],
    ["what was {N}'s {t} in 2019?|in 2019, what was the {t} of {N}?|{N} 2019 {t}", "what was {N}'s {u} in 2019?"],
]  # fmt: skip


def role_pairs(count: int) -> Iterator[tuple[str, str, bool, int]]:
    """Two texts, whether they mean the same, and the number of the draw that made them."""
    for draw in range(count):
        random = Random(draw)
        slots = _slots(random)
        meanings = [[_filled(text, slots) for text in meaning.split("|")] for meaning in random.choice(FAMILIES)]
        first, second = random.sample(meanings[0], 2)
        yield first, second, True, draw
        yield random.choice([first, second]), random.choice(random.choice(meanings[1:])), False, draw


def _filled(template: str, slots: dict[str, str]) -> str:
    text = template.format(**slots)
    return text[0].upper() + text[1:]


def _slots(random: Random) -> dict[str, str]:
    def with_article(noun: str) -> str:
        return f"{random.choice(['the', 'the', 'my', 'an' if noun[0] in 'aeio' else 'a'])} {noun}"

    (x, y), (t, u), names = (random.sample(words.split(), 2) for words in (PARTIES, THINGS, NAMES))
    parties = names if random.random() < 0.3 else (with_article(x), with_article(y))
    (verb, *past), (other_verb, *other_past) = (entry.split(":") for entry in random.sample(VERBS.split(), 2))
    stem = verb[:-1] + "i" if verb.endswith("fy") else verb.removesuffix("e")
    past = past or ["paid" if verb == "pay" else stem + "ed"] * 2
    adverbs, phrasal = random.sample(ADVERBS.split(), 2), random.choice(PHRASAL_VERBS.split(",")).split()
    return {
        "X": parties[0], "Y": parties[1], "x": x, "t": t, "u": u, "T": with_article(t), "U": with_article(u),
        "N": random.choice(NAMES.split()), "v": verb, "v2": other_verb, "ved": past[0], "ven": past[1],
        "vs": stem + "es" if verb.endswith("fy") else verb + "s", "ving": verb.removesuffix("e") + "ing",
        "aux": random.choice(["can", "can", "will", "should", "must"]), "wh": random.choice(["when", "why", "how"]),
        "more": random.choice(COMPARATIVES.split()), "e": random.choice(ENDINGS.split(",")),
        "ly": adverbs[0], "ly2": adverbs[1], "pv": phrasal[0], "pp": phrasal[1],
        "ven2": other_past[1] if other_past else other_verb.removesuffix("e") + "ed",
        "sum": f"{random.randint(2, 99)} {random.choice(OPERATIONS.split(','))} {random.randint(2, 40)}",
    }  # fmt: skip
