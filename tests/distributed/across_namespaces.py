"""Trains over TCP between two network namespaces, as between two machines. It needs root.

python -m tests.distributed.across_namespaces
"""

import contextlib
import json
import os
import subprocess
import tempfile
from pathlib import Path

from tests.distributed import training
from tests.distributed.launching import MPIEXEC, program, run
from tests.distributed.test_jobs import alone, assert_same_training

# MPICH would otherwise see one machine, and use shared memory.
OVER_TCP = {"MPIR_CVAR_NOLOCAL": "1", "MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp"}


def ip(words):
    return subprocess.run(["ip", *words.split()], check=True, stdout=subprocess.PIPE).stdout


def main():
    spaces = [f"sporule-{os.getpid()}-{rank}" for rank in range(2)]
    with contextlib.ExitStack() as stack:
        folder, command = stack.enter_context(tempfile.TemporaryDirectory()), []
        for space in spaces:
            ip(f"netns add {space}")
            stack.callback(ip, f"netns delete {space}")
        ip("link add wire netns {} type veth peer name wire netns {}".format(*spaces))
        for rank, space in enumerate(spaces):
            ip(f"-n {space} address add 192.0.2.{rank + 1}/24 dev wire")
            for device in ("lo", "wire"):
                ip(f"-n {space} link set {device} up")
            inside = ["ip", "netns", "exec", space, *program(training.train_over_tcp, folder)]
            command += [":", "-n", "1", *inside]
        result = run([*MPIEXEC, *command[1:]], **OVER_TCP, FI_TCP_IFACE="wire")
        assert result.returncode == 0, result.stdout + result.stderr
        expected = alone()
        assert_same_training(sorted(Path(folder).glob("*.npz")), expected)
        (link,) = json.loads(ip(f"-n {spaces[0]} -json -statistics link show wire"))
        sent, weights = link["stats64"]["tx"]["bytes"], sum(x.nbytes for x in expected.values())
        assert sent > 0.9 * training.STEPS * weights, "the gradients went some other way"
        print(f"The weights match those of one process. Rank 0 sent {sent:,} bytes.")


if __name__ == "__main__":
    main()
