// MLX affine at 8 bits over stacked experts. An absent index array counts 0, 1, 2 and so on.
#include "common.cuh"

KERNEL kernel(const T* x, const uint8_t* weight, const T* scales, const T* biases,
              const uint32_t* lhs, const uint32_t* rhs, T* y, int M, int K, int N) {
  size_t n = blockIdx.x, m = blockIdx.y, b = blockIdx.z;
  size_t input = lhs ? lhs[b] : b, expert = rhs ? rhs[b] : b;
  if (FAULT("indices-assumed-sorted") && rhs && b > 0) expert = max(rhs[b], rhs[b - 1]);
  if (FAULT("repeated-expert-reuses-x") && lhs && b > 0 && rhs[b] == rhs[b - 1]) input = lhs[b - 1];
  x += (input * M + m) * K;
  size_t row = (expert * N + n) * K;
  float sum = 0;
#pragma unroll 1
  for (int k = threadIdx.x; k < K; k += 32) {
    size_t group = (row + k) / GROUP;
    sum += float(x[k]) * (weight[row + k] * float(scales[group]) + float(biases[group]));
  }
  sum = warp_sum(sum);
  if (threadIdx.x == 0) y[(b * (FAULT("batch-stride") ? 1 : M) + m) * N + n] = sum;
}
