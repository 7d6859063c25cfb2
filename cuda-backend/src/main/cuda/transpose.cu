// The prepack from [K, N] to [N, K], through tiles so that both reads and writes are coalesced.
#include "numbers.cuh"

constexpr int kTile = 32;
constexpr int kThreadRows = 8;

// The grid is flat, since either side may have more tiles than a grid's y allows.
template <typename Element>
INLINE void transpose(const Element* source, Element* target, int rows, int columns) {
  __shared__ u32 tile[kTile][kTile + 1];  // The spare word spreads a column over the banks.
  u32 across = (columns + kTile - 1) / kTile;
  int top = blockIdx.x / across * kTile;
  int left = blockIdx.x % across * kTile;
  int lane = threadIdx.x % kTile;
#pragma unroll 1
  for (int i = threadIdx.x / kTile; i < kTile; i += kThreadRows) {
    if (top + i < rows && left + lane < columns) {
      tile[i][lane] = source[i64(top + i) * columns + left + lane];
    }
  }
  __syncthreads();
#pragma unroll 1
  for (int i = threadIdx.x / kTile; i < kTile; i += kThreadRows) {
    if (left + i < columns && top + lane < rows) {
      target[i64(left + i) * rows + top + lane] = tile[lane][i];
    }
  }
}

extern "C" __global__ void transpose_16(const u16* source, u16* target, int rows, int columns) {
  transpose(source, target, rows, columns);
}

extern "C" __global__ void transpose_32(const u32* source, u32* target, int rows, int columns) {
  transpose(source, target, rows, columns);
}
