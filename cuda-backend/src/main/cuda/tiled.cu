// Quantized products on tensor cores, for small M. Compiled once for each kind of record.
//
// A block makes kTiles tiles of outputs for 8 * kBands rows of x. Its warps take the steps along K
// in turn, each fetching its own records into a ring in shared memory, so only the final sum needs
// a barrier. The tensor cores see exact elements; scales are applied to each run's sum, in fp32.
#include "call.cuh"
#include "one_row.cuh"
#include "step.cuh"

constexpr int kBand = 8;  // The rows of x in one mma.

template <int kTiles, int kBands>
INLINE void addRun(float (&sums)[kTiles][kBands][4], const R (&records)[kTiles],
                   const Activations (&x)[kBands], const Tiled& w, int run, int g) {
  [[maybe_unused]] float xSums[kBands][4] = {};
  if constexpr (R::kFamily == kAffine) {
    constexpr u32 ones[4] = {R::kOnes, R::kOnes, R::kOnes, R::kOnes};
#pragma unroll
    for (int i = 0; i < kBands * kMmas; i++) {
      const u32* b = x[i % kBands].pairs + i / kBands * 2;
      mma(xSums[i % kBands], ones, b[0], b[1]);
    }
  }
#pragma unroll
  for (int tile = 0; tile < kTiles; tile++) {
    Factors factors = records[tile].factors(w, run, g);
    float dots[kBands][4] = {};
#pragma unroll
    for (int i = 0; i < kMmas; i++) {
      u32 a[4];
#pragma unroll
      for (int j = 0; j < 4; j++) a[j] = records[tile].elements((run * kMmas + i) * 4 + j, factors);
#pragma unroll
      for (int band = 0; band < kBands; band++) {
        mma(dots[band], a, x[band].pairs[2 * i], x[band].pairs[2 * i + 1]);
      }
    }
#pragma unroll
    for (int i = 0; i < kBands * 4; i++) {
      int band = i / 4, j = i % 4;
      float& sum = sums[tile][band][j];
      sum = fmaf(j < 2 ? factors.scale.x : factors.scale.y, dots[band][j], sum);
      if constexpr (R::kFamily == kAffine) {
        sum = fmaf(j < 2 ? factors.offset.x : factors.offset.y, xSums[band][j], sum);
      }
    }
  }
}

// Adds up the warps' sums in a fixed order. Each warp leaves its own where its ring was.
template <int kTiles, int kBands>
INLINE void reduce(const float (&sums)[kTiles][kBands][4], const Call& call, const Pair& pair,
                   u8* rings, u32 ringBytes, int firstRow) {
  constexpr u32 kColumns = kTiles * kTile;
  constexpr u32 kPitch = kColumns + 4;  // Keeps a warp's stores on different banks.
  u32 lane = threadIdx.x % kWarp;
  float* own = reinterpret_cast<float*>(rings + threadIdx.x / kWarp * ringBytes) +
               lane % 4 * 2 * kPitch + lane / 4;
#pragma unroll
  for (int i = 0; i < kTiles * kBands * 4; i++) {
    int tile = i / 4 / kBands, band = i / 4 % kBands, j = i % 4;
    own[(band * kBand + j % 2) * kPitch + tile * kTile + j / 2 * 8] = sums[tile][band][j];
  }
  __syncthreads();
  u32 outputs = min(kBands * kBand, call.m - firstRow) * kColumns;
#pragma unroll 1
  for (u32 i = threadIdx.x; i < outputs; i += blockDim.x) {
    const u8* part = rings + (i / kColumns * kPitch + i % kColumns) * sizeof(float);
    auto next = [&] { return *reinterpret_cast<const float*>((part += ringBytes) - ringBytes); };
    float sum = 0;
#pragma unroll 1
    for (u32 done = 0; done < blockDim.x; done += 4 * kWarp) {  // Warps come in fours.
      float a = next(), b = next(), c = next(), d = next();
      sum = __fadd_rn(sum, __fadd_rn(__fadd_rn(a, b), __fadd_rn(c, d)));
    }
    int column = blockIdx.x * kColumns + i % kColumns;
    if (column < call.n) finish<T>(call, pair, firstRow + i / kColumns, column, sum);
  }
}

