"""Ways to damage a file. Each takes its bytes and a `random.Random`, and gives other bytes."""

import gzip
import json
import struct
import zlib

from sporule.train import _formats

EXTREMES = [0, 1, -1, -2, 255, 5000, 9000, 13000, 65535, 2**31 - 1, -(2**31), 2**40, 2**63 - 1]


def place_in(data, random):
    """Headers and trailers are short, and would seldom be hit by an even draw."""
    near = random.randrange(min(len(data), 64) or 1)
    return random.choice([near, max(len(data) - 1 - near, 0), *[random.randint(0, len(data))] * 2])


def replaced(data, start, count, new):
    return data[:start] + new + data[start + count :]


def extreme(random, width, order):
    return (random.choice(EXTREMES) % 256**width).to_bytes(width, order)


def flip_bit(data, random):
    start = place_in(data, random)
    flipped = bytes(x ^ 1 << random.randrange(8) for x in data[start : start + 1])
    return replaced(data, start, 1, flipped)


def overwrite(data, random):
    count = random.randint(1, 16)
    new = random.choice([random.randbytes(count), bytes(count), b"\xff" * count])
    return replaced(data, place_in(data, random), count, new)


def cut(data, random):
    return data[: place_in(data, random)]


def delete(data, random):
    return replaced(data, place_in(data, random), random.randint(1, 40), b"")


def insert(data, random):
    return replaced(data, place_in(data, random), 0, random.randbytes(random.randint(1, 40)))


def duplicate(data, random):
    start, end = sorted(place_in(data, random) for _ in range(2))
    return replaced(data, random.choice([end, place_in(data, random)]), 0, data[start:end])


def extreme_integer(data, random):
    width = random.choice([2, 4, 8])
    new = extreme(random, width, random.choice(["big", "little"]))
    return replaced(data, place_in(data, random) // 2 * 2, width, new)


def extreme_varint(data, random):
    new = b"\xff" * random.randint(1, 10) + random.choice([b"\x01", b"\x7f"])
    return replaced(data, place_in(data, random), 1, new)


GENERAL = [flip_bit, overwrite, cut, delete, insert, duplicate, extreme_integer, extreme_varint]


def damaged(data, random):
    for mutation in random.choices(GENERAL, k=random.choice([1, 1, 1, 2, 4])):
        data = mutation(data, random)
    return data


# The rest change what a file claims and keep its framing sound, so they get past the first checks.


def extreme_shape(random):
    return random.choices(EXTREMES, k=random.choice([0, 1, 1, 2, 3, 70]))


def ckpt_claims(data, random):
    message = _formats._record_class().FromString(data)
    value = random.choice(message.value)
    match random.randrange(4):
        case 0:
            value.tensor.dims[:] = extreme_shape(random)
        case 1:
            value.tensor.dims[:], value.tensor.content = [0, *extreme_shape(random)], b""
        case 2:
            value.tensor.type = random.choice([*_formats._TYPES, "str", "Int4", ""]).encode()
        case 3:
            value.tag = random.choice([b"", b" ", b"\0", b"\xff", b"w" * 5000, b"weight"])
    return message.SerializeToString()


def safetensors_claims(data, random):
    end = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:end])
    name = random.choice(sorted(header))
    match random.randrange(5):
        case 0:
            header[name]["shape"] = extreme_shape(random)
        case 1:
            shape = [0, *extreme_shape(random)]
            header["more"] = {"dtype": "F32", "shape": shape, "data_offsets": [0, 0]}
        case 2:
            header[name]["dtype"] = random.choice([*_formats._SHORT_TYPES, "F8_E4M3", "F4", ""])
        case 3:
            header[name]["data_offsets"] = random.choices(EXTREMES, k=2)
        case 4:
            header[random.choice(["", " ", "\0", "\ud800", "w" * 5000])] = header.pop(name)
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data[end:]


def idx_claims(data, random):
    return replaced(data, 4 + 4 * random.randrange(data[3]), 4, extreme(random, 4, "big"))


def gzipped_idx_claims(data, random):
    mutation = random.choice([idx_claims, damaged])
    return gzip.compress(mutation(gzip.decompress(data), random), mtime=0)


def sides(random, width, order):
    first = extreme(random, width, order)
    return first + random.choice([first, extreme(random, width, order)])


def png_with_sides(data, new):
    data = replaced(data, 16, 8, new)
    return replaced(data, 29, 4, struct.pack(">I", zlib.crc32(data[12:29])))


def png_claims(data, random):
    return png_with_sides(data, sides(random, 4, "big"))


def jpeg_with_sides(data, new):
    frame = max(data.find(b"\xff\xc0"), data.find(b"\xff\xc2"))
    return replaced(data, frame + 5, 4, new)


def jpeg_claims(data, random):
    return jpeg_with_sides(data, sides(random, 2, "big"))


def bmp_claims(data, random):
    return replaced(data, 18, 8, sides(random, 4, "little"))
