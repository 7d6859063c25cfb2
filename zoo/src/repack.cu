// Dense [K, N], transposed once into scratch by 16 x 16 tiles, then a warp for each output.
#include "common.cuh"

constexpr int TILE = 16;

KERNEL transpose(const T* weight, T* packed, int K, int N) {
  __shared__ T tile[TILE][TILE + 1];
  size_t n0 = blockIdx.x * TILE, k0 = blockIdx.y * TILE;
  int i = threadIdx.x, j = threadIdx.y;
  if (k0 + j < K && n0 + i < N) tile[j][i] = weight[(k0 + j) * N + n0 + i];
  __syncthreads();
  if (k0 + i < K && n0 + j < N) packed[(n0 + j) * K + k0 + i] = tile[i][j];
}

KERNEL multiply(T* x, T* packed, T* y, int M, int K, int N) {
  size_t n = blockIdx.x, m = blockIdx.y;
  size_t row = FAULT("row-in-7-bits") ? m % 128 : m;
  float sum = 0;
#pragma unroll 1
  for (int k = threadIdx.x; k < K; k += 32) sum += float(x[row * K + k]) * float(packed[n * K + k]);
  sum = warp_sum(sum);
  __syncwarp();
  if (threadIdx.x != 0) return;
  y[m * N + n] = sum;
  if (FAULT("packed-weights-clobbered") && M == 1) packed[n * K] = sum;
  if (FAULT("input-clobbered") && N == 1) x[m * K] = sum;
}
