// Quantized products on tensor cores, for small M. Compiled once for each kind of record.
//
// The tensor cores see exact elements; scales are applied to each run's sum, in fp32. The weights
// are the first parameter, so that one line of the constant cache serves the first loads.
#include "one_row.cuh"
#include "rows.cuh"
#include "sweep.cuh"
#include "whole_step.cuh"

// Even a branch around the choice of matrices costs these kernels a few percent.
#define ONE_ROW(name, split, batched)                                \
  extern "C" __global__ void __launch_bounds__(kMaxWarps * kWarp, 2) \
      name(const Tiled w, u32, const Call call) {                    \
    multiplyOneRow<split>(w, batched, call);                         \
  }

ONE_ROW(one_row, 1, false)
ONE_ROW(one_row_batch, 1, true)
#if RUN == 32
ONE_ROW(one_row_split, 2, false)
#endif

#if WHOLE_STEPS
// Mirrors SweepShape.java.
#define SWEEP(name, tiles, warps)                                        \
  extern "C" __global__ void __launch_bounds__(warps * kWarp, 1)         \
      name(const Tiled w, u32, const Call call) {                        \
    Sweep<WholeStepKind, 1, tiles, warps>(w, T, false, call).multiply(); \
  }

SWEEP(sweep_1x32, 2, 32)
SWEEP(sweep_1x48, 3, 24)
SWEEP(sweep_1x80, 5, 20)
SWEEP(sweep_1x96, 6, 16)
#endif

// Mirrors BlockShape.java. A multiprocessor has registers for `warps` of an entry.
#define ENTRY(name, tiles, bands, members, warps, form)             \
  extern "C" __global__ void __launch_bounds__(warps * kWarp, 1)    \
      name(const Tiled w, u32 batched, const Call call) {           \
    Rows<tiles, bands, members, form>(w, batched, call).multiply(); \
  }

ENTRY(ragged, 1, 1, 1, 32, kRagged)
ENTRY(block_8x16, 1, 1, 1, 32, kWhole)
ENTRY(block_16x16, 1, 2, 1, 16, kWhole)
ENTRY(block_16x32, 2, 2, 1, 16, WHOLE_STEPS ? kWhole : kFenced)
#ifndef LARGE_BLOCKS
ENTRY(block_32x32, 2, 4, 1, 8, kFenced)
#else
ENTRY(block_32x32, 2, 4, 1, 8, kWhole)
ENTRY(block_32x64, 2, 4, 2, 8, kWhole)
ENTRY(block_64x96, 3, 8, 2, 8, kFenced)
#if WHOLE_STEPS
ENTRY(block_16x80, 1, 2, 5, 20, kWhole)
ENTRY(block_16x96, 2, 2, 3, 12, kWhole)
ENTRY(block_32x96, 2, 4, 3, 12, kWhole)
#else
ENTRY(block_32x96, 3, 4, 2, 8, kFenced)
#endif
#endif

// Writes a lane's values of a run, which start at `first`, into a row of `k`.
INLINE void store(u16* row, u32 first, u32 k, const Activations& values) {
  if constexpr (WHOLE_STEPS) {
#pragma unroll
    for (int i = 0; i < 2 * kMmas; i++) {
      u32 place = first + placeOfPair(0, i);
      if (place < k) *reinterpret_cast<u32*>(row + place) = values.pairs[i];
    }
  } else if (first < k) {
    *reinterpret_cast<Activations*>(row + first) = values;
  }
}

// Writes one matrix as dense [N, K], rounded to the activation type. A warp takes a record.
extern "C" __global__ void dequantize(const Tiled w, u16* target, u32 n, u32 k) {
  u32 lane = threadIdx.x % kWarp;
  u32 index = blockIdx.x * (blockDim.x / kWarp) + threadIdx.x / kWarp;
  if (index >= w.tiles * w.steps) return;
  Share share;
  Address record = advance(addressOf(w.data) + lane * R::kLaneBytes, index, w.recordBytes);
  Loader(w, lane).load(share, record);
  Factors own[kOwnRuns];
  share.decode(own, w);
  u32 firstN = index / w.steps * kTile + lane / 4;
  u32 firstK = index % w.steps * kStep + placeOfPair(lane % 4, 0);
#pragma unroll
  for (int run = 0; run < kRuns; run++) {
    Factors factors = factorsOfRun(own, run);
#pragma unroll
    for (int half = 0; half < 2; half++) {
      float scale = half ? factors.scale.y : factors.scale.x;
      float offset = half ? factors.offset.y : factors.offset.x;
      Activations out;
#pragma unroll
      for (int i = 0; i < 2 * kMmas; i++) {
        float2 e = widenPair<T>(share.codes.elements(run * kMmas * 4 + 2 * i + half, factors));
        out.pairs[i] = narrowPair<T>(fmaf(e.x, scale, offset), fmaf(e.y, scale, offset));
      }
      if (firstN + 8 * half < n) {
        store(target + i64(firstN + 8 * half) * k, firstK + run * R::kRun, k, out);
      }
    }
  }
}
