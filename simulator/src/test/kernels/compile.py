"""Compiles the whole kernels of the differential suite to the PTX that is committed. Needs no GPU.

Usage: compile.py [SOURCE...]

Needs nvcc and Triton. Set OLD_NVCC to build the fast-math variant with an older toolkit.

A comment "// launch ENTRY GRID BLOCK SHARED ARGUMENT..." describes a launch, and is copied to the
PTX. An argument is a buffer of random values (f16*COUNT), of small whole numbers (whole-f16*COUNT)
or of zeros whose final content is recorded (out*BYTES); or it is a scalar (i32=VALUE).
"""

import gzip
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import triton
from triton.backends.compiler import GPUTarget
from triton_kernels import LAUNCHES, Launch

SOURCES = Path(__file__).resolve().parent
TARGET = SOURCES.parent / "resources/assay/simulator/differential/kernels"
MOST_BLOCKS = 8
VARIANTS = {
    "O3": ["nvcc", "-O3", "-arch=sm_90"],
    "G": ["nvcc", "-G", "-arch=sm_90"],
    "fast": [os.environ.get("OLD_NVCC", "nvcc"), "--use_fast_math", "-lineinfo", "-arch=sm_80"],
}


def save(name: str, launches: list[str], ptx: str) -> None:
    ptx = re.sub(r'(\.file\s+\d+\s+")[^"]*/', r"\1", ptx)
    text = "\n".join([*launches, ptx])
    TARGET.mkdir(parents=True, exist_ok=True)
    (TARGET / f"{name}.ptx.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def compile_cuda(source: Path) -> None:
    text = source.read_text()
    # Debug sections name the source's folder, so it is compiled in a neutral one.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, source.name).write_text(text)
        for variant, command in VARIANTS.items():
            arguments = [*command, "-std=c++17", "-ptx", source.name, "-o", "out.ptx"]
            subprocess.run(arguments, cwd=folder, check=True)
            launches = re.findall(r"^// launch .*", text, re.MULTILINE)
            save(f"{source.stem}-{variant}", launches, Path(folder, "out.ptx").read_text())


def triton_type(argument: str) -> str:
    element = re.sub(r"^f", "fp", re.sub(r"^\w+-|[*=].*", "", argument))
    return f"*{element}" if "*" in argument else element


def compile_triton(launch: Launch) -> None:
    arguments = launch.arguments.split()
    names = launch.kernel.arg_names
    types = [triton_type(argument) for argument in arguments]
    signature = dict(zip(names, types + ["constexpr"] * len(launch.constants), strict=True))
    constants = dict(zip(names[len(types) :], launch.constants, strict=True))
    # The hints that Triton's launcher derives from the arguments.
    hints = {
        (i,): [["tt.divisibility", 16]]
        for i, argument in enumerate(arguments)
        if "*" in argument or (argument.startswith("i") and int(argument[4:]) % 16 == 0)
    }
    compiled = triton.compile(
        triton.compiler.ASTSource(launch.kernel, signature, constants, hints),
        GPUTarget("cuda", launch.capability, 32),
        {"num_warps": launch.warps, "num_stages": launch.stages, "num_ctas": launch.cluster},
    )
    # Triton adds two pointers to scratch memory, of which the first holds tensor maps.
    scratch = compiled.metadata.global_scratch_size * MOST_BLOCKS
    line = (
        f"// launch {compiled.metadata.name} {launch.grid} {32 * compiled.metadata.num_warps}"
        f" {compiled.metadata.shared} {launch.arguments}"
        f" {f'u8*{scratch}' if scratch else 'i64=0'} i64=0"
    )
    # The debug sections spell out this checkout's path.
    ptx = re.sub(r"\.section\s+\.debug_info\s*\{[^}]*\}", "", compiled.asm["ptx"])
    save(f"triton-{launch.name}", [line], ptx)


def main() -> None:
    sources = [Path(name) for name in sys.argv[1:]]
    for source in sources or [*sorted(SOURCES.glob("*.cu")), SOURCES / "triton_kernels.py"]:
        if source.suffix == ".cu":
            compile_cuda(source)
        else:
            for launch in LAUNCHES:
                compile_triton(launch)


if __name__ == "__main__":
    main()
