"""Is this cache safe for my traffic, and does it pay? Answered offline, by driving the real cache."""
