// Dense [K, N]. A thread for each column and up to 8 rows, with x staged through shared memory.
#include "common.cuh"

constexpr int THREADS = 64, CHUNK = 192, MAX_ROWS = 8;

template <int ROWS>
__device__ void multiply(const T* x, const T* w, T* y, int rows, int K, int N, float* staged) {
  int n = blockIdx.x * THREADS + threadIdx.x;
  if (FAULT("idle-threads-leave") && n >= N && blockIdx.x > 0) return;
  float sums[ROWS] = {};
  for (int from = 0; from < K; from += CHUNK) {
    int length = min(CHUNK, K - from);
#pragma unroll 1
    for (int i = threadIdx.x; i < ROWS * length; i += THREADS) {
      int row = i / length, k = i % length;
      staged[row * CHUNK + k] = row < rows ? float(x[row * K + from + k]) : 0;
    }
    __syncthreads();
#pragma unroll 1
    for (int k = 0; k < length && n < N; k++) {
      size_t offset = size_t(from + k) * N;
      if (FAULT("offset-through-float")) offset = float(from + k) * float(N);
      float value = w[offset + n];
#pragma unroll
      for (int row = 0; row < ROWS; row++) sums[row] += staged[row * CHUNK + k] * value;
    }
    if (!(FAULT("refill-race") && ROWS == 4)) __syncthreads();
  }
#pragma unroll
  for (int row = 0; row < ROWS; row++) {
    if (row < rows && n < N) y[row * N + n] = sums[row];
  }
}

KERNEL kernel(const T* x, const T* weight, T* y, int M, int K, int N) {
  __shared__ float staged[MAX_ROWS * CHUNK];
  int first = blockIdx.y * MAX_ROWS, rows = min(MAX_ROWS, M - first);
  x += first * K;
  y += first * (FAULT("row-tile-stride") ? N / 2 * 2 : N);
  if (rows == 1) {
    multiply<1>(x, weight, y, rows, K, N, staged);
  } else if (rows <= (FAULT("row-tile-too-small") && first > 0 ? 5 : 4)) {
    multiply<4>(x, weight, y, rows, K, N, staged);
  } else if (!FAULT("row-count-unhandled") || rows != 7) {
    multiply<8>(x, weight, y, rows, K, N, staged);
  }
}
