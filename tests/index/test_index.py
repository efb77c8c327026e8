import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from answercache.index import partitions
from answercache.index.partitions import Partitions
from answercache.index.vectors import VectorIndex, quantise

DIMENSION = 384


def units(count, seed=0):
    vectors = np.random.default_rng(seed).normal(size=(count, DIMENSION)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def near(vector, seed):
    moved = vector + 0.6 * units(1, seed)[0]
    return moved / np.linalg.norm(moved)


class Table:
    """The same rows for every partition. Ids start at 1."""

    def __init__(self, vectors):
        self.rows = {n + 1: quantise(vector) for n, vector in enumerate(vectors)}
        self.loads = []

    def after(self, partition, sequence, limit):
        self.loads.append(partition)
        return [(n, None, vector) for n, vector in self.rows.items() if n > sequence][:limit]

    def live(self, partition):
        return list(self.rows)


def test_it_finds_what_a_full_scan_finds_after_adds_and_removes():
    vectors, index = units(3_000), VectorIndex(DIMENSION)
    for start in range(0, 3_000, 700):
        index.add([(n, None, quantise(vectors[n])) for n in range(start, min(start + 700, 3_000))])
    for n in range(0, 3_000, 7):
        index.discard(n)
    index.retain([n for n in range(3_000) if n % 5])
    live = [n for n in range(3_000) if n % 7 and n % 5]

    assert sorted(index.ids) == live
    for n in range(200):
        asked = near(vectors[n], seed=n + 1)
        expected = [live[row] for row in np.flatnonzero(vectors[live] @ asked >= 0.7)]
        assert index.nominate(asked, None, 0.7, 10) == expected == ([n] if n in live else [])


def test_the_same_wording_is_nominated_however_crowded_the_neighbourhood():
    (vector,), index = units(1), VectorIndex(DIMENSION)
    index.add([(n, n, quantise(vector)) for n in range(1, 500)] + [(500, -9, None)])
    assert index.nominate(vector, -9, 0.7, 3)[0] == 500
    assert index.nominate(None, -9, 0.7, 3) == [500]
    assert VectorIndex(DIMENSION).nominate(vector, -9, 0.7, 3) == []


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_a_vector_without_a_direction_is_not_stored(value):
    assert quantise(np.full(DIMENSION, value, np.float32)) is None


def test_catching_up_twice_adds_nothing_twice(monkeypatch):
    monkeypatch.setattr(partitions, "PAGE", 4)
    indexes = Partitions(DIMENSION, Table(units(10)), 10**9)
    for sequence in (3, 3, 10, 10, 2):
        with indexes.locked("p", sequence) as partition:
            ids = partition.index.ids.tolist()
    assert ids == list(range(1, 11))


def test_catching_up_early_loads_nothing_and_waits_for_nobody():
    indexes = Partitions(DIMENSION, table := Table(units(3)), 10**9)
    indexes.catch_up_if_loaded("p", 3)
    with indexes.locked("p") as partition:
        indexes.catch_up_if_loaded("p", 3)
    assert table.loads == []
    indexes.catch_up_if_loaded("p", 3)
    assert partition.index.ids.tolist() == [1, 2, 3]


def test_the_least_recently_used_index_goes_past_the_budget_and_loads_again():
    table = Table(units(100))
    indexes = Partitions(DIMENSION, table, budget_bytes=100_000)
    for name in "abacab":
        with indexes.locked(name, 100) as partition:
            assert len(partition.index) == 100
        assert indexes.used_bytes <= 100_000
    assert table.loads == list("abcb")


def test_loading_one_partition_holds_up_no_other():
    table, loading, finish = Table(units(5)), threading.Event(), threading.Event()
    after = table.after
    table.after = lambda name, *rest: (name == "slow" and (loading.set(), finish.wait(20)), after(name, *rest))[1]
    indexes = Partitions(DIMENSION, table, 10**9)

    def size(name):
        with indexes.locked(name, 5) as partition:
            return len(partition.index)

    with ThreadPoolExecutor(2) as threads:
        slow = threads.submit(size, "slow")
        loading.wait()
        assert (size("quick"), slow.done()) == (5, False)
        finish.set()
    assert slow.result() == 5
