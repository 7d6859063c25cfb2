// Dense. cp.async keeps three stages of x and of four weight rows in flight; a warp for each row.
#include <cuda_pipeline_primitives.h>

#include "common.cuh"

constexpr int WARPS = 4, STAGES = 3, STEP = 32 * Vector::SIZE;

// Copies one vector, or zeros past the end of the row.
__device__ void fetch(T* to, const T* row, int k, int K, bool zero_fill) {
  if (k < K) {
    __pipeline_memcpy_async(to, row + k, 16);
  } else if (zero_fill) {
    __pipeline_memcpy_async(to, row, 16, 16);
  }
}

KERNEL kernel(const T* x, const T* weight, T* y, int M, int K, int N) {
  __shared__ alignas(16) T xs[STAGES][STEP], ws[STAGES][WARPS][STEP];
  int warp = threadIdx.y, at = threadIdx.x * Vector::SIZE, m = blockIdx.y;
  int n = blockIdx.x * WARPS + warp, steps = ceil_div(K, STEP);
  const T* w = weight + size_t(min(n, N - 1)) * K;
  auto start = [&](int step) {
    if (step < steps) {
      int stage = step % STAGES, k = step * STEP + at;
      bool zero_fill = !FAULT("stale-stage") || step < STAGES;
      if (warp == 0) fetch(&xs[stage][at], x + m * K, k, K, zero_fill);
      fetch(&ws[stage][warp][at], w, k, K, zero_fill);
    }
    // An empty group keeps the count that the wait relies on.
    if (!FAULT("drain-not-awaited") || step < steps || steps < STAGES) __pipeline_commit();
  };
  for (int step = 0; step < STAGES - 1; step++) start(step);
  float sum = 0;
#pragma unroll 1
  for (int step = 0; step < steps; step++) {
    __pipeline_wait_prior(STAGES - 2);
    if (FAULT("stage-refilled-early")) start(step + STAGES - 1);
    __syncthreads();
    if (!FAULT("stage-refilled-early")) start(step + STAGES - 1);
    sum = dot_vectors(&xs[step % STAGES][at], &ws[step % STAGES][warp][at], sum);
  }
  sum = warp_sum(sum);
  if (threadIdx.x == 0 && n < N) y[m * N + n] = sum;
}
