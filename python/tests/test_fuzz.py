import functools
import time

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from kernels import DENSE, copy, gemv_kernel, launcher, reference, tuned

import assay


def fuzz(function, computes=DENSE, **options):
    return assay.fuzz(function, computes, **{"cases": 30, "limits": {"K": 512, "N": 64}} | options)


def fault(function, computes=DENSE, **options):
    with pytest.raises(assay.Fault) as caught:
        fuzz(function, computes, **options)
    return caught.value


def test_plain_functions_pass_and_are_said_to_launch_nothing():
    def with_numpy(x: np.ndarray, weight: np.ndarray):
        return (x.astype(np.float32) @ weight.astype(np.float32).T).astype(x.dtype)

    both = {"format": "dense", "dtype": ["f16", "bf16"]}
    assert fuzz(with_numpy, both).cases == 30
    assert "30 cases, no Triton kernel" in str(fuzz(reference, both))


def test_a_wrong_result_is_shrunk_and_can_be_replayed():
    def short(x, weight):
        return reference(x[:, :8], weight[:, :8])

    found = fault(short)
    assert (found.kind, found.M, found.K, found.N) == ("wrong-result", 1, 9, 1)
    assert "only when K >= 9" in found.patterns
    assert "::test_a_wrong_result_is_shrunk_and_can_be_replayed" in str(found)
    assert fault(short, replay=found.case).K == 9
    assert fuzz(reference, replay=found.case).cases == 1


def test_a_function_gets_what_it_names():
    seen = set()

    def linear(x, weight, bias, y, K, dtype, unrelated=3):
        seen.add((bias is None, dtype, x.shape[1] == K, unrelated))
        y.copy_(x.double() @ weight.double().T + (0 if bias is None else bias.double()))

    fuzz(linear, DENSE | {"bias": [False, True]})
    assert seen == {(False, "f16", True, 3), (True, "f16", True, 3)}
    assert "reference takes no 'bias'" in str(fault(reference, DENSE | {"bias": True}))


def test_the_y_that_is_given_must_hold_the_result():
    found = fault(lambda x, weight, y: reference(x, weight))
    assert (found.kind, found.M, found.K, found.N) == ("unwritten-output", 1, 1, 1)
    assert "another tensor than the y" in str(found)
    fuzz(lambda x, weight, y: y.copy_(reference(x, weight)).clone())


@pytest.mark.parametrize("arrays", ["torch", "numpy"])
@pytest.mark.parametrize("buffers", [1, 2])
def test_a_later_call_must_not_overwrite_a_result(arrays, buffers):
    library = {"torch": torch, "numpy": np}[arrays]
    rings = {}

    def cached(x, weight, M, N):
        ring = rings.setdefault(
            (M, N), [library.empty((M, N), dtype=x.dtype) for _ in range(buffers)]
        )
        ring.append(ring.pop(0))
        wide = [library.asarray(each, dtype=library.float64) for each in (x, weight)]
        ring[0][:] = wide[0] @ wide[1].T
        return ring[0][:]

    found = fault(cached, arrays=arrays)
    assert (found.kind, found.M, found.K, found.N) == ("wrong-result", 1, 1, 1)
    assert "a later call overwrites" in str(found)
    rings.clear()
    assert fault(cached, arrays=arrays, replay=found.case).kind == "wrong-result"
    fuzz(lambda x, weight, M, N: cached(x, weight, M, N) * 1, arrays=arrays)


def test_a_wrapper_may_keep_its_results_and_only_then_is_called_again():
    kept = []

    def logs(x, weight):
        kept.append(reference(x, weight))
        return kept[-1]

    assert fuzz(logs).cases == 30
    assert fuzz(launcher(BLOCK=32), cases=5).kernels == {"gemv_kernel": 5}


def test_an_absent_experts_outputs_stay_untouched():
    def experts(x, weight, rhs_indices, y, absent=None):
        for rows, index, out in zip(x, rhs_indices, y, strict=True):
            if index >= 0:
                out.copy_(rows.double() @ weight[index].double().T)
            elif absent is not None:
                out.fill_(absent)

    computes = DENSE | {"batch": "gather", "absent_expert": "untouched", "y_dtype": "f32"}
    fuzz(experts, computes)
    assert "must stay untouched" in str(fault(functools.partial(experts, absent=0), computes))
    assert fault(experts, computes | {"absent_expert": "zero"}).kind == "unwritten-output"


