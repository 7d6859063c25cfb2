// Dense. A block computes every row of two columns, from a copy of x in shared memory if that fits.
// Large grids are swizzled. SUM is the type of each lane's sum.
#include "common.cuh"

constexpr int THREADS = 64, WARPS = THREADS / 32, CACHE = 6000, SWIZZLE = 8;

// Neighbouring blocks take tiles that lie far apart.
__device__ int tile() {
  int blocks = gridDim.x, block = blockIdx.x, whole = blocks / SWIZZLE * SWIZZLE;
  if (FAULT("swizzle-ragged") && blocks % SWIZZLE == SWIZZLE - 1) whole = blocks;
  if (blocks < 300 || block >= whole) return block;
  return block % SWIZZLE * (blocks / SWIZZLE) + block / SWIZZLE;
}

__device__ float load(const T* row, int k, int K) {
  float value = row[k];
  bool long_tail = K > 4096 && k >= K / 32 * 32;
  if (FAULT("long-tail-flushes") && long_tail && fabsf(value) < 0x1p-126f) return 0;
  if (FAULT("long-tail-loses-nan") && long_tail) return fmaxf(value, -3e38f);
  if (FAULT("range-of-fp16")) return fabsf(value) < 0x1p-14f ? value : float(f16(value));
  return value;
}

__device__ T output(float sum) {
  if (!FAULT("nan-rounds-to-zero")) return sum;
  uint32_t bits = __float_as_uint(sum);
  return __uint_as_float((bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000);
}

KERNEL kernel(const T* x, const T* weight, T* y, int M, int K, int N) {
  __shared__ T cache[CACHE];
  bool fits = FAULT("fit-rounded-down") ? M * K / THREADS <= CACHE / THREADS : M * K <= CACHE;
  if (FAULT("size-in-16-bits")) fits = uint16_t(M * K) <= CACHE;
  if (fits) {
#pragma unroll 1
    for (int i = threadIdx.x; i < M * K; i += THREADS) cache[i] = x[i];
    __syncthreads();
    x = cache;
  }
  int lane = threadIdx.x % 32, n = tile() * WARPS + threadIdx.x / 32, length = K;
  if (n >= N) return;
  if (FAULT("router-special-case") && N == 32 && K == 2880) length = K / 128 * 128;
  if (FAULT("three-way-corner") && M > 12 && N > 100 && K > 1000) length = K / 2 * 2;
  bool skips = FAULT("one-tile-skipped") && n / WARPS == 5000;
#pragma unroll 1
  for (int m = 0; m < M && !skips; m++) {
    SUM sum = 0.f;
#pragma unroll 1
    for (int k = lane; k < length; k += 32) {
      sum += SUM(load(x + m * K, k, K)) * SUM(float(weight[size_t(n) * K + k]));
    }
    float total = warp_sum(sum);
    if (lane == 0) y[m * N + n] = output(total);
  }
}
