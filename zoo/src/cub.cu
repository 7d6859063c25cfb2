// Dense. At most 1,024 blocks stride over the outputs, and CUB adds each block's sums.
#include <cub/block/block_reduce.cuh>

#include "common.cuh"

constexpr int THREADS = 64;
using Reduce = cub::BlockReduce<float, THREADS>;

KERNEL kernel(const T* x, const T* weight, T* y, int M, int K, int N) {
  __shared__ Reduce::TempStorage storage;
  int outputs = M * N;
  if (FAULT("last-wave-dropped")) outputs -= outputs % gridDim.x;
  for (int index = blockIdx.x; index < outputs; index += gridDim.x) {
    int m = FAULT("division-by-reciprocal") ? int(index * (1.f / N)) : index / N;
    size_t row = size_t(index - m * N) * K;
    const T* w = weight + (FAULT("long-block-offset") ? uint32_t(row) : row);
    float sum = 0;
#pragma unroll 1
    for (int k = threadIdx.x; k < K; k += THREADS) sum += float(x[m * K + k]) * float(w[k]);
    sum = Reduce(storage).Sum(sum);
    if (threadIdx.x == 0) y[index] = sum;
    if (!FAULT("storage-reused")) __syncthreads();
  }
}
