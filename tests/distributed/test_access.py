"""Who can use a cluster, what its workers import, and what its errors give away. All of it is on loopback."""

import os
import shutil
import subprocess
import sys
import traceback
from contextlib import ExitStack
from pathlib import Path

import pytest

import fastvec
from fastvec import ClusterError, InputError, OptionError, Word2Vec
from fastvec.distributed import cluster as clusters
from fastvec.distributed.local import local_cluster
from tests.distributed.support import certificates, dask, distributed, psutil

ENCRYPTED = {"distributed.comm.require-encryption": True}
pytestmark = pytest.mark.usefixtures("few_cycles")


@pytest.fixture(scope="module")
def client():
    """It starts under settings that are meant for another cluster."""
    settings = ENCRYPTED | {"distributed.comm.tls.ca-file": "absent.pem"}
    with ExitStack() as stack:
        with dask.config.set(settings), pytest.MonkeyPatch.context() as patch:
            patch.setenv("DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION", "True")
            client = stack.enter_context(local_cluster(1, 1))
        yield client


def train(corpus, cluster):
    return Word2Vec(dim=4, epochs=1, sample=0, cluster=cluster).fit(corpus, progress=False)


def listening(pid):
    return {each.laddr.port for each in psutil.Process(pid).net_connections() if each.status == psutil.CONN_LISTEN}


def test_a_local_cluster_has_no_port_but_dasks_own(client):
    [(address, pid)] = client.run(os.getpid).items()
    assert listening(pid) == {int(address.rpartition(":")[2])}
    assert not hasattr(client.cluster.scheduler, "http_server")
    assert "PRIVATE KEY" not in str([psutil.Process(pid).cmdline(), psutil.Process(pid).environ()])


def test_only_the_runs_certificate_is_accepted(client):
    async def identify(address, security, timeout=0.5):
        comm = await distributed.comm.connect(address, timeout, **security.get_connection_args("client"))
        try:
            return (await distributed.core.send_recv(comm, op="identity"))["type"]
        finally:
            comm.abort()

    # It trusts the cluster, so only the cluster can be the one that refuses.
    stranger = distributed.Security.temporary()
    stranger.tls_ca_file = client.security.tls_ca_file
    for address in (client.scheduler.address, *client.nthreads()):
        with pytest.raises(OSError):
            client.sync(identify, address, stranger)
        with pytest.raises(OSError):
            client.sync(identify, address.replace("tls://", "tcp://"), distributed.Security())
        assert client.sync(identify, address, client.security, 30) in ("Scheduler", "Worker")


def test_required_encryption_with_a_given_address(client, corpus, monkeypatch):
    address = client.scheduler.address
    with dask.config.set(ENCRYPTED):
        with pytest.raises(ClusterError, match=r"sets require-encryption.*give its tls://"):
            train(corpus, address.replace("tls://", "tcp://"))
        with pytest.raises(ClusterError, match=r"set distributed.comm.tls.ca-file"):
            train(corpus, address)
        with dask.config.set(certificates(client)):
            assert len(train(corpus, address.removeprefix("tls://")).vectors) == 96
            with (
                dask.config.set({"distributed.comm.tls.client.key": "absent.pem"}),
                pytest.raises(ClusterError, match=r"absent.pem cannot be read"),
            ):
                train(corpus, address)
        monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.3)
        with (
            dask.config.set(certificates(client) | {"distributed.comm.tls.ca-file": __file__}),
            pytest.raises(ClusterError, match="cannot reach"),
        ):
            train(corpus, address)


def test_workers_import_the_clients_fastvec_and_nothing_from_the_current_folder(tmp_path, file):
    """The folder is a checkout, and another copy of fastvec is installed."""
    shutil.copytree(Path(fastvec.__file__).parent, tmp_path / "fastvec")
    for name in ("random.py", "sitecustomize.py", "preload.py", "lib/numpy.py"):
        file("open('imported', 'w'); raise SystemExit(3)", name)
    script = """if True:
        import os, sys
        sys.path.insert(0, os.getcwd())
        import importlib.util
        spec = importlib.util.find_spec("fastvec")
        del sys.path[0]
        sys.modules["fastvec"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["fastvec"])
        from fastvec.distributed.local import local_cluster
        os.environ["PYTHONPATH"] = os.pathsep.join(["", ".", "lib", os.getcwd()])
        with local_cluster(1, 1) as client:
            print(*client.run(eval, "__import__('fastvec').__file__").values())
    """
    preloads = {f"DASK_DISTRIBUTED__{role}__PRELOAD": "['preload.py']" for role in ("WORKER", "SCHEDULER")}
    done = subprocess.run(
        [sys.executable, "-P", "-c", script], cwd=tmp_path, env=os.environ | preloads, capture_output=True, text=True
    )
    assert (done.stderr, done.stdout.strip()) == ("", str(tmp_path / "fastvec" / "__init__.py"))
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize("address", ["tls://me:SECRET@127.0.0.1:1", "SECRET@127.0.0.1:1", "ws://127.0.0.1:1/?k=SECRET"])
def test_a_secret_in_an_address_is_refused_unsaid(address):
    with pytest.raises(OptionError, match="no user, password or query") as refusal:
        Word2Vec(cluster=address)
    assert "SECRET" not in str(refusal.value)


@pytest.mark.parametrize("url", ["memory://me:SECRET@box/absent.txt", "unknown://box/c.txt?signature=SECRET"])
def test_a_workers_error_holds_no_secret_of_a_url(client, url):
    with pytest.raises((ClusterError, InputError), match=r"on the worker .*box") as failure:
        train(url, client)
    assert "SECRET" not in "".join(traceback.format_exception(failure.value))


def test_local_workers_name_a_missing_cryptography(cli, corpus, monkeypatch):
    monkeypatch.setitem(sys.modules, "cryptography", None)
    assert cli("train", corpus, "-o", "v.bin", "--cluster", "local:1").failed_with("pip install cryptography")
