"""Whether an answer was generated late enough to be stored. No I/O.

A misses and calls the model; B invalidates a source; A stores. Without these checks, A brings back what B removed.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from answercache.cache.leases import LEASE_SECONDS, Lease
from answercache.contract.reasons import Reason
from answercache.storage.criteria import decode_criteria
from answercache.storage.events import Fence
from answercache.storage.lookups import EntryHead


@dataclass(frozen=True, slots=True)
class Generation:
    """When the answer began to be generated."""

    began_at: float
    # Known only from a lease.
    position: int | None = None
    assumed: bool = False

    @classmethod
    def of(cls, lease: Lease | None, generated_at: float | None, now: float) -> "Generation":
        if lease is not None:
            return cls(lease.issued_at, lease.position)
        if generated_at is not None:
            return cls(min(generated_at, now))
        return cls(now - LEASE_SECONDS, assumed=True)

    def began_before(self, fence: Fence) -> bool:
        return self.began_at <= fence.created_at if self.position is None else self.position < fence.position


def fenced_by(
    fences: Iterable[Fence],
    generation: Generation,
    settle_seconds: float,
    columns: Mapping[str, Any],
    labels: Collection[str],
) -> tuple[Reason, Fence] | None:
    settling: Fence | None = None
    for fence in fences:
        if decode_criteria(fence.criteria).select_entry(columns, labels):
            if generation.began_before(fence):
                return Reason.INVALIDATED_DURING_GENERATION, fence
            if fence.settles and settle_seconds and generation.began_at < fence.created_at + settle_seconds:
                settling = fence
    return (Reason.SETTLING, settling) if settling else None


def is_superseded(generation: Generation, previous: EntryHead | None, now: float) -> bool:
    """Whether the question already has an answer that was stored after this one's lease was given."""
    if previous is None or previous.removed_at is not None or previous.expires_at <= now:
        return False
    return generation.position is not None and generation.position < previous.position
