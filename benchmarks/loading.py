"""Race the loading of data against MindSpore's pipeline and PyTorch's DataLoader.

Each contender has as many workers, runs in a process of its own, and is timed in each of the usual
ways to write the task. The rounds take turns. Sporule and MindSpore run the very same code.
"""

import argparse
import contextlib
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
TASKS = {
    "crop": "Decode a JPEG, crop at random, flip and normalise",
    "resize": "The same, with a crop of random size that is resized",
    "python": "A transform in pure Python",
}


def write_pictures(folder, count, width, height):
    """Noise at several scales, which compresses about as a photograph does."""
    generator = np.random.default_rng(0)
    for number in range(count):
        (path := Path(folder, f"class{number % 4}", f"{number}.jpg")).parent.mkdir(exist_ok=True)
        if number >= 16:
            path.write_bytes(Path(folder, f"class{number % 4}", f"{number % 16}.jpg").read_bytes())
            continue
        layers = (
            generator.integers(256, size=(height // n + 1, width // n + 1, 3), dtype=np.uint8)
            for n in (1, 4, 16, 64)
        )
        pixels = np.mean([Image.fromarray(x).resize((width, height)) for x in layers], 0)
        Image.fromarray(pixels.astype(np.uint8)).save(path, quality=90)


def hashed_trigrams(text):
    """Counts a text's groups of three letters, and drops some at random."""
    counts, letters = [0] * 1024, text.tolist()
    for a, b, c in zip(letters, letters[1:], letters[2:]):
        if random.random() > 0.1:
            counts[(a * 961 + b * 31 + c) % 1024] += 1
    return np.array(counts, np.float32)


class Texts:
    def __init__(self, options, transform=None):
        shape = options.texts, options.letters
        self.texts = np.random.default_rng(0).integers(97, 123, shape, np.uint8)
        self.transform = transform

    def __len__(self):
        return len(self.texts)

    def __getitem__(self, n):
        return self.transform(self.texts[n]) if self.transform else self.texts[n], n % 4


def pipelines(options):
    """For each task and way, a dataset of batches."""
    from mindspore import dataset

    vision = dataset.vision
    dataset.config.set_seed(0)
    workers, columns = {"num_parallel_workers": options.workers}, ["text", "label"]
    rest = [vision.RandomHorizontalFlip(), vision.Normalize(MEAN, STD), vision.HWC2CHW()]
    firsts = {
        "crop": [vision.Decode(), vision.RandomCrop(options.crop)],
        "resize": [vision.RandomCropDecodeResize(options.crop)],
    }
    found = {
        (task, way): dataset.ImageFolderDataset(options.folder, **workers).map(
            first + rest, "image", python_multiprocessing=way == "processes", **workers
        )
        for task, first in firsts.items()
        for way in ("threads", "processes")
    }
    found["python", "source"] = dataset.GeneratorDataset(
        Texts(options, hashed_trigrams), columns, **workers
    )
    found["python", "map"] = dataset.GeneratorDataset(Texts(options), columns).map(
        hashed_trigrams, "text", python_multiprocessing=True, **workers
    )
    return {key: data.batch(options.batch) for key, data in found.items()}


def random_box(width, height, crop, resizes):
    across = down = crop
    while resizes:
        area, ratio = width * height * random.uniform(0.08, 1), (4 / 3) ** random.uniform(-1, 1)
        across, down = round((area * ratio) ** 0.5), round((area / ratio) ** 0.5)
        resizes = across > width or down > height
    left, top = random.randint(0, width - across), random.randint(0, height - down)
    return left, top, left + across, top + down


def loaders(options):
    import cv2
    import torch

    cv2.setNumThreads(0)
    mean, std = (torch.tensor(x).view(3, 1, 1) for x in (MEAN, STD))
    size = options.crop, options.crop

    def with_pillow(path, resizes):
        image = Image.open(path).convert("RGB")
        image = image.crop(random_box(*image.size, options.crop, resizes))
        image = image.resize(size, Image.BILINEAR) if resizes else image
        return np.array(image.transpose(Image.FLIP_LEFT_RIGHT) if random.random() < 0.5 else image)

    def with_opencv(path, resizes):
        image = cv2.imread(path, cv2.IMREAD_COLOR_RGB)
        left, top, right, bottom = random_box(*image.shape[1::-1], options.crop, resizes)
        image = image[top:bottom, left:right]
        image = cv2.resize(image, size) if resizes else image
        return cv2.flip(image, 1) if random.random() < 0.5 else image

    class Pictures:
        paths = sorted(map(str, Path(options.folder).glob("*/*.jpg")))

        def __init__(self, read, resizes):
            self.read, self.resizes = read, resizes

        def __len__(self):
            return len(self.paths)

        def __getitem__(self, n):
            pixels = torch.from_numpy(self.read(self.paths[n], self.resizes))
            return pixels.permute(2, 0, 1).contiguous().float().sub_(mean).div_(std), n % 4

    found = {
        (task, way): Pictures(read, task == "resize")
        for task in ("crop", "resize")
        for way, read in (("Pillow", with_pillow), ("OpenCV", with_opencv))
    } | {("python", "source"): Texts(options, hashed_trigrams)}
    settings = {"shuffle": True, "num_workers": options.workers, "persistent_workers": True}
    return {k: torch.utils.data.DataLoader(x, options.batch, **settings) for k, x in found.items()}


def processor_seconds(process):
    """Of a process and all its descendants, living or not."""
    with contextlib.suppress(OSError):
        ticks = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:15]
        lists = (x.read_text() for x in Path(f"/proc/{process}/task").glob("*/children"))
        below = sum(processor_seconds(child) for text in lists for child in text.split())
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + below
    return 0


def count_for(task, options):
    return options.texts if task == "python" else options.pictures


def serve(options):
    """Answers each line that names a task with the seconds of an epoch, for each way."""
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    # Each loop over a dataset is a pass of its own, so nothing is read ahead between the rounds.
    ways = (loaders if options.contender == "PyTorch" else pipelines)(options)
    for line in sys.stdin:
        seconds = {}
        for (task, way), batches in ways.items():
            if task == line.strip():
                used, start = processor_seconds("self"), time.perf_counter()
                assert sum(inputs.shape[0] for inputs, _ in batches) == count_for(task, options)
                seconds[way] = time.perf_counter() - start, processor_seconds("self") - used
        print(json.dumps(seconds), file=answers)


def race(options, interpreters):
    children = {}
    for name, python in interpreters.items():
        given = json.dumps(vars(options) | {"contender": name})
        # Our alias on the path would hide the real MindSpore.
        variables = os.environ | ({} if name == "Sporule" else {"PYTHONPATH": ""})
        children[name] = subprocess.Popen(
            [python, __file__, "--serve", given],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=variables,
            text=True,
        )
    for task in options.tasks:
        rounds = {name: [] for name in children}
        for _ in range(options.rounds + 1):
            for name, child in children.items():
                print(task, file=child.stdin, flush=True)
                rounds[name].append(json.loads(child.stdout.readline()))
        print(TASKS[task])
        best, count = dict.fromkeys(children, 0), count_for(task, options)
        for name, (warm_up, *timed) in rounds.items():
            for way in warm_up:
                taken, used = map(statistics.median, zip(*(each[way] for each in timed)))
                best[name] = max(best[name], rate := count / taken)
                cost = f"{1000 * used / count:.2f} ms of processor time for each"
                print(f"  {name}, {way}: {rate:.0f} samples a second; {cost}")
        ours = best.pop("Sporule")
        if best:
            print(f"  Speed against the faster peer: {ours / max(best.values()):.2f}")
    for child in children.values():
        child.communicate()


def beside_training(options):
    """Workers and kernels share the cores well if doing both takes no longer than each in turn."""
    import sporule as ms

    data = pipelines(options)["python", "source"]
    step = ms.jit(lambda x: ms.ops.tanh(ms.ops.tanh(x @ x) @ x))
    matrix = ms.ops.rand(768, 768)

    def seconds(batches, steps):
        start = time.perf_counter()
        for _ in batches:
            for _ in range(steps):
                step(matrix)
        return time.perf_counter() - start

    step(matrix)
    cases = (data, 0), (range(len(data)), 1), (data, 1)
    rounds = [[seconds(*case) for case in cases] for _ in range(options.rounds)]
    loading, training, both = map(statistics.median, zip(*rounds))
    print(f"Loading takes {loading:.2f} s, kernels {training:.2f} s, and both at once {both:.2f} s")


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.loading", description=__doc__)
    parser.add_argument("--mindspore", metavar="PYTHON", help="an interpreter with real MindSpore")
    parser.add_argument("--torch", metavar="PYTHON", help="one with PyTorch, Pillow and OpenCV")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--workers", type=int, default=len(os.sched_getaffinity(0)))
    numbers = {"pictures": 1024, "texts": 4096, "batch": 32, "rounds": 3, "letters": 4000}
    for name, default in (numbers | {"width": 500, "height": 375, "crop": 224}).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--serve", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        serve(argparse.Namespace(**options.serve))
        return
    interpreters = {
        "Sporule": sys.executable,
        "MindSpore": options.mindspore,
        "PyTorch": options.torch,
    }
    with tempfile.TemporaryDirectory() as options.folder:
        write_pictures(options.folder, options.pictures, options.width, options.height)
        race(options, {name: python for name, python in interpreters.items() if python})
        if "python" in options.tasks:
            beside_training(options)


if __name__ == "__main__":
    main()
