"""Kernels under NEON against the baseline ones, which other tests hold to the references, and that none is left out."""

import re

import numpy as np
import pytest

from tests.native.conftest import ROOT

WINDOW, DIAGONAL, RECURRENT = range(3)
CLASSES, TREE, RANKING = range(3)
VARIANTS = {
    "affine": [[]],
    "classifier": [[1], [2], [3], [4]],  # losses
    "crf": [[3], [17]],  # labels
    "reranker": [[0], [16]],  # hidden units
    "ntn": [[1], [5]],  # slices
    "lm": [[WINDOW, CLASSES], [DIAGONAL, TREE], [RECURRENT, CLASSES], [WINDOW, RANKING]],
}


@pytest.mark.parametrize(("kernel", "variant"), [(name, each) for name, own in VARIANTS.items() for each in own])
def test_neon_matches_the_baseline(emulated_neon, kernel, variant):
    def run(isa):
        random = np.random.default_rng(0)
        values = random.normal(0, 0.2, 1 << 15).astype(np.float32)
        sums = np.ones_like(values)
        outputs = np.zeros(16, np.float32)
        bits = random.integers(1 << 32, size=64, dtype=np.uint32)
        return emulated_neon(kernel, [0, *variant], values, sums, bits, outputs, isa=isa), values, sums, outputs

    loss, _, sums, _ = wanted = run("baseline")
    assert loss > 0.1
    assert kernel == "affine" or (sums > 1.0001).sum() > 10
    for own, other in zip(run("neon"), wanted, strict=True):
        np.testing.assert_allclose(own, other, rtol=1e-4, atol=1e-4, equal_nan=False)


def test_every_kernel_is_emulated():
    """The driver must call each kernel, and some test must make each of the driver's calls."""
    driver = (ROOT / "tests/native/driver.c").read_text()
    kernels = set(re.findall(r"\bX\((\w+)\)", (ROOT / "csrc/simd/kernels.h").read_text()))
    assert kernels == set(re.findall(r"kernels->(\w+)", driver)) - {"name"}
    tests = "".join(path.read_text("utf-8") for path in (ROOT / "tests/native").glob("test_*.py"))
    called = {*VARIANTS, *re.findall(r'emulated_neon\("(\w+)"', tests)}
    assert called == set(re.findall(r'strcmp\(name, "(\w+)"\)', driver))
