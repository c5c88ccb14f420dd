"""Race Sporule against PyTorch on a card, and print a Markdown table.

Each contender has a process for each precision. They all compile at once, and then take turns on
the card. One that fails leaves a gap in the table. A ratio above 1 means that Sporule is faster.
"""

import argparse
import importlib.util
import os
import statistics
import sys
from contextlib import ExitStack

import numpy as np

from benchmarks.contenders import CONTENDERS
from benchmarks.gpu import worker
from benchmarks.gpu.races import RACES
from benchmarks.isolation import Process

OURS, PEERS = CONTENDERS["graph"], [CONTENDERS["torch"], CONTENDERS["torch-compile"]]
# Of the distance between two results, over the size of PyTorch's.
TOLERANCES = {"float32": 1e-3, "tf32": 1e-2, "bfloat16": 5e-2}
ROUNDS, ROUND_SECONDS = 3, 0.05
HEAD = "Workload | Precision | Sporule (ms) | PyTorch | Ratio | torch.compile | Ratio | Difference"


class Entrant:
    def __init__(self, stack, contender, name, precision, options):
        self.contender, self.precision, self.has_failed = contender, precision, False
        self._process = stack.enter_context(Process(options.patience))
        self._prepared = self._process.start(
            worker.prepare, contender, name, precision, options.tiny
        )
        self.samples = {}

    def _result(self, future):
        try:
            return future.result()
        except RuntimeError as error:
            print(f"{self.contender.name} failed in {self.precision}: {error}", file=sys.stderr)
            self.has_failed = True

    def wait(self):
        self.samples = self._result(self._prepared) or {}

    def time_round(self, title, duration):
        if not self.has_failed:
            return self._result(self._process.start(worker.time_round, title, duration))


def difference(title, entrants):
    """The largest, from the first peer that ran. With no peer, it is 0 if ours are finite."""
    ours, *peers = [x.samples[title] for x in entrants if x.samples]
    reference = peers[0] if peers else ours
    distances = [
        np.linalg.norm(found - expected) / np.linalg.norm(expected)
        for samples in (ours, *peers)
        for found, expected in zip(samples, reference, strict=True)
    ]
    return np.max(distances)


def print_row(title, entrants, duration):
    """Gives whether the results agree. If not, the times may still tell something."""
    rounds = [[x.time_round(title, duration) for x in entrants] for _ in range(ROUNDS)]
    seconds = {
        x.contender: statistics.median(times)
        for x, times in zip(entrants, zip(*rounds))
        if not x.has_failed
    }
    precision, distance = entrants[0].precision, difference(title, entrants)
    cells = [title, precision]
    for contender in (OURS, *PEERS):
        cells.append(f"{seconds[contender] * 1000:.4g}" if contender in seconds else "")
        if contender.is_peer:
            has_both = {OURS, contender} <= seconds.keys()
            cells.append(f"{seconds[contender] / seconds[OURS]:.2f}" if has_both else "")
    agrees, is_compared = distance <= TOLERANCES[precision], sum(bool(x.samples) for x in entrants)
    cells.append(f"{distance:.1e}" * (is_compared > 1) if agrees else f"WRONG: {distance:.1e}")
    print(f"| {' | '.join(cells)} |", flush=True)
    return agrees


def race(name, peers, options):
    """Gives whether every contender ran, and agreed."""
    contenders = [OURS, *(peer for peer in peers if peer.mode in RACES[name].modes)]
    with ExitStack() as stack:
        groups = [
            [Entrant(stack, contender, name, precision, options) for contender in contenders]
            for precision in RACES[name].precisions
        ]
        entrants = [entrant for group in groups for entrant in group]
        for entrant in entrants:
            entrant.wait()
        print(f"| {HEAD} |\n|---|---|{'--:|' * 6}", flush=True)
        agreements = [
            print_row(title, group, 0 if options.tiny else ROUND_SECONDS)
            for group in groups
            for title in max((x.samples for x in group), key=len)
        ]
        return all(agreements) and not any(x.has_failed for x in entrants)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("races", nargs="+", choices=RACES)
    parser.add_argument("--tiny", action="store_true", help="sizes for a rehearsal")
    parser.add_argument(
        "--patience", type=float, default=200, help="the most seconds to compile a contender"
    )
    options = parser.parse_args()
    # The CPU must not stand in for a card that is missing.
    if os.environ.get("SPORULE_GPU") == "simulate":
        print("This is the simulator, so the times mean nothing.")
    else:
        os.environ["SPORULE_GPU"] = "require"
    os.environ["SPORULE_STRICT"] = "1"
    peers = [peer for peer in PEERS if importlib.util.find_spec(peer.package)]
    if not peers:
        print("PyTorch is not installed, so Sporule runs alone.")
    outcomes = [race(name, peers, options) for name in options.races]
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
