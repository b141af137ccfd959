"""The most arithmetic that one core can do, measured by compiling and running fma_peak.cpp."""

import os
import subprocess
import tempfile
from itertools import pairwise
from pathlib import Path

FLAGS = {
    "avx512": ["-DVECTOR_BYTES=64", "-mavx512f"],
    "avx2": ["-DVECTOR_BYTES=32", "-mavx2", "-mfma"],
    "baseline": ["-DVECTOR_BYTES=16"],
}


def gradient_flops(rows, widths):
    """Each layer has three products, except that the first passes no gradient back."""
    sizes = [fan_in * fan_out for fan_in, fan_out in pairwise(widths)]
    return 2 * rows * (3 * sum(sizes) - sizes[0])


def peak_flops(instruction_set):
    """Float32 operations a second."""
    compiler, source = os.environ.get("CXX", "c++"), Path(__file__).with_suffix(".cpp")
    flags = ["-std=c++17", "-O3", "-ffp-contract=fast", *FLAGS[instruction_set]]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "fma_peak")
        subprocess.run([compiler, *flags, source, "-o", program], check=True)
        return 1e9 * float(subprocess.check_output([program]))
