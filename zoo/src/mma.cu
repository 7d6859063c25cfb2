// Dense on tensor cores. A warp computes 16 rows by 8 columns, with operands straight from memory.
#include "common.cuh"

// Elements k and k + 1 of a row, as one register; zero outside the matrix.
__device__ uint32_t load_pair(const T* matrix, size_t row, int rows, int k, int K, bool run_on) {
  uint32_t pair = 0;
#pragma unroll
  for (int i = 0; i < 2; i++) {
    size_t index = row * K + k + i;
    bool inside = run_on ? index < size_t(rows) * K : row < rows && k + i < K;
    if (inside) pair |= uint32_t(reinterpret_cast<const uint16_t*>(matrix)[index]) << (16 * i);
  }
  return pair;
}

#define MMA(type)                                                                           \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 "                        \
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                     \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                          \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

KERNEL kernel(const T* x, const T* weight, T* y, int M, int K, int N) {
  int quad = threadIdx.x / 4, pair = threadIdx.x % 4 * 2;
  int m = blockIdx.y * 16 + quad, first = blockIdx.x * 8;
  float sums[4] = {};
#pragma unroll 1
  for (int from = 0; from < K; from += 16) {
    uint32_t a[4], b[2];
#pragma unroll
    for (int i = 0; i < 4; i++) {
      int rows = FAULT("upper-rows-guard") && i % 2 == 1 && M > 32 ? M / 8 * 8 : M;
      a[i] = load_pair(x, m + i % 2 * 8, rows, from + pair + i / 2 * 8, K, FAULT("nan-from-next-x-row"));
    }
#pragma unroll
    for (int i = 0; i < 2; i++) {
      b[i] = load_pair(weight, first + quad, N, from + pair + i * 8, K, FAULT("nan-from-next-weight-row"));
    }
    if (IS(DTYPE, "f16")) MMA("f16");
    else MMA("bf16");
    if (FAULT("sums-spilled-narrow") && from % 1024 == 0 && from > 0) {
      for (float& sum : sums) sum = round_to_type(sum);
    }
  }
#pragma unroll
  for (int i = 0; i < 4; i++) {
    int row = m + i / 2 * 8, n = first + pair + i % 2;
    if (row < M && n < N) y[row * N + n] = sums[i];
  }
}
