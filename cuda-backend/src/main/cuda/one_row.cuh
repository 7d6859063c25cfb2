// M = 1, with K in whole steps. A block makes one tile, and its warps take the steps in turn.
//
// The mma's eight columns have no rows of x to serve, so each serves a run: it holds that run's x,
// and zeros while the other runs are multiplied. A lane ends a step with the sums of only its own
// runs, and applies only their factors.
#pragma once
#include "call.cuh"
#include "step.cuh"

constexpr int kMaxWarps = 16;
constexpr int kOwnRuns = kRuns / 4;  // Lane 4g + t owns these many, from t * kOwnRuns on.

// Shows the assembler that a warp's lanes agree, so that it works their addresses out once.
INLINE u32 uniform(u32 value) { return __shfl_sync(kAllLanes, value, 0); }

// The run in the column whose x a lane supplies. With four runs, each fills two columns.
INLINE u32 runOfColumn(u32 lane) { return lane / 4 * kRuns / 8; }

// Adds a step to the lane's sums for outputs g (x) and g + 8 (y).
INLINE void addStep(float2& sum, const u8* bytes, const Activations& x, const Tiled& w, u32 lane) {
  R record;
  record.read(bytes, lane);
  Entry own[kOwnRuns];
#pragma unroll
  for (int i = 0; i < kOwnRuns; i++) own[i] = record.entry(w, lane % 4 * kOwnRuns + i, lane / 4);

  float dots[2][4] = {};  // Two chains halve the wait for the tensor cores.
#pragma unroll
  for (int run = 0; run < kRuns; run++) {
    uint2 addend = R::smallAddend(w, own[run % kOwnRuns]);
    if constexpr (R::kFamily == kZeroPoint) {
      addend = {__shfl_sync(kAllLanes, addend.x, run / kOwnRuns, 4),
                __shfl_sync(kAllLanes, addend.y, run / kOwnRuns, 4)};
    }
#pragma unroll
    for (int i = 0; i < kMmas; i++) {
      u32 a[4];
#pragma unroll
      for (int j = 0; j < 4; j++) a[j] = record.smallElements((run * kMmas + i) * 4 + j, addend);
      bool supplies = runOfColumn(lane) == run;
      mma(dots[run % 2], a, supplies ? x.pairs[2 * i] : 0, supplies ? x.pairs[2 * i + 1] : 0);
    }
  }
  [[maybe_unused]] float xSums[4] = {};
  if constexpr (R::kFamily == kAffine) {
    constexpr u32 ones[4] = {R::kOnes, R::kOnes, R::kOnes, R::kOnes};
#pragma unroll
    for (int i = 0; i < kMmas; i++) mma(xSums, ones, x.pairs[2 * i], x.pairs[2 * i + 1]);
  }

#pragma unroll
  for (int i = 0; i < kOwnRuns; i++) {
    // Nothing is rounded here: one chain holds the run's sum and the other holds zero.
    auto dot = [&](int j) {
      return __fmul_rn(R::kSmall, kOwnRuns == 2 ? dots[i][j] : __fadd_rn(dots[0][j], dots[1][j]));
    };
    Factors factors = R::factors(w, own[i]);
    sum = {fmaf(factors.scale.x, dot(i), sum.x), fmaf(factors.scale.y, dot(2 + i), sum.y)};
    if constexpr (R::kFamily == kAffine) {
      sum = {fmaf(factors.offset.x, xSums[i], sum.x), fmaf(factors.offset.y, xSums[i], sum.y)};
    }
  }
}

// Adds up each output's four lanes, and then the warps, in a fixed order.
INLINE void reduceOneRow(float2 sum, const Call& call, const Pair& pair, u32 warp) {
  __shared__ __align__(16) float partial[kTile][kMaxWarps + 4];  // Padded to spread the banks.
  u32 lane = threadIdx.x % kWarp;
  bool odd = lane % 2;
  float total = __fadd_rn(odd ? sum.y : sum.x, __shfl_xor_sync(kAllLanes, odd ? sum.x : sum.y, 1));
  total = __fadd_rn(total, __shfl_xor_sync(kAllLanes, total, 2));
  if (lane % 4 < 2) partial[lane / 4 + 8 * odd][warp] = total;
  __syncthreads();
  int column = blockIdx.x * kTile + threadIdx.x;
  if (threadIdx.x >= kTile || column >= call.n) return;
  total = 0;
#pragma unroll
  for (int i = 0; i < kMaxWarps / 4; i++) {
    if (4 * i >= blockDim.x / kWarp) break;  // Warps come in fours.
    float4 v = reinterpret_cast<const float4*>(partial[threadIdx.x])[i];
    total = __fadd_rn(total, __fadd_rn(__fadd_rn(v.x, v.y), __fadd_rn(v.z, v.w)));
  }
  finish<R::kType>(call, pair, 0, column, total);
}

INLINE void multiplyOneRow(const Call& call, const Tiled& w) {
  extern __shared__ __align__(kPiece) u8 rings[];
  u32 lane = threadIdx.x % kWarp, warps = blockDim.x / kWarp;
  u32 warp = uniform(threadIdx.x / kWarp);
  if (call.lhs || call.rhs) awaitEarlierKernels();
  Pair pair = pairOfBlock(call);

  u32 own = __cvta_generic_to_shared(rings) + warp * kSlots * w.recordBytes;
  u8* ring = static_cast<u8*>(__cvta_shared_to_generic(uniform(own)));
  const u8* tile = w.data + (i64(pair.matrix) * w.tiles + blockIdx.x) * w.steps * w.recordBytes;
  const u8* source = tile + warp * w.recordBytes;
  int left = w.steps - warp;  // The steps from this warp's next one to the end.
  auto fetch = [&](u32 slot, u32 turnsAhead) {
    if (left > int(turnsAhead * warps)) {
      fetchRecord(ring + slot * w.recordBytes, source, w.recordBytes, lane);
    }
    endFetch();
    source += warps * w.recordBytes;
  };
#pragma unroll
  for (u32 slot = 0; slot < kSlots; slot++) fetch(slot, slot);

  const u16* next = static_cast<const u16*>(call.x) + pair.xRow * call.k +
                    (warp * kStep + runOfColumn(lane) * R::kRun + lane % 4 * R::kRun / 4);
  Activations x = {};
  awaitEarlierKernels();
  letNextKernelStart();
  x.loadIf(left > 0, next);
  float2 sum = {};
#pragma unroll 1
  for (u32 slot = 0; left > 0; slot = (slot + 1) % kSlots) {
    left -= warps;
    next += warps * kStep;
    awaitOldestFetch();
    Activations now = x;
    x.loadIf(left > 0, next);
    addStep(sum, ring + slot * w.recordBytes, now, w, lane);
    __syncwarp();
    fetch(slot, kSlots - 1);
  }
  reduceOneRow(sum, call, pair, warp);
}
