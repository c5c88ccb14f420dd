"""Random programs, full of Python's own values, give in a graph what they give eagerly.

Numbers, containers, attributes and views change inside branches and loops on tensors. Every number
is a small multiple of a power of two, so the two ways must agree exactly, ties included.
`--exhaustive` runs 20,000 programs.
"""

import contextlib
import random
import threading
import types
import warnings

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor
from tests.compiler.graphs import function_from

HEAD = """\
def program(x, y, rate, count):
    a, view = x * 1, y * 1
    f, g, i, j, flag = 0.5, rate, 1, count, False
    pair, table, items, box = (0.25, 2), {"rate": 1.0, "steps": 0}, [0.0, -1.5], Box(rate=2.0)
"""
RESULT = "return a, view * 1, f, g, i, j, flag, pair, table, items, box.rate"

FLOAT_PLACES = ["f", "g", "table['rate']", "items[0]", "items[-1]", "box.rate"]
GRAMMAR = {
    "float_place": FLOAT_PLACES,
    "int_place": ["i", "j", "table['steps']"],
    "element": ["a[0, 0]", "a[-1, -1]", "y[0]", "x.max()", "x.min()", "view.sum()"],
    "float": (
        [
            *FLOAT_PLACES,
            *["0.75", "-2.0", "rate", "pair[0]", "config['scale']", "outer.shift"],
            *["{element}.item()", "float({element})"] * 2,
        ],
        [
            *["({float} + {float})", "({float} - {int})", "({float} * 0.5)", "abs({float})"],
            *["max({float}, {float})", "min({float}, {float})", "float({int})"],
            *["({float} if {bool} else {float})", "items[{int} % 2]", "({int} / 4)"],
        ],
    ),
    "int": (
        ["i", "j", "2", "-1", "count", "pair[1]", "table['steps']", "len(x)", "x.shape[1]"],
        [
            *["({int} + {int})", "({int} - {int})", "({int} % 3)", "({int} // 2)"],
            *["int({float})", "int({bool})", "max({int}, {int})", "({int} if {bool} else {int})"],
        ],
    ),
    "bool": (
        ["flag", "bool({element} > 0)", "{element}.item() < 0.5", "rate > 0"],
        [
            *["{float} < {float}", "{float} >= {float}", "{int} == {int}", "{int} > {int}"],
            *["({bool} and {bool})", "({bool} or {bool})", "(not {bool})", "({int} in (0, 2))"],
        ],
    ),
    "test": ["{element} > 0", "{element} < 0.5", "{bool}"],
    "view": [
        *["a.reshape(-1)", "a[:, ::2].reshape(-1)", "a.swapaxes(0, 1).reshape(-1)", "a[0]"],
        *["a[::-1].reshape(-1)", "a[:, -1]", "a[:, :1].contiguous()[:, 0]", "a.contiguous()[-1]"],
        *["a[{int} % len(x)]", "a[:, ::2][{int} % len(x)].contiguous()", "y * 1"],
    ],
    "statement": [
        *["{float_place} = {float}", "{float_place} += {float}", "{float_place} *= 0.5"] * 2,
        *["{int_place} = {int}", "{int_place} += 1", "flag = {bool}", "f, g = g, f"],
        *["pair = ({float}, {int})", "f, i = pair", "items = [{float}, {float}]"],
        *["table = {{'rate': {float}, 'steps': {int}}}", "items.reverse()"],
        *["a = a * 0.5 + {float}", "a[0, -1] = {float}", "view[0] = {float}", "view = {view}"],
        "view = {view}; view[-1] = {float}",
    ],
    "jump": [RESULT],
    "loop_jump": [RESULT, "break", "continue", "break", "continue"],
    "turns": ["2", "len(x)", "count", "int({element} > 0) + 1", "{int} % 3"],
}


class Writer:
    """Fills the fields of a template from the grammar. A pair of lists is leaves and compounds."""

    def __init__(self, seed):
        self.random, self.depth = random.Random(seed), 0

    def __getitem__(self, kind):
        options = GRAMMAR[kind]
        if isinstance(options, tuple):
            options = options[self.depth < 4 and self.random.random() < 0.45]
        self.depth += 1
        text = self.random.choice(options).format_map(self)
        self.depth -= 1
        return f"({text})" if kind == "bool" else text

    def block(self, depth, in_loop=False):
        lines = []
        for _ in range(self.random.randint(1, 3 if depth == 2 else 2)):
            kinds = ["plain"] * (3 - depth) + ["if", "if", "jump", "while", "for"] * bool(depth)
            kind = self.random.choice(kinds)
            if kind == "plain":
                lines.append(self["statement"])
                continue
            inner = indented(self.block(depth - 1, in_loop or kind in ("while", "for")))
            if kind == "if":
                others = ["else:", *indented(self.block(depth - 1, in_loop))]
                lines += [f"if {self['test']}:", *inner, *others * self.random.randint(0, 1)]
            elif kind == "jump":
                jump = self["loop_jump" if in_loop else "jump"]
                lines += [f"if {self['test']}:", *inner, f"    {jump}"]
            elif kind == "while":
                head = f"while turn{depth} < 3 and {self['test']}:"
                lines += [f"turn{depth} = 0", head, f"    turn{depth} += 1", *inner]
            else:
                lines += [f"for step in range({self['turns']}):", "    i += step", *inner]
        return lines


def indented(lines):
    return ["    " + line for line in lines]


def plain(result):
    """Numbers become text, so that 1 is not 1.0 or True."""
    if isinstance(result, dict):
        return {key: plain(x) for key, x in result.items()}
    if isinstance(result, tuple | list):
        return type(result)(map(plain, result))
    return result.tolist() if isinstance(result, Tensor) else repr(result)


@contextlib.contextmanager
def another_thread():
    """With one about, a trace has to work out which writes are its own."""
    done = threading.Event()
    thread = threading.Thread(target=done.wait)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def check(seed):
    """Whether the program ran as a graph at every call."""
    writer, generator = Writer(seed), np.random.default_rng(seed)
    text = HEAD + "".join(f"{line}\n" for line in indented([*writer.block(2), RESULT]))
    config, outer = {"scale": 0.5, "unread": np.zeros(3)}, types.SimpleNamespace(shift=-0.25)
    program = function_from(text, config=config, outer=outer, Box=types.SimpleNamespace)
    graph, fallbacks = ms.jit(program), ms.stats()["eager_fallbacks"]
    change, shape, rate = seed % 4, generator.integers(1, 5, 2), 0.5
    for call in range(4):
        x, y = (Tensor(generator.integers(-8, 9, size) / 4) for size in (shape, shape[1]))
        count = ms.mutable(int(generator.integers(0, 4)))
        found, expected = (plain(way(x, y, rate, count)) for way in (graph, program))
        assert found == expected, f"seed {seed}, call {call}:\n{text}"
        if change == 1:
            shape = generator.integers(1, 5, 2)
        elif change == 2:
            rate = float(generator.integers(-4, 5) / 4)
        elif change == 3 and call == 1:
            config["scale"], outer.shift = (1.5, -0.25) if seed % 8 == 3 else (0.5, 1.0)
    return ms.stats()["eager_fallbacks"] == fallbacks


@pytest.mark.parametrize("share", range(8))
def test_generated_python(share, pytestconfig, lenient):
    count = 2500 if pytestconfig.getoption("exhaustive") else 12
    company = another_thread() if share % 2 else contextlib.nullcontext()
    with company, warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        captured = sum(map(check, range(share * 2500, share * 2500 + count)))
    # A program that runs eagerly agrees with itself, which shows nothing.
    assert captured >= 0.8 * count
