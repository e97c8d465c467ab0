"""The last step of word2vec: averaging each word's input vector with its output vector, around their means.

The two are noisy estimates of the same thing, but the outputs lie in other axes, some of them reversed. So a plain sum
cancels those, which hold much of the syntax. The outputs are first rotated onto the inputs (orthogonal Procrustes).
"""

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import row_blocks
from fastvec._runtime.threads import on_threads

Matrix = NDArray[np.float32]

OUTPUT_SHARE = 0.375
FITTED_ROWS = 10_000  # The most frequent words fix the means and the rotation.
MEAN_LENGTH = 1.4  # about that of trained input vectors
MOST_DIM = 2048  # The rotation takes dim ** 3 operations to find.


def centre_and_average(inputs: Matrix, outputs: Matrix | None, trained: NDArray[np.bool_], threads: int) -> Matrix:
    """Changes the `trained` rows of the inputs in place, and returns the mean that it took from them."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):  # BLAS's own threads would make the result depend on the machine.
        rows = np.flatnonzero(trained)[:FITTED_ROWS]
        offset = mean = inputs[rows].mean(axis=0)
        rotation = None
        if outputs is not None and inputs.shape[1] <= MOST_DIM:
            output_mean = outputs[rows].mean(axis=0)
            rotation = OUTPUT_SHARE * _rotation(outputs[rows] - output_mean, inputs[rows] - mean)
            offset = (1 - OUTPUT_SHARE) * mean + output_mean @ rotation

        def replace_rows(block: slice) -> None:
            average = inputs[block]
            if outputs is not None and rotation is not None:
                average = (1 - OUTPUT_SHARE) * average + outputs[block] @ rotation
            np.subtract(average, offset, out=inputs[block], where=trained[block, None])

        on_threads(replace_rows, row_blocks(len(inputs), 4 * inputs.shape[1]), threads)
    return np.asarray(mean)


def training_offset(pretrained: Matrix) -> Matrix | None:
    """What to add to these vectors while they train, unless they have a mean of their own.

    Most pairs are negative, which the model can say only through a direction that all inputs share. Centred vectors
    would all drift to make one. So they are shifted along their principal axis of least variance.
    """
    length = np.linalg.norm(pretrained) / len(pretrained) ** 0.5
    if pretrained.shape[1] > MOST_DIM or np.linalg.norm(pretrained.mean(axis=0)) > length / 4:
        return None
    _, directions = np.linalg.eigh(pretrained.T.astype(float) @ pretrained)
    return np.asarray(directions[:, 0] * MEAN_LENGTH, np.float32)


def _rotation(sources: Matrix, targets: Matrix) -> Matrix:
    """It also scales the sources to the targets' size."""
    left, _, right = np.linalg.svd((sources.T @ targets).astype(float))
    scale = np.linalg.norm(targets) / max(np.linalg.norm(sources), np.float32(1e-30))
    return np.asarray(left @ right * scale, np.float32)
