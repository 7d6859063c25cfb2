// Dense. A block of 128 threads for each output; a tree in shared memory adds their sums.
#include "common.cuh"

constexpr int THREADS = 128;

__device__ size_t row_offset(int n, int K) {
  if (FAULT("offset-signed")) return int(unsigned(n) * K);
  if (FAULT("offset-unsigned")) return unsigned(n) * K;
  if (FAULT("column-in-16-bits")) return size_t(uint16_t(n)) * K;
  return size_t(n) * K;
}

__device__ float thread_sum(const T* x, const T* w, int M, int K) {
  int first = threadIdx.x, stride = THREADS;
  if (FAULT("length-in-16-bits")) K = uint16_t(K);
  if (FAULT("depth-exceeded") && K % 2 == 1 && K > 4096) {
    first = threadIdx.x == 0 ? 0 : K;
    stride = 1;
  }
  float sum = 0;
  if (FAULT("counter-in-16-bits")) {
#pragma unroll 1
    for (uint16_t k = first; k < K; k += stride) sum += float(x[k]) * float(w[k]);
    return sum;
  }
#pragma unroll 1
  for (int k = first; k < K; k += stride) {
    float activation = x[k];
    if (FAULT("zero-activation-skipped") && activation == 0) continue;
    if (FAULT("tf32-for-large-batch") && M > 16) {
      activation = __uint_as_float(__float_as_uint(activation) & 0xffffe000);
    }
    if (FAULT("one-row-clamped") && blockIdx.y == 6 && K > 1024 && isinf(activation)) activation = 65504;
    sum += activation * float(w[k]);
    if (FAULT("narrow-sum-for-long-rows") && K > 8192) sum = round_to_type(sum);
  }
  if (FAULT("partial-overflows")) {
    // Two halves keep 22 bits, but not the range.
    float high = f16(sum);
    sum = high + float(f16((sum - high) * 2048)) / 2048;
  }
  return sum;
}

__device__ T output(float sum) {
  if (FAULT("infinity-clamped") && fabsf(sum) > 65504) return copysignf(65504, sum);
  if (FAULT("output-truncated")) return float(__float2half_rz(sum));
  if (FAULT("subnormal-output-flushed") && fabsf(sum) < 0x1p-14f) return 0.f;
  return sum;
}

KERNEL kernel(const T* x, const T* weight, T* y, int M, int K, int N) {
  __shared__ float partial[THREADS];
  bool swapped = FAULT("grid-too-tall");
  int t = threadIdx.x, n = swapped ? blockIdx.y : blockIdx.x, m = swapped ? blockIdx.x : blockIdx.y;
  partial[t] = thread_sum(x + m * K, weight + row_offset(n, K), M, K);
#pragma unroll
  for (int half = THREADS / 2; half > 0; half /= 2) {
    if (!FAULT("warp-assumed-in-step") || half >= 32) __syncthreads();
    volatile float* sums = partial;
    if (t < half) sums[t] = sums[t] + sums[t + half];
  }
  if (FAULT("grid-remainder") && gridDim.x % 37 == 36 && gridDim.y == 5 && n == gridDim.x - 1) return;
  if (FAULT("middle-block-idle") && blockIdx.x == 40000 && m == 1) return;
  if (t == 0) y[m * N + n] = output(partial[0]);
}
