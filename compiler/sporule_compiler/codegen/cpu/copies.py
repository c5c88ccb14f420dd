"""Where the packed copies of right factors are kept, and the launches that fill them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sporule_compiler.codegen.assembler import Address, Launch
from sporule_compiler.codegen.backend import Binding
from sporule_compiler.codegen.cpu.blocking import NO_COPY, Product
from sporule_compiler.codegen.cpu.winograd_blocking import WinogradProduct
from sporule_compiler.codegen.prologue import Word, select
from sporule_compiler.primitives.winograd import WinogradWeightGradient
from sporule_compiler.schedule.nest import Buffer, Nest
from sporule_runtime.abi import Frame
from sporule_runtime.program import FIRST_TENSOR_SLOT, PrepackedInput

_MANY_USES = 4


def _is_fixed(layout: Any) -> bool:
    return all(map(_is_fixed, layout)) if type(layout) is tuple else isinstance(layout, int | str)


def address_if(condition: Word, address: Address) -> Address:
    if condition == 0:
        return NO_COPY
    return address._replace(slot=select(condition, address.slot, Frame.ZERO))


class Copies:
    """Finds a place for each packed copy of a right factor that is worth having.

    A Parameter that the program does not write may have a copy that outlives the call. A factor
    that is used in several products or in a loop gets a copy in the arena, and so does one that is
    slow to pack.
    """

    def __init__(self, kernels: Sequence[Nest], binding: Binding) -> None:
        self._binding, self._assembler = binding, binding.assembler
        self._uses = Counter(self._key(nest) for nest in kernels if nest.factors)
        # For each buffer, where its copies are, and whether they have been filled.
        self._made: dict[Buffer, dict[object, tuple[Address, Word]]] = {}

    @staticmethod
    def _key(nest: Nest) -> object:
        assert nest.factors is not None
        buffer, offset, *groups = nest.factors[1]
        return buffer, offset, *map(tuple, groups)

    def forget(self, buffers: Sequence[Buffer]) -> None:
        for buffer in buffers:
            self._made.pop(buffer, None)

    def persistent(
        self, source: Address, product: Product | WinogradProduct, wanted: Word
    ) -> Address | None:
        assembler, (slot, offset, _) = self._assembler, source
        is_whole = slot in assembler.persistent and offset == 0 and _is_fixed(product.layout)
        # A copy counts as filled once the call is over.
        if not (is_whole and assembler.is_certain) or wanted == 0:
            return None
        assert isinstance(slot, int) and isinstance(product.packed_bytes, int)
        kept = PrepackedInput(
            slot - FIRST_TENSOR_SLOT,
            assembler.new_slot(),
            # Each call looks it up, and a string remembers its hash.
            repr(product.layout),
            product.packed_bytes,
            assembler.prologue.register_of(wanted),
            isinstance(product, Product),
        )
        assembler.prepacked.append(kept)
        return Address(kept.slot)

    def winograd(self, product: WinogradProduct, epilogue: list[Any]) -> list[Launch]:
        if isinstance(product.operation, WinogradWeightGradient):
            return [product.weight_gradient(epilogue)]
        copy = self.persistent(self._binding.locate(product.right.buffer), product, 1) or NO_COPY
        return product.convolution(epilogue, copy, self._assembler.allocate(product.packed_bytes))

    def contraction(
        self, nest: Nest, product: Product, epilogue: list[Any], runs: Word
    ) -> list[Launch]:
        """The launches of a product that is launched only at the sizes for which it `runs`."""
        assert nest.factors is not None
        assembler, buffer = self._assembler, nest.factors[1].buffer
        source, key = self._binding.locate(buffer), self._key(nest)
        loop = next((loop for loop in assembler.loops if source in loop.constants), None)
        is_reused = loop is not None or self._uses[key] > 1
        keeps = product.keeps_copy() & runs
        # In training a Parameter has no copy of its own, and many products would each pack it.
        may_last = not is_reused or (keeps == 1 and self._uses[key] < _MANY_USES)
        if may_last and (lasting := self.persistent(source, product, keeps)):
            return [product.launch(nest, epilogue, lasting, keeps)]
        wanted = (product.gains_by_copy() if is_reused else product.packs_often()) & runs
        if wanted == 0:
            return [product.launch(nest, epilogue, NO_COPY, 0)]
        made = self._made.setdefault(buffer, {})
        if key not in made:
            nbytes = product.packed_bytes * (1 if self._uses[key] > 1 else wanted)
            made[key] = assembler.allocate(nbytes, since=loop.start if loop else None), 0
        place, is_filled = made[key]
        made[key] = place, is_filled | wanted
        launch = product.launch(nest, epilogue, address_if(wanted, place), wanted)
        if is_filled == 1:
            return [launch]
        packing = product.launch(nest, [], place, 1)
        packing = packing._replace(items=packing.items * (wanted & (1 - is_filled)))
        if loop is None:
            return [packing, launch]
        assembler.add(packing, loop.before)
        return [launch]
