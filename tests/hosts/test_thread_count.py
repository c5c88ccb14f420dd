import math

import pytest

from sporule_runtime import pool, system

VERSION_1 = "30 1 0:1 {} /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct"
VERSION_2 = "30 1 0:1 {} /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw"
OLD = "cpu,cpuacct/cpu.cfs_"


@pytest.mark.parametrize(
    ("group", "mount", "files", "cores"),
    [
        ("0::/", VERSION_2.format("/"), {"cpu.max": "250000 100000"}, 2.5),
        ("0::/", VERSION_2.format("/"), {"cpu.max": "max 100000"}, math.inf),
        ("0::/a/b", VERSION_2.format("/"), {"a/cpu.max": "3 1", "a/b/cpu.max": "max 1"}, 3),
        ("4:cpu,cpuacct:/pod", VERSION_1.format("/pod"), {OLD + "quota_us": "2"}, 2),
        ("4:cpu,cpuacct:/", VERSION_1.format("/"), {OLD + "quota_us": "-1"}, math.inf),
    ],
)
def test_the_quota_of_a_control_group(group, mount, files, cores, tmp_path):
    files = {f"sys/fs/cgroup/{name}": x for name, x in (files | {OLD + "period_us": "1"}).items()}
    for name, text in (files | {"proc/self/cgroup": group, "proc/self/mountinfo": mount}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert system.core_quota(tmp_path) == cores


@pytest.mark.parametrize(
    ("quota", "variable", "threads"),
    [(math.inf, "", 8), (2.5, "", 2), (0.2, "", 1), (6, "3,1", 3), (4, "16", 4), (5, "many", 5)],
)
def test_the_default_is_the_least_of_the_limits(quota, variable, threads, monkeypatch):
    monkeypatch.setattr(system, "usable_cores", lambda: list(range(8)))
    monkeypatch.setattr(system, "core_quota", lambda: quota)
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    assert pool.default_threads() == threads
