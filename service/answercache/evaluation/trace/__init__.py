"""A request log, replayed: what the cache would have saved, and under which eviction policy."""
