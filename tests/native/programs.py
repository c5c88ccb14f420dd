"""Builds driver.c with an exported network, and makes calls through it."""

import io
import os
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

import sporule

DRIVER = Path(__file__).with_name("driver.c")
FLAGS = "-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic"


def tool(name):
    """CI installs these, so there a missing one is a failure."""
    if not shutil.which(name):
        assert not os.environ.get("CI"), f"{name} is missing"
        pytest.skip(f"needs {name}")
    return name


def build(source, folder, *objects, compiler="cc", flags=FLAGS):
    program = folder / source.stem
    files = source, *(folder / name for name in objects)
    command = [tool(compiler), *flags, f"-I{folder}", *files, "-lm", "-lpthread", "-o", program]
    built = subprocess.run(command, capture_output=True, text=True, check=False)
    # A linker's warning, such as of an executable stack, is a fault too.
    assert (built.returncode, built.stderr) == (0, "")
    return program


class Lie:
    """An input whose stated shape is not that of its data."""

    def __init__(self, shape, data):
        self.shape, self.tobytes = shape, np.asarray(data).tobytes


class Exported:
    def __init__(self, folder, network, *inputs, compiler="cc", **options):
        self.folder, self.weights = folder, folder / "net.weights"
        sporule.export(network, *inputs, file_name=folder / "net", file_format="NATIVE", **options)
        self.program = build(DRIVER, folder, "net.o", compiler=compiler)

    def launch(self, calls, like, threads=2, handles=1, prefix=(), weights=None):
        with open(self.folder / "calls", "wb") as file:
            for inputs in calls:
                forms = [*(x for output in like for x in (output.ndim, output.itemsize)), 0, 0]
                file.write(struct.pack(f"{len(forms)}q", *forms))
                for x in inputs:
                    x = x if isinstance(x, Lie) else np.asarray(x)
                    # What lies beyond the rank must not be read.
                    sizes, data = [*x.shape, *[-7] * 8][:8], x.tobytes()
                    file.write(struct.pack("9q", *sizes, len(data)) + data)
        files = self.folder / "calls", self.folder / "results"
        command = [*prefix, self.program, weights or self.weights, threads, handles, *files]
        return subprocess.run(
            list(map(str, command)), capture_output=True, text=True, timeout=600, check=False
        )

    def __call__(self, calls, like, handles=1, **options):
        """For each call its outputs, with the ranks and dtypes of `like`, or else the message."""
        done = self.launch(calls, like, handles=handles, **options)
        assert (done.returncode, done.stderr) == (0, "")
        (written,) = {(self.folder / f"results{n}").read_bytes() for n in range(handles)}
        file = io.BytesIO(written)

        def words(count):
            return struct.unpack(f"{count}q", file.read(8 * count))

        def output(model):
            *shape, nbytes = words(9)
            return np.frombuffer(file.read(nbytes), model.dtype).reshape(shape[: model.ndim])

        return [
            file.read(*words(1)).decode() if words(1)[0] else list(map(output, like)) for _ in calls
        ]