def test_faults_of_the_host_code():
    def crashes(x, weight):
        assert len(x) < 3, "too many rows"
        return reference(x, weight)

    def scribbles(x, weight):
        y = reference(x, weight)
        weight.zero_()
        return y

    def forgets(x, weight):
        y = x.new_empty(len(x), len(weight))
        y[:, :4] = reference(x, weight[:4])
        return y

    crash = fault(crashes)
    assert (crash.kind, crash.M) == ("crash", 3)
    assert "too many rows" in str(crash)
    assert "test_fuzz.py:" in str(crash)
    assert fault(scribbles).kind == "input-modified"
    unwritten = fault(forgets)
    assert (unwritten.kind, unwritten.N) == ("unwritten-output", 5)
    assert "y is f32" in str(fault(lambda x, weight: reference(x, weight).float()))


@pytest.mark.parametrize(
    ("function", "options", "error", "words"),
    [
        (lambda a, b: a, {}, TypeError, "takes 'a', but arguments go by name"),
        (lambda x, weight: None, {}, TypeError, "must be a tensor"),
        (gemv_kernel, {}, TypeError, "function that launches"),
        (reference, {"computes": {"format": "dense"}}, ValueError, "'dtype' is missing"),
        (reference, {"requires": "K % == 0"}, ValueError, "requires"),
        (reference, {"limits": {"Q": 1}}, ValueError, "unknown key 'Q'"),
        (reference, {"cases": 0}, ValueError, "must all be positive"),
        (reference, {"device": "tpu"}, ValueError, "tpu"),
        (reference, {"replay": "absent.safetensors"}, ValueError, "absent.safetensors"),
    ],
)
def test_a_mistake_gets_one_error_and_the_next_run_works(function, options, error, words):
    with pytest.raises(error, match=words):
        fuzz(function, **options)
    assert fuzz(reference, cases=2).cases == 2


def test_pytorchs_types_can_be_claimed():
    assert fuzz(reference, {"format": "dense", "dtype": [torch.bfloat16, np.float16]}).cases == 30


def test_refusals_are_no_pass():
    def refuses(x, weight):
        raise assay.Unsupported("not today")

    with pytest.raises(assay.NotChecked, match="not today"):
        fuzz(refuses)


def test_a_run_that_time_ends_in_a_call_leaves_the_server_in_step():
    def slow(x, weight):
        time.sleep(1)
        return reference(x, weight)

    with pytest.raises(assay.NotChecked):
        fuzz(slow, seconds=0.1)
    assert fuzz(reference, cases=2).cases == 2


def test_an_operation_that_only_a_gpu_has_is_no_fault():
    with pytest.raises(assay.NotChecked, match="not implemented for"):
        fuzz(lambda x, weight: x.to(torch.float8_e4m3fn).cumsum(0))


def test_an_interrupt_ends_the_run_and_the_next_works():
    def interrupted(x, weight):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fuzz(interrupted)
    assert fuzz(launcher(BLOCK=32), cases=2).kernels


def test_a_finding_is_shrunk_even_if_the_wrapper_falls_back():
    def forgiving(x, weight):
        try:
            return launcher(BLOCK=32, SHORT=-1)(x, weight)
        except Exception:
            return reference(x, weight)

    found = fault(forgiving)
    assert (found.kind, found.M, found.K, found.N) == ("out-of-bounds", 1, 1, 1)
    assert "a = tl.load(x + m * K + k" in str(found)


def test_a_wrapper_takes_its_path_for_a_gpu():
    def dispatches(x, weight):
        on_gpu = torch.cuda.is_available() and x.device.type == "cuda"
        return (launcher(BLOCK=32, SHORT=1) if on_gpu else reference)(x, weight)

    assert fault(dispatches).kind == "wrong-result"


HAD_GPU = False
"""What a module notes when it is imported on a machine with none."""


