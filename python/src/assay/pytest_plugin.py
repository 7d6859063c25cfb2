"""`pytest --assay`, and the options and the summary of `assay.fuzz`."""

import contextlib
import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from assay import _choices, _simulation
from assay._errors import Fault, NotChecked
from assay._settings import settings

_NOT_CHECKED = 3
_PASSES = "assay"
_LAUNCHES = "assay-launches"
_GAPS = "assay-not-checked"
_UNMADE = "{} with {}, since a fixture or a cache keeps what an earlier choice gave"
_SIMULATION = pytest.StashKey[_simulation.Simulation]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("assay").addoption
    add("--assay", action="store_true", help="run every Triton launch in Assay's simulator")
    add("--assay-device", metavar="GPU", default="h100", help="h100 (the default), a100 or ada")
    add("--assay-seconds", metavar="S", type=float, help="how long each assay.fuzz searches")
    add("--assay-seed", metavar="S", type=int, help="the seed of each assay.fuzz")
    add("--assay-replay", metavar="CASE", type=Path, help="have assay.fuzz run just this case")


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Modules ask about the GPU as they are imported, and a conftest.py may import them."""
    options = early_config.known_args_namespace
    settings.device = options.assay_device
    if options.assay:
        _simulate_from_now_on(early_config)


def _simulate_from_now_on(config: pytest.Config) -> None:
    if _SIMULATION not in config.stash:
        stack = contextlib.ExitStack()
        config.stash[_SIMULATION] = stack.enter_context(_simulation.opened())
        config.add_cleanup(stack.close)


def pytest_configure(config: pytest.Config) -> None:
    settings.device = config.getoption("assay_device")
    settings.seconds = config.getoption("assay_seconds")
    settings.seed = config.getoption("assay_seed")
    replay = config.getoption("assay_replay")
    settings.replay = replay and replay.absolute()
    if config.getoption("assay"):
        _simulate_from_now_on(config)
    config.pluginmanager.register(_Summary(config))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    """Runs a test, with fresh fixtures, once for each choice of the autotuners that it meets."""
    if not item.config.getoption("assay"):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    properties = list(item.user_properties)
    offered: set[tuple[str, str]] = set()
    tried: set[tuple[str, str]] = set()
    for attempt in _choices.rounds():
        item.user_properties[:] = properties
        with _simulation.opened(attempt=attempt) as item.stash[_SIMULATION]:
            reports = runtestprotocol(item, log=False, nextitem=nextitem)
        offered |= attempt.offered
        tried |= attempt.tried
        if not all(report.passed for report in reports):
            break
    unmade = [(_GAPS, _UNMADE.format(*each)) for each in sorted(offered - tried)]
    for report in reports:
        report.user_properties += unmade
        add_section = getattr(report.longrepr, "addsection", None)
        if add_section and attempt.made:
            add_section("assay", "\n".join(attempt.describe()))
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    __tracebackhide__ = True
    simulation = item.stash.get(_SIMULATION, None)
    settings.test, settings.passes = _command(item), []
    try:
        result = yield
    finally:
        settings.test = None
        item.user_properties += [(_PASSES, text) for text in settings.passes]
        if simulation is not None:
            item.user_properties.append((_LAUNCHES, simulation.kernels.total()))
            if not settings.passes:
                item.user_properties += [(_GAPS, gap) for gap in simulation.not_checked]
    if simulation is not None:
        simulation.raise_swallowed(getattr(getattr(item, "function", None), "__code__", None))
    return result


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> None:
    """Triton's frames between the user's launch and the simulator say nothing about a fault."""
    if call.excinfo is not None and call.excinfo.errisinstance((Fault, NotChecked)):
        entry = call.excinfo.tb
        while (below := entry.tb_next) is not None:
            if below.tb_frame.f_globals.get("__name__", "").startswith("triton."):
                entry.tb_next = below.tb_next
            else:
                entry = below


def _command(item: pytest.Item) -> list[str]:
    path = os.path.relpath(item.path, item.config.invocation_params.dir)
    words = ["pytest", f"{path}::{item.nodeid.partition('::')[2]}"]
    words += ["--assay"] if item.config.getoption("assay") else []
    return words + ([] if settings.device == "h100" else [f"--assay-device={settings.device}"])


class _Summary:
    """Goes by reports alone, since under xdist the tests run in other processes."""

    def __init__(self, config: pytest.Config) -> None:
        self._simulates = config.getoption("assay") and not hasattr(config, "workerinput")
        self._lines: list[str] = []
        self._shown = 1 if config.getoption("verbose") < 0 else None
        self._tests = 0
        self._with_kernels = 0
        self._fuzzed = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when != "call":
            return
        self._tests += 1
        for name, value in report.user_properties:
            self._with_kernels += name == _LAUNCHES and value != 0
            self._fuzzed |= name == _PASSES
            if name in (_PASSES, _GAPS) and report.passed:
                text = value if name == _PASSES else f"not checked: {value}"
                self._lines += f"{report.nodeid}: {text}".splitlines()[: self._shown]

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        signs = ("0 active drivers", "not compiled with CUDA", "no NVIDIA driver")
        if report.failed and any(sign in report.longreprtext for sign in signs):
            self._lines.append(f"{report.nodeid} asks for a GPU when imported; use pytest --assay")

    @property
    def _checked_nothing(self) -> bool:
        return self._simulates and self._tests > 0 and not (self._with_kernels or self._fuzzed)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._checked_nothing and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = _NOT_CHECKED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        lines = list(self._lines)
        if self._checked_nothing:
            lines.append(f"not checked: {_simulation.NO_KERNEL}")
        elif self._simulates and self._tests:
            lines.append(f"{self._with_kernels} of {self._tests} tests launched a Triton kernel")
        if lines:
            terminalreporter.section("assay")
            terminalreporter.write_line("\n".join(lines))
