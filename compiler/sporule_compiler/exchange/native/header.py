"""The C header that declares an exported network."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from sporule_compiler.codegen.target import Target
from sporule_compiler.exchange.native.signature import MOST_AXES, Signature
from sporule_compiler.ir.graph import TensorType

_ELEMENTS = {
    "bool": "uint8_t",
    "float16": "uint16_t",
    "bfloat16": "uint16_t",
    "float32": "float",
    "float64": "double",
    "complex64": "struct { float real, imaginary; }",
    "complex128": "struct { double real, imaginary; }",
}

_TEMPLATE = """\
/* A network that Sporule exported for {triple}, with these features:
 * {features}
 * Link with: cc main.c {name}.o -lm -lpthread */
#ifndef SPORULE_{macro}_H
#define SPORULE_{macro}_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

#ifndef SPORULE_TENSOR_DEFINED
#define SPORULE_TENSOR_DEFINED
/* The elements are in row-major order. Sizes beyond a tensor's rank are not read. */
typedef struct {{ void *data; int64_t shape[{axes}]; }} sporule_tensor;
#endif

{tensors}
typedef struct {name} {name};

/* Maps the weights and starts the threads. 0 threads means one for each core. NULL on failure. */
{name} *{name}_open(const char *weights_path, int threads);

/* Gives 0 on success. The outputs belong to the handle, and last until its next run has ended.
 * One thread at a time may use a handle. */
int {name}_run({name} *handle, const sporule_tensor *inputs, sporule_tensor *outputs);

/* Why the handle's last run failed. Given NULL, why this thread's last open failed. */
const char *{name}_error(const {name} *handle);

void {name}_close({name} *handle);

#ifdef __cplusplus
}}
#endif

#endif
"""


def _comment(text: str) -> str:
    """Names are the user's, and must not end the comment or its line."""
    return "".join(x if x.isprintable() and x not in "/\\" else "_" for x in text)


def _declarations(
    name: str, side: str, tensors: Sequence[tuple[str, TensorType]], signature: Signature
) -> Iterator[str]:
    yield f"#define {name.upper()}_{side.upper()}S {len(tensors)}"
    for number, (label, (shape, dtype)) in enumerate(tensors):
        described = f"{label}: {dtype.name}[{signature.described_shape(label, shape)}]"
        element = _ELEMENTS.get(dtype.name, f"{dtype.name}_t")
        yield f"typedef {element} {name}_{side}_{number}; /* {_comment(described)} */"
    yield ""


def header(name: str, signature: Signature, target: Target) -> str:
    inputs = _declarations(name, "input", signature.inputs, signature)
    outputs = _declarations(name, "output", signature.outputs, signature)
    return _TEMPLATE.format(
        name=name,
        macro=name.upper(),
        triple=target.triple,
        features=" ".join(sorted(target.features)),
        axes=MOST_AXES,
        tensors="\n".join([*inputs, *outputs]),
    )