class Layer(torch.nn.Module):
    def forward(self, x, weight):
        return self.fast(x, weight) if HAD_GPU else reference(x, weight)

    def fast(self, x, weight):
        return launcher(BLOCK=32)(x, weight)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, weight: (launcher(BLOCK=32) if HAD_GPU else reference)(x, weight),
        functools.partial(lambda x, weight, kernel: reference(x, weight), kernel=gemv_kernel),
        Layer(),
        lambda x, weight: None if x.is_cuda and HAD_GPU else reference(x, weight),
    ],
    ids=["helper", "partial", "module", "extension"],
)
def test_a_fallback_is_no_pass(function):
    with pytest.raises(assay.NotChecked, match="no Triton kernel was launched"):
        fuzz(function, cases=3)
    assert fuzz(function, cases=3, needs_kernel=False).kernels == {}


def test_a_fallback_for_some_shapes_is_listed():
    def mixed(x, weight):
        return (launcher(BLOCK=32) if len(x) == 1 else reference)(x, weight)

    assert any("calls that launched none" in gap for gap in fuzz(mixed).not_checked)


def test_the_choice_that_fails_is_named():
    kernel = tuned({"BLOCK": 32}, {"BLOCK": 32, "SHORT": 1}, {"BLOCK": 64}, reset_to_zero=["y"])
    found = fault(launcher(kernel))
    assert (found.kind, found.K) == ("wrong-result", 1)
    assert found.choice == "BLOCK=32, SHORT=1, num_warps=1, num_stages=3"
    assert f"autotuner's choice for gemv_kernel: {found.choice}" in str(found)
    assert fault(launcher(kernel), replay=found.case).choice == found.choice


def test_a_choice_that_is_pruned_is_not_made():
    def prune(configs, named, **_):
        return [config for config in configs if "SHORT" not in config.kwargs]

    choices = {"BLOCK": 32}, {"BLOCK": 32, "SHORT": 1}, {"BLOCK": 64}
    kernel = tuned(*choices, restore_value=["y"], prune_configs_by={"early_config_prune": prune})
    assert fuzz(launcher(kernel)).choices == 2


def test_a_performance_model_prunes_too():
    def pruned(top_k):
        by = {"perf_model": lambda SHORT, **_: SHORT, "top_k": top_k}
        choices = [{"BLOCK": 32, "SHORT": 1}, *({"BLOCK": b, "SHORT": 0} for b in (32, 64))]
        return launcher(tuned(*choices, reset_to_zero=["y"], prune_configs_by=by))

    assert fuzz(pruned(2), cases=3).choices == 2
    assert "SHORT=1" in fault(pruned(3)).choice


def test_a_wrapper_finds_each_winner_in_the_autotuners_cache():
    def relaunching(*choices):
        kernel = tuned(*choices, reset_to_zero=["y"])

        def call(x, weight):
            key = (x.shape[1], "torch.float16", "torch.float16", "torch.float32")
            if key not in kernel.cache:
                launcher(kernel)(torch.zeros_like(x), weight)
            return launcher(**kernel.cache[key].all_kwargs())(x, weight)

        return call

    assert fuzz(relaunching({"BLOCK": 32}, {"BLOCK": 64}), cases=3).choices == 2
    assert "SHORT=1" in fault(relaunching({"BLOCK": 32}, {"BLOCK": 32, "SHORT": 1})).choice


def test_both_the_call_that_tunes_and_later_ones_must_be_right():
    choices = {"BLOCK": 32}, {"BLOCK": 64}
    assert "on the call that tunes" in str(fault(launcher(tuned(*choices))))
    zeroed_only_to_tune = launcher(tuned(*choices, reset_to_zero=["y"]), torch.empty)
    assert fault(zeroed_only_to_tune).kind == "wrong-result"


@triton.jit(do_not_specialize=["K", "N"])
def storing_or_adding(x, weight, y, K, N, ADDS: tl.constexpr):
    n, m, k = tl.program_id(0), tl.program_id(1), tl.arange(0, 512)
    a = tl.load(x + m * K + k, mask=k < K, other=0).to(tl.float32)
    total = tl.sum(a * tl.load(weight + n * K + k, mask=k < K, other=0).to(tl.float32))
    if ADDS:
        tl.atomic_add(y + m * N + n, total, sem="relaxed")
    else:
        tl.store(y + m * N + n, total)


