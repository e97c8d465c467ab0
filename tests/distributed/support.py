"""Dask, without which these tests skip, and looks inside a running cluster."""

import time

import pytest

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")


def keys_left(client):
    deadline = time.monotonic() + 10
    while (keys := sum(map(len, client.has_what().values()))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return keys


def certificates(client):
    """Dask's settings for another client of the same cluster."""
    return {
        "distributed.comm.tls.ca-file": client.security.tls_ca_file,
        "distributed.comm.tls.client.cert": client.security.tls_client_cert,
        "distributed.comm.tls.client.key": client.security.tls_client_key,
    }
