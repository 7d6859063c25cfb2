"""Runs the exported jobs of the differential suite on a GPU and records their answers.

Usage: record.py JOBS OUT

Needs Python, the CUDA driver and ptxas. Writes OUT/answers.txt, with a digest for each answer,
and OUT/raw.zip, with the bytes behind each digest. With --assemble-only it needs no GPU.
"""

import argparse
import ctypes
import hashlib
import os
import signal
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from pathlib import Path
from typing import Any

MAX_DYNAMIC_SHARED_BYTES = 8  # A CUfunction_attribute.
SECONDS_PER_JOB = 10
TENSOR_MAP_BYTES = 128


class JobError(Exception):
    """The driver refused a job, or its kernel faulted."""


def fields(job: Path, key: str) -> list[list[str]]:
    """The words of each line of a job whose first word is one of those in key."""
    lines = (line.split() for line in job.read_text().splitlines())
    return [words for words in lines if words[0] in key.split()]


def assemble(ptx: Path, cubins: Path) -> bool:
    # The simulator rounds every mul and add, so ptxas must not fuse them.
    command = ["ptxas", "-arch=sm_90a", "--fmad=false", "-w", ptx, "-o", cubins / ptx.name]
    return subprocess.run([str(word) for word in command], check=False).returncode == 0


def call(name: str, *arguments: object) -> None:
    status = getattr(driver(), name)(*arguments)
    if status != 0:
        raise JobError(f"{name} returned CUDA error {status}")


@cache
def driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def open_gpu() -> str:
    """Makes the first GPU current, and describes it."""
    context, version = ctypes.c_void_p(), ctypes.c_int()
    name = ctypes.create_string_buffer(256)
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuDeviceGetName", name, len(name), 0)
    call("cuDriverGetVersion", ctypes.byref(version))
    return f"{name.value.decode()}, CUDA {version.value // 1000}.{version.value % 1000 // 10}"


def tensor_map(buffer: int, numbers: str) -> ctypes.Array[ctypes.c_char]:
    """Has the driver encode a map. Each axis has a size, a stride, a box and a step."""
    offset, element, swizzle, nan, *axes = (int(word) for word in numbers.split(","))
    rank = len(axes) // 4
    wide, narrow = ctypes.c_uint64 * rank, ctypes.c_uint32 * rank
    room = ctypes.create_string_buffer(2 * TENSOR_MAP_BYTES)
    start = -ctypes.addressof(room) % TENSOR_MAP_BYTES
    encoded = (ctypes.c_char * TENSOR_MAP_BYTES).from_buffer(room, start)
    address = ctypes.c_uint64(buffer + offset)
    shape = wide(*axes[0::4]), wide(*axes[5::4]), narrow(*axes[2::4]), narrow(*axes[3::4])
    modes = 0, (0, 32, 64, 128).index(swizzle), 0, nan
    call("cuTensorMapEncodeTiled", encoded, element, rank, address, *shape, *modes)
    return encoded


def run(job: Path, cubins: Path) -> dict[str, bytes]:
    """Launches one job and returns its answers."""
    signal.alarm(SECONDS_PER_JOB)  # Ends this worker if the kernel never does.
    module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
    cubin = cubins / fields(job, "ptx")[0][1]
    call("cuModuleLoad", ctypes.byref(module), bytes(cubin))
    call("cuModuleGetFunction", ctypes.byref(kernel), module, fields(job, "entry")[0][1].encode())
    values: list[Any] = []
    buffers = []
    for kind, size, content in fields(job, "buffer scalar tensor"):
        if kind == "tensor":
            values.append(tensor_map(values[int(size)].value, content))
            continue
        value = ctypes.c_uint64(int(content) if kind == "scalar" else 0)
        if kind == "buffer":
            data = (job.parent / content).read_bytes().ljust(int(size), b"\0")
            call("cuMemAlloc_v2", ctypes.byref(value), ctypes.c_size_t(len(data)))
            call("cuMemcpyHtoD_v2", value, data, ctypes.c_size_t(len(data)))
            buffers.append(value)
        values.append(value)
    *sizes, shared = (int(word) for word in fields(job, "launch")[0][1:])
    pointers = (ctypes.c_void_p * len(values))(*(ctypes.addressof(value) for value in values))
    call("cuFuncSetAttribute", kernel, MAX_DYNAMIC_SHARED_BYTES, shared)
    call("cuLaunchKernel", kernel, *sizes, shared, None, pointers, None)
    call("cuCtxSynchronize")
    answers = {}
    for _, name, parameter, offset, size in fields(job, "answer"):
        answer = ctypes.create_string_buffer(int(size))
        address = ctypes.c_uint64(values[int(parameter)].value + int(offset))
        call("cuMemcpyDtoH_v2", answer, address, ctypes.c_size_t(int(size)))
        answers[name] = answer.raw
    for buffer in buffers:
        call("cuMemFree_v2", buffer)
    call("cuModuleUnload", module)
    signal.alarm(0)
    return answers


def run_all(jobs: list[Path], cubins: Path) -> Iterator[dict[str, bytes] | None]:
    """Yields each job's answers, or None. A fault ruins a context, so a new process follows it."""
    remaining = jobs[::-1]
    while remaining:
        with ProcessPoolExecutor(1, initializer=open_gpu) as worker:
            try:
                while remaining:
                    job = remaining.pop()
                    yield worker.submit(run, job, cubins).result()
            except (JobError, BrokenProcessPool) as error:
                print(f"{job.stem}: {error}", file=sys.stderr)
                yield None


def record(jobs: list[Path], cubins: Path, out: Path) -> bool:
    with ProcessPoolExecutor(1) as worker:
        gpu = worker.submit(open_gpu).result()
    out.mkdir(parents=True, exist_ok=True)
    digests, complete = {}, True
    with zipfile.ZipFile(out / "raw.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=4) as raw:
        stored = set()
        for answers in run_all(jobs, cubins):
            complete &= answers is not None
            for name, data in (answers or {}).items():
                digests[name] = hashlib.sha256(data).hexdigest()[:16]
                if digests[name] not in stored:
                    stored.add(digests[name])
                    raw.writestr(digests[name], data)
    lines = [f"# {gpu}", *(f"{name} {digests[name]}" for name in sorted(digests))]
    (out / "answers.txt").write_text("\n".join(lines) + "\n")
    print(f"Recorded {len(digests)} answers on {gpu}")
    return complete


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--assemble-only", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as threads:
        cubins = Path(folder)
        sources = sorted(options.jobs.glob("*.ptx"))
        complete = all(list(threads.map(lambda ptx: assemble(ptx, cubins), sources)))
        if not options.assemble_only:
            jobs = sorted(options.jobs.glob("*.job"))
            jobs = [job for job in jobs if (cubins / fields(job, "ptx")[0][1]).exists()]
            complete &= record(jobs, cubins, options.out)
    return 0 if complete else 1


if __name__ == "__main__":
    sys.exit(main())