def test_any_choice_may_win_the_call_that_tunes():
    configs = [triton.Config({"ADDS": adds}, num_warps=1) for adds in (False, True)]
    found = fault(launcher(triton.autotune(configs, key=["K"])(storing_or_adding)))
    assert "ADDS=True" in found.choice
    assert "on the call that tunes" in str(found)


def padding(finish, allocate=torch.zeros):
    """Gives x a row that nothing writes."""

    def gemv(x, weight, M, K):
        padded = x.new_empty(M + 1, K)
        padded[:M] = x
        return finish(launcher(allocate=allocate, BLOCK=32)(padded, weight))

    return gemv


def test_unwritten_padding_is_no_fault_unless_it_reaches_the_result():
    assert fuzz(padding(lambda y: y[:-1]), cases=10).cases == 10
    found = fault(padding(lambda y: y[:-1] + y[-1]))
    assert "a possible cause: a value is stored" in str(found)
    assert "tl.atomic_add(y" in str(found)


def test_an_undefined_value_stays_so_for_later_launches():
    def launders(x, weight):
        stale = copy(x.new_empty(1), x.new_zeros(1))
        at_least_zero[(1,)](stale)
        return reference(x, weight) + stale

    assert "a possible cause" in str(fault(launders))


@triton.jit
def at_least_zero(x):
    tl.store(x, tl.maximum(tl.load(x), 0))


@triton.jit
def reversing(x, BARRIER: tl.constexpr):
    at = tl.arange(0, 128)
    tl.store(x + at, tl.load(x + at) * 2)
    if BARRIER:
        tl.debug_barrier()
    tl.store(x + 128 + at, tl.load(x + 127 - at))


def test_padding_hides_no_race():
    def racing(barrier):
        def gemv(x, weight):
            zeros = x.new_empty(256)
            zeros[:100] = 0
            reversing[(1,)](zeros, barrier)
            return reference(x, weight) + zeros[-100:].sum()

        return gemv

    assert fuzz(racing(True), cases=2).cases == 2
    assert fault(racing(False), cases=2).kind == "unwritten-output"


def test_an_undefined_value_may_not_go_to_a_given_tensor_or_between_rows():
    def spoils(target):
        def gemv(x, weight, y):
            copy(x.new_empty(2), target(y), 2, (1, 1))
            y.copy_(reference(x, weight))

        return gemv

    assert fault(spoils(lambda y: y), requires="N > 1").kind == "undefined-value"
    assert fault(spoils(lambda y: y.new_zeros(4)[::2])).kind == "undefined-value"


def test_the_only_choice_that_pruning_leaves_is_timed_too():
    by = {"early_config_prune": lambda configs, named, **_: configs[:1]}
    kernel = tuned({"BLOCK": 32}, {"BLOCK": 64}, prune_configs_by=by)
    assert "on the call that tunes" in str(fault(launcher(kernel)))


def test_each_key_has_a_call_that_tunes():
    gemv = launcher(tuned({"BLOCK": 32}, {"BLOCK": 64}))

    def warmed_up(x, weight):
        gemv(*[x.new_zeros(1, x.shape[1] + 1)] * 2)
        return gemv(x, weight)

    assert "on the call that tunes" in str(fault(warmed_up))


@triton.jit(do_not_specialize=["K", "N"])
def splitting(x, weight, parts, K, N, SPLIT: tl.constexpr):
    n, m, part = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    k = tl.arange(0, 512) * SPLIT + part
    a = tl.load(x + m * K + k, mask=k < K, other=0).to(tl.float32)
    total = tl.sum(a * tl.load(weight + n * K + k, mask=k < K, other=0).to(tl.float32))
    tl.store(parts + (m * N + n) * 2 + part, total)


def test_the_winner_meets_what_other_choices_have_left():
    def summing(**options):
        configs = [triton.Config({"SPLIT": split}, num_warps=1) for split in (1, 2)]
        kernel = triton.autotune(configs, key=["K"], **options)(splitting)

        def gemv(x, weight, M, K, N):
            parts = torch.zeros(M, N, 2, device=x.device)
            kernel[lambda meta: (N, M, meta["SPLIT"])](x, weight, parts, K, N)
            return parts.sum(2).half()

        return gemv

    found = fault(summing())
    assert "SPLIT=1" in found.choice
    assert "on the call that tunes" in str(found)
    assert fuzz(summing(reset_to_zero=["parts"]), cases=10).choices == 2


