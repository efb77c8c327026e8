"""A fixed workload of eleven scenarios, whose right outcomes are known beforehand."""
