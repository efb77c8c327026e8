"""Which field of the key keeps the most repeated questions apart. No I/O."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence

from answercache.contract.key import CacheKey
from answercache.evaluation.trace.log import LoggedRequest
from answercache.matching.exact import exact_form, loose_form

WHOLE_KEY = "the whole key"


def key_splits(requests: Sequence[LoggedRequest]) -> dict[str, int]:
    """For each field, how many more requests would be exact repeats if it alone were left out. Most first."""
    by_identity = {id(request.key): request.key for request in requests}
    keys = {identity: _fields(key) for identity, key in by_identity.items()}
    names = list(next(iter(keys.values()), ()))
    asked = {(id(request.key), exact_form(request.query)) for request in requests}

    def distinct(without: Collection[str]) -> int:
        reduced = {
            identity: tuple(key[name] for name in names if name not in without) for identity, key in keys.items()
        }
        return len({(reduced[identity], query) for identity, query in asked})

    as_it_is = distinct(())
    varying = [name for name in names if len({key[name] for key in keys.values()}) > 1]
    splits = {name: as_it_is - distinct([name]) for name in varying}
    splits = {name: splits[name] for name in sorted(splits, key=lambda name: -splits[name]) if splits[name]}
    # Fields that always change together split nothing alone.
    if (together := as_it_is - distinct(names)) > max(splits.values(), default=0):
        splits[WHOLE_KEY] = together
    return splits


def respellings(requests: Sequence[LoggedRequest]) -> list[str]:
    """Warnings about names that differ only in case, width, spacing or punctuation. To the cache they are not equal."""
    spellings = defaultdict(set)
    for key in {id(request.key): request.key for request in requests}.values():
        for field, value in (dict(key) | dict(key.security_scope)).items():
            if isinstance(value, str):
                spellings[field, loose_form(value)].add(value)
    return [
        f"{field} is written as {' and as '.join(map(repr, sorted(names)[:3]))}, which share no answers"
        for (field, _), names in spellings.items()
        if len(names) > 1
    ]


def _fields(key: CacheKey) -> dict[str, str]:
    fields = key.model_dump()
    fields |= fields.pop("security_scope")
    fields["groups"] = sorted(set(fields["groups"] or ()))
    return {name: json.dumps(value, sort_keys=True) for name, value in fields.items()}
