#!/usr/bin/env python3
"""Compiles the zoo of sound and faulty kernels, or runs the fuzzer on it. See docs/zoo.md."""

import argparse
import fnmatch
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
ZOO = ROOT / "zoo"
NOT_IN_KERNEL_JSON = {"about", "when", "source", "arch", "flags", "like", "faults"}
MACRO_DEFAULTS = {
    "format": "",
    "dtype": "",
    "bits": 0,
    "group": 0,
    "zero_points": "none",
    "bias": False,
    "weights": "rounded",
    "subnormals": "kept",
}
Json = dict[str, Any]


@dataclass(frozen=True)
class Kernel:
    """A table of the manifest, with everything that it inherits."""

    name: str
    parent: str | None
    keys: Json

    @property
    def path(self) -> str:
        return f"{'faulty' if self.parent else 'sound'}/{self.name}"


def merged(base: Any, change: Any) -> Any:
    """Tables merge by key and lists of tables by position; anything else is replaced."""
    if isinstance(base, dict) and isinstance(change, dict):
        return base | {key: merged(base.get(key), value) for key, value in change.items()}
    if isinstance(base, list) and isinstance(change, list) and isinstance(base[0], dict):
        return [*map(merged, base, change), *base[len(change) :]]
    return change


def kernels() -> Iterator[Kernel]:
    sound: dict[str, Json] = {}
    for name, table in tomllib.loads((ZOO / "manifest.toml").read_text()).items():
        faults = table.pop("faults", {})
        sound[name] = merged(sound[table["like"]], table) if "like" in table else table
        yield Kernel(name, None, sound[name])
        for fault, changes in faults.items():
            yield Kernel(fault, name, merged(sound[name], changes))


def nvcc_arguments(kernel: Kernel) -> list[str]:
    source = kernel.keys["source"]
    planted = f'FAULT("{kernel.name}")' in (ZOO / "src" / source).read_text()
    computes = kernel.keys["computes"]
    settings = MACRO_DEFAULTS | (computes[0] if isinstance(computes, list) else computes)
    macros = [
        f"-D{key.upper()}={str(settings[key]).lower()}"
        for key in MACRO_DEFAULTS
        if not isinstance(settings[key], list)
    ]
    fault = f'-DPLANTED="{kernel.name if planted else ""}"'
    arch = kernel.keys.get("arch", "sm_80").replace("sm_", "compute_")
    common = ["-ptx", f"-arch={arch}", "-std=c++17", "-O3"]
    return [source, *common, *kernel.keys.get("flags", []), *macros, fault]


def stamp(arguments: list[str]) -> str:
    """The first line of a PTX file. ZooFilesTest computes the same hash."""
    sources = b"".join((ZOO / "src" / name).read_bytes() for name in (arguments[0], "common.cuh"))
    return f"// {hashlib.sha256(sources).hexdigest()} nvcc {shlex.join(arguments)}\n"


def compile_ptx(arguments: list[str]) -> str:
    nvcc = shutil.which(os.environ.get("NVCC", "nvcc"))
    if nvcc is None:
        sys.exit("No nvcc: put it on PATH or set NVCC.")
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "kernel.ptx")
        command = [os.path.abspath(nvcc), *arguments, "-o", str(out)]
        if subprocess.run(command, cwd=ZOO / "src", check=False).returncode != 0:
            sys.exit(f"Could not compile: nvcc {shlex.join(arguments)}")
        lines = (" ".join(re.sub("//.*", "", line).split()) for line in out.read_text().split("\n"))
    return "".join(f"{line}\n" for line in lines if line)


def kernel_json(kernel: Kernel) -> str:
    keys: Json = {"ptx": "kernel.ptx"} | ({} if "launches" in kernel.keys else {"entry": "kernel"})
    keys |= {key: value for key, value in kernel.keys.items() if key not in NOT_IN_KERNEL_JSON}
    lines = []
    for key, value in keys.items():
        text = json.dumps(value)
        if key == "launches":
            text = "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"
        lines.append(f'  "{key}": {text}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def compile_all(_: argparse.Namespace) -> int:
    """Writes each kernel's folder, and index.tsv for readers that have no TOML parser."""
    zoo = list(kernels())
    index = [f"# {hashlib.sha256((ZOO / 'manifest.toml').read_bytes()).hexdigest()} manifest.toml"]
    for kernel in zoo:
        folder = ZOO / kernel.path
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "kernel.json").write_text(kernel_json(kernel))
        ptx = folder / "kernel.ptx"
        arguments = nvcc_arguments(kernel)
        if not (ptx.exists() and ptx.read_text().startswith(stamp(arguments))):
            print(kernel.path, file=sys.stderr)
            ptx.write_text(stamp(arguments) + compile_ptx(arguments))
        index.append(f"{kernel.path}\t{kernel.parent or '-'}\t{kernel.keys.get('when', '1')}")
    (ZOO / "index.tsv").write_text("\n".join(index) + "\n")
    for ptx in list(ZOO.glob("*/*/kernel.ptx")):
        if ptx.parent not in {ZOO / kernel.path for kernel in zoo}:
            shutil.rmtree(ptx.parent)
    return 0


