"""Each race between streams, beside its sound twin."""

import pytest
import torch
from kernels import DENSE, copy, gemv_kernel, launcher

import assay


def fuzz(function):
    return assay.fuzz(function, DENSE, cases=5, limits={"K": 64, "N": 8})


def aside(forks=True, joins=True):
    def gemv(x, weight):
        main, side = torch.cuda.current_stream(), torch.cuda.Stream()
        if forks:
            side.wait_stream(main)
        with torch.cuda.stream(side):
            y = launcher(BLOCK=32)(x, weight)
        if joins:
            main.wait_stream(side)
        y.record_stream(main)
        return y

    return gemv


@pytest.mark.parametrize(
    ("lack", "words"),
    [
        ("forks", "written by the caller before the call in the default stream"),
        ("joins", "read by the caller after the call in the default stream"),
    ],
)
def test_a_side_stream_must_follow_the_caller_and_be_followed(lack, words):
    with pytest.raises(assay.Fault, match=words) as caught:
        fuzz(aside(**{lack: False}))
    assert (caught.value.kind, caught.value.K) == ("global-race", 1)
    assert "the stream made at " in str(caught.value)
    assert "record_stream" in str(fuzz(aside()))


def race(program, *arguments):
    """What the program's fault says, or None."""
    try:
        with assay.simulate(needs_kernel=False):
            x, y = torch.ones(8, device="cuda"), torch.zeros(8, device="cuda")
            side = torch.cuda.Stream()
            side.wait_stream(torch.cuda.current_stream())
            program(x, y, side, *arguments)
    except assay.Fault as fault:
        assert fault.kind == "global-race"
        return str(fault)
    return None


def wait_on_the_host(read):
    def wait(y, side):
        with side:
            read(y)

    return wait


@pytest.mark.parametrize(
    "wait",
    [
        lambda y, side: side.synchronize(),
        lambda y, side: torch.cuda.synchronize(),
        lambda y, side: side.record_event().wait(),
        lambda y, side: side.record_event().synchronize(),
        wait_on_the_host(torch.Tensor.cpu),
        wait_on_the_host(lambda y: y[0].item()),
    ],
)
def test_each_kind_of_wait_orders(wait):
    def program(x, y, side, waits):
        with side:
            copy(x, y)
        if waits:
            wait(y, side)
        y.sum()

    assert race(program, True) is None
    assert "read by PyTorch's sum" in race(program, False)


def test_an_event_orders_only_what_came_before_its_record():
    def program(x, y, side, early):
        event = torch.cuda.Event()
        event.record()
        x.mul_(2)
        if not early:
            event.record()
        side.wait_event(event)
        with torch.cuda.stream(side):
            copy(x, y)

    assert "written by PyTorch's mul_" in race(program, True)
    assert race(program, False) is None


def test_launches_race_only_in_the_bytes_that_they_use():
    def program(x, y, side, count):
        copy(x, y, count)
        with side:
            copy(x, y[4:], 4)

    assert "'target' is used in two streams" in race(program, 5)
    assert race(program, 4) is None


def test_atomics_do_not_race_with_each_other():
    def program(x, y, side, clears):
        gemv_kernel[1, 1](x, x, y, 8, 1, BLOCK=32)
        with side:
            y.zero_() if clears else gemv_kernel[1, 1](x, x, y, 8, 1, BLOCK=32)

    assert "updated by gemv_kernel" in race(program, True)
    assert race(program, False) is None


@pytest.mark.parametrize(
    ("operation", "races"),
    [
        (lambda y: y[1::2].add_(1), False),
        (lambda y: y[:2].add_(1), True),
        (lambda y: y.__setitem__(1, 1), False),
        (lambda y: y.__setitem__(2, 1), True),
        (lambda y: torch.ones(4, out=y[4:]), True),
        (lambda y: torch.cat([y, y]), True),
        (lambda y: y[torch.tensor([1, 3])], False),
        (lambda y: (y.view(2, 4).t_(), y.shape, y.contiguous(), y.to("cuda")), False),
        (lambda y: (torch.zeros_like(y), y.new_ones(2), y[1].half().to(y)), False),
    ],
)
def test_pytorchs_operations_use_their_elements(operation, races):
    def program(x, y, side):
        with side:
            copy(x[:4], y[::2])
        operation(y)

    assert (race(program) is not None) == races
