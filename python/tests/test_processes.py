"""What needs a process of its own: pytest's options, a worker, and a missing command."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

SUITE = """
import unittest

import pytest
import torch
import triton
from kernels import DENSE, copy, launcher, reference, tuned

import assay

DEVICE = triton.runtime.driver.active.get_active_torch_device()
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture
def x():
    return torch.ones(1, 8, dtype=torch.float16, device=DEVICE)


def check(x, *choices):
    y = launcher(tuned(*choices, reset_to_zero=["y"]))(x.mul_(2), x)
    assert y.item() == 32


def test_sound(x):
    check(x, {"BLOCK": 32}, {"BLOCK": 64})


def test_wrong_choice(x):
    check(x, {"BLOCK": 32}, {"BLOCK": 32, "SHORT": 1})


def test_overrun(x):
    copy(x[0], torch.empty(4))


def test_expected_overrun(x):
    with pytest.raises(assay.Fault):
        copy(x[0], torch.empty(4))


def test_fuzz():
    assay.fuzz(launcher(BLOCK=32, SHORT=1), DENSE, cases=5)


@pytest.fixture(scope="module")
def once():
    check(torch.ones(1, 8, dtype=torch.float16), {"BLOCK": 32}, {"BLOCK": 64})


def test_kept(once):
    pass


class Old(unittest.TestCase):
    def test_unit(self):
        check(torch.ones(1, 8, dtype=torch.float16), {"BLOCK": 32}, {"BLOCK": 64})


def test_nothing():
    assert torch.ones(1).sum() == 1
"""


@pytest.fixture
def suite(pytester, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    pytester.makepyfile(test_suite=SUITE)
    return pytester


def test_every_test_is_simulated_with_each_choice_and_a_failure_replays(suite):
    result = suite.runpytest_subprocess("--assay")
    result.assert_outcomes(passed=5, failed=3)
    result.stdout.fnmatch_lines(
        [
            "*test_wrong_choice*",
            "autotuner's choice for gemv_kernel: BLOCK=32, SHORT=1*",
            "E * assay.Fault: out-of-bounds: *'target'*",
            "*test_kept: not checked: gemv_kernel with BLOCK=64*",
            "6 of 8 tests launched a Triton kernel",
        ]
    )
    result.stdout.no_fnmatch_line("*jit.py*")
    command = next(line for line in result.outlines if "replay: " in line).partition("replay: ")[2]
    replayed = suite.runpytest_subprocess(*shlex.split(command)[1:])
    replayed.assert_outcomes(failed=1)
    replayed.stdout.fnmatch_lines(["E * wrong-result at M = 1, K = 1, N = 1*"])


def test_a_run_with_no_kernel_is_no_pass(suite):
    assert suite.runpytest_subprocess("--assay", "-k", "nothing").ret == 3


def test_a_module_that_needs_a_gpu_is_pointed_to_the_option(suite):
    suite.runpytest_subprocess().stdout.fnmatch_lines(["*use pytest --assay"])


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("command", "words"),
    [("/nowhere/assay", "which is no program"), ("false", "serve' ended with code 1")],
)
def test_a_command_that_does_not_serve(command, words):
    done = python("import assay, numpy; assay.judge(numpy.ones(1), {})", ASSAY=command)
    assert "assay.NotChecked" in done.stderr
    assert words in done.stderr


def test_numpy_is_enough():
    done = python(
        "import sys; sys.modules['torch'] = sys.modules['triton'] = None; import assay\n"
        "f = lambda x, weight: (x.astype('f8') @ weight.T).astype(x.dtype)\n"
        "print(assay.fuzz(f, {'format': 'dense', 'dtype': 'f32'}, cases=5))"
    )
    assert done.stdout.startswith("pass: "), done.stderr


@pytest.mark.parametrize(
    ("terms", "target", "verdict"),
    [("None", "y", "pass"), ("8", "y", "fail"), ("None", "y.copy()", "fail")],
)
def test_a_worker(tmp_path, terms, target, verdict):
    (tmp_path / "worker.py").write_text(
        "import assay\n"
        "def f(x, weight, y):\n"
        f"    out = {target}\n"
        f"    out[:] = x[:, :{terms}].astype('f8') @ weight.astype('f8').T[:{terms}]\n"
        "    return out\n"
        "assay.worker(f, {'format': 'dense', 'dtype': 'bf16'}, arrays='numpy')\n"
    )
    worker = shlex.join([sys.executable, "worker.py"])
    command = [os.environ.get("ASSAY", "assay"), "fuzz", "--worker", worker, "--cases", "30"]
    done = subprocess.run([*command, "--json"], capture_output=True, text=True)
    assert json.loads(done.stdout)["verdict"] == verdict, done.stderr
