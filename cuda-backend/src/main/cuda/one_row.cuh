// M = 1, with K in whole steps. A block is (lanes, warps). It makes one tile, and its warps take
// the steps in turn.
//
// The mma's eight columns have no rows of x to serve, so each holds the x of one run. Every run is
// multiplied by all of them, and a lane keeps only the column that goes with a run of its own. So
// it applies only the factors that it loaded.
//
// With kSplit = 2, two blocks share a tile, which suits products with too few tiles to fill the
// device. The halves of a warp then hold the same 8 outputs in neighbouring steps, and the odd
// columns hold the second step's x.
#pragma once
#include "partial_sums.cuh"
#include "step.cuh"

constexpr int kMaxWarps = 16;

// A lane's operands for one step.
struct OneRowStep {
  Share share;
  Activations x;
};

INLINE Activations loadActivations(const u16* first) {
  if constexpr (WHOLE_STEPS) {
    Activations x;
#pragma unroll
    for (int i = 0; i < 2 * kMmas; i++) {
      x.pairs[i] = *reinterpret_cast<const u32*>(first + placeOfPair(0, i));
    }
    return x;
  } else {
    return *reinterpret_cast<const Activations*>(first);
  }
}

// Multiplies a run, and keeps the sums for outputs g (x) and g + 8 (y) if it is the lane's own.
INLINE void multiplyRun(float2 (&dots)[kOwnRuns], const OneRowStep& step, const Tiled& w, int run,
                        bool secondStep) {
  int i = run % kOwnRuns;
  uint2 addend = R::smallAddend(w, step.share.own[i]);
  if constexpr (R::kFamily == kZeroPoint) addend = fromOwner(addend, run);
  float d[4] = {};
#pragma unroll
  for (int m = 0; m < kMmas; m++) {
    u32 a[4];
#pragma unroll
    for (int j = 0; j < 4; j++) {
      a[j] = step.share.codes.smallElements((run * kMmas + m) * 4 + j, addend);
    }
    mma<T>(d, a, step.x.pairs[2 * m], step.x.pairs[2 * m + 1]);
  }
  bool own = threadIdx.x % 4 == run / kOwnRuns;
  if (run < kOwnRuns || (own && !secondStep)) dots[i] = {d[i], d[2 + i]};
  if (own && secondStep) dots[i] = {d[1], d[3]};
}

INLINE void addOwnRuns(float2& sum, const float2 (&dots)[kOwnRuns], const OneRowStep& step,
                       const Tiled& w, bool secondStep) {
  [[maybe_unused]] float xSums[4] = {};
  if constexpr (R::kFamily == kAffine) sumActivations(xSums, step.x);
#pragma unroll
  for (int i = 0; i < kOwnRuns; i++) {
    Factors factors = R::factors(w, step.share.own[i]);
    sum = {fmaf(factors.scale.x, __fmul_rn(R::kSmall, dots[i].x), sum.x),
           fmaf(factors.scale.y, __fmul_rn(R::kSmall, dots[i].y), sum.y)};
    if constexpr (R::kFamily == kAffine) {
      float xSum = secondStep ? xSums[1] : xSums[i];
      sum = {fmaf(factors.offset.x, xSum, sum.x), fmaf(factors.offset.y, xSum, sum.y)};
    }
  }
}

// Adds up each output's lanes, and then the warps, in a fixed order.
template <int kSplit>
INLINE void reduceOneRow(float2 sum, bool batched, const Call& call, u32 warp) {
  __shared__ PartialSums<kMaxWarps> partial[kTile];
  leaveSums(partial, sum, warp);
  __syncthreads();
  if (warp > 0) return;

  u32 lane = threadIdx.x;
  float total = partial[lane % kTile].total();
  if (kSplit == 2) total = __fadd_rn(total, __shfl_xor_sync(kAllLanes, total, 4));
  int column = blockIdx.x / kSplit * kTile + lane;
  if (lane < kTile && lane % 8 / (8 / kSplit) == blockIdx.x % kSplit && column < call.n) {
    finish<T>(call, pairOfBlock(batched, call), 0, column, total);
  }
}

// With kSplit = 2, the steps must be even in number.
template <int kSplit>
INLINE void multiplyOneRow(const Tiled& w, bool batched, const Call& call) {
  static_assert(kSplit * kRuns <= 8, "each run needs a column");
  constexpr u32 kLanes = kWarp / kSplit;
  u32 lane = threadIdx.x, warp = uniform(threadIdx.y);
  __builtin_assume(lane < kWarp);
  Matrices matrices(w, batched, call);
  u32 first = kSplit * warp, turn = kSplit * blockDim.y;
  u32 laneInRecord = blockIdx.x % kSplit * kLanes + lane % kLanes;
  Loader loader(w, laneInRecord);
  Address record = advance(matrices.weights + laneInRecord * R::kLaneBytes,
                           blockIdx.x / kSplit * w.steps + first + lane / kLanes, w.recordBytes);
  int left = w.steps - first;  // The steps from this warp's next one to the end.
  OneRowStep now;
  if (left > 0) loader.load(now.share, record);

  u32 column = lane / 4;
  u32 k = (first + column % kSplit) * kStep + column * kRuns / 8 * R::kRun +
          placeOfPair(lane % 4, 0);
  auto x = static_cast<const u16*>(__cvta_global_to_generic(advance(matrices.x, k, 2)));
  awaitEarlierKernels();
  // Any sooner, and the blocks of several later kernels pile up unevenly on the multiprocessors.
  letNextKernelStart();
  if (left > 0) now.x = loadActivations(x);

  auto load = [&](OneRowStep& step) {
    if (left <= 0) return;
    loader.load(step.share, record);
    step.x = loadActivations(x);
  };
  float2 sum = {};
  bool secondStep = lane >= kLanes;
#pragma unroll 1
  while (left > 0) {
    left -= turn;
    record = advance(record, turn, w.recordBytes);
    x += turn * kStep;
    OneRowStep later;
    float2 dots[kOwnRuns];
#pragma unroll
    for (int run = 0; run < kRuns; run++) {
      // Sooner, the first step's records would queue in DRAM behind other warps' second ones.
      if (kSplit == 1 && run == 2) load(later);
      multiplyRun(dots, now, w, run, secondStep);
    }
    addOwnRuns(sum, dots, now, w, secondStep);
    if (kSplit == 2) load(later);  // Such blocks seldom have a second step.
    now = later;
  }
  reduceOneRow<kSplit>(sum, batched, call, warp);
}
