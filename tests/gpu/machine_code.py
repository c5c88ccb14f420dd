"""Reads a kernel's machine code, through NVIDIA's disassembler."""

import collections
import re
import subprocess
import tempfile

from cuda.pathfinder import find_nvidia_binary_utility

from sporule_compiler.codegen.cuda import ptx
from sporule_runtime.abi import THREADS

# From the CUDA programming guide's table of technical specifications, for a multiprocessor.
REGISTERS, MOST_THREADS, RESERVED_SHARED_BYTES = 1 << 16, 2048, 1024
SHARED_BYTES = {(8, 0): 164 << 10, (9, 0): 228 << 10}


class MachineCode:
    def __init__(self, entry, capability):
        with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
            file.write(ptx.cubin_of(entry, capability)[1])
            file.flush()
            command = [find_nvidia_binary_utility("nvdisasm") or "nvdisasm", file.name]
            text = subprocess.check_output(command, text=True)
        counts = re.findall(r"EIATTR_REGCOUNT.*?index@.*?\.word\s+(0x\w+)", text, re.DOTALL)
        self.registers = max(int(number, 16) for number in counts)
        # Each line is a label, or an instruction's name and its operands.
        self.lines = re.findall(
            r"^(\.L_x_\d+):|^\s+/\*\w+\*/\s+(?:@!?U?P\w+ )?([A-Z][\w.]*)(.*);", text, re.MULTILINE
        )
        # The assembler pads with loads to no register, and spells a far jump as a call.
        self.lines = [
            (label, "BRA" if name.startswith("CALL") and ".L_x_" in operands else name, operands)
            for label, name, operands in self.lines
            if (name, operands.strip()) != ("LDS", "RZ, [RZ]")
        ]
        # A warp's registers come in units of 256.
        by_registers = REGISTERS // (-(-self.registers // 8) * 8 * THREADS)
        by_shared = SHARED_BYTES[capability] // (entry.kernel.shared_bytes + RESERVED_SHARED_BYTES)
        self.occupancy = min(min(by_registers, by_shared) * THREADS / MOST_THREADS, 1)

    @property
    def spills(self):
        return sum(name.startswith(("STL", "LDL")) for _, name, _ in self.lines)

    def loops(self):
        """How often each instruction occurs in each loop, the shortest loop first."""
        labels = {label: number for number, (label, _, _) in enumerate(self.lines) if label}
        found = []
        for end, (_, name, operands) in enumerate(self.lines):
            target = re.search(r"\.L_x_\d+", operands)
            if name.startswith("BRA") and target and labels[target[0]] < end:
                found.append([x for _, x, _ in self.lines[labels[target[0]] : end] if x])
        return [collections.Counter(names) for names in sorted(found, key=len)]

    def loop_with(self, *prefixes):
        """The innermost loop that has all these instructions."""
        return next(loop for loop in self.loops() if all(count(loop, x) for x in prefixes))


def count(loop, prefixes):
    return sum(times for name, times in loop.items() if name.startswith(prefixes))
