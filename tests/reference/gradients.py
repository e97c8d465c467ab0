import numpy as np


def central_differences(loss, array, step=1e-5):
    """The gradient of loss() with respect to `array`, which it reads."""
    gradient = np.zeros_like(array)
    for index in np.ndindex(array.shape):
        original = array[index]
        array[index] = original + step
        above = loss()
        array[index] = original - step
        gradient[index] = (above - loss()) / (2 * step)
        array[index] = original
    return gradient
