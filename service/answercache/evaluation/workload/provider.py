"""A simulated provider: which tokens of a call its prefix cache would read or write, by its documented rules."""

import json
import math
from collections.abc import Mapping
from typing import Any

from answercache.evaluation.workload.assumptions import Assumptions
from answercache.providers.prices import Tokens


class SimulatedProvider:
    def __init__(self, assumptions: Assumptions) -> None:
        self._assumed = assumptions
        self._last_used: dict[str, float] = {}

    def generate(self, key: Mapping[str, Any], now: float, *, caching: bool) -> Tokens:
        """A prefix is reused only under the same key, and each use renews its lifetime."""
        assumed = self._assumed
        whole = assumed.prefix_tokens + assumed.question_tokens
        if not caching or assumed.prefix_tokens < assumed.min_prefix_tokens:
            return Tokens(whole, assumed.output_tokens)
        cached = assumed.prefix_tokens // assumed.prefix_increment * assumed.prefix_increment
        prefix = json.dumps(key, sort_keys=True)
        idle = now - self._last_used.get(prefix, -math.inf)
        self._last_used[prefix] = now
        if idle <= assumed.prefix_lifetime_seconds:
            return Tokens(whole, assumed.output_tokens, cache_read=cached)
        return Tokens(whole, assumed.output_tokens, cache_write=cached)
