import re
import sys

import numpy as np
from PIL import Image

from tests.distributed.launching import MPIEXEC, run

EXAMPLE = [sys.executable, "examples/train_from_mindrecord.py"]


def test_pictures_are_converted_and_learned_on_one_rank_and_on_two(tmp_path):
    generator = np.random.default_rng(0)
    for number in range(96):
        # The height of a bright stripe gives the class.
        pixels, kind = (
            generator.integers(100, size=(36, 30 + number, 3), dtype=np.uint8),
            number % 3,
        )
        pixels[12 * kind : 12 * kind + 6] = 255
        (folder := tmp_path / "pictures" / str(kind)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / f"{number}.{'png' if number % 2 else 'jpg'}")
    converted = run([*EXAMPLE, "convert", tmp_path / "pictures", tmp_path / "records/all"])
    assert converted.stdout == "wrote 96 pictures of 3 classes\n", converted.stderr
    training = [*EXAMPLE, "train", tmp_path / "records/all0"]
    for command, steps in ((training, 6), ([*MPIEXEC, "-n", "2", *training, "--ranks"], 3)):
        result = run(command)
        assert result.returncode == 0, result.stderr
        found = re.fullmatch(r"steps in an epoch: (\d+), accuracy .*: (.*)\n", result.stdout)
        assert int(found[1]) == steps and float(found[2]) > 0.95
