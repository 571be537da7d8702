"""A conversion on NumPy arrays."""

import ml_dtypes
import numpy as np
from numpy.typing import NDArray


def to_fp8(x: NDArray[np.float32]) -> NDArray[np.generic]:
    return np.clip(x, -448, 448).astype(ml_dtypes.float8_e4m3fn)
