import sys
from math import inf

import pytest

from answercache import cores


@pytest.mark.parametrize(
    ("own", "limits", "quota"),
    [
        ("/", {".": "100000 100000"}, 1),
        ("/", {".": "max 100000"}, inf),
        ("/pods/ours", {"pods": "150000 100000", "pods/ours": "400000 100000"}, 1.5),
        ("/pods/ours", {"pods/theirs": "50000 100000"}, inf),
    ],
)
def test_the_quota_is_the_least_on_the_way_to_the_root(tmp_path, own, limits, quota):
    (tmp_path / "membership").write_text(f"1:cpu:/\n0::{own}\n")
    for group, limit in limits.items():
        (tmp_path / group).mkdir(parents=True, exist_ok=True)
        (tmp_path / group / "cpu.max").write_text(f"{limit}\n")
    assert cores.cpu_quota(tmp_path, tmp_path / "membership") == quota


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says how many threads are running")
@pytest.mark.parametrize(
    ("allowance", "usable", "idle"), [(0.5, 1, False), (1, 1, False), (1.5, 2, False), (2, 2, True)]
)
def test_a_second_thread_needs_a_whole_core_of_the_quota(tmp_path, monkeypatch, allowance, usable, idle):
    (tmp_path / "loadavg").write_text("0.00 0.00 0.00 1/100 1234\n")
    with (tmp_path / "loadavg").open() as load:
        monkeypatch.setattr(cores, "_load_file", load.fileno)
        monkeypatch.setattr(cores, "_allowance", lambda: allowance)
        assert (cores.usable_cores(), cores.a_core_is_idle()) == (usable, idle)
