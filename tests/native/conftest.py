import io
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from fastvec._native.adagrad import SparseAdaGrad
from fastvec._native.feedforward import MAX_WIDTH
from fastvec._runtime.arrays import padded_zeros
from fastvec.nn.parameters import Parameters
from tests.reference.gradients import central_differences

ROOT = Path(__file__).resolve().parents[2]
DIMS = [1, 7, 8, 9, 17, 40, 80, 96, 100, 300]
FUZZ_CASES = int(os.environ.get("FASTVEC_FUZZ_CASES", 200))
FUZZ_SEED = int(os.environ.get("FASTVEC_FUZZ_SEED", 0))


def random_rows(rows, dim, seed):
    """A padded matrix whose rows have a length of about 1.5."""
    matrix = padded_zeros(rows, dim)
    matrix[:, :dim] = np.random.default_rng(seed).normal(0, 1.5 / dim**0.5, (rows, dim))
    return matrix


def fixed_descent(isa, parameters, dropout, input_dropout, rate=0.1, clip=100, l2=0):
    """Its masks are always the start of the factors given."""
    pools = (np.resize(np.float32(factors), MAX_WIDTH) for factors in (dropout, input_dropout))
    sums, gradient = np.ones_like(parameters.flat), np.zeros_like(parameters.flat)
    return SparseAdaGrad(isa, parameters.flat, sums, gradient, rate, clip, l2, *pools)


def assert_is_gradient(flat, parameters, weights, loss, samples=40, tolerance=5e-4):
    """Compares it with finite differences of loss(), which reads the float64 `weights`, at some of their entries."""
    found, random = Parameters(parameters.matrices()), np.random.default_rng(0)
    found.flat[:] = flat
    for name, matrix in weights.items():
        own = found[name].ravel()
        for index in {*random.choice(own.size, samples), *np.argsort(-np.abs(own))[:samples]}:
            (wanted,) = central_differences(loss, matrix.reshape(-1)[index : index + 1])
            assert own[index] == pytest.approx(wanted, rel=2e-3, abs=tolerance), name
        assert not found.padded(name)[:, matrix.shape[1] :].any()


@pytest.fixture(scope="session")
def emulated_neon(tmp_path_factory):
    """Calls a NEON kernel through driver.c. The arrays are changed in place, and the loss is returned."""
    compiler, emulator = shutil.which("aarch64-linux-gnu-gcc"), shutil.which("qemu-aarch64")
    if not (compiler and emulator):
        pytest.skip("needs aarch64-linux-gnu-gcc and qemu-aarch64")
    driver = tmp_path_factory.mktemp("neon") / "driver"
    sources = [path for folder in ("simd", "trees", "word2vec") for path in (ROOT / "csrc" / folder).glob("*.c")]
    flags = ["-std=c11", "-O1", "-Wall", "-Wextra", "-Werror", "-static", f"-I{ROOT / 'csrc'}"]
    subprocess.run([compiler, *flags, ROOT / "tests/native/driver.c", *sources, "-lm", "-o", driver], check=True)

    def call(kernel, numbers, *arrays, isa="neon"):
        arrays = [np.array(numbers, np.float64), *arrays]
        sent = b"".join(array.nbytes.to_bytes(8, "little") + array.tobytes() for array in arrays)
        answer = io.BytesIO(subprocess.check_output([emulator, driver, isa, kernel], input=sent))
        for array in arrays:
            array[...] = np.frombuffer(answer.read(array.nbytes), array.dtype).reshape(array.shape)
        return arrays[0][0]

    return call
