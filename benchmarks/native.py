"""Race ResNet-18 as a native object against the same network in Python, and in ONNX Runtime.

Each runs in a process of its own, and they take turns. The C program's first answer is timed from
its launch, and ONNX Runtime's from the end of its imports.
"""

import argparse
import contextlib
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

IMAGE = (np.arange(3 * 224 * 224) % 7 * 0.25).astype(np.float32).reshape(1, 3, 224, 224)


def serve(kind, folder, threads):
    """Speaks as native.c does, after a line that says that the imports are done."""
    if kind == "Python":
        import sporule
        from examples import resnet18

        print(flush=True)
        sporule.set_context(mode=sporule.GRAPH_MODE, runtime_num_threads=threads)
        network, image = resnet18.pretrained().set_train(False), sporule.Tensor(IMAGE)

        def run():
            return network(image).asnumpy()
    else:
        import onnxruntime

        print(flush=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(folder / "resnet.onnx", options)

        def run():
            return session.run(None, {"input_0": IMAGE})[0]

    print(run().argmax(), flush=True)
    while sys.stdin.readline():
        start = time.perf_counter()
        run()
        print(time.perf_counter() - start, flush=True)


class Contender:
    def __init__(self, command, imports):
        pipe, start = subprocess.PIPE, time.perf_counter()
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        if imports:
            self.process.stdout.readline()
            start = time.perf_counter()
        self.answer = int(self.process.stdout.readline())
        self.first_seconds, self.first_megabytes = time.perf_counter() - start, self.megabytes()

    def megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024

    def step(self, runs=10):
        # The last one's threads may still be spinning.
        time.sleep(0.2)
        print("\n" * runs, end="", file=self.process.stdin, flush=True)
        return statistics.median(float(self.process.stdout.readline()) for _ in range(runs))

    def close(self):
        self.process.communicate()


def build(folder):
    import sporule
    from examples import resnet18

    network = resnet18.pretrained()
    for form in ("NATIVE", "ONNX"):
        sporule.export(
            network, sporule.Tensor(IMAGE), file_name=folder / "resnet", file_format=form
        )
    sources = Path(__file__).with_suffix(".c"), folder / "resnet.o"
    subprocess.check_call(
        ["cc", "-O2", "-I", folder, *sources, "-lm", "-lpthread", "-o", folder / "resnet"]
    )


def race(folder, threads, rounds):
    own = [sys.executable, "-m", __spec__.name, f"--threads={threads}", "--serve"]
    commands = {"C": [folder / "resnet", folder / "resnet.weights", str(threads)]}
    commands |= {kind: [*own, kind, folder] for kind in ("Python", "ONNX Runtime")}
    found, answers = {kind: [] for kind in commands}, set()
    for _ in range(rounds):
        for kind, command in commands.items():
            with contextlib.closing(Contender(command, imports=kind != "C")) as x:
                steps = [x.step() for _ in range(3)]
                found[kind].append(
                    [x.first_seconds * 1e3, x.first_megabytes, min(steps) * 1e3, x.megabytes()]
                )
                answers.add(x.answer)
    assert len(answers) == 1
    print("| | First answer (ms) | Peak by then (MiB) | Later runs (ms) | Peak (MiB) |")
    print("|---|--:|--:|--:|--:|")
    for kind, rows in found.items():
        print("| {} | {:.0f} | {:.0f} | {:.1f} | {:.0f} |".format(kind, *np.median(rows, 0)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--serve", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        serve(options.serve[0], Path(options.serve[1]), options.threads)
        return
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder))
        race(Path(folder), options.threads, options.rounds)


if __name__ == "__main__":
    main()
