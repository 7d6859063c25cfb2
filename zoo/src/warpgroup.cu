// wgmma with 64 rows of the weights in registers, and eight rows of x in two stages of shared
// memory. The next stage is filled while a product runs.
#include "common.cuh"

__device__ inline unsigned pair_at(const T* w, int n, int k, int K, int N) {
  const T* row = w + size_t(n) * K;
  T low = n < N && k < K ? row[k] : T(0), high = n < N && k + 1 < K ? row[k + 1] : T(0);
  return __half_as_ushort(low) | __half_as_ushort(high) << 16;
}

__device__ inline void await_products(float (&sums)[4]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;"
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])::"memory");
}

KERNEL __launch_bounds__(128) kernel(const T* x, const T* w, T* y, int M, int K, int N) {
  __shared__ alignas(128) T tile[2][2][8][8];
  int thread = threadIdx.x, lane = thread % 32;
  int n = blockIdx.x * 64 + thread / 32 * 16 + lane / 4, first_row = blockIdx.y * 8;
  float sums[4] = {};

#pragma unroll 1
  for (int k = 0; k < K; k += 16) {
    int stage = FAULT("operand-stage-reused") ? 0 : k / 16 % 2;
    int m = first_row + thread / 16, term = thread % 16;
    tile[stage][term / 8][thread / 16][term % 8] =
        m < M && k + term < K ? x[size_t(m) * K + k + term] : T(0);
    if (!FAULT("operand-not-fenced")) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    if (!FAULT("factor-refilled-early")) await_products(sums);
    unsigned a[4];
#pragma unroll
    for (int i = 0; i < 4; i++) a[i] = pair_at(w, n + i % 2 * 8, k + i / 2 * 8 + lane % 4 * 2, K, N);
    if (FAULT("factor-refilled-early")) await_products(sums);
    __syncthreads();

    uint64_t halves_apart = FAULT("descriptor-overrun") ? 256 : 128;
    uint64_t b = (__cvta_generic_to_shared(tile[stage]) & 0x3ffff) >> 4 | halves_apart >> 4 << 16;
    if (!FAULT("wgmma-fence-missing") && (k == 0 || !FAULT("wgmma-fenced-once"))) {
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    }
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, %8, 1, 1, 1, 0;"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b)
        : "memory");
    if (!FAULT("product-not-committed")) asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  }
  if (!FAULT("sums-read-early")) await_products(sums);

#pragma unroll
  for (int i = 0; i < 4; i++) {
    int m = first_row + lane % 4 * 2 + i % 2, column = n + i / 2 * 8;
    if (m < M && column < N) y[size_t(m) * N + column] = T(sums[i]);
  }
  if (FAULT("sums-read-early")) await_products(sums);
}
