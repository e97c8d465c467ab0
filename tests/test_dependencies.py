"""What fastvec relies on in its dependencies. `make minimums` runs these on the oldest versions that it allows."""

import tracemalloc

import numpy as np
import pytest
import scipy.linalg
from threadpoolctl import threadpool_info, threadpool_limits

from fastvec import Vectors


def test_blas_is_seen_and_limited():
    names = [package.show_config("dicts")["Build Dependencies"]["blas"]["name"] for package in (np, scipy)]
    if not all("openblas" in name or "mkl" in name for name in names):
        pytest.skip(f"the threads of {names} cannot be set")
    for count in (2, 1):
        with threadpool_limits(count, "blas"):
            assert {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"} == {count}


def test_saving_does_not_copy_the_matrix(tmp_path):
    vectors = Vectors(range(4096), np.ones((4096, 1024), np.float32))
    tracemalloc.start()
    try:
        vectors.save(tmp_path / "v.safetensors")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < vectors.matrix.nbytes / 4