// Without kRagged, K is whole steps and nothing inside a step is checked.
template <int kTiles, int kBands, bool kRagged>
INLINE void multiply(const Call& call, const Tiled& w, u32 ringBytes) {
  extern __shared__ __align__(kPiece) u8 rings[];
  __builtin_assume(blockDim.x > 0);
  u32 lane = threadIdx.x % kWarp, warp = threadIdx.x / kWarp, warps = blockDim.x / kWarp;
  if (call.lhs || call.rhs) awaitEarlierKernels();
  Pair pair = pairOfBlock(call);

  u8* ring = rings + warp * ringBytes;
  const u8* sources[kTiles];
#pragma unroll
  for (int tile = 0; tile < kTiles; tile++) {
    u32 index = min(blockIdx.x * kTiles + tile, w.tiles - 1);  // A surplus tile is never stored.
    sources[tile] = w.data + (i64(pair.matrix) * w.tiles + index) * w.steps * w.recordBytes;
  }
  auto record = [&](u32 slot, int tile) { return ring + (slot * kTiles + tile) * w.recordBytes; };
  auto fetch = [&](u32 slot, u32 step) {
    if (step < w.steps) {
#pragma unroll
      for (int tile = 0; tile < kTiles; tile++) {
        fetchRecord(record(slot, tile), sources[tile] + step * w.recordBytes, w.recordBytes, lane);
      }
    }
    endFetch();
  };
#pragma unroll 1
  for (u32 slot = 0; slot < kSlots; slot++) fetch(slot, warp + slot * warps);

  // Lanes whose row is past M load nothing, and multiply zeros.
  int firstRow = call.firstRow + blockIdx.y * kBands * kBand;
  int row = firstRow + lane / 4;
  Activations x[kRuns][kBands] = {};
  auto loadX = [&](u32 step, int run) {
    u32 k = step * kStep + lane % 4 * R::kRun / 4;
    bool inside = kRagged ? k + run * R::kRun < call.k : step < w.steps;
#pragma unroll
    for (int band = 0; band < kBands; band++) {
      const u16* first = static_cast<const u16*>(call.x) + (pair.xRow + row + band * kBand) * call.k;
      if (kRagged) x[run][band] = {};
      x[run][band].loadIf(inside && row + band * kBand < call.m, first + k + run * R::kRun);
    }
  };
  awaitEarlierKernels();
  // Any sooner, and the blocks of several later kernels pile up unevenly on the multiprocessors.
  letNextKernelStart();
#pragma unroll
  for (int run = 0; run < kRuns; run++) loadX(warp, run);

  float sums[kTiles][kBands][4] = {};
#pragma unroll 1
  for (u32 step = warp, slot = 0; step < w.steps; step += warps) {
    awaitOldestFetch();
    R records[kTiles];
#pragma unroll
    for (int tile = 0; tile < kTiles; tile++) records[tile].read(record(slot, tile), lane);
#pragma unroll
    for (int run = 0; run < kRuns; run++) {
      addRun(sums, records, x[run], w, run, lane / 4);
      loadX(step + warps, run);
    }
    __syncwarp();
    fetch(slot, step + kSlots * warps);
    slot = (slot + 1) % kSlots;
  }
  reduce(sums, call, pair, rings, ringBytes, firstRow);
}

// The host counts on two full blocks of one tile, or one of two, fitting on a multiprocessor.
#define ENTRY(name, tiles, bands, ragged)                      \
  extern "C" __global__ void __launch_bounds__(512, 2 / tiles) \
      name(const Call call, const Tiled w, u32 ringBytes) {    \
    multiply<tiles, bands, ragged>(call, w, ringBytes);        \
  }

ENTRY(narrow, 1, 1, false)
ENTRY(wide, 2, 2, false)
ENTRY(ragged, 1, 1, true)

extern "C" __global__ void __launch_bounds__(kMaxWarps * kWarp, 2)
    one_row(const Call call, const Tiled w, u32 /* ringBytes */) {
  multiplyOneRow(call, w);
}

// Writes one matrix as dense [N, K], rounded to the activation type. A warp takes a record.
extern "C" __global__ void dequantize(const Tiled w, u16* target, u32 n, u32 k) {
  u32 lane = threadIdx.x % kWarp;
  u32 index = blockIdx.x * (blockDim.x / kWarp) + threadIdx.x / kWarp;
  if (index >= w.tiles * w.steps) return;
  R record;
  record.read(w.data + i64(index) * w.recordBytes, lane);
  u32 firstN = index / w.steps * kTile + lane / 4;
  u32 firstK = index % w.steps * kStep + lane % 4 * R::kRun / 4;
#pragma unroll
  for (int run = 0; run < kRuns; run++) {
    Factors factors = record.factors(w, run, lane / 4);
#pragma unroll
    for (int half = 0; half < 2; half++) {
      float scale = half ? factors.scale.y : factors.scale.x;
      float offset = half ? factors.offset.y : factors.offset.x;
      Activations out;
#pragma unroll
      for (int i = 0; i < 2 * kMmas; i++) {
        float2 e = widenPair<T>(record.elements(run * kMmas * 4 + 2 * i + half, factors));
        out.pairs[i] = narrowPair<T>(fmaf(e.x, scale, offset), fmaf(e.y, scale, offset));
      }
      if (firstN + 8 * half < n && firstK + run * R::kRun < k) {
        u16* first = target + i64(firstN + 8 * half) * k + firstK;
        *reinterpret_cast<Activations*>(first + run * R::kRun) = out;
      }
    }
  }
}
