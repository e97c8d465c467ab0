"""What Dask does to workers and to their data during a run, done by the real library on loopback."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fastvec import ClusterError, GloVe, Word2Vec
from fastvec.distributed import cluster as clusters
from fastvec.distributed import replicas, worker_group, worker_state
from fastvec.distributed.local import local_cluster
from tests.distributed.support import distributed, keys_left

pytestmark = [pytest.mark.usefixtures("few_cycles"), pytest.mark.filterwarnings("ignore:the vectors are still")]


@pytest.fixture
def train(corpus, capsys):
    def train(cluster, action=None, model=Word2Vec):
        """Calls `action` after the first epoch, and returns the log."""
        actions = [action] if action else []

        def after_epoch(_):
            while actions:
                actions.pop()()

        trained = model(dim=8, epochs=2, cluster=cluster).fit(corpus, callback=after_epoch)
        assert (len(trained.history), trained.counts.sum()) == (2, 40_000)
        return capsys.readouterr().err

    return train


def threaded_cluster(workers, **options):
    """Workers in this process start quickly."""
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    options |= {"threads_per_worker": 1, "worker_dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    return distributed.LocalCluster(n_workers=workers, processes=False, **loopback, **options)


def set_status(client, address, status):
    """Dask's memory monitor does the same."""

    def change(dask_worker):
        dask_worker.status = distributed.Status[status]

    client.run(change, workers=[address])
    while worker_group.workers_of(client)[address].status != status:
        time.sleep(0.01)


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_workers_are_rebalanced_and_retired(train):
    """Each worker is a process, so no worker's state can be found from another."""

    def move_all_data():
        """These are the two halves of `rebalance`, which would move nothing between workers so alike."""
        scheduler = client.cluster.scheduler
        held = {address: list(keys) for address, keys in client.has_what().items()}
        for home, keys in held.items():
            other = min(held.keys() - {home})
            client.sync(scheduler.gather_on_worker, other, {key: [home] for key in keys})
            client.sync(scheduler.delete_worker_data, home, keys, "rebalance")

    def reach_lifetime(dask_worker):
        dask_worker.loop.add_callback(dask_worker.close_gracefully)

    def end_a_lifetime():
        client.run(reach_lifetime, workers=[first])
        wait_until(lambda: first not in client.nthreads())

    with local_cluster(3, 1) as client, ThreadPoolExecutor() as pool:
        first, second, last = sorted(client.nthreads())
        assert "lost" not in train(client, move_all_data)
        assert f"lost the worker {first}" in train(client, end_a_lifetime)
        log = train(client, lambda: pool.submit(client.retire_workers, [second]).result(20), GloVe)
        assert f"lost the worker {second}" in log
        # Dask gives up retiring a worker whose data has nowhere to go.
        assert "lost" not in train(client, lambda: client.retire_workers([last]))
        assert keys_left(client) == 0


def test_paused_workers(train, monkeypatch):
    with threaded_cluster(2, memory_limit=0) as cluster, cluster.get_client() as client, ThreadPoolExecutor() as pool:
        first, second = sorted(client.nthreads())

        def pause_briefly():
            set_status(client, first, "paused")
            pool.submit(lambda: time.sleep(0.6) or set_status(client, first, "running"))

        assert "lost" not in train(client, pause_briefly)
        monkeypatch.setattr(worker_group, "PAUSE_SECONDS", 0.3)
        monkeypatch.setattr(clusters, "REPLACEMENT_SECONDS", 0.3)
        assert f"{first}, which stayed paused" in train(client, lambda: set_status(client, first, "paused"), GloVe)
        with pytest.raises(ClusterError, match=r"every worker .* is paused.*--memory-limit"):
            train(client, lambda: set_status(client, second, "paused"))


def test_workers_that_are_still_joining_are_waited_for(train, monkeypatch):
    """The scheduler lists a worker before it hears that the worker is running."""
    hear, delays = distributed.Scheduler.handle_worker_status_change, [1, 0.5]

    def hear_late(scheduler, **message):
        scheduler.loop.call_later(delays.pop() if delays else 0, hear, scheduler, **message)

    monkeypatch.setattr(distributed.Scheduler, "handle_worker_status_change", hear_late)
    assert train("local:2").startswith("workers: 2,")


def test_a_task_that_finishes_while_it_is_looked_at_is_no_lost_worker():
    """Dask's own thread changes a future's status at any moment."""

    class FinishingFuture(distributed.Future):
        looks = 0

        @property
        def status(self):
            self.looks += 1
            return "pending" if self.looks == 1 else super().status

    with threaded_cluster(1, memory_limit=0) as cluster, cluster.get_client() as client:
        future = client.submit(abs, -3)
        distributed.wait(future)
        future.__class__ = FinishingFuture
        assert worker_group.WorkerGroup(client, client.nthreads()).results([future]) == [3]


def test_spilled_states_survive_and_are_freed(train, monkeypatch):
    async def spill(dask_worker):
        while dask_worker.data.fast:
            assert dask_worker.data.evict() != -1
        await asyncio.sleep(0.1)

    monkeypatch.setattr(worker_state, "_HOLD_SECONDS", 0.02)
    earlier = set(worker_state._states)
    with threaded_cluster(1, memory_limit="100GB") as cluster, cluster.get_client() as client:
        assert "lost" not in train(client, lambda: client.run(spill), GloVe)
        wait_until(lambda: set(worker_state._states) <= earlier)


def test_an_adaptive_cluster_with_no_workers_starts_one(train, monkeypatch):
    monkeypatch.setattr(clusters, "FIRST_WORKER_SECONDS", 0)
    with threaded_cluster(0, memory_limit=0) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=50)
        train(cluster)


def test_a_restarted_cluster(train):
    """Without a nanny, the worker has to be started again by hand. It comes back at the same address."""

    def restart():
        [address] = client.nthreads()
        client.restart(wait_for_workers=False)
        wait_until(lambda: cluster.workers[0].status == distributed.Status.closed)
        options = {"port": int(address.rpartition(":")[2])}
        cluster.worker_spec["again"] = {**cluster.new_spec, "options": cluster.new_spec["options"] | options}
        client.sync(cluster._correct_state)
        wait_until(lambda: address in client.nthreads())

    with threaded_cluster(1, memory_limit=0) as cluster, cluster.get_client() as client:
        assert "lost" in train(client, restart)


def test_short_lived_workers_still_make_progress(corpus, monkeypatch):
    """Every group is lost in its third cycle, long before the usual time for a copy."""
    cycles = []
    run_cycle = replicas.run_cycle

    def run_or_lose(current, *arguments):
        cycles.append(current)
        if cycles.count(current) == 3:
            raise worker_state.WorkerLost
        time.sleep(0.3)
        return run_cycle(current, *arguments)

    monkeypatch.setattr(replicas, "run_cycle", run_or_lose)
    monkeypatch.setattr("fastvec.distributed.loop.COPY_COST_RATIO", 0)
    with threaded_cluster(1, memory_limit=0) as cluster:
        assert len(Word2Vec(dim=4, epochs=3, cluster=cluster).fit(corpus, progress=False).history) == 3
