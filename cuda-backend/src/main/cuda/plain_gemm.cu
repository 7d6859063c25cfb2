// The general kernel: any shape, layout and mix of types, with weights decoded in fp32 as they are
// read. A block makes kRows x kColumns outputs, each from 32 interleaved sums along K.
#include "call.cuh"

constexpr int kRows = 8;
constexpr int kColumns = 8;

// Mirrors DenseMatrices.java.
struct Dense {
  const void* values;
  Type type;
  u32 inRows;  // [N, K], and not [K, N].

  INLINE bool alongK() const { return inRows; }

  // Gives the weights of one output.
  INLINE auto column(const Call& call, u32 matrix, int n) const {
    i64 first = i64(matrix) * call.n * call.k + (inRows ? i64(n) * call.k : n);
    i64 stride = inRows ? 1 : call.n;
    return [=, *this](int k) { return load(type, values, first + k * stride); };
  }
};

// Mirrors PlainPacker.java.
struct Coded {
  const float* tables;    // [matrices, 256]
  const u32* rows;        // Each output's row of the factors.
  const u8* codes;        // [matrices, N, K]
  const float3* factors;  // [rows, groups]: a zero point, a scale and an offset.
  u32 run, groups;

  INLINE bool alongK() const { return true; }

  INLINE auto column(const Call& call, u32 matrix, int n) const {
    i64 line = i64(matrix) * call.n + n;
    const float* table = tables + i64(matrix) * 256;
    const u8* own = codes + line * call.k;
    const float3* row = factors + i64(rows[line]) * groups;
    return [=, run = run](int k) {
      float3 group = row[k / run];
      return fmaf(__fsub_rn(table[own[k]], group.x), group.y, group.z);
    };
  }
};

template <Type T>
INLINE void multiply(const Call& call, const WEIGHTS& w) {
  __shared__ float partial[kRows][kColumns][kWarp + 1];
  Pair pair = pairOfBlock(call);
  int firstRow = call.firstRow + blockIdx.y * kRows;
  int firstColumn = blockIdx.x * kColumns;
  int rows = min(kRows, call.m - firstRow);
  int warp = threadIdx.x / kWarp;
  int lane = threadIdx.x % kWarp;

  // Neighbouring threads read neighbouring weights. The sums are the same either way.
  bool alongK = w.alongK();
  int column = alongK ? warp : threadIdx.x % kColumns;
  int firstK = alongK ? lane : threadIdx.x / kColumns;
  if (firstColumn + column < call.n) {
    auto weights = w.column(call, pair.matrix, firstColumn + column);
    i64 x = (pair.xRow + firstRow) * call.k;
    float sums[kRows] = {};
#pragma unroll 1
    for (int k = firstK; k < call.k; k += kWarp) {
      float weight = weights(k);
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
      JOIN(kernel, suffix)(const Call call, const WEIGHTS weights) { \
    multiply<type>(call, weights);                                 \
  }

ENTRY(KERNEL, f16, kF16)
ENTRY(KERNEL, bf16, kBf16)
ENTRY(KERNEL, f32, kF32)
