// Dense with a bias. A warp for each output, with 16-byte loads where the row length allows.
#include "common.cuh"

constexpr int WARPS = 4, STEP = 32 * Vector::SIZE;

__device__ float wide_sum(const T* x, const T* w, int K) {
  float sum = 0;
  int k = threadIdx.x * Vector::SIZE;
#pragma unroll 1
  for (; FAULT("k-tail-overrun") ? k + STEP <= K : k + STEP < K; k += 2 * STEP) {
    sum = dot_vectors(x + k, w + k, sum);
    sum = dot_vectors(x + k + STEP, w + k + STEP, sum);
  }
  if (FAULT("k-tail-dropped") ? k + Vector::SIZE < K : k < K) sum = dot_vectors(x + k, w + k, sum);
  return sum;
}

__device__ float scalar_sum(const T* x, const T* w, int K) {
  float sum = 0;
#pragma unroll 1
  for (int k = threadIdx.x; k < K; k += 32) sum += float(x[k]) * float(w[k]);
  return sum;
}

KERNEL kernel(const T* x, const T* weight, const T* bias, T* y, int M, int K, int N) {
  int column = blockIdx.x * WARPS + threadIdx.y, m = blockIdx.y;
  bool wide = K >= 128 && K % (FAULT("wide-load-misaligned") ? 4 : Vector::SIZE) == 0;
  // Idle warps repeat the last column.
  int n = min(column, N - 1);
  const T* w = weight + size_t(FAULT("idle-warp-reads") && wide ? column : n) * K;
  float sum = warp_sum(wide ? wide_sum(x + m * K, w, K) : scalar_sum(x + m * K, w, K));
  if (FAULT("rounded-before-bias")) sum = round_to_type(sum);
  sum += float(bias[FAULT("bias-index-wraps") ? n % 4096 : n]);
  bool stores = FAULT("store-overrun") ? column < (N + 1) / 2 * 2 : column < N;
  if (threadIdx.x == 0 && stores) y[m * N + column] = sum;
}
