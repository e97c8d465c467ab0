import itertools
import os
import threading
import time

import pytest

from fastvec._runtime.system import allowed_cores, available_memory
from fastvec._runtime.threads import map_in_order, run_tasks

G = 1 << 30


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
    assert allowed_cores(container(tmp_path, membership, files)) == cores


def container(root, membership, files):
    memory = f"MemAvailable: {20 * G // 1024} kB\nSwapFree: {32 * G // 1024} kB"
    system = {"proc/self/cgroup": membership, "proc/meminfo": memory}
    for name, content in ({f"sys/fs/cgroup/{name}": text for name, text in files.items()} | system).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{content}\n")
    return root


@pytest.mark.parametrize(
    ("membership", "files", "left"),
    [
        ("0::/", {"memory.max": "max", "memory.swap.max": "max"}, 52),
        ("0::/", {"memory.max": "max", "memory.swap.max": 0}, 20),
        ("0::/", {"memory.max": 2 * G, "memory.swap.max": 0}, 2),
        ("0::/", {"memory.max": 8 * G, "memory.current": 5 * G, "memory.swap.max": 0}, 3),
        ("0::/", {"memory.max": 2 * G, "memory.swap.max": 4 * G, "memory.swap.current": G}, 5),
        ("0::/pod/job", {"pod/job/memory.max": 2 * G, "pod/memory.swap.max": 0}, 2),
        (
            "0::/",
            {"memory.max": 8 * G, "memory.current": 8 * G, "memory.swap.max": 0}
            | {"memory.stat": f"anon {G}\nfile {7 * G}\nshmem {G}\ninactive_file {4 * G}\nactive_file {2 * G}"},
            6,
        ),
        (
            "4:memory:/",
            {"memory/memory.limit_in_bytes": 4 * G, "memory/memory.usage_in_bytes": 3 * G}
            | {"memory/memory.memsw.limit_in_bytes": 5 * G, "memory/memory.memsw.usage_in_bytes": 3 * G}
            | {"memory/memory.stat": f"total_inactive_file {G}"},
            3,
        ),
    ],
)
def test_memory_is_what_the_container_has_left(tmp_path, membership, files, left):
    assert available_memory(container(tmp_path, membership, files)) == left * G


def test_tasks_that_share_a_resource_run_in_order_and_results_come_in_order():
    log, results = [], []

    def work(task):
        time.sleep(task % 5 * 1e-3)
        log.append(task)
        return task

    run_tasks([work] * 6, range(60), results.append, lambda task: [task % 4, 4 + task % 7])
    assert results == list(range(60))
    for modulus in (4, 7):
        assert all(own == sorted(own) for own in ([t for t in log if t % modulus == k] for k in range(modulus)))


def test_a_failed_task_releases_those_that_wait_for_it():
    with pytest.raises(ZeroDivisionError):
        run_tasks([lambda task: 1 / task] * 4, range(100), lambda result: None, lambda task: [0])
