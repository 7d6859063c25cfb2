// The general kernel: any shape, layout and mix of types, with weights decoded in fp32 as they are
// read. A block makes kRows x kColumns outputs, each from 32 interleaved sums along K.
#include "call.cuh"
#include "stored.cuh"

constexpr int kRows = 8;
constexpr int kColumns = 8;

template <Type T>
INLINE void multiply(const Call& call, const Stored& w) {
  __shared__ float partial[kRows][kColumns][kWarp + 1];
  Pair pair = pairOfBlock(call);
  int firstRow = call.firstRow + blockIdx.y * kRows;
  int firstColumn = blockIdx.x * kColumns;
  int rows = min(kRows, call.m - firstRow);
  int warp = threadIdx.x / kWarp;
  int lane = threadIdx.x % kWarp;

  // Neighbouring threads read neighbouring weights. The sums are the same either way.
  bool alongK = w.kStride == 1;
  int column = alongK ? warp : threadIdx.x % kColumns;
  int firstK = alongK ? lane : threadIdx.x / kColumns;
  if (firstColumn + column < call.n) {
    COLUMN weights(w, pair.matrix, firstColumn + column);
    i64 x = (pair.xRow + firstRow) * call.k;
    float sums[kRows] = {};
#pragma unroll 1
    for (int k = firstK; k < call.k; k += kWarp) {
      float weight = weights.weight(k);
#pragma unroll
      for (int r = 0; r < kRows; r++) {
        if (r == rows) break;
        sums[r] = fmaf(load<T>(call.x, x + i64(r) * call.k + k), weight, sums[r]);
      }
    }
#pragma unroll
    for (int r = 0; r < kRows; r++) partial[r][column][firstK] = sums[r];
  }
  __syncthreads();

  if (firstColumn + warp >= call.n) return;
#pragma unroll 1
  for (int r = 0; r < rows; r++) {
    float sum = sumLanes(partial[r][warp][lane]);
    if (lane == 0) finish<T>(call, pair, firstRow + r, firstColumn + warp, sum);
  }
}

#define JOIN(kernel, suffix) kernel##_##suffix
#define ENTRY(kernel, suffix, type)                                \
  extern "C" __global__ void __launch_bounds__(kColumns * kWarp)   \
      JOIN(kernel, suffix)(const Call call, const Stored weights) { \
    multiply<type>(call, weights);                                 \
  }

ENTRY(KERNEL, f16, kF16)
ENTRY(KERNEL, bf16, kBf16)
ENTRY(KERNEL, f32, kF32)