def fuzz(kernel: Kernel, seed: int, budget: list[str], out: Path) -> Json:
    """One run in a process of its own, or its saved result if these same files have had it."""
    folder = out / f"{kernel.name}-{seed}"
    files = [ZOO / kernel.path / name for name in ("kernel.json", "kernel.ptx")]
    key = [*budget, hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()]
    saved = folder / "result.json"
    if saved.exists():
        earlier: Json = json.loads(saved.read_text())
        if earlier["key"] == key and is_right(kernel, earlier):
            return earlier
    folder.mkdir(parents=True, exist_ok=True)
    command = [str(ROOT / "assay"), "fuzz", str(files[0]), "--json", "--seed", str(seed), *budget]
    start = time.monotonic()
    done = subprocess.run([*command, "--out", folder], capture_output=True, text=True, check=False)
    result = {
        "key": key,
        "exit": done.returncode,
        "seconds": time.monotonic() - start,
        "report": json.loads(done.stdout) if done.stdout.startswith("{") else {},
        "stderr": done.stderr[-2000:],
    }
    saved.write_text(json.dumps(result, indent=2))
    return result


def is_right(kernel: Kernel, result: Json) -> bool:
    expected = (1, "fail") if kernel.parent else (0, "pass")
    return (result["exit"], result["report"].get("verdict")) == expected


def describe(result: Json) -> str:
    failure = result["report"].get("failure")
    if failure:
        return "{kind} at M={M} K={K} N={N}".format(**failure)
    return str(result["report"].get("verdict", f"exit {result['exit']}"))


def run_all(options: argparse.Namespace) -> int:
    chosen = [
        kernel
        for kernel in kernels()
        if any(
            fnmatch.fnmatch(name, pattern)
            for pattern in options.kernels or ["*"]
            for name in (kernel.name, *kernel.path.split("/")[:1])
        )
    ]
    if not chosen:
        sys.exit(f"No kernel matches {' '.join(options.kernels)}.")
    budget = ["--cases", str(options.cases)] if options.cases else []
    budget += ["--seconds", options.seconds] if options.seconds else []
    wrong = []
    print(f"{'kernel':<38}{'right':>6}{'most cases':>12}{'most s':>8}  result")
    for kernel in chosen:
        results = {seed: fuzz(kernel, seed, budget, options.out) for seed in options.seeds}
        missed = [seed for seed, result in results.items() if not is_right(kernel, result)]
        wrong += [f"{kernel.path} (seed {seed})" for seed in missed]
        cases = max(result["report"].get("cases", 0) for result in results.values())
        seconds = max(result["seconds"] for result in results.values())
        score = f"{len(results) - len(missed)}/{len(results)}"
        shown = describe(results[(missed or options.seeds)[0]])
        print(f"{kernel.path:<38}{score:>6}{cases:>12}{seconds:>8.1f}  {shown}", flush=True)
    runs = len(chosen) * len(options.seeds)
    print(f"{runs - len(wrong)} of {runs} verdicts are right.")
    for run in wrong:
        print(f"wrong: {run}")
    return 1 if wrong else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    build = commands.add_parser("compile", help="compile what changed, with $NVCC or nvcc")
    build.set_defaults(action=compile_all)
    run = commands.add_parser("run", help="fuzz the kernels and print a table")
    run.set_defaults(action=run_all)
    run.add_argument("kernels", nargs="*", help="sound, faulty, or patterns of names; default all")
    run.add_argument(
        "--seeds", type=lambda text: [int(seed) for seed in text.split(",")], default="1,2,3,4,5"
    )
    budget = run.add_mutually_exclusive_group()
    budget.add_argument("--seconds", help="for each run; by default as fuzz has it")
    budget.add_argument("--cases", type=int, help="for each run, in place of a time")
    run.add_argument(
        "--out",
        type=Path,
        default=ROOT / "target" / "zoo",
        help="keeps the results; right ones are not run again, so empty it after changing Assay",
    )
    options = parser.parse_args()
    return int(options.action(options))


if __name__ == "__main__":
    sys.exit(main())
