// y[M,N] = x[M,K] * weight[N,K]^T in fp16. A warp makes one output, and a block has four warps.
#include <cuda_fp16.h>

constexpr int WARPS = 4;

template <bool PAIRS>
__global__ void gemv_kernel(const half* x, const half* weight, half* y, int K, int N) {
  size_t m = blockIdx.y, n = blockIdx.x * WARPS + threadIdx.y;
  const half *row = x + m * K, *column = weight + n * K;
  float sum = 0;
  if (PAIRS) {
    for (int k = threadIdx.x; k < K / 2; k += 32) {
      float2 a = __half22float2(reinterpret_cast<const half2*>(row)[k]);
      float2 b = __half22float2(reinterpret_cast<const half2*>(column)[k]);
      sum += a.x * b.x + a.y * b.y;
    }
  } else {
    for (int k = threadIdx.x; k < K; k += 32) sum += float(row[k]) * float(column[k]);
  }
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(~0u, sum, offset);
  if (threadIdx.x == 0 && n < N) y[m * N + n] = sum;
}

extern "C" void gemv(const half* x, const half* weight, half* y, int M, int K, int N, cudaStream_t stream) {
  bool pairs = K >= 1024;
  auto kernel = pairs ? gemv_kernel<true> : gemv_kernel<false>;
  kernel<<<dim3((N + WARPS - 1) / WARPS, M), dim3(32, WARPS), 0, stream>>>(x, weight, y, K, N);
}
