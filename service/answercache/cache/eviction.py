"""Eviction policies. Each says how much every entry of a sample is worth keeping; the least worthy goes. No I/O."""

from collections.abc import Callable, Sequence
from statistics import fmean

from answercache.contract.policy import Eviction
from answercache.storage.entries import Resident

EvictionPolicy = Callable[[Sequence[Resident], float], Sequence[float]]

SAMPLE_SIZE = 64


def least_recently_used(residents: Sequence[Resident], now: float) -> list[float]:
    return [resident.used_at for resident in residents]


def least_frequently_used(residents: Sequence[Resident], now: float) -> list[float]:
    return [resident.hits for resident in residents]


def cost_aware(residents: Sequence[Resident], now: float) -> list[float]:
    """What a hit saves, times how often the question has come, fading while it stays away."""
    typical_idle = fmean(now - resident.used_at for resident in residents) or 1
    return [
        _tokens(resident) * (1 + resident.hits + resident.earlier_uses) / (1 + (now - resident.used_at) / typical_idle)
        for resident in residents
    ]


def _tokens(resident: Resident) -> int:
    return (resident.input_tokens or 0) + (resident.output_tokens or 0) or 1


POLICIES: dict[Eviction, EvictionPolicy] = {
    "lru": least_recently_used,
    "lfu": least_frequently_used,
    "cost": cost_aware,
}


def choose_victims(policy: Eviction, residents: Sequence[Resident], now: float, count: int) -> list[str]:
    """Between entries of equal worth, the one that has been idle longest goes."""
    worths = POLICIES[policy](residents, now)
    ranked = sorted(zip(worths, residents, strict=True), key=lambda pair: (pair[0], pair[1].used_at, pair[1].id))
    return [resident.id for _, resident in ranked[:count]]
