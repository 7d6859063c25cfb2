// What the tensor-core kernels share: a lane's place in the weights.
//
// Records go from global memory straight to registers. On an H100 that beats a ring in shared
// memory, whether cp.async or a bulk copy fills it.
#pragma once
#include "call.cuh"
#include "mma.cuh"
#include "record.cuh"

// A module whose groups are all whole steps has no factors to pass between lanes, and scales the
// sum of a step where it has the registers.
#ifndef WHOLE_STEPS
#define WHOLE_STEPS 0
#endif

using R = Record<TYPE, FAMILY, BITS, RUN>;
constexpr Type T = R::kType;
constexpr int kRuns = kStep / R::kRun;
constexpr int kMmas = R::kRun / 16;  // In a run.
// Lane 4g + t loads the factors of these many runs, from t * kOwnRuns on.
constexpr int kOwnRuns = kRuns / 4;
constexpr u32 kRowBytes = kStep * sizeof(u16);  // Of x, in a step.

// A value from the lane that loaded the factors of `run`.
template <typename Value>
INLINE Value fromOwner(Value value, int run) {
  if (WHOLE_STEPS) return value;
  return {__shfl_sync(kAllLanes, value.x, run / kOwnRuns, 4),
          __shfl_sync(kAllLanes, value.y, run / kOwnRuns, 4)};
}

INLINE Factors factorsOfRun(const Factors (&own)[kOwnRuns], int run) {
  Factors factors = own[run % kOwnRuns];
  factors.scale = fromOwner(factors.scale, run);
  if constexpr (R::kFamily == kAffine) factors.offset = fromOwner(factors.offset, run);
  if constexpr (R::kFamily == kZeroPoint) factors.addend = fromOwner(factors.addend, run);
  return factors;
}

// A lane's share of a record.
struct Share {
  R codes;
  Entry own[kOwnRuns];

  INLINE void decode(Factors (&factors)[kOwnRuns], const Tiled& w) const {
#pragma unroll
    for (int i = 0; i < kOwnRuns; i++) factors[i] = R::factors(w, own[i]);
  }
};

// Loads the same lane's share of any record, given where that lane's codes start.
struct Loader {
  u32 toScales, toZeros;

  INLINE Loader(const Tiled& w, u32 lane) {
    u32 group = WHOLE_STEPS ? 0 : kOwnRuns > 1 ? lane % 4 * kOwnRuns : lane % 4 >> w.groupShift;
    u32 entry = group * 8 + lane / 4;
    toScales = codeBytes(R::kBits) + entry * R::kScaleBytes - lane * R::kLaneBytes;
    // Without zero points this reads scales, which are multiplied by 0 to save a branch.
    u32 zeros = max(w.zerosOffset, codeBytes(R::kBits));
    toZeros = zeros + entry * R::kZeroBytes - lane * R::kLaneBytes;
  }

  INLINE void load(Share& share, Address own) const {
    share.codes.load(own);
    Address scales = advance(own, toScales);
    Address zeros = R::kFamily == kZeroPoint ? advance(own, toZeros) : 0;
#pragma unroll
    for (int i = 0; i < kOwnRuns; i++) {
      share.own[i] = R::loadEntry(scales + 8 * i * R::kScaleBytes, zeros + 8 * i * R::kZeroBytes);
    }
  }
};

// A lane's values of one row of x in one run: the B operands.
struct alignas(8 * kMmas) Activations {
  u32 pairs[2 * kMmas];
};

// Where pair `i` of the Activations of lane 4g + t lies in its run.
INLINE u32 placeOfPair(u32 t, int i) {
  return WHOLE_STEPS ? 2 * t + 8 * i : t * R::kRun / 4 + 2 * i;
}

// What an offset multiplies: the sum of each column of B.
INLINE void sumActivations(float (&sums)[4], const Activations& x) {
  constexpr u32 ones[4] = {R::kOnes, R::kOnes, R::kOnes, R::kOnes};
#pragma unroll
  for (int i = 0; i < kMmas; i++) mma<T>(sums, ones, x.pairs[2 * i], x.pairs[2 * i + 1]);
}

// Where a block's matrices start. A call of one pair, which most are, skips the arithmetic: every
// instruction before the first load delays the whole kernel.
struct Matrices {
  Address weights, x;

  INLINE Matrices(const Tiled& w, bool batched, const Call& call)
      : weights(addressOf(w.data)), x(addressOf(call.x)) {
    if (batched) {
      if (call.lhs || call.rhs) awaitEarlierKernels();
      Pair pair = pairOfBlock(call);
      weights += i64(pair.matrix) * w.tiles * w.steps * w.recordBytes;
      x += pair.xRow * call.k * sizeof(u16);
    }
  }
};
