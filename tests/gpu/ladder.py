"""Tries each layer between Python and the card in turn, so that a failure names its layer.

The rungs in this file use nothing of Sporule, and each has a process to itself. Those in `rungs.py`
share a process until one of them fails, because a fault on a card spoils all that follows it.
"""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from importlib import metadata

from benchmarks.isolation import Process

PACKAGES = (
    r"numpy|numba.*|llvmlite|ml.dtypes|cuda.*|nvidia.(nvjitlink|nvvm|cuda.nvrtc)|torch|triton"
)
IS_SIMULATED = os.environ.get("SPORULE_GPU") == "simulate"


def versions():
    print(f"Python {platform.python_version()}, {platform.platform()}, {os.cpu_count()} cores")
    found = {x.name: x.version for x in metadata.distributions()}
    print(", ".join(f"{x} {found[x]}" for x in sorted(found) if re.fullmatch(PACKAGES, x)))
    if shutil.which("nvidia-smi"):
        fields = "name,compute_cap,memory.total,driver_version"
        subprocess.run(["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader"], check=True)

    from cuda.pathfinder import load_nvidia_dynamic_lib
    from numba.cuda.cuda_paths import get_cuda_paths

    # These may come from a package or from the system's toolkit.
    paths = get_cuda_paths()
    print(f"NVVM: {paths['nvvm'].info}\nlibdevice: {paths['libdevice'].info}")
    print(f"nvJitLink: {load_nvidia_dynamic_lib('nvJitLink').abs_path}")


def numbas_launcher():
    if IS_SIMULATED:
        os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
    import numpy as np
    from numba import cuda

    from tests.gpu.plain_kernels import double

    # numba-cuda 0.30 uses this name, which NumPy 2.5 removed.
    vars(np).setdefault("row_stack", np.vstack)
    x = cuda.to_device(np.arange(50, dtype=np.float32))
    double[2, 32](x)
    np.testing.assert_array_equal(x.copy_to_host(), 2 * np.arange(50))


def climb(rungs, patience):
    """The names of the rungs that failed."""
    failed, process = [], Process(patience)
    for name, function in rungs.items():
        start, outcome = time.monotonic(), "passed"
        try:
            process.start(function).result()
        except RuntimeError as error:
            print(error)
            failed.append(name)
            process.shutdown()
            outcome, process = "FAILED", Process(patience)
        print(f"{outcome}: {name} ({time.monotonic() - start:.1f} s)")
    process.shutdown()
    return failed


def main():
    parser = argparse.ArgumentParser("python -m tests.gpu.ladder", description=__doc__)
    parser.add_argument("--patience", type=float, default=40, help="the most seconds for a rung")
    patience = parser.parse_args().patience
    failed = climb({"versions": versions}, patience)
    failed += climb({"a kernel by Numba's own launcher": numbas_launcher}, patience)

    from tests.gpu.rungs import RUNGS

    failed += climb(RUNGS, patience)
    if failed:
        sys.exit(f"{len(failed)} failed, and the lowest is: {failed[0]}")


if __name__ == "__main__":
    main()
