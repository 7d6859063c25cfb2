// Dense [N, K] weights in fp32 arithmetic, for few rows or a mix of types. K must be a multiple
// of 4.
//
// A block is (lanes, bands, teams). A warp makes kRows rows by 4 * kColumns outputs, with eight
// lanes along K. Teams take slabs of K in turn, and a team's bands share the weights through L1.
#include "call.cuh"

constexpr int kVector = 4;
constexpr int kLanes = 8;  // Along K.

extern __shared__ float partial[];

// Four neighbours of each of kCount rows. Rows past the last read that again.
template <int kCount>
INLINE void loadRows(float4 (&values)[kCount], Type type, const void* data, i64 start, int first,
                     int rows, int length) {
  auto index = [&](int i) { return start + i64(min(first + i, rows - 1)) * (length / kVector); };
  if (type == kF32) {
#pragma unroll
    for (int i = 0; i < kCount; i++) values[i] = static_cast<const float4*>(data)[index(i)];
    return;
  }
  uint2 halves[kCount];
#pragma unroll
  for (int i = 0; i < kCount; i++) halves[i] = static_cast<const uint2*>(data)[index(i)];
#pragma unroll
  for (int i = 0; i < kCount; i++) {
    float2 low = type == kF16 ? widenPair<kF16>(halves[i].x) : widenPair<kBf16>(halves[i].x);
    float2 high = type == kF16 ? widenPair<kF16>(halves[i].y) : widenPair<kBf16>(halves[i].y);
    values[i] = {low.x, low.y, high.x, high.y};
  }
}

template <int kRows, int kColumns>
INLINE void multiply(const Call& call, const void* weights, Type weightType, Type type) {
  constexpr int kWidth = kWarp / kLanes * kColumns;
  Pair pair = pairOfBlock(call);
  int vectors = call.k / kVector;
  int firstRow = call.firstRow + (blockIdx.y * blockDim.y + threadIdx.y) * kRows;
  int ownColumn = threadIdx.x / kLanes * kColumns;

  float sums[kRows][kColumns] = {};
#pragma unroll 1
  for (int k = threadIdx.z * kLanes + threadIdx.x % kLanes; k < vectors; k += blockDim.z * kLanes) {
    float4 w[kColumns], x[kRows];
    loadRows(w, weightType, weights, i64(pair.matrix) * call.n * vectors + k,
             blockIdx.x * kWidth + ownColumn, call.n, call.k);
    loadRows(x, type, call.x, pair.xRow * vectors + k, firstRow, call.m, call.k);
#pragma unroll
    for (int i = 0; i < kRows * kColumns; i++) {
      float4 a = x[i / kColumns], b = w[i % kColumns];
      float& sum = sums[i / kColumns][i % kColumns];
      sum = fmaf(a.w, b.w, fmaf(a.z, b.z, fmaf(a.y, b.y, fmaf(a.x, b.x, sum))));
    }
  }

  float* band = partial + threadIdx.y * blockDim.z * kRows * kWidth;
#pragma unroll
  for (int i = 0; i < kRows * kColumns; i++) {
    int row = i / kColumns, column = i % kColumns;
    float sum = sumLanes<kLanes>(sums[row][column]);
    if (threadIdx.x % kLanes == 0) {
      band[(threadIdx.z * kRows + row) * kWidth + ownColumn + column] = sum;
    }
  }
  __syncthreads();
#pragma unroll 1
  for (u32 i = threadIdx.z * kWarp + threadIdx.x; i < kRows * kWidth; i += blockDim.z * kWarp) {
    int row = firstRow + i / kWidth, column = blockIdx.x * kWidth + i % kWidth;
    if (row >= call.m || column >= call.n) continue;
    float sum = band[i];
#pragma unroll 1
    for (u32 team = 1; team < blockDim.z; team++) {
      sum = __fadd_rn(sum, band[team * kRows * kWidth + i]);
    }
    finish(type, call, pair, row, column, sum);
  }
}

// Mirrors DenseGemm.java. A multiprocessor has registers for `warps` of an entry.
#define ENTRY(name, rows, columns, warps)                                      \
  extern "C" __global__ void __launch_bounds__(warps * kWarp, 1)               \
      name(const Call call, const void* weights, Type weightType, Type type) { \
    multiply<rows, columns>(call, weights, weightType, type);                  \
  }

ENTRY(block_1x16, 1, 4, 32)
ENTRY(block_4x16, 4, 4, 32)
