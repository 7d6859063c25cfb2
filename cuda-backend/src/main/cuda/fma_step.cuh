// What the fp32 kernels share: a lane's work on one record.
#pragma once
#include "fma_record.cuh"
#include "partial_sums.cuh"

using F = Factors<SHIFTS>;

// A lane's share of a record.
struct Share {
  Elements<ELEMENT, BITS> elements;
  F factors;
};

// Loads the same lane's share of any record, given where that lane's codes start.
struct Loader {
  static constexpr int kLaneBytes = Codes<BITS>::kLaneBytes;

  u32 toEntry;

  INLINE Loader(const Packed& w, u32 lane) {
    u32 toFactors = codeBytes(BITS) - lane * kLaneBytes;
    toEntry = toFactors + F::entry(w, lane / 4 >> w.groupShift, lane % 4);
  }

  INLINE void load(Share& share, const Packed& w, Address own) const {
    share.elements.load(own);
    share.factors.load(w, own + toEntry);
  }

  // Brings a record into L2. Only small ones gain by it: they leave too few bytes in flight.
  static INLINE void prefetch(const Packed& w, Address own) {
    constexpr u32 kPiece = 64;
    if (threadIdx.x * kPiece < w.recordBytes) {
      Address piece = own + threadIdx.x * (kPiece - kLaneBytes);
      asm volatile("prefetch.global.L2 [%0];" ::"l"(piece) : "memory");
    }
  }
};

// A lane's values of one row of x, as they are stored.
struct Chunk {
  uint4 vectors[4];

  INLINE void load(Type type, Address first) {
    auto source = static_cast<const uint4*>(__cvta_global_to_generic(first));
    vectors[0] = source[0], vectors[1] = source[1];
    if (type == kF32) vectors[2] = source[2], vectors[3] = source[3];
  }

  INLINE void widen(Type type, float (&x)[kChunk]) const {
    if (type == kF32) {
      memcpy(x, vectors, sizeof x);
    } else if (type == kF16) {
      widenEight<kF16>(x, vectors[0]);
      widenEight<kF16>(x + 8, vectors[1]);
    } else {
      widenEight<kBf16>(x, vectors[0]);
      widenEight<kBf16>(x + 8, vectors[1]);
    }
  }
};

INLINE void loadChunk(float (&x)[kChunk], Type type, Address first) {
  Chunk chunk;
  chunk.load(type, first);
  chunk.widen(type, x);
}

using Weights = float[kChunk][kQuad];

INLINE void decode(Weights& elements, const Share& share, const Packed& w, float entry) {
#pragma unroll
  for (int i = 0; i < kChunk * kQuad; i++) {
    elements[i / kQuad][i % kQuad] = share.elements.at(i / kQuad, i % kQuad, w, entry);
  }
}

INLINE void addChunk(float (&sums)[kQuad], const Weights& elements, const float (&x)[kChunk],
                     const Share& share, const Packed& w, bool inside) {
  float dots[kQuad] = {};
#pragma unroll
  for (int i = 0; i < kChunk * kQuad; i++) {
    dots[i % kQuad] = fmaf(elements[i / kQuad][i % kQuad], x[i / kQuad], dots[i % kQuad]);
  }
  if (F::shifted(w)) {
    float halves[2] = {x[0], x[1]};
#pragma unroll
    for (int k = 2; k < kChunk; k++) halves[k % 2] = __fadd_rn(halves[k % 2], x[k]);
    float xSum = inside ? __fadd_rn(halves[0], halves[1]) : 0;
#pragma unroll
    for (int j = 0; j < kQuad; j++) {
      if (w.shift == kZeroPoints) {
        dots[j] = fmaf(-share.factors.shift(j), xSum, dots[j]);
      } else {
        sums[j] = fmaf(share.factors.shift(j), xSum, sums[j]);
      }
    }
  }
#pragma unroll
  for (int j = 0; j < kQuad; j++) {
    float sum = fmaf(share.factors.scale(j), dots[j], sums[j]);
    sums[j] = inside ? sum : sums[j];
  }
}

struct QuadSums {
  float ofOutput[kQuad];
};

// Adds up each output's lanes. With `split`, they are twice as many.
template <int kWarps>
INLINE void leaveSums(PartialSums<kWarps>* tile, const QuadSums& sums, u32 warp, u32 split = 0) {
  u32 lane = threadIdx.x;
  const float* own = sums.ofOutput;
  float sum = exchange(exchange(own[0], own[2], 16), exchange(own[1], own[3], 16), 8);
  sum = __fadd_rn(sum, __shfl_xor_sync(kAllLanes, sum, 4));
  if (split) sum = __fadd_rn(sum, __shfl_xor_sync(kAllLanes, sum, 2));
  if (lane % 8 < 4) tile[lane % 4 * kQuad + lane / 8].ofWarp[warp] = sum;
}
