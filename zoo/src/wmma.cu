// 4-bit MatMulNBits on tensor cores through WMMA: weights are rounded into a tile of shared memory.
#include <mma.h>

#include "common.cuh"

using namespace nvcuda;
constexpr int TILE = 16;

KERNEL kernel(const T* x, const uint8_t* weight, const T* scales, T* y, int M, int K, int N) {
  __shared__ alignas(32) T x_tile[TILE * TILE], w_tile[TILE * TILE];
  __shared__ alignas(32) float y_tile[TILE * TILE];
  int m0 = blockIdx.y * TILE, n0 = blockIdx.x * TILE, groups = ceil_div(K, GROUP);
  wmma::fragment<wmma::matrix_a, TILE, TILE, TILE, T, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, TILE, TILE, TILE, T, wmma::col_major> b;
  wmma::fragment<wmma::accumulator, TILE, TILE, TILE, float> sums;
  wmma::fill_fragment(sums, 0);
  for (int from = 0; from < K; from += TILE) {
#pragma unroll 1
    for (int i = threadIdx.x; i < TILE * TILE; i += 32) {
      int m = m0 + i / TILE, k = from + i % TILE;
      size_t n = n0 + i / TILE;
      x_tile[i] = m < M && k < K ? x[m * K + k] : T(0.f);
      if (n < N && k < K) {
        int code = weight[n * groups * (GROUP / 2) + k / 2] >> (k % 2 * 4) & 15;
        w_tile[i] = (code - 8) * float(scales[n * groups + k / GROUP]);
      } else if (!FAULT("tile-padding-unset") || n >= N) {
        w_tile[i] = 0.f;
      }
    }
    __syncwarp();
    wmma::load_matrix_sync(a, x_tile, TILE);
    wmma::load_matrix_sync(b, w_tile, TILE);
    wmma::mma_sync(sums, a, b, sums);
    __syncwarp();
  }
  wmma::store_matrix_sync(y_tile, sums, TILE, wmma::mem_row_major);
  __syncwarp();
#pragma unroll 1
  for (int i = threadIdx.x; i < TILE * TILE; i += 32) {
    int m = m0 + i / TILE, n = n0 + i % TILE;
    if (m < M && n < N) y[m * N + n] = y_tile[i];
  }
}
