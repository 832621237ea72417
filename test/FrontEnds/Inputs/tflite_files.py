import sys
from pathlib import Path

import numpy as np

import memplan

files = list(Path(sys.argv[1]).glob("*.tflite"))
assert files
for file in files:
    result = memplan.compile(file, target="cpu")(np.load(file.with_suffix(".input.npy")))
    np.testing.assert_array_equal(result, np.load(file.with_suffix(".output.npy")))
