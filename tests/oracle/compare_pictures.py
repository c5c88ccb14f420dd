"""Compares each vision transform with MindSpore's, pixel for pixel.

    python -m tests.oracle.compare_pictures PYTHON

PYTHON is an interpreter that has MindSpore 2.10. Each call that disagrees is printed.
"""

import io
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

PIXELS = np.random.default_rng(0).integers(256, size=(23, 30, 5), dtype=np.uint8)
WAYS = "NEAREST", "ANTIALIAS", "LINEAR", "CUBIC", "AREA", "PILCUBIC"


def images():
    colour, grey = PIXELS[..., :3].copy(), PIXELS[..., 0].copy()
    found = {"rgb": colour, "grey": grey, "one": grey[..., None], "four": PIXELS[..., :4].copy()}
    found |= {"five": PIXELS, "uint16": colour * np.uint16(257), "int32": grey.astype(np.int32)}
    found |= {x: (colour / 255).astype(x) for x in ("float16", "float32", "float64")}
    found |= {x: Image.fromarray(colour).convert(x) for x in ("RGB", "L", "1", "P", "CMYK", "F")}
    found |= {"RGBA": Image.fromarray(found["four"]), "I": Image.fromarray(found["int32"])}
    return found | {"I;16": Image.fromarray(grey * np.uint16(257))}


def transforms():
    for way in (f"Inter.{name}" for name in WAYS):
        yield from (f"Resize({size}, {way})" for size in (11, 37, (9, 41), (46, 60), (23, 15)))
        yield f"RandomResizedCrop((9, 14), (1, 1), (30 / 23, 30 / 23), {way})"
        for rest in ("", ", True", ", False, (4, 7), 9", ", True, (4, 7), (1, 2, 3)"):
            yield from (f"RandomRotation(({x}, {x}), {way}{rest})" for x in (-33, 90))
    for border in ("CONSTANT", "EDGE", "REFLECT", "SYMMETRIC"):
        yield from (f"Pad({x}, 7, Border.{border})" for x in (2, (1, 3), (1, 2, 33, 0)))
        yield f"RandomCrop((27, 32), (1, 2), False, 0, Border.{border})"
    yield from (f"CenterCrop({size})" for size in (4, 5, 6, 7, (24, 33), (26, 31), (8, 35)))
    for name in ("brightness", "contrast", "saturation"):
        yield from (f"RandomColorAdjust({name}=({x}, {x}))" for x in (0.3, 1.7))
    yield from (f"RandomColorAdjust(hue=({x}, {x}))" for x in (-0.3, 0.1, 0.5))
    yield from ("RandomHorizontalFlip(1.0)", "RandomVerticalFlip(1.0)", "Pad(1, (7, 8, 9))")
    yield from ("HWC2CHW()", "ToTensor()", "ToPIL()", "Rescale(1 / 255, -0.3)")
    yield from ("Normalize([1.5, 2, 3], [4, 5, 0.7])", "Normalize([0.4], [0.3])")


def files():
    pictures, turned = images(), Image.Exif()
    turned[0x0112] = 6
    for kind in ("JPEG", "PNG", "TIFF", "BMP", "GIF", "WEBP", "PPM"):
        for name, options in [
            *((name, {}) for name, x in pictures.items() if isinstance(x, Image.Image)),
            ("RGB", {"exif": turned}),
            ("RGB", {"progressive": True}),
        ]:
            try:
                pictures[name].copy().save(file := io.BytesIO(), kind, **options)
            except (OSError, ValueError):
                continue
            yield f"{kind} {name} {list(options)}", file.getvalue()
            if kind == "JPEG":
                yield f"{kind} {name} {list(options)} with no end", file.getvalue()[:-2]


def results():
    from mindspore.dataset import vision

    cases = [(source, name, x) for source in transforms() for name, x in images().items()]
    whole = "RandomCropDecodeResize(9, (1, 1), (30 / 23, 30 / 23))"
    for name, data in files():
        for source in ("Decode()", "Decode(True)", whole):
            cases.append((source, name, np.frombuffer(data, np.uint8)))
    for side in range(24, 200):
        tall = np.zeros((side, 23), np.uint8)
        for name, x in [("tall", tall), ("wide", tall.T.copy())]:
            for size in (23, 46, 69):
                cases.append((f"Resize({size})", f"{name} {side}", x))
                cases.append((f"Resize({size})", f"{name} {side} L", Image.fromarray(x)))
    found = {}
    for source, name, image in cases:
        try:
            found[source, name] = np.array(eval(source, vars(vision))(image.copy()))
        except Exception as error:
            found[source, name] = f"{type(error).__name__}: {error}"[:120]
    return found


def difference(ours, theirs):
    if isinstance(theirs, str):
        return None
    if isinstance(ours, str):
        return ours
    if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
        return f"{ours.dtype}{ours.shape}, and MindSpore has {theirs.dtype}{theirs.shape}"
    gaps = np.abs(ours.astype(float) - theirs)
    wrong = gaps > (1e-5 * np.abs(theirs).max() if ours.dtype.kind == "f" else 0)
    return f"{wrong.mean():.1%} differ, by up to {gaps.max():.3g}" if wrong.any() else None


def main(python):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results")
        subprocess.run([python, "-I", __file__, "--save", path], check=True)
        expected = pickle.loads(path.read_bytes())
    for case, ours in results().items():
        if found := difference(ours, expected[case]):
            print(*case, found, sep=" | ")


if __name__ == "__main__":
    if sys.argv[1] == "--save":
        Path(sys.argv[2]).write_bytes(pickle.dumps(results()))
    else:
        main(sys.argv[1])
