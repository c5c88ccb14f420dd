"""Feeds damaged files to each reader. `main` caps its process, so it runs in a child."""

import collections
import faulthandler
import functools
import gzip
import io
import json
import random
import resource
import struct
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

import sporule as ms
from sporule import dataset
from tests.robustness import mutations

SPARE_BYTES = 512 << 20
SECONDS_PER_FILE = 20
# What a reader raises on purpose. Pillow has several kinds, which a pipeline passes on.
REFUSALS = {
    ValueError: ValueError,
    RuntimeError: (ValueError, OSError, SyntaxError, Image.DecompressionBombError),
}
PIXELS = np.random.default_rng(0).integers(256, size=(3, 32, 32, 3), dtype=np.uint8)


class Subject(NamedTuple):
    """`read` takes the folder, checks the form of what it finds, and gives the values."""

    name: str
    content: bytes
    read: Callable
    claims: Callable | None = None
    has_checksum: bool = False
    error: type = ValueError
    beside: tuple = ()
    claims_in_four: int = 1


def read_checkpoint(folder):
    loaded = ms.load_checkpoint(next(folder.iterdir()))
    assert loaded and all(isinstance(x, ms.Parameter | str) for x in loaded.values())
    return {
        name: x if isinstance(x, str) else (str(x.dtype), x.shape, x.asnumpy().tobytes())
        for name, x in loaded.items()
    }


def checkpoints(folder):
    entries = {
        "weight": ms.Tensor(PIXELS[0, 0, :4], ms.float32),
        "half": ms.Tensor(PIXELS[1, 0, 0], ms.bfloat16),
        "mask": ms.Tensor([True, False]),
        "step": 7,
    }
    for format in ("ckpt", "safetensors"):
        for has_crc in (False, True):
            path = folder / f"{'crc' if has_crc else 'plain'}.{format}"
            texts = {"note": "text"} if format == "ckpt" else {}
            ms.save_checkpoint(entries | texts, path, crc_check=has_crc, format=format)
            claims = None if has_crc else getattr(mutations, f"{format}_claims")
            yield Subject(path.name, path.read_bytes(), read_checkpoint, claims, has_crc)


def read_rows(source, shape, classes, folder):
    data = source(folder, shuffle=False)
    rows = list(data.create_tuple_iterator(num_epochs=1, output_numpy=True))
    assert len(rows) == data.get_dataset_size() > 0
    for image, *labels in rows:
        assert image.dtype == np.uint8 and image.size and image.ndim == 3
        assert image.shape[-len(shape) :] == shape
        assert all(0 <= label < most for label, most in zip(labels, classes, strict=True))
    return {n: [(x.shape, hash(x.tobytes())) for x in row] for n, row in enumerate(rows)}


def idx_files():
    arrays = {"train-images-idx3-ubyte": PIXELS[:, :28, :28, 0]}
    arrays["train-labels-idx1-ubyte"] = np.array([3, 9, 0], np.uint8)
    files = {
        name: struct.pack(f">4B{x.ndim}I", 0, 0, 8, x.ndim, *x.shape) + x.tobytes()
        for name, x in arrays.items()
    }
    read = functools.partial(read_rows, dataset.MnistDataset, (28, 28, 1), [10])
    for name, content in files.items():
        beside = tuple(item for item in files.items() if item[0] != name)
        yield Subject(name, content, read, mutations.idx_claims, beside=beside)
        packed, claims = gzip.compress(content, mtime=0), mutations.gzipped_idx_claims
        yield Subject(f"{name}.gz", packed, read, claims, True, beside=beside)


def cifar_files():
    for name, source, classes in [
        ("data_batch_1.bin", dataset.Cifar10Dataset, [10]),
        ("train.bin", dataset.Cifar100Dataset, [20, 100]),
    ]:
        content = b"".join(bytes(n - 1 for n in classes) + x.tobytes() for x in PIXELS)
        yield Subject(name, content, functools.partial(read_rows, source, (32, 32, 3), classes))


def encoded(format, mode="RGB", **options):
    Image.fromarray(PIXELS[0, :12, :10]).convert(mode).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def pictures():
    def mapped(folder, **options):
        return dataset.ImageFolderDataset(folder, **options).map(dataset.vision.Decode())

    decoded = functools.partial(dataset.ImageFolderDataset, decode=True)
    for name, content, claims, source in [
        ("baseline.jpg", encoded("JPEG"), mutations.jpeg_claims, mapped),
        ("progressive.jpg", encoded("JPEG", progressive=True), mutations.jpeg_claims, decoded),
        ("rgba.png", encoded("PNG", "RGBA"), mutations.png_claims, mapped),
        ("palette.png", encoded("PNG", "P", transparency=0), mutations.png_claims, decoded),
        ("rgb.bmp", encoded("BMP"), mutations.bmp_claims, mapped),
        ("palette.bmp", encoded("BMP", "P"), mutations.bmp_claims, decoded),
    ]:
        read = functools.partial(read_rows, source, (3,), [1])
        yield Subject(f"class/{name}", content, read, claims, name.endswith("png"), RuntimeError)


def outcome_of(subject, folder, content, original):
    """An outcome other than "error" and "result" is a fault. `original` is what must be found."""
    (folder / subject.name).write_bytes(content)
    try:
        found = subject.read(folder)
    except Exception as error:
        # A pipeline reports a sample's failure as the cause of its own error.
        cause = error.__cause__ if subject.error is RuntimeError else error
        is_clear = isinstance(error, subject.error) and isinstance(cause, REFUSALS[subject.error])
        is_clear |= "MemoryError: Cannot allocate an image" in str(error)
        return "error" if is_clear and subject.name in str(error) else f"raised {error!r:.300}"
    # A checkpoint that is cut between records loses its checksum, and some of its entries.
    if original is not None and any(original.get(key) != x for key, x in found.items()):
        return "missed changed data"
    return "result"


def cap_memory():
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_BYTES, used + SPARE_BYTES))


def arrays_and_pictures(root):
    return [*checkpoints(root), *idx_files(), *cifar_files(), *pictures()]


def main(root, count, subjects_in):
    """Print the outcomes of at least `count` files. After a crash, the last is still in `root`."""
    faulthandler.enable()
    warnings.simplefilter("ignore")
    subjects = list(subjects_in(root))
    folders = [root / str(number) for number in range(len(subjects))]
    originals = []
    for subject, folder in zip(subjects, folders):
        for name, content in [*subject.beside, (subject.name, subject.content)]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        originals.append(subject.read(folder))
    # Only now, so that the libraries are loaded.
    cap_memory()
    counts, faults = collections.defaultdict(collections.Counter), []
    for subject, folder, original in zip(subjects, folders, originals):
        for number in range(-(-count // len(subjects))):
            faulthandler.dump_traceback_later(SECONDS_PER_FILE, exit=True)
            draws = random.Random(f"{subject.name} {number}")
            is_aimed = subject.claims and number % 4 < subject.claims_in_four
            mutation = subject.claims if is_aimed else mutations.damaged
            while (content := mutation(subject.content, draws)) == subject.content:
                pass
            is_guarded = subject.has_checksum and mutation is mutations.damaged
            outcome = outcome_of(subject, folder, content, original if is_guarded else None)
            if outcome in ("error", "result"):
                counts[subject.name][outcome] += 1
            else:
                faults.append(f"{subject.name}, seed {number}: {outcome}")
    faulthandler.cancel_dump_traceback_later()
    print(json.dumps({"counts": counts, "faults": faults}))
