// Dense [N, K] weights of the activation type on tensor cores, read as they are stored. K must be a
// multiple of 8. A block is (lanes, warps), and its warps take slabs of K in turn.
//
// The order of K within an mma is free, so lane 4g + t takes 8 neighbours of row g, from 8t on, in
// one load, from the weights and from x alike.
#include "call.cuh"
#include "mma.cuh"

constexpr int kTile = 16;  // The outputs in one mma,
constexpr int kBand = 8;   // and its rows of x.
constexpr int kRun = 32;   // The values of K in one load by each lane.

extern __shared__ float partial[];

template <int kCount, int kRuns>
struct Slab {
  uint4 vectors[kCount][kRuns];

  // Every eighth row from `first` on. Rows past the last read that again; values past K are zeros.
  INLINE void load(const uint4* matrix, int first, int rows, int k, int length) {
#pragma unroll
    for (int i = 0; i < kCount; i++) {
      const uint4* row = matrix + i64(min(first + 8 * i, rows - 1)) * (length / 8) + k / 8;
#pragma unroll
      for (int run = 0; run < kRuns; run++) {
        vectors[i][run] = k + run * kRun < length ? row[run * kRun / 8] : uint4{};
      }
    }
  }
};

template <Type T, int kTiles, int kBands, int kRuns>
INLINE void multiply(const Call& call, const uint4* weights) {
  constexpr int kRows = kBands * kBand, kColumns = kTiles * kTile;
  Pair pair = pairOfBlock(call);
  int g = threadIdx.x / 4, t = threadIdx.x % 4;
  int firstRow = call.firstRow + blockIdx.y * kRows, firstColumn = blockIdx.x * kColumns;
  weights += i64(pair.matrix) * call.n * (call.k / 8);
  const uint4* x = static_cast<const uint4*>(call.x) + pair.xRow * (call.k / 8);

  float sums[kTiles][kBands][4] = {};
#pragma unroll 1
  for (int k = threadIdx.y * kRuns * kRun; k < call.k; k += blockDim.y * kRuns * kRun) {
    Slab<2 * kTiles, kRuns> w;
    Slab<kBands, kRuns> rows;
    w.load(weights, firstColumn + g, call.n, k + 8 * t, call.k);
    rows.load(x, firstRow + g, call.m, k + 8 * t, call.k);
#pragma unroll
    for (int i = 0; i < kTiles * kBands; i++) {
      int tile = i / kBands, band = i % kBands;
      float dots[4] = {};
#pragma unroll
      for (int run = 0; run < kRuns; run++) {
        uint4 upper = w.vectors[2 * tile][run], lower = w.vectors[2 * tile + 1][run];
        uint4 b = rows.vectors[band][run];
        mma<T>(dots, {upper.x, lower.x, upper.y, lower.y}, b.x, b.y);
        mma<T>(dots, {upper.z, lower.z, upper.w, lower.w}, b.z, b.w);
      }
#pragma unroll
      for (int j = 0; j < 4; j++) sums[tile][band][j] = __fadd_rn(sums[tile][band][j], dots[j]);
    }
  }

  constexpr int kPitch = kColumns + 4;  // Keeps a warp's stores on different banks.
  float* own = partial + (threadIdx.y * kRows + 2 * t) * kPitch + g;
#pragma unroll
  for (int i = 0; i < kTiles * kBands * 4; i++) {
    int tile = i / 4 / kBands, band = i / 4 % kBands, j = i % 4;
    own[(band * kBand + j % 2) * kPitch + tile * kTile + j / 2 * 8] = sums[tile][band][j];
  }
  __syncthreads();
#pragma unroll 1
  for (u32 i = threadIdx.y * kWarp + threadIdx.x; i < kRows * kColumns; i += blockDim.y * kWarp) {
    int row = i / kColumns, column = i % kColumns;
    if (firstRow + row >= call.m || firstColumn + column >= call.n) continue;
    const float* part = partial + row * kPitch + column;
    float sum = 0;
#pragma unroll 1
    for (u32 warp = 0; warp < blockDim.y; warp += 4) {  // Warps come in fours.
      constexpr int kNext = kRows * kPitch;
      float four =
          __fadd_rn(__fadd_rn(part[0], part[kNext]), __fadd_rn(part[2 * kNext], part[3 * kNext]));
      sum = __fadd_rn(sum, four);
      part += 4 * kNext;
    }
    finish<T>(call, pair, firstRow + row, firstColumn + column, sum);
  }
}

// Mirrors DenseGemm.java. A multiprocessor has registers for `warps` of an entry.
#define ENTRY(name, tiles, bands, runs, warps)                   \
  extern "C" __global__ void __launch_bounds__(warps * kWarp, 1) \
      name(const Call call, const uint4* weights, Type, Type) {  \
    multiply<TYPE, tiles, bands, runs>(call, weights);           \
  }

ENTRY(block_8x16, 1, 1, 4, 16)
ENTRY(block_16x32, 2, 2, 2, 16)
ENTRY(block_32x32, 2, 4, 4, 8)
ENTRY(block_64x32, 2, 8, 2, 8)
