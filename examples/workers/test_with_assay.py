"""Assay from pytest: `pytest examples/workers`. Set ASSAY if it is not this checkout's."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


def fuzz(out: Path, *arguments: str) -> dict[str, Any]:
    """A seed and a number of cases make the run the same on every machine."""
    assay = os.environ.get("ASSAY", str(ROOT / "assay"))
    command = [assay, "fuzz", *arguments, "--seed", "1", "--cases", "300", "--out", str(out)]
    done = subprocess.run([*command, "--json"], capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def worker(script: str, flags: str) -> list[str]:
    return ["--worker", shlex.join([sys.executable, str(HERE / script)]), *flags.split()]


def test_a_cuda_kernel_passes(tmp_path: Path) -> None:
    report = fuzz(tmp_path, str(ROOT / "zoo/sound/nbits4-packed/kernel.json"))
    assert report["verdict"] == "pass", report["failure"]


@pytest.mark.parametrize(
    ("flags", "verdict"),
    [
        ("--group 32 --zero-points none", "pass"),
        ("--group 512 --zero-points none", "fail"),
        ("--group 32 --zero-points packed", "fail"),  # With g_idx, they are ignored.
    ],
)
def test_onnxruntime(tmp_path: Path, flags: str, verdict: str) -> None:
    if pytest.importorskip("onnxruntime").__version__ != "1.26.0":
        pytest.skip("these are the verdicts of onnxruntime 1.26.0")
    report = fuzz(tmp_path, *worker("onnxruntime_worker.py", f"--bits 4 {flags}"))
    assert report["verdict"] == verdict


@pytest.mark.skipif(sys.platform == "darwin", reason="MLX sums in fp32 on Apple hardware")
@pytest.mark.parametrize(("sums", "verdict"), [("f32", "fail"), ("f16", "pass")])
def test_mlx_sums_in_fp16_on_the_cpu(tmp_path: Path, sums: str, verdict: str) -> None:
    pytest.importorskip("mlx.core")
    flags = f"--format affine --dtype f16 --sums {sums}"
    assert fuzz(tmp_path, *worker("mlx_worker.py", flags))["verdict"] == verdict