@triton.jit
def demanding(EVEN_K: tl.constexpr, BLOCK: tl.constexpr):
    tl.static_assert(EVEN_K or BLOCK == 1)


def test_a_choice_that_triton_refuses_may_be_cached_from_an_earlier_call():
    def checking(key):
        configs = [triton.Config({"BLOCK": block}, num_warps=1) for block in (1, 2)]
        kernel = triton.autotune(configs, key=key)(demanding)

        def gemv(x, weight, K):
            kernel[(1,)](K % 2 == 0)
            return reference(x, weight)

        return gemv

    assert "which Triton refuses" in str(fuzz(checking(["EVEN_K"])))
    found = fault(checking([]))
    assert (found.kind, found.K % 2) == ("crash", 1)
    assert "an earlier call with the same key" in str(found)


def test_a_choice_stays_cached_under_its_key():
    def prune(configs, named, **_):
        return [config for config in configs if config.kwargs["SHORT"] == 0 or named["K"] % 2 == 0]

    def padded(key):
        """SHORT = 1 suits an even K here, whose last term is made zero."""
        configs = [triton.Config({"BLOCK": 32, "SHORT": short}, num_warps=1) for short in (0, 1)]
        options = {"reset_to_zero": ["y"], "prune_configs_by": {"early_config_prune": prune}}
        gemv = launcher(triton.autotune(configs, key=key, **options)(gemv_kernel))

        def call(x, weight):
            pad = (0, 2 * (1 - x.shape[1] % 2))
            return gemv(*(torch.nn.functional.pad(each, pad) for each in (x, weight)))

        return call

    assert fuzz(padded(["K"])).choices == 2
    assert "an earlier call with the same key" in str(fault(padded([])))


def test_a_wrapper_that_keeps_the_winner_is_no_pass():
    kernel = tuned({"BLOCK": 32}, {"BLOCK": 32, "SHORT": 1}, reset_to_zero=["y"])

    def keeps(x, weight):
        if best := getattr(kernel, "best_config", None):
            return launcher(**best.kwargs)(x, weight)
        return launcher(kernel)(x, weight)

    with pytest.raises(assay.NotChecked, match="never ran with BLOCK=32, SHORT=1"):
        fuzz(keeps, cases=3)


def test_a_kernel_that_does_not_compile_is_a_fault_behind_a_fallback():
    def forgiving(x, weight):
        try:
            return launcher(BLOCK=32 if len(x) == 1 else 33)(x, weight)
        except Exception:
            return reference(x, weight)

    found = fault(forgiving)
    assert (found.kind, found.M) == ("crash", 2)
    assert "power of 2" in str(found)


def test_a_kernels_arguments_must_be_on_the_gpu():
    gemv = launcher(BLOCK=32)
    assert "'weight' has been moved to the CPU" in str(
        fault(lambda x, weight: gemv(x, weight.cpu()))
    )
    nowhere = launcher(allocate=lambda *shape, device: torch.zeros(shape), BLOCK=32)
    assert "the device of 'y' in gemv_kernel" in str(fuzz(nowhere, cases=2))
    assert "the device of" not in str(fuzz(gemv, cases=2))


@pytest.mark.parametrize("change", [torch.Tensor.t_, lambda w: setattr(w, "data", -w)])
def test_an_input_that_is_replaced_in_place_is_modified(change):
    def repacks(x, weight):
        y = reference(x, weight)
        change(weight)
        return y

    assert fault(repacks).kind == "input-modified"


def test_tritons_helpers_are_no_kernels():
    cdiv = triton.cdiv
    assert fuzz(lambda x, weight: reference(x[: cdiv(len(x), 1)], weight), cases=2).cases == 2


def test_the_same_seed_gives_the_same_cases():
    def shapes(seed):
        seen = []

        def watched(x, weight, M, K, N):
            seen.append((M, K, N))
            return launcher(BLOCK=64)(x, weight)

        fuzz(watched, seed=seed)
        return seen

    assert shapes(1) == shapes(1) != shapes(2)
