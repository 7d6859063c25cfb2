// y[M,N] = x[M,K] * weight[N,K]^T. A block makes one output, and each of its warps sums a part of K.
#include <cuda_fp16.h>

constexpr int WARPS = 4;

__global__ void gemv(const half* x, const half* weight, half* y, int K, int N) {
  __shared__ float partial[WARPS];
  int m = blockIdx.y, n = blockIdx.x, warp = threadIdx.y, lane = threadIdx.x;
  int part = max(32, K / WARPS);
  int end = min(K, (warp + 1) * part);

  float sum = 0;
#pragma unroll 1
  for (int k = warp * part + lane; k < end; k += 32) {
    sum += float(x[m * K + k]) * float(weight[size_t(n) * K + k]);
  }
  for (int offset = 16; offset > 0; offset /= 2) {
    sum += __shfl_down_sync(0xffffffff, sum, offset);
  }
  if (lane == 0) partial[warp] = sum;
  __syncthreads();
  if (warp == 0 && lane == 0) {
    y[m * N + n] = partial[0] + partial[1] + partial[2] + partial[3];
  }
}
