import itertools
import os
import threading

import pytest

from fastvec._runtime.machine import usable_cores
from fastvec._runtime.output import atomic_output
from fastvec._runtime.workers import map_in_order, run_tasks


def test_every_task_runs_once():
    results = []
    run_tasks([lambda task: task * 2] * 4, range(500), results.append)
    assert sorted(results) == list(range(0, 1000, 2))
    assert list(map_in_order(lambda task: task * 2, range(500), 4)) == sorted(results)


@pytest.mark.parametrize("failing", ["worker", "collector"])
def test_an_error_stops_endless_work_and_every_thread(failing):
    def fail_at_50(number):
        return 1 / (number - 50)

    before = threading.active_count()
    worker, collect = (fail_at_50, float) if failing == "worker" else (int, fail_at_50)
    with pytest.raises(ZeroDivisionError):
        run_tasks([worker] * 3, itertools.count(), collect)
    assert threading.active_count() == before


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 16),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/pod/job", {"pod/cpu.max": "200000 100000", "pod/job/cpu.max": "max 100000"}, 2),
        ("3:cpu,cpuacct:/docker/x", {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
    ],
)
def test_cores_follow_affinity_and_quota(tmp_path, monkeypatch, membership, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: set(range(16)), raising=False)
    for name, content in (
        {f"sys/fs/cgroup/{name}": text for name, text in files.items()} | {"proc/self/cgroup": membership}
    ).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    assert usable_cores(tmp_path) == cores


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_output(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out", "old")]


def test_replacing_keeps_a_link_and_the_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    with atomic_output(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)
